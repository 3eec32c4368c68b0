"""The fast form of the rules: small compiled functions on a position of 32 bytes.

To learn the game, read `plain_rules.py`. Tests hold this file to that one.

Inside compiled code a face is 0 to 5, one less than its pips. Nothing here checks its arguments; `Position` and
`arrays` do.
"""

import numpy as np
from numpy.typing import NDArray

from rj_env.compiled.jit import inlined
from rj_env.compiled.machine import at_least, load_word

PositionArray = NDArray[np.int8]  # one position, [32], or many, [n, 32]

WHITE, BLACK = 0, 1
FACES = 6
DEFAULT_DICE = 12

# The published rules.
FULL = 4  # a full column's height, which under other rules is no greater
BONUS = 10
MAX_DICE = 24  # with 25 a side, the board could fill before a side is out
MAX_MARGIN = 2 * FULL * 21 + BONUS

# The limits of other rules. Within them, the observation's bounds and the forfeit hold.
LEAST_FULL = 2
MAX_BONUS = 60
MAX_POINTS = 9  # of one face
MAX_SIDE_POINTS = 96  # of six full columns, one for each face
MAX_MARGIN_OF_ANY_RULES = 2 * MAX_SIDE_POINTS + MAX_BONUS

# A position's bytes.
COLUMNS = 0  # + colour * 6 + face: the column on that square
LOOSE = 12  # + colour * 6 + face: how many such dice are loose
LEFT = 24  # + colour: how many dice of that colour are loose
MOVER = 26
RULES = 28  # four bytes: the code of the game's rules
SIZE = 32

# A code has four bits for each face's points, six for the bonus and two for a full column's height. Each part is held
# as its difference from the published rules, whose code is thus 0.
_BONUS_BIT, _HEIGHT_BIT = 24, 30
_PIPS = 0x654321

# An action is kind * 12 + die * 6 + face, where die is 0 for the mover's colour and 1 for the other side's.
PLACE, STACK_ON_OWN, STACK_ON_OTHER, ROLL = range(4)
ACTIONS = 48
FIRST_ROLL = ROLL * 12

# A column is one byte: its height times 16, plus one bit for each die's colour, with the top die in the lowest bit.
EMPTY = 0


@inlined
def encoded(bonus: int, full: int, digits: int) -> int:
    """The code of a set of rules. `digits` has a hexadecimal digit for each face's points, with the first lowest."""
    return digits ^ _PIPS | (bonus ^ BONUS) << _BONUS_BIT | (FULL - full) << _HEIGHT_BIT


@inlined
def code_of(position: PositionArray) -> int:
    return load_word(position, RULES)


@inlined
def set_code(position: PositionArray, code: int) -> None:
    for byte in range(4):
        position[RULES + byte] = code >> 8 * byte


@inlined
def points(code: int, face: int) -> int:
    return (code ^ _PIPS) >> 4 * face & 15


@inlined
def bonus(code: int) -> int:
    return code >> _BONUS_BIT & 63 ^ BONUS


@inlined
def full_height(code: int) -> int:
    return FULL - (code >> _HEIGHT_BIT)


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
def column_at(position: PositionArray, colour: int, face: int) -> int:
    return position[COLUMNS + colour * FACES + face]


@inlined
def loose(position: PositionArray, colour: int, face: int) -> int:
    return position[LOOSE + colour * FACES + face]


@inlined
def is_over(position: PositionArray) -> bool:
    """The game ends the moment that all dice of one colour are on the board."""
    return (position[LEFT + WHITE] == 0) | (position[LEFT + BLACK] == 0)


@inlined
def _movers_first(position: PositionArray, bits: int) -> int:
    """Twelve bits, White's six faces and then Black's, reordered so that the mover's come first."""
    return (bits & 4095) * (1 << 12 | 1) >> (FACES if position[MOVER] else 0) & 4095


@inlined
def legal_moves(position: PositionArray) -> int:
    """The legal actions, as the set bits of a 48-bit word."""
    occupied = at_least(position, 1)  # a bit for each byte of the position
    full = at_least(position, full_height(code_of(position)) << 4)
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
def play(position: PositionArray, action: int, rolled: int) -> None:
    """Make a legal move, in place. `rolled` is any face: the one that comes up, if the move is a roll."""
    colour, face, square = parts(position[MOVER] & 1, action)  # the mask spares a check for negative indices
    is_roll, column = action >= FIRST_ROLL, column_at(position, square, face)
    # Arithmetic instead of an `if`, which the processor would guess wrong every other time.
    position[LOOSE + colour * FACES + face] -= 1
    position[LOOSE + colour * FACES + (rolled & 7)] += is_roll
    position[COLUMNS + square * FACES + face] += (with_die(column, colour) - column) * (not is_roll)
    position[LEFT + colour] -= not is_roll
    position[MOVER] ^= 1


@inlined
def signed_height(column: int, colour: int) -> int:
    """Negative if the other colour is on top. Times the face's points, it is what the column adds to the margin."""
    return height(column) * (1 - 2 * (top(column) ^ colour))


@inlined
def score(position: PositionArray, colour: int) -> int:
    """`colour`'s total. The bonus goes to the colour that is out, whoever moved its last die."""
    code = code_of(position)
    total = bonus(code) if position[LEFT + colour] == 0 else 0
    for square in range(2):
        for face in range(FACES):
            total += points(code, face) * max(0, signed_height(column_at(position, square, face), colour))
    return total


@inlined
def margin(position: PositionArray, colour: int) -> int:
    """`colour`'s total less the other side's."""
    code = code_of(position)
    total = bonus(code) * ((position[LEFT + WHITE] == 0) - (position[LEFT + BLACK] == 0))
    for face in range(FACES):
        white, black = column_at(position, WHITE, face), column_at(position, BLACK, face)
        total += points(code, face) * (signed_height(white, WHITE) + signed_height(black, WHITE))
    return -total if colour else total


@inlined
def gain(position: PositionArray, action: int) -> int:
    """How much a legal move changes the mover's margin at once, bonus included."""
    if action >= FIRST_ROLL:
        return 0
    mover, code = position[MOVER], code_of(position)
    colour, face, square = parts(mover, action)
    column = column_at(position, square, face)
    for_owner = points(code, face) * (height(column) + 1 - signed_height(column, colour))
    for_owner += bonus(code) * (position[LEFT + colour] == 1)
    return for_owner if colour == mover else -for_owner


@inlined
def copy(source: PositionArray, target: PositionArray) -> None:
    for slot in range(SIZE):
        target[slot] = source[slot]
