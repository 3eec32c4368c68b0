"""Positions as text, such as `wb,-,-,w,-,wbwb/-,b,-,-,-,bb 11223556/133446 w`, and in words.

Other rules than the published ones stand in a fourth field.
"""

import re
from typing import Protocol

import numpy as np

from rj_env.errors import InputError, quoted
from rj_env.game.rule_set import PUBLISHED, Rules, decoded
from rj_env.game.rules import COLUMNS, FACES, LEFT, LOOSE, MOVER, PLACE, ROLL, RULES, SIZE, PositionArray

LETTERS = "wb"
NAMES = ("White", "Black")
MAX_LENGTH = 1000
_EXAMPLE = "wb,-,-,w,-,-/-,b,-,-,-,- 1125/346 w"
# What editors and word processors do to text: a byte-order mark, and dashes for hyphens.
_TYPED = str.maketrans({"\ufeff": None} | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"))


def parse(text: str) -> PositionArray:
    """The position that `text` describes. Letter case, extra spaces and the order of loose dice do not matter."""
    if not isinstance(text, str):
        raise InputError(f"A position is text such as {_EXAMPLE!r}, not {quoted(text)}.")
    try:
        return _parse(text)
    except InputError as error:
        raise InputError(f"Bad position {quoted(text)}: {str(error).removesuffix('.')}.") from None


def _parse(text: str) -> PositionArray:
    if len(text) > MAX_LENGTH:
        raise InputError(f"it is longer than {MAX_LENGTH:,} characters")
    text = re.sub(r"^([\"'])(.*)\1$", r"\2", " ".join(text.translate(_TYPED).lower().split()))
    fields = re.sub(r" ?([,/]) ?|(?<=\d) (?=\d)", r"\1", text).split()
    if len(fields) not in (3, 4):
        raise InputError(f"write the board, the loose dice and the side to move, as in {_EXAMPLE!r}, then any rules")
    board, loose, mover = fields[:3]
    if mover not in ("w", "b", "white", "black"):
        raise InputError(f"the side to move must be w or b, not {quoted(mover)}")

    rules = Rules.parse(fields[3]) if fields[3:] else PUBLISHED
    position = [0] * SIZE
    position[RULES:] = np.array([rules.code], np.uint32).view(np.int8)
    position[MOVER] = LETTERS.index(mover[0])
    for colour, squares in enumerate(_halves(board, "squares")):
        position[COLUMNS + colour * FACES : COLUMNS + (colour + 1) * FACES] = _columns(squares, colour, rules.height)
    for colour, faces in enumerate(_halves(loose, "loose dice")):
        if not re.fullmatch(r"[1-6]+|-", faces):
            raise InputError(f"{NAMES[colour]}'s loose dice must be faces 1 to 6, or - for none, not {quoted(faces)}")
        counts = [faces.count(str(face + 1)) for face in range(FACES)]
        owned = sum(counts) + board.count(LETTERS[colour])
        if not 1 <= owned <= rules.max_dice:
            limit = f"1 to {rules.max_dice} where a full column's height is {rules.height}"
            raise InputError(f"{NAMES[colour]} has {owned} dice, and a side has {limit}")
        position[LOOSE + colour * FACES : LOOSE + (colour + 1) * FACES] = counts
        position[LEFT + colour] = sum(counts)
    if loose == "-/-":
        raise InputError("neither side has a loose die, but the game ends as soon as one side has none")
    return np.array(position, np.int8)


def _halves(field: str, what: str) -> list[str]:
    if field.count("/") != 1:
        raise InputError(f"put one / between White's and Black's {what}")
    return field.split("/")


def _columns(squares: str, colour: int, full: int) -> list[int]:
    columns = squares.split(",")
    if len(columns) != FACES:
        raise InputError(f"{NAMES[colour]} has {len(columns)} squares, and needs {FACES}")
    for pips, dice in enumerate(columns, 1):
        square = f"the column on {NAMES[colour]}'s {pips}"
        if not re.fullmatch(r"[wb]+|-", dice):
            raise InputError(f"{square} must be letters w and b, or - if empty, not {quoted(dice)}")
        if len(dice) > full:
            raise InputError(f"{square} is {len(dice)} dice high, and the limit is {full}")
        if dice[0] not in ("-", LETTERS[colour]):
            raise InputError(f"{square} must have a {NAMES[colour].lower()} die at the bottom")
    bits = str.maketrans(LETTERS, "01")
    return [0 if dice == "-" else len(dice) << 4 | int(dice.translate(bits), 2) for dice in columns]


def column_letters(column: int) -> str:
    """A column's dice from bottom to top, such as "wbb"."""
    return "".join(LETTERS[column >> level & 1] for level in reversed(range(column >> 4)))


def rules_in(position: bytes) -> Rules:
    """The rules that the position's game is played by."""
    return decoded(int.from_bytes(position[RULES:], "little"))


def write(position: bytes) -> str:
    """The notation, in its one clean form."""
    board, loose = [], []
    for start in (0, FACES):
        board.append(",".join(column_letters(position[COLUMNS + start + face]) or "-" for face in range(FACES)))
        loose.append("".join(str(face + 1) * position[LOOSE + start + face] for face in range(FACES)) or "-")
    text = f"{'/'.join(board)} {'/'.join(loose)} {LETTERS[position[MOVER]]}"
    return f"{text} {rules_in(position)}" if any(position[RULES:]) else text


def in_words(mover: int, action: int) -> str:
    """A move as a person would say it, such as "stack a black 6 on White's square"."""
    kind, die, face = action // 12, action // FACES % 2, action % FACES
    what = f"a {NAMES[mover ^ die].lower()} {face + 1}"
    if kind in (PLACE, ROLL):
        return f"{'place' if kind == PLACE else 'roll'} {what}"
    return f"stack {what} on {NAMES[mover ^ (kind - 1)]}'s square"


class Drawable(Protocol):
    """The part of a `Position` that text and pictures show."""

    @property
    def columns(self) -> tuple[tuple[str, ...], ...]: ...
    @property
    def loose(self) -> tuple[tuple[int, ...], ...]: ...
    @property
    def scores(self) -> tuple[int, int]: ...
    @property
    def mover(self) -> int: ...
    @property
    def is_over(self) -> bool: ...
    @property
    def rules(self) -> Rules: ...


def other_rules(position: Drawable) -> str | None:
    """The rules in words, unless they are the published ones."""
    rules = position.rules
    points = ", ".join(map(str, rules.points))
    words = f"Other rules: bonus {rules.bonus}, columns up to {rules.height} high, faces score {points}"
    return None if rules == PUBLISHED else words


def status(position: Drawable) -> str:
    """Who is to move, or how the game ended."""
    if not position.is_over:
        return f"{NAMES[position.mover]} to move"
    white, black = position.scores
    return "A draw" if white == black else f"{NAMES[black > white]} wins by {abs(white - black)}"
