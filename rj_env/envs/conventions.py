"""Gymnasium's conventions, as the environments share them: spaces, render modes and seeds."""

import secrets
from typing import Any

import numpy as np
from gymnasium import spaces

from rj_env.engine.batch import Batch, Outputs
from rj_env.errors import InputError, checked_seed, one_of, quoted
from rj_env.game import observation
from rj_env.game.rules import ACTIONS

RESET_OPTIONS = ("position", "dice", "rules")  # in the order of `Batch.reset`
RENDER_MODES = ["ansi", "human", "rgb_array"]
METADATA: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 2}


def observation_space(size: int) -> "spaces.Box[Any]":
    return spaces.Box(observation.LOW, observation.HIGH, (size,), np.float32)


def action_space() -> spaces.Discrete:
    return spaces.Discrete(ACTIONS)


def checked_render_mode(mode: str | None) -> str | None:
    return None if mode is None else one_of("render_mode", mode, RENDER_MODES)


class Seeded:
    """Ties `np_random` and `np_random_seed` to a batch's streams. It comes before Gymnasium's class among the bases."""

    _batch: Batch
    _np_random: np.random.Generator | None
    _np_random_seed: Any

    @property
    def np_random_seed(self) -> Any:
        """The seed with which `reset` starts the same games again, or -1 once `np_random` was set."""
        if self._np_random_seed is None:
            self._note_seed(secrets.randbits(63))
        return self._np_random_seed

    @property
    def np_random(self) -> np.random.Generator:
        """Drawing from it leaves the dice alone. Setting it decides all throws from then on."""
        if self._np_random is None:
            self._note_seed(self.np_random_seed)
        assert self._np_random is not None
        return self._np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        if not isinstance(generator, np.random.Generator):
            raise InputError(f"np_random takes a generator from numpy.random.default_rng, not {quoted(generator)}.")
        self._batch.seed(generator.integers(2**63))
        self._np_random, self._np_random_seed = generator, -1

    def _reset_batch(self, seed: Any, *options: Any) -> Outputs:
        """`Batch.reset`, with a seed that can be told afterwards."""
        unseeded = seed is None and not self._batch.seeded
        outputs = self._batch.reset(self.np_random_seed if unseeded else seed, *options)
        if seed is not None:
            self._note_seed(seed)
        return outputs

    def _note_seed(self, seed: Any) -> None:
        if np.ndim(seed) == 0:
            self._np_random_seed = checked_seed(seed)
            self._np_random = np.random.default_rng(self._np_random_seed)
        else:
            self._np_random_seed = tuple(seed)
            self._np_random = np.random.default_rng([int(each) for each in seed if each is not None] or None)
