"""The global random generators of Python, NumPy and torch, from which an algorithm or a bot may draw."""

import contextlib
import random
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from rj_training.runs.progress import State


def seed_all(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    torch.default_generator.manual_seed(seed)


def state() -> State:
    numpy: Any = np.random.get_state()  # noqa: NPY002
    numpy = (numpy[0], numpy[1].tolist(), *numpy[2:])
    return {"python": random.getstate(), "numpy": numpy, "torch": torch.get_rng_state()}


def restore(saved: State) -> None:
    random.setstate(saved["python"])
    np.random.set_state(saved["numpy"])  # noqa: NPY002
    torch.set_rng_state(saved["torch"])


@contextlib.contextmanager
def set_aside(seed: int) -> Iterator[None]:
    """Draws inside depend on `seed` alone, and those afterwards are as if there had been none."""
    saved = state()
    seed_all(seed)
    try:
        yield
    finally:
        restore(saved)
