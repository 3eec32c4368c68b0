"""What a learner sees: 112 floats and a mask of 48 actions, from its own side.

Each face has a block of 16 floats, and a last block holds the totals. A block is the sum of rows from small
tables, so that writing it takes a few instructions. The numbers are frozen: a change needs a new `VERSION`.
"""

import numpy as np
from numpy.typing import NDArray

from rj_env.game.jit import inlined
from rj_env.game.machine import LANES, load, store, store_bits
from rj_env.game.rules import ACTIONS, FACES, FULL, LEFT, MAX_DICE, Bytes, column_at, loose

Floats = NDArray[np.float32]

VERSION = 0
SIZE = (FACES + 1) * LANES
LOW, HIGH = -6.0, 6.0  # bounds on every number
_MARGIN_SLOT = SIZE - 2
_MARGIN_UNIT = 32


def _column(high: int, other_on_top: int) -> list[float]:
    """Who tops a full column counts only in the margin, since no move can change it."""
    return [(0 < high < FULL) * (1 - 2 * other_on_top), high == 2, high == 3, high == FULL]


def _loose(count: int) -> list[float]:
    return [count >= 1, count >= 2, count >= 3, max(count - 3, 0) / 4]


def _left(count: int) -> list[float]:
    return [count / 8, *(count <= few for few in (1, 2, 3, 4, 6)), count % 2]


def _table(rows: list[list[float]], start: int) -> Floats:
    """The two sides' rows, [side, row, 16], side by side from slot `start` and zero elsewhere."""
    table = np.zeros((2, len(rows), LANES), np.float32)
    width = len(rows[0])
    for side in range(2):
        table[side, :, start + side * width : start + (side + 1) * width] = rows
    return table


_BYTES, _COUNTS = (FULL + 1) << 4, MAX_DICE + 1
_SEEN = [(byte >> 4, byte & 1 ^ colour) for colour in range(2) for byte in range(_BYTES)]  # by viewer and column
_COLUMNS = _table([_column(*seen) for seen in _SEEN], 0)
_SIGNED_HEIGHTS = np.array([high * (1 - 2 * other_on_top) for high, other_on_top in _SEEN], np.int8)
_LOOSE = _table([_loose(count) for count in range(_COUNTS)], 8)
_LEFT = _table([_left(count) for count in range(_COUNTS)], 0)


@inlined
def write_observation(position: Bytes, colour: int, out: Floats, start: int) -> None:
    """Write what `colour` sees into the flat array `out`, from `start` on."""
    colour &= 1  # masks such as this spare the compiler from allowing for negative indices
    other, margin = colour ^ 1, 0
    for face in range(FACES):
        own = colour * _BYTES + (column_at(position, colour, face) & 255)
        others = colour * _BYTES + (column_at(position, other, face) & 255)
        block = (
            load(_COLUMNS, own * LANES)
            + load(_COLUMNS, (2 * _BYTES + others) * LANES)
            + load(_LOOSE, loose(position, colour, face) * LANES)
            + load(_LOOSE, (_COUNTS + loose(position, other, face)) * LANES)
        )
        store(out, start + face * LANES, block)
        margin += (face + 1) * (_SIGNED_HEIGHTS[own] + _SIGNED_HEIGHTS[others])
    own_left, others_left = position[LEFT + colour], position[LEFT + other]
    store(out, start + FACES * LANES, load(_LEFT, own_left * LANES) + load(_LEFT, (_COUNTS + others_left) * LANES))
    out[start + _MARGIN_SLOT] = margin / _MARGIN_UNIT
    out[start + _MARGIN_SLOT + 1] = (others_left - own_left) / 4


@inlined
def write_mask(moves: int, out: Bytes, start: int) -> None:
    """Write the bits of `moves` as 48 bytes."""
    for first in range(0, ACTIONS, 16):
        store_bits(out, start + first, moves >> first)
