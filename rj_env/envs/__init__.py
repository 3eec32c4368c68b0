"""The environments. `gym.make` and `gym.make_vec` build the Gymnasium ones; PettingZoo and OpenSpiel have modules."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rj_env.envs.two_seat import TwoSeatBatch

__all__ = ["TwoSeatBatch"]


def __getattr__(name: str) -> Any:
    if name != "TwoSeatBatch":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(f"{__name__}.two_seat").TwoSeatBatch  # the games of chance need no Numba
