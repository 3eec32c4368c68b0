"""Numbers the hands: the ways in which one colour's loose dice can lie, order aside."""

import functools
import math

import numpy as np
from numpy.typing import NDArray

from rj_env.game.arrays import Ints
from rj_env.game.rules import FACES, MAX_DICE

_PLACES = (MAX_DICE + 1) ** np.arange(FACES, dtype=np.int64)  # a hand's key has one digit for each face


def count(dice: int) -> int:
    """How many hands of that many dice there are."""
    return math.comb(dice + FACES - 1, dice)


@functools.cache
def _keys(dice: int) -> Ints:
    return np.unique(_keys(dice - 1)[:, None] + _PLACES) if dice else np.zeros(1, np.int64)


def numbers(dice: int, counts: NDArray[np.integer]) -> Ints:
    """The number of each hand of `dice` dice, from its count of each face, [n, 6]."""
    return np.searchsorted(_keys(dice), counts @ _PLACES)


@functools.cache
def grown(dice: int) -> Ints:
    """For each hand one die short of `dice`, and each face, the hand with that die added."""
    return np.searchsorted(_keys(dice), _keys(dice - 1)[:, None] + _PLACES)


def chances(dice: int) -> NDArray[np.float64]:
    """The chance of throwing each hand."""
    return np.bincount(grown(dice).ravel(), np.repeat(chances(dice - 1), FACES)) / FACES if dice else np.ones(1)
