"""The games that a learner plays: in both seats, or in one against fixed opponents."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rj_env.bots import Pool
from rj_env.engine.batch import MARGIN_CHANGES
from rj_env.envs import TwoSeatBatch
from rj_env.envs.two_seat import Step
from rj_env.envs.vector import RoughJusticeVectorEnv
from rj_env.game import arrays
from rj_env.game.arrays import Flags, Ints
from rj_env.game.observation import Floats
from rj_env.game.rules import PositionArray
from rj_training.runs.settings import State


class LearnerGames:
    """A batch that steps as `TwoSeatBatch` does, whoever the opponent is. A game that ends restarts at once.

    Each game of a series terminates, since a value is of one game.
    """

    observations: Floats
    """What the learner sees now, for the side that is to move."""
    masks: Flags
    """Its legal moves, [n, 48]."""
    sign: int
    """What the next position's return counts as for this mover: -1 in self-play, and 1 against opponents."""

    def __init__(
        self, count: int, opponents: Pool | None, seed: int, state: State | None, reward: str, **options: Any
    ) -> None:
        self.sign, self._is_dense = 1 if opponents else -1, reward == "dense"
        self._batch: Any
        if opponents:
            reward = MARGIN_CHANGES if self._is_dense else reward
            self._batch = RoughJusticeVectorEnv(count, opponents, reward=reward, autoreset_mode="SameStep", **options)
        else:
            self._batch = TwoSeatBatch(count, reward=reward, **options)
        self._show(*(self._batch.restore(state) if state else self._batch.reset(seed=seed)))

    def __len__(self) -> int:
        return len(self.masks)

    def step(self, actions: ArrayLike) -> Step:
        """A move in each game, and any opponent's reply. Rewards are for the side that the learner moved for."""
        game = self._game
        if self.sign < 0:
            observations, shown, rewards, terminated, truncated = self._batch.step(actions)
        else:
            observations, rewards, terminated, truncated, shown = self._batch.step(actions)
        self._show(observations, shown)
        return Step(observations, self.masks, rewards, terminated | (self._game > game), truncated)

    @property
    def positions(self) -> PositionArray:
        """The current positions, [n, 32]."""
        return self._batch.positions

    def state(self) -> State:
        """The games in mid-play. A run's state keeps it under "games"."""
        return self._batch.state()

    def _show(self, observations: Floats, masks_or_info: Any) -> None:
        self.observations = observations
        if self.sign < 0:
            self.masks, self._game = masks_or_info, self._batch.game
        else:
            self.masks, self._game = masks_or_info["action_mask"].view(bool), masks_or_info.get("game", 0)


class Turn(NamedTuple):
    """What the side that is to move is told, as a `RecurrentBot` is. Each has a row for each game of the batch."""

    observations: Floats
    rewards: Floats  # since its last turn, unscaled
    new_games: Flags  # whether this is its first turn of a game
    new_series: Flags  # or even of a series, where it must forget


class RecurrentGames(LearnerGames):
    """For a learner with a memory, which keeps one for each of the two seats of each game."""

    def __init__(self, count: int, opponents: Pool | None, seed: int, state: State | None, **options: Any) -> None:
        super().__init__(count, opponents, seed, state and state["batch"], **options)
        self._rows = np.arange(count)
        if state:
            self._unpaid, self._new_games, self._new_series = (np.asarray(part).copy() for part in state["seats"])
        else:
            self._unpaid = np.zeros((count, 2), np.float32)
            self._new_games, self._new_series = np.ones((2, count, 2), bool)
            self._add_openings()

    @property
    def seats(self) -> Ints:
        """Whose memory is to move in each game, [n]: 0 or 1. Against opponents it is always 0."""
        return self._batch.movers if self.sign < 0 else np.zeros(len(self), np.int64)

    @property
    def turn(self) -> Turn:
        movers = self._rows, self.seats
        # An environment's reset pays nothing, so the other side's opening move is paid a turn later.
        rewards = self._unpaid[movers] - self._openings()
        return Turn(self.observations, rewards, self._new_games[movers], self._new_series[movers])

    def step(self, actions: ArrayLike) -> Step:
        movers, others = (self._rows, self.seats), (self._rows, 1 - self.seats)
        self._unpaid[movers] = self._openings()
        self._new_games[movers] = self._new_series[movers] = False
        step = super().step(actions)
        self._unpaid[movers] += step.rewards
        self._unpaid[others] -= step.rewards
        ended = step.terminated | step.truncated
        restarted = ended & (self._game == 0)
        self._new_games[ended], self._new_series[restarted], self._unpaid[restarted] = True, True, 0
        self._add_openings()
        return step

    def state(self) -> State:
        seats = [part.copy() for part in (self._unpaid, self._new_games, self._new_series)]
        return {"batch": super().state(), "seats": seats}

    def _openings(self) -> Floats:
        """The dense reward of the other side's opening move, where this is the mover's first turn of a game."""
        is_paid = self._new_games[self._rows, self.seats] & self._is_dense
        return (is_paid * arrays.margins(self.positions)).astype(np.float32)

    def _add_openings(self) -> None:
        """An opponent's opening move is in the reward of no step."""
        if self.sign > 0:
            self._unpaid[:, 0] += self._openings()
