"""Tells a position from any other 32 bytes. Compiled code checks no bounds, so this guards every way in."""

import numpy as np

from rj_env.compiled.jit import compiled, inlined
from rj_env.game import rules
from rj_env.game.rules import FACES, FULL, LEFT, MAX_DICE, MOVER, RULES, PositionArray, column_at, loose


def _dice_in_columns() -> np.ndarray:
    """By [square's colour, column's byte, die's colour]. A byte that is no column counts as too many dice."""
    counts = np.full((2, 256, 2), MAX_DICE + 1)
    counts[:, 0] = 0
    for high in range(1, FULL + 1):
        for colours in range(1 << high):
            counts[colours >> (high - 1), high << 4 | colours] = high - colours.bit_count(), colours.bit_count()
    return counts


_DICE = _dice_in_columns()


@inlined
def _fits_its_rules(position: PositionArray, code: int) -> bool:
    full, total = rules.full_height(code), 0
    valid = full >= rules.LEAST_FULL and rules.bonus(code) <= rules.MAX_BONUS
    for face in range(FACES):
        total += rules.points(code, face)
        valid &= rules.points(code, face) <= rules.MAX_POINTS
        for square in range(2):
            valid &= rules.height(column_at(position, square, face)) <= full
    return valid and full * total <= rules.MAX_SIDE_POINTS


@inlined
def is_valid(position: PositionArray) -> bool:
    valid = 0 <= position[MOVER] <= 1 and position[LEFT] + position[LEFT + 1] > 0
    for slot in range(MOVER + 1, RULES):
        valid &= position[slot] == 0
    code = rules.code_of(position)
    if code:
        valid &= _fits_its_rules(position, code)
    for colour in range(2):
        left = placed = 0
        for face in range(FACES):
            left += loose(position, colour, face) & 255  # a negative count becomes too many
            for square in range(2):
                placed += _DICE[square, column_at(position, square, face) & 255, colour]
        valid &= (left == position[LEFT + colour]) & (1 <= left + placed <= FACES * rules.full_height(code))
    return valid


@compiled
def first_invalid(positions: PositionArray) -> int:
    """The first row that is no position, or -1."""
    for row in range(len(positions)):
        if not is_valid(positions[row]):
            return row
    return -1
