"""Q(λ) on many games at once, with no replay buffer and no target network.

It is built on PQN (Gallici et al., Simplifying Deep Temporal Difference Learning), and sees only observations, masks
and rewards. In self-play the network moves for both sides, so every move is an example.

To change it, copy this file and run `rj train pqn algorithm=my_pqn:train`.
"""

from collections.abc import Iterator
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import nn

from rj_training import runs
from rj_training.networks import Agent, q_values

FIRST_ROLL = 36  # the actions from here on are rolls
BYTES_A_STEP = 1500


class Settings(runs.NetworkSettings):
    step_meaning: ClassVar[str] = "one move by either side or, against fixed opponents, by the learner"

    parallel_games: runs.Whole = Field(512, ge=1, le=65_536)
    rollout_steps: runs.Whole = Field(8, ge=1, le=4096)  # in each game, between two updates
    batch_size: runs.Whole = Field(512, ge=2, le=2**20)
    epochs: runs.Whole = Field(1, ge=1, le=100)
    learning_rate: runs.Real = Field(6e-3, gt=0)  # decays linearly to zero
    trace: runs.Real = Field(0.9, ge=0, le=1)  # λ
    roll_trace: runs.Real = Field(0.4, ge=0, le=1)  # λ through a roll, where most of the TD error is luck
    temperature: runs.Real = Field(0.5, ge=0)  # in points; moves are drawn by the softmax of Q
    random_moves: runs.Real = Field(0.02, ge=0, le=1)  # ε

    def memory_needs(self) -> dict[str, float]:
        rollout = self.parallel_games * self.rollout_steps * BYTES_A_STEP
        return super().memory_needs() | {"parallel_games and rollout_steps": rollout}


class Rollout(NamedTuple):
    """Each is [steps, games, ...]. Rewards and Q are in the network's unit, for the side that moved."""

    observations: np.ndarray
    actions: np.ndarray
    max_q: np.ndarray  # over the legal moves
    chosen_q: np.ndarray
    rewards: np.ndarray
    dones: np.ndarray  # a game that is truncated for endless rolling has nothing more to come either


def train(settings: Settings, state: runs.State | None) -> Iterator[runs.Progress]:
    network = settings.new_network(state)
    optimiser = settings.new_optimiser(network, state, momentum=0.85, betas=(0.9, 0.99))
    games = settings.games(settings.parallel_games, state)
    steps, unit = state["steps"] if state else 0, settings.unit
    curves: dict[str, float] = {}

    def save() -> runs.State:
        weights = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
        return weights | {"steps": steps, "games": games.state()}

    @torch.no_grad()
    def legal_q() -> np.ndarray:
        q = q_values(network, torch.from_numpy(games.observations).to(settings.device))
        return np.where(games.masks, q.cpu().numpy(), -np.inf)

    def play(random: np.random.Generator) -> Rollout:
        network.eval()
        moves, rows = [], np.arange(len(games))
        for _ in range(settings.rollout_steps):
            observations, q = games.observations, legal_q()
            actions = explore(q, games.masks, settings.temperature * unit.point, settings.random_moves, random)
            _, _, rewards, terminated, truncated = games.step(actions)
            dones = terminated | truncated
            moves.append((observations, actions, q.max(axis=1), q[rows, actions], rewards * unit.scale, dones))
        return Rollout(*map(np.stack, zip(*moves, strict=True)))

    def update(rollout: Rollout, returns: np.ndarray) -> float:
        """Some epochs on returns that stay fixed. Returns the mean squared error."""
        network.train()
        parts = rollout.observations, rollout.actions, returns
        observations, actions, targets = (torch.from_numpy(part).flatten(0, 1).to(settings.device) for part in parts)
        losses = []
        for _ in range(settings.epochs):
            for batch in torch.randperm(len(targets)).tensor_split(max(1, len(targets) // settings.batch_size)):
                q = q_values(network, observations[batch]).gather(1, actions[batch, None]).squeeze(1)
                loss = nn.functional.mse_loss(q, targets[batch])
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                losses.append(loss.detach())
        return torch.stack(losses).mean().item()

    while True:
        yield runs.Progress(steps, Agent(network, unit, q=True), curves, save)

        rollout = play(settings.begin_round(steps, optimiser))
        lambdas = np.where(rollout.actions >= FIRST_ROLL, settings.roll_trace, settings.trace)
        returns = lambda_returns(rollout, legal_q().max(axis=1), games.sign, lambdas)
        curves = {f"train/error_{unit.name}": update(rollout, returns) ** 0.5 / unit.scale}
        steps += returns.size


def explore(
    q: np.ndarray, masks: np.ndarray, temperature: float, epsilon: float, random: np.random.Generator
) -> np.ndarray:
    """A move by the softmax of `q` or, with the chance `epsilon`, any legal one."""
    weights = np.exp((q - q.max(axis=1, keepdims=True)) / np.float32(max(temperature, 1e-9)))
    at_random = random.random(len(q)) < epsilon
    weights[at_random] = masks[at_random]
    summed = weights.cumsum(axis=1)
    return (summed > random.random((len(q), 1)) * summed[:, -1:]).argmax(axis=1)


def lambda_returns(rollout: Rollout, last_max_q: np.ndarray, sign: int, lambdas: np.ndarray) -> np.ndarray:
    """As in Q*(λ): the reward, and then the next position's best Q, corrected by the error of the move made there.

    `sign` is -1 if the next position is seen from the other side.
    """
    returns, following = np.empty_like(rollout.max_q), last_max_q
    for step in reversed(range(len(returns))):
        returns[step] = rollout.rewards[step] + sign * ~rollout.dones[step] * following
        following = rollout.max_q[step] + lambdas[step] * (returns[step] - rollout.chosen_q[step])
    return returns
