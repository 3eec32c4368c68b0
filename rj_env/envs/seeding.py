"""Ties Gymnasium's `np_random` and `np_random_seed` to the streams from which a batch throws its dice."""

import secrets
from typing import Any

import numpy as np

from rj_env.engine.batch import Batch, Outputs
from rj_env.engine.starts import Deals, Starts
from rj_env.errors import InputError, checked_seed, quoted
from rj_env.game.arrays import Flags


class Seeded:
    """Comes before Gymnasium's class among an environment's bases."""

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

    def _reset_batch(self, seed: Any, position: Starts, only: Flags | None, dice: Deals) -> Outputs:
        """`Batch.reset`, with a seed that can be told afterwards."""
        unseeded = seed is None and not self._batch.seeded
        outputs = self._batch.reset(self.np_random_seed if unseeded else seed, position, only, dice)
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
