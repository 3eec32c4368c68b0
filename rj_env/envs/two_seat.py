"""The batch in which the caller moves for both sides."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rj_env.engine import stepping
from rj_env.engine.batch import DEFAULT_MAX_ROLLS, Batch
from rj_env.engine.saving import BatchState
from rj_env.engine.starts import DiceOption, PositionOption, RulesOption
from rj_env.game.arrays import Flags, Ints
from rj_env.game.dice import DiceLike
from rj_env.game.families import RulesLike
from rj_env.game.observation import Floats
from rj_env.game.rules import DEFAULT_DICE, MOVER, PositionArray


class Step(NamedTuple):
    observations: Floats  # [n, 112] or with the rules [n, 128], for the side that is now to move
    masks: Flags  # [n, 48]
    rewards: Floats  # [n], for the side that has just moved; the other side's is the negative
    terminated: Flags
    truncated: Flags


class TwoSeatBatch:
    """A step is one move in each game, and a game that ends restarts at once.

    Options are the environment's. A handicap gives White's dice first.

    In a `series`, a player keeps its colour, and only the last game terminates. A game has begun where `game` changed
    or an episode ended. Either side may start it, so read `movers` there.
    """

    def __init__(
        self,
        games: int,
        dice: DiceLike = DEFAULT_DICE,
        reward: str = "margin",
        illegal: str = "forfeit",
        max_rolls: int = DEFAULT_MAX_ROLLS,
        threads: int = 1,
        rules: RulesLike = None,
        show_rules: bool = False,
        series: int = 1,
    ) -> None:
        self._batch = Batch(
            games,
            None,
            same_step=True,
            seat="first",
            dice=dice,
            reward=reward,
            illegal=illegal,
            max_rolls=max_rolls,
            threads=threads,
            rules=rules,
            show_rules=show_rules,
            series=series,
        )

    def __len__(self) -> int:
        return self._batch.count

    def reset(
        self, seed: Any = None, position: PositionOption = None, dice: DiceOption = None, rules: RulesOption = None
    ) -> tuple[Floats, Flags]:
        """Start every game, with the vector environment's options. Returns the observations and the masks."""
        observations, masks, _ = self._batch.reset(seed, position, dice, rules)
        self._batch.games["final_position"] = self._batch.games["position"]
        return observations.reshape(len(self), -1), masks.view(np.bool_).reshape(len(self), -1)

    def step(self, actions: ArrayLike) -> Step:
        """Play `actions` [n]. Returns observations, masks, rewards, terminated and truncated.

        Observations [n, 112] and masks [n, 48] are for the side that is now to move, and rewards [n] for the side that
        has just moved. The other side's reward is the negative.
        """
        observations, masks, (rewards, endings, _) = self._batch.step(actions)
        return Step(
            observations.reshape(len(rewards), -1),
            masks.view(np.bool_).reshape(len(rewards), -1),
            rewards.astype(np.float32),
            endings >= stepping.OVER,
            endings == stepping.TRUNCATED,
        )

    def state(self) -> BatchState:
        """The games in mid-play, as dicts of new arrays and numbers."""
        return self._batch.state()

    def restore(self, state: BatchState) -> tuple[Floats, Flags]:
        """Go on from the `state` of a batch with the same arguments. Returns the observations and the masks."""
        observations, masks, _ = self._batch.restore(state)
        return observations.reshape(len(self), -1), masks.view(np.bool_).reshape(len(self), -1)

    @property
    def movers(self) -> Ints:
        """The colour to move in each game: 0 for White, 1 for Black."""
        return self.positions[:, MOVER].astype(np.int64)

    @property
    def game(self) -> Ints:
        """The number of each current game in its series, from 0."""
        self._batch.check_ready()
        return self._batch.games["game"].astype(np.int64)

    @property
    def positions(self) -> PositionArray:
        """The current positions, [n, 32], as bots and `rj_env.game.arrays` take them."""
        return self._batch.positions()

    @property
    def final_positions(self) -> PositionArray:
        """Where each game stopped, [n, 32]. Read the rows in which the last step ended a game."""
        self._batch.check_ready()
        return self._batch.games["final_position"].copy()
