"""Numbers the hands: the ways in which one colour's loose dice can lie, order aside."""

import functools
import math

import numpy as np
from numpy.typing import NDArray

from rj_env.compiled.jit import inlined
from rj_env.game.arrays import Ints
from rj_env.game.rules import FACES, LEFT, MAX_DICE, PositionArray, loose

_PLACES = (MAX_DICE + 1) ** np.arange(FACES, dtype=np.int64)  # a hand's key has one digit for each face
# By [face, dice]: how many hands show no higher face.
_UP_TO = np.array([[math.comb(dice + face, dice) for dice in range(MAX_DICE + 1)] for face in range(FACES)])
COUNTS = _UP_TO[-1]  # `count`, for compiled code


def count(dice: int) -> int:
    """How many hands of that many dice there are."""
    return int(COUNTS[dice])


@functools.cache
def _keys(dice: int) -> Ints:
    return np.unique(_keys(dice - 1)[:, None] + _PLACES) if dice else np.zeros(1, np.int64)


@inlined
def number(position: PositionArray, colour: int) -> int:
    """The number of that colour's hand: how many hands of its size have a smaller key."""
    dice, smaller = int(position[LEFT + colour]), 0
    for face in range(FACES - 1, 0, -1):
        rest = dice - loose(position, colour, face)
        smaller += _UP_TO[face, dice] - _UP_TO[face, rest]
        dice = rest
    return smaller


@functools.cache
def grown(dice: int) -> Ints:
    """For each hand one die short of `dice`, and each face, the hand with that die added."""
    return np.searchsorted(_keys(dice), _keys(dice - 1)[:, None] + _PLACES)


def chances(dice: int) -> NDArray[np.float64]:
    """The chance of throwing each hand."""
    return np.bincount(grown(dice).ravel(), np.repeat(chances(dice - 1), FACES)) / FACES if dice else np.ones(1)
