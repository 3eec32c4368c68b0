"""Positions as text, such as `wb,-,-,w,-,wbwb/-,b,-,-,-,bb 11223556/133446 w`, and moves in words."""

import re

import numpy as np

from rj_env.errors import InputError, quoted
from rj_env.game.rules import COLUMNS, FACES, FULL, LEFT, LOOSE, MAX_DICE, MOVER, PLACE, ROLL, SIZE, Bytes

LETTERS = "wb"
NAMES = ("White", "Black")
MAX_LENGTH = 1000
_EXAMPLE = "wb,-,-,w,-,-/-,b,-,-,-,- 1125/346 w"
# What editors and word processors do to text: a byte-order mark, and dashes for hyphens.
_TYPED = str.maketrans({"\ufeff": None} | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"))


def parse(text: str) -> Bytes:
    """The position that `text` describes. Letter case, extra spaces and the order of loose dice do not matter."""
    if not isinstance(text, str):
        raise InputError(f"A position is text such as {_EXAMPLE!r}, not {quoted(text)}.")
    try:
        return _parse(text)
    except InputError as error:
        raise InputError(f"Bad position {quoted(text)}: {error}.") from None


def _parse(text: str) -> Bytes:
    if len(text) > MAX_LENGTH:
        raise InputError(f"it is longer than {MAX_LENGTH:,} characters")
    text = re.sub(r"^([\"'])(.*)\1$", r"\2", " ".join(text.translate(_TYPED).lower().split()))
    fields = re.sub(r" ?([,/]) ?|(?<=\d) (?=\d)", r"\1", text).split()
    if len(fields) != 3:
        raise InputError(f"write the board, the loose dice and the side to move, as in {_EXAMPLE!r}")
    board, loose, mover = fields
    if mover not in ("w", "b", "white", "black"):
        raise InputError(f"the side to move must be w or b, not {quoted(mover)}")

    position = [0] * SIZE
    position[MOVER] = LETTERS.index(mover[0])
    for colour, squares in enumerate(_halves(board, "squares")):
        position[COLUMNS + colour * FACES : COLUMNS + (colour + 1) * FACES] = _columns(squares, colour)
    for colour, faces in enumerate(_halves(loose, "loose dice")):
        if not re.fullmatch(r"[1-6]+|-", faces):
            raise InputError(f"{NAMES[colour]}'s loose dice must be faces 1 to 6, or - for none, not {quoted(faces)}")
        counts = [faces.count(str(face + 1)) for face in range(FACES)]
        owned = sum(counts) + board.count(LETTERS[colour])
        if not 1 <= owned <= MAX_DICE:
            raise InputError(f"{NAMES[colour]} has {owned} dice, and a side has 1 to {MAX_DICE}")
        position[LOOSE + colour * FACES : LOOSE + (colour + 1) * FACES] = counts
        position[LEFT + colour] = sum(counts)
    if loose == "-/-":
        raise InputError("neither side has a loose die, but the game ends as soon as one side has none")
    return np.array(position, np.int8)


def _halves(field: str, what: str) -> list[str]:
    if field.count("/") != 1:
        raise InputError(f"put one / between White's and Black's {what}")
    return field.split("/")


def _columns(squares: str, colour: int) -> list[int]:
    columns = squares.split(",")
    if len(columns) != FACES:
        raise InputError(f"{NAMES[colour]} has {len(columns)} squares, and needs {FACES}")
    for pips, dice in enumerate(columns, 1):
        square = f"the column on {NAMES[colour]}'s {pips}"
        if not re.fullmatch(r"[wb]+|-", dice):
            raise InputError(f"{square} must be letters w and b, or - if empty, not {quoted(dice)}")
        if len(dice) > FULL:
            raise InputError(f"{square} is {len(dice)} dice high, and the limit is {FULL}")
        if dice[0] not in ("-", LETTERS[colour]):
            raise InputError(f"{square} must have a {NAMES[colour].lower()} die at the bottom")
    bits = str.maketrans(LETTERS, "01")
    return [0 if dice == "-" else len(dice) << 4 | int(dice.translate(bits), 2) for dice in columns]


def column_letters(column: int) -> str:
    """A column's dice from bottom to top, such as "wbb"."""
    return "".join(LETTERS[column >> level & 1] for level in reversed(range(column >> 4)))


def write(position: bytes) -> str:
    """The notation, in its one clean form."""
    board, loose = [], []
    for start in (0, FACES):
        board.append(",".join(column_letters(position[COLUMNS + start + face]) or "-" for face in range(FACES)))
        loose.append("".join(str(face + 1) * position[LOOSE + start + face] for face in range(FACES)) or "-")
    return f"{'/'.join(board)} {'/'.join(loose)} {LETTERS[position[MOVER]]}"


def in_words(mover: int, action: int) -> str:
    """A move as a person would say it, such as "stack a black 6 on White's square"."""
    kind, die, face = action // 12, action // FACES % 2, action % FACES
    what = f"a {NAMES[mover ^ die].lower()} {face + 1}"
    if kind in (PLACE, ROLL):
        return f"{'place' if kind == PLACE else 'roll'} {what}"
    return f"stack {what} on {NAMES[mover ^ (kind - 1)]}'s square"
