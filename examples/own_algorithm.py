"""An algorithm of your own, for `rj benchmark` and `rj train`: REINFORCE with a linear policy, against `greedy`.

rj benchmark examples/own_algorithm.yaml --out runs/own
"""

import gymnasium as gym
import numpy as np
from scipy.special import softmax

from rj_env.bots import PolicyBot
from rj_training import runs


class Settings(runs.Settings):
    """The config's keys, beside `steps`, `seed` and `dice`."""

    games: runs.Whole = 128  # an int that may be written 1e3
    rollout_steps: runs.Whole = 16
    learning_rate: float = 1.0
    gamma: float = 0.9


def train(settings, state):
    envs = gym.make_vec(
        "rj_env:rj_env/RoughJustice-v0",
        settings.games,
        opponent="greedy",
        dice=settings.dice,
        reward="dense",
        autoreset_mode="SameStep",
    )
    random = np.random.default_rng(settings.seed)
    observations, info = envs.reset(seed=int(random.integers(2**62)))
    weights = np.zeros((envs.single_observation_space.shape[0], envs.single_action_space.n))

    steps = 0
    while True:
        bot = PolicyBot([(weights.T, np.zeros(weights.shape[1]))])  # or any function (observations, masks) -> actions
        yield runs.Progress(steps, bot)  # the run ends here once the steps reach settings.steps

        rollout = []
        for _ in range(settings.rollout_steps):
            scores = np.where(info["action_mask"], observations @ weights, -np.inf)
            actions = (scores + random.gumbel(size=scores.shape)).argmax(axis=1)  # a draw from the softmax
            slopes = np.eye(scores.shape[1])[actions] - softmax(scores, axis=1)  # of the action's log-probability
            following, rewards, terminated, truncated, info = envs.step(actions)
            rollout.append((observations, slopes, rewards, terminated | truncated))
            observations = following

        returns = np.zeros(settings.games)
        for seen, slopes, rewards, ended in reversed(rollout):
            returns = rewards + settings.gamma * returns * ~ended
            advantages = (returns - returns.mean()) / (returns.std() + 1e-8)
            weights += settings.learning_rate * seen.T @ (advantages[:, None] * slopes) / settings.games / len(rollout)
        steps += settings.games * settings.rollout_steps
