"""The fast form of the rules: small compiled functions on a position of 32 bytes.

To learn the game, read `plain_rules.py`. Tests hold this file to that one.

Inside compiled code a face is 0 to 5, one less than its pips. Nothing here checks its arguments; `Position` and
`arrays` do.
"""

import numpy as np
from numpy.typing import NDArray

from rj_env.compiled.jit import inlined
from rj_env.compiled.machine import at_least

Bytes = NDArray[np.int8]

WHITE, BLACK = 0, 1
FACES = 6
FULL = 4  # a column's greatest height
BONUS = 10
DEFAULT_DICE = 12
MAX_DICE = 24  # with 25 a side, the board could fill before a side is out
MAX_MARGIN = 2 * FULL * 21 + BONUS

# A position's bytes.
COLUMNS = 0  # + colour * 6 + face: the column on that square
LOOSE = 12  # + colour * 6 + face: how many such dice are loose
LEFT = 24  # + colour: how many dice of that colour are loose
MOVER = 26
SIZE = 32

# An action is kind * 12 + die * 6 + face, where die is 0 for the mover's colour and 1 for the other side's.
PLACE, STACK_ON_OWN, STACK_ON_OTHER, ROLL = range(4)
ACTIONS = 48
FIRST_ROLL = ROLL * 12

# A column is one byte: its height times 16, plus one bit for each die's colour, with the top die in the lowest bit.
EMPTY = 0


@inlined
def height(column: int) -> int:
    return column >> 4


@inlined
def top(column: int) -> int:
    return column & 1


@inlined
def with_die(column: int, colour: int) -> int:
    return (height(column) + 1) << 4 | (column & 7) << 1 | colour


@inlined
def column_at(position: Bytes, colour: int, face: int) -> int:
    return position[COLUMNS + colour * FACES + face]


@inlined
def loose(position: Bytes, colour: int, face: int) -> int:
    return position[LOOSE + colour * FACES + face]


@inlined
def is_over(position: Bytes) -> bool:
    """The game ends the moment that all dice of one colour are on the board."""
    return (position[LEFT + WHITE] == 0) | (position[LEFT + BLACK] == 0)


@inlined
def _movers_first(position: Bytes, bits: int) -> int:
    """Twelve bits, White's six faces and then Black's, reordered so that the mover's come first."""
    return (bits & 4095) * (1 << 12 | 1) >> (FACES if position[MOVER] else 0) & 4095


@inlined
def legal_moves(position: Bytes) -> int:
    """The legal actions, as the set bits of a 48-bit word."""
    occupied, full = at_least(position, 1), at_least(position, FULL << 4)  # a bit for each byte of the position
    dice = _movers_first(position, occupied >> LOOSE) * (not is_over(position))
    empty = _movers_first(position, ~occupied >> COLUMNS)
    stackable = _movers_first(position, (occupied & ~full) >> COLUMNS)
    either_colour = 1 << FACES | 1  # multiplying by this repeats six bits
    place = dice & empty
    stack_on_own = dice & (stackable & 63) * either_colour
    stack_on_other = dice & (stackable >> FACES) * either_colour
    return place | stack_on_own << 12 | stack_on_other << 24 | dice << FIRST_ROLL


@inlined
def parts(mover: int, action: int) -> tuple[int, int, int]:
    """The colour and face of the die that `action` moves, and the colour of the square that it goes to, if any."""
    kind, colour, face = action // 12, mover ^ (action // FACES & 1), action % FACES
    return colour, face, colour if kind == PLACE else mover ^ (kind == STACK_ON_OTHER)


@inlined
def play(position: Bytes, action: int, rolled: int) -> None:
    """Make a legal move, in place. `rolled` is any face: the one that comes up, if the move is a roll."""
    colour, face, square = parts(position[MOVER], action)
    is_roll, column = action >= FIRST_ROLL, column_at(position, square, face)
    # Arithmetic instead of an `if`, which the processor would guess wrong every other time.
    position[LOOSE + colour * FACES + face] -= 1
    position[LOOSE + colour * FACES + rolled] += is_roll
    position[COLUMNS + square * FACES + face] += (with_die(column, colour) - column) * (not is_roll)
    position[LEFT + colour] -= not is_roll
    position[MOVER] ^= 1


@inlined
def worth(column: int, face: int, colour: int) -> int:
    """What a column adds to `colour`'s margin: pips times height, for the colour on top."""
    return (face + 1) * height(column) * (1 - 2 * (top(column) ^ colour))


@inlined
def score(position: Bytes, colour: int) -> int:
    """`colour`'s total. The bonus goes to the colour that is out, whoever moved its last die."""
    points = BONUS if position[LEFT + colour] == 0 else 0
    for square in range(2):
        for face in range(FACES):
            points += max(0, worth(column_at(position, square, face), face, colour))
    return points


@inlined
def margin(position: Bytes, colour: int) -> int:
    """`colour`'s total less the other side's."""
    points = BONUS * ((position[LEFT + colour] == 0) - (position[LEFT + (colour ^ 1)] == 0))
    for square in range(2):
        for face in range(FACES):
            points += worth(column_at(position, square, face), face, colour)
    return points


@inlined
def gain(position: Bytes, action: int) -> int:
    """How much a legal move changes the mover's margin at once, bonus included."""
    if action >= FIRST_ROLL:
        return 0
    mover = position[MOVER]
    colour, face, square = parts(mover, action)
    column = column_at(position, square, face)
    bonus = 0 if position[LEFT + colour] > 1 else BONUS if colour == mover else -BONUS
    return worth(with_die(column, colour), face, mover) - worth(column, face, mover) + bonus


@inlined
def copy(source: Bytes, target: Bytes) -> None:
    for slot in range(SIZE):
        target[slot] = source[slot]
