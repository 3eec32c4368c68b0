"""An algorithm of your own, for `rj benchmark` and `rj train`: one-step actor-critic, by self-play.

rj benchmark examples/own_algorithm.yaml --out runs/own
"""

import itertools

import torch

from rj_training import runs
from rj_training.networks import Agent


class Settings(runs.NetworkSettings):  # with these as its base, it takes any task, network and optimiser
    parallel_games: runs.Whole = 256
    entropy: runs.Real = 0.02


def train(settings, state):
    network, games = settings.new_network(), settings.games(settings.parallel_games)
    optimiser = settings.new_optimiser(network)
    for steps in itertools.count(0, len(games)):
        yield runs.Progress(steps, Agent(network, settings.unit))  # the run ends here at settings.steps
        settings.begin_round(steps, optimiser)
        scores, values = network(torch.from_numpy(games.observations))
        policy = torch.distributions.Categorical(logits=scores.masked_fill(~torch.from_numpy(games.masks), -1e4))
        actions = policy.sample()
        following, _, rewards, terminated, truncated = map(torch.from_numpy, games.step(actions.numpy()))
        to_come = games.sign * ~(terminated | truncated) * network(following)[1].detach()  # for the side that moved
        errors = rewards * settings.unit.scale + to_come - values
        gain = errors.detach() * policy.log_prob(actions) + settings.entropy * policy.entropy()
        optimiser.zero_grad()
        (errors.square() - gain).mean().backward()
        optimiser.step()
