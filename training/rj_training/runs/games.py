"""The games that a learner plays: in both seats, or in one against fixed opponents."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rj_env.bots import Pool
from rj_env.envs import TwoSeatBatch
from rj_env.envs.two_seat import Step
from rj_env.envs.vector import RoughJusticeVectorEnv
from rj_env.game import arrays
from rj_env.game.arrays import Flags
from rj_env.game.observation import Floats
from rj_env.game.rules import PositionArray
from rj_training.runs.progress import State


class Games:
    """A batch that steps as `TwoSeatBatch` does, whoever the opponent is. A game that ends restarts at once."""

    observations: Floats
    """What the learner sees now, for the side that is to move."""
    masks: Flags
    """Its legal moves, [n, 48]."""
    sign: int
    """What the next position's return counts as for this mover: -1 in self-play, and 1 against opponents."""

    def __init__(self, count: int, opponents: Pool | None, seed: int, state: State | None, **options: Any) -> None:
        self.sign, self._is_dense = 1 if opponents else -1, options["reward"] == "dense"
        self._batch: Any
        if opponents:
            self._batch = RoughJusticeVectorEnv(count, opponents, autoreset_mode="SameStep", **options)
        else:
            self._batch = TwoSeatBatch(count, **options)
        self.observations, masks = self._batch.restore(state) if state else self._batch.reset(seed=seed)
        self.masks = masks["action_mask"].view(bool) if opponents else masks

    def __len__(self) -> int:
        return len(self.masks)

    def step(self, actions: ArrayLike) -> Step:
        """A move in each game, and any opponent's reply. Rewards are for the side that the learner moved for."""
        step = self._batch.step(actions) if self.sign < 0 else self._step_with_replies(actions)
        self.observations, self.masks = step.observations, step.masks
        return step

    @property
    def positions(self) -> PositionArray:
        """The current positions, [n, 32]."""
        return self._batch.positions

    def state(self) -> State:
        """The games in mid-play. A run's state keeps it under "games"."""
        return self._batch.state()

    def _step_with_replies(self, actions: ArrayLike) -> Step:
        before = self.positions
        observations, rewards, terminated, truncated, info = self._batch.step(actions)
        if self._is_dense:
            final = info["final_info"]["margin"] if "final_info" in info else 0
            rewards = margin_changes(before, self.positions, terminated | truncated, final)
        return Step(observations, info["action_mask"].view(bool), rewards, terminated, truncated)


def margin_changes(before: PositionArray, after: PositionArray, ended: Flags, final_margins: ArrayLike) -> Floats:
    """The dense rewards of a step that leads from the learner's turn to its next, or to the end.

    The environment's first one also pays for an opponent's opening move. A value that learned it would count it twice.
    """
    return (np.where(ended, final_margins, arrays.margins(after)) - arrays.margins(before)).astype(np.float32)
