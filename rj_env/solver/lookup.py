"""Finds positions in a solved table."""

from typing import NamedTuple

import numpy as np

from rj_env.compiled.jit import compiled, inlined
from rj_env.game import column_pairs
from rj_env.game.arrays import Ints
from rj_env.game.rules import FACES, LEFT, MOVER, PositionArray
from rj_env.solver import hands


class Layout(NamedTuple):
    """Where a table keeps its layers."""

    terms: Ints  # `Boards.terms`
    keys: Ints  # of every layer, sorted within each stage
    stages: (
        Ints  # by the loose dice of side 0 and of side 1: where the stage's keys begin and end, and its values begin
    )


def indices(layout: Layout, positions: PositionArray) -> Ints:
    """Where each position's value is kept, or -1, as for a finished game."""
    out = np.empty(len(positions), np.int64)
    _write_indices(*layout, positions, out)
    return out


@inlined
def key_of(terms: Ints, position: PositionArray, viewer: int) -> int:
    """The key of the board as that colour sees it."""
    key = 0
    for face in range(FACES):
        key += terms[face, column_pairs.shapes(position, viewer, face)]
    return key


@compiled
def _write_indices(terms: Ints, keys: Ints, stages: Ints, positions: PositionArray, out: Ints) -> None:
    for row in range(len(positions)):
        position, mover = positions[row], positions[row, MOVER]
        own = position[LEFT + mover], key_of(terms, position, mover)
        others = position[LEFT + (mover ^ 1)], key_of(terms, position, mover ^ 1)
        swap = others < own  # side 0 has fewer loose dice, or else sees the smaller key
        (left, key), (other_left, _) = (others, own) if swap else (own, others)
        begin, end, start = stages[left, other_left]
        layer = np.searchsorted(keys[begin:end], key)
        if begin + layer == end or keys[begin + layer] != key:
            out[row] = -1
        else:
            first, second = hands.number(position, mover ^ swap), hands.number(position, mover ^ swap ^ 1)
            out[row] = start + ((2 * layer + swap) * hands.COUNTS[left] + first) * hands.COUNTS[other_left] + second
