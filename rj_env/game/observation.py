"""What a learner sees: 112 floats and a mask of 48 actions, from its own side.

Each face has a block of 16 floats, and a seventh block holds the totals. A learner that is shown the rules gets an
eighth, and so 128 floats. A block is made of rows from small tables, so that writing it takes a few instructions. The
numbers are frozen: a change needs a new `VERSION`.
"""

import numpy as np
from numpy.typing import NDArray

from rj_env.compiled.jit import inlined
from rj_env.compiled.machine import LANES, broadcast, load, load_quarters, store, store_bits
from rj_env.errors import InputError, quoted
from rj_env.game import rules
from rj_env.game.rules import ACTIONS, FACES, FULL, LEAST_FULL, LEFT, MAX_DICE, PositionArray, column_at, loose

Floats = NDArray[np.float32]

VERSION = 0
BLOCK = LANES  # numbers in a block
SIZE = (FACES + 1) * BLOCK
LOW, HIGH = -6.0, 6.0  # bounds on every number
MARGIN_SLOT = SIZE - 2
MARGIN_UNIT = 32  # the points that 1.0 in that slot stands for

SIZE_WITH_RULES = SIZE + BLOCK
POINTS_SLOT, POINTS_UNIT = SIZE, 4  # + face
BONUS_SLOT, BONUS_UNIT = SIZE + FACES, 16
HEIGHT_SLOT = BONUS_SLOT + 1  # + 0, 1 or 2: the one that is set says that a full column is 2, 3 or 4 high


def size(show_rules: object) -> int:
    """How many floats an observation has."""
    if not isinstance(show_rules, bool | np.bool_):
        raise InputError(f"show_rules must be True or False, not {quoted(show_rules)}.")
    return SIZE_WITH_RULES if show_rules else SIZE


def _column(high: int, other_on_top: int, full: int) -> list[float]:
    """Who tops a full column counts only in the margin, since no move can change it."""
    return [(0 < high < full) * (1 - 2 * other_on_top), 2 == high < full, 3 == high < full, high == full]


def _loose(count: int) -> list[float]:
    return [count >= 1, count >= 2, count >= 3, max(count - 3, 0) / 4]


def _left(count: int) -> list[float]:
    return [count / 8, *(count <= few for few in (1, 2, 3, 4, 6)), count % 2]


_BYTES, _COUNTS = (FULL + 1) << 4, MAX_DICE + 1
_SEEN = [(byte >> 4, byte & 1 ^ colour) for colour in range(2) for byte in range(_BYTES)]  # by viewer and column
_SIGNED_HEIGHTS = [high * (1 - 2 * black_on_top) for high, black_on_top in _SEEN[:_BYTES]]
# What a column adds to White's margin, by its face's points and its byte.
_WORTHS = np.outer(np.arange(rules.MAX_POINTS + 1) / MARGIN_UNIT, _SIGNED_HEIGHTS).astype(np.float32)
# A face's block is four of these rows: two columns, and two counts of loose dice.
_COLUMNS = [_column(*seen, full) for full in range(FULL, LEAST_FULL - 1, -1) for seen in _SEEN]
_QUARTERS = np.array([*_COLUMNS, *map(_loose, range(_COUNTS))], np.float32)
_FIRST_LOOSE, _COLUMNS_A_HEIGHT = len(_COLUMNS), len(_SEEN)
# The block of totals is the sum of one row from each of these, with the margin written into the gap.
_OWN_LEFT = np.array([[*_left(count), *[0] * 8, -count / 4] for count in range(_COUNTS)], np.float32)
_OTHERS_LEFT = np.array([[*[0] * 7, *_left(count), 0, count / 4] for count in range(_COUNTS)], np.float32)


@inlined
def write_observation(position: PositionArray, colour: int, out: Floats, start: int) -> None:
    """Write the 112 floats that `colour` sees into the flat array `out`, from `start` on."""
    code = rules.code_of(position)
    if code:
        _write_game(position, code, colour, out, start)
    else:
        _write_game(position, 0, colour, out, start)  # with a constant, the published rules are compiled in


@inlined
def _write_game(position: PositionArray, code: int, colour: int, out: Floats, start: int) -> None:
    colour &= 1  # masks such as this spare the compiler from allowing for negative indices
    other, margin = colour ^ 1, np.float32(0)
    columns = (FULL - rules.full_height(code)) * _COLUMNS_A_HEIGHT + colour * _BYTES
    for face in range(FACES):
        own, others = column_at(position, colour, face) & 255, column_at(position, other, face) & 255
        own_loose, others_loose = loose(position, colour, face), loose(position, other, face)
        rows = columns + own, columns + others, _FIRST_LOOSE + own_loose, _FIRST_LOOSE + others_loose
        store(out, start + face * BLOCK, load_quarters(_QUARTERS, rows))
        points = rules.points(code, face)
        margin += _WORTHS[points, own] + _WORTHS[points, others]
    totals = load(_OWN_LEFT, position[LEFT + colour] * LANES) + load(_OTHERS_LEFT, position[LEFT + other] * LANES)
    store(out, start + FACES * BLOCK, totals)
    out[np.uint64(start + MARGIN_SLOT)] = margin * np.float32(1 - 2 * colour) + np.float32(0)  # never −0


@inlined
def write_rules(position: PositionArray, out: Floats, start: int) -> None:
    """Add the block of the rules to the observation that begins at `start`."""
    code, block = rules.code_of(position), out[start : start + SIZE_WITH_RULES]
    store(block, SIZE, broadcast(0))
    for face in range(FACES):
        block[POINTS_SLOT + face] = rules.points(code, face) / POINTS_UNIT
    block[BONUS_SLOT] = rules.bonus(code) / BONUS_UNIT
    block[HEIGHT_SLOT + rules.full_height(code) - LEAST_FULL] = 1


@inlined
def fill(position: PositionArray, colour: int, out: Floats) -> None:
    """Write what `colour` sees into `out`, which has room for one observation, with the rules or without."""
    write_observation(position, colour, out, 0)
    if len(out) > SIZE:
        write_rules(position, out, 0)


@inlined
def write_mask(moves: int, out: NDArray[np.int8], start: int) -> None:
    """Write the bits of `moves` as 48 bytes."""
    for first in range(0, ACTIONS, 16):
        store_bits(out, start + first, moves >> first)
