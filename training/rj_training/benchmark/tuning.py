"""Coordinate search: halve or double one setting at a time, for as long as that raises the score."""

import contextlib
import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from rj_env.errors import InputError, quoted
from rj_training import config
from rj_training.config import aliases
from rj_training.config.values import is_number

LEAST_GAIN = 0.05  # about the spread between two seeds; without it, luck alone would lead to ever slower settings

Point = dict[str, Any]


class Unscored(Exception):
    """Raised for a point whose runs are still to be made. It ends the search where it stands."""


def start(keys: Iterable[object], settings: Mapping[str, Any]) -> Point:
    """An entry's own values for the keys to tune."""
    own = config.flat(settings)
    point = {key: own.get(key) for key in (aliases.our_key(str(key), own) for key in keys)}
    for key, value in point.items():
        if not is_number(value):
            raise InputError(
                f"tune halves and doubles {quoted(key)}, and the entry has no such number. Name those that it has, "
                "with an override such as tune=learning_rate,batch_size"
            )
    return point


def coordinate_search(first: Mapping[str, float], score: Callable[[Point], float]) -> Point:
    """A point that no halving or doubling of one value beats by `LEAST_GAIN`. Each point is scored once.

    A value's range is widened while its best is at the edge, even if that gains too little to be taken.
    """
    scores: dict[tuple[float, ...], float] = {}

    def score_of(point: Point) -> float:
        if (values := tuple(point.values())) not in scores:
            scores[values] = score(point)
        return scores[values]

    best, before = dict(first), None
    with contextlib.suppress(Unscored):
        while best != before and math.isfinite(score_of(best)):
            before = best
            for key, factor in itertools.product(first, (0.5, 2)):
                edge = best
                while score_of(beyond := edge | {key: _times(edge[key], factor)}) > score_of(edge):
                    edge = beyond
                    if score_of(edge) > score_of(best) + LEAST_GAIN:
                        best = edge
    return best


def _times(value: float, factor: float) -> float:
    """A count stays whole, and at least 1."""
    return max(round(value * factor), 1) if isinstance(value, int) else value * factor
