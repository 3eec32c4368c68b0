"""Moves as people type them: a number from the list, or words such as "stack my 6 on black", or "s w6 b"."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from rj_env.errors import InputError, quoted, suggestion
from rj_env.game import Position, rules
from rj_env.game.notation import NAMES
from rj_env.game.rules import BLACK, FACES, PLACE, ROLL, STACK_ON_OTHER, STACK_ON_OWN, WHITE

MAX_LENGTH = 200
EXAMPLES = '"place white 3", "stack my 6 on black" or "roll b4"'
COMMANDS = ("hint", "moves", "board", "help", "quit")

_STACK = frozenset({STACK_ON_OWN, STACK_ON_OTHER})
_PUT = _STACK | {PLACE}
_VERBS = (
    dict.fromkeys(("place", "p"), frozenset({PLACE}))
    | dict.fromkeys(("stack", "s"), _STACK)
    | dict.fromkeys(("put", "play", "move"), _PUT)
    | dict.fromkeys(("roll", "reroll", "throw", "rethrow", "r"), frozenset({ROLL}))
)
_PIPS = {word: pips for pips, word in enumerate(("one", "two", "three", "four", "five", "six"), 1)}
_PIPS |= {str(pips): pips for pips in _PIPS.values()}
_COLOURS = dict.fromkeys(("white", "whites", "w"), WHITE) | dict.fromkeys(("black", "blacks", "b"), BLACK)
_OWN = ("my", "mine", "own")
_OTHER = ("their", "theirs", "his", "her", "hers", "other", "others", "opponent", "opponents", "bot", "bots")
_ON = ("on", "onto", "to", "at", "in", "into")
_SQUARE = ("square", "column", "side")
_IDLE = ("a", "an", "the", "i", "die", "dice", "loose", "top", "of", "again", "please")
_WORDS = (*_VERBS, *_PIPS, *_COLOURS, *_OWN, *_OTHER, *_ON, *_SQUARE)


class _Move(NamedTuple):
    kind: int
    colour: int
    pips: int
    square: int | None  # the colour of the square that the die goes to


def _legal_moves(position: Position) -> dict[int, _Move]:
    moves = {}
    for action in position.legal_actions():
        kind, (colour, face, square) = action // (2 * FACES), rules.parts(position.mover, action)
        moves[action] = _Move(kind, colour, face + 1, None if kind == ROLL else square)
    return moves


def move_list(position: Position) -> str:
    """The legal moves by kind, with the numbers that `read_move` takes."""
    rows: dict[str, list[str]] = {}
    for number, (kind, colour, pips, square) in enumerate(_legal_moves(position).values(), 1):
        label = "roll" if square is None else "place" if kind == PLACE else f"stack on {NAMES[square]}'s square"
        rows.setdefault(label, []).append(f"{number:3}) {NAMES[colour].lower()} {pips}")
    return "\n".join(
        f"{'' if start else label:24}{' '.join(cells[start : start + 4])}"
        for label, cells in rows.items()
        for start in range(0, len(cells), 4)
    )


def listed(position: Position, action: int) -> str:
    """A legal move in words, after its number in `move_list`."""
    return f"{position.legal_actions().index(action) + 1:3}) {position.describe(action)}"


def read_move(text: str, position: Position) -> int:
    """The one legal action that `text` means. Whatever the position makes plain can be left out."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"A move has at most {MAX_LENGTH} characters.")
    text, moves = unicodedata.normalize("NFKC", text).casefold().strip(), _legal_moves(position)
    if number := re.fullmatch(r"#?(-?\d+)[.)]?", text):
        if not 1 <= int(number[1]) <= len(moves):
            raise InputError(f"The moves are numbered 1 to {len(moves)}.")
        return list(moves)[int(number[1]) - 1]

    kinds, colour, pips, square = _meaning(_words(text), position.mover)
    with_die = [action for action, move in moves.items() if colour in (None, move.colour) and pips in (None, move.pips)]
    meant = [action for action in with_die if moves[action].kind in kinds and square in (None, moves[action].square)]
    if len(meant) == 1:
        return meant[0]
    if meant:
        raise InputError(_offer("That could be more than one move:", position, meant))
    if with_die:
        raise InputError(_offer("That move is not legal here. These are:", position, with_die))
    raise InputError(f"There is no loose {'' if colour is None else NAMES[colour].lower() + ' '}{pips}.")


def _offer(heading: str, position: Position, actions: Iterable[int]) -> str:
    return "\n".join([heading, *(listed(position, action) for action in actions)])


def _words(text: str) -> list[str]:
    words = []
    for word in re.findall(r"[^\W\d_]+|\d+", re.sub(r"['\u2019]s\b|(?<=\bre)-|(?<=\bmy) +own\b", "", text)):
        if word in _WORDS or word in _IDLE:
            words.append(word)
        elif re.fullmatch("[psr][wb]", word):
            words += word
        elif word.isdecimal():
            raise InputError(f"A die shows 1 to {FACES}, not {quoted(word)}.")
        else:
            nearest = suggestion(word, [known for known in (*_WORDS, *COMMANDS) if len(known) > 2])
            advice = nearest if nearest.endswith("?") else f"Type a move's number, or words such as {EXAMPLES}."
            raise InputError(f"Unknown word {quoted(word)}. {advice}")
    return words


def _meaning(words: list[str], mover: int) -> tuple[frozenset[int], int | None, int | None, int | None]:
    """The kinds of move that the words allow, the die's colour and pips, and the square's colour; None if not said."""
    sides = _COLOURS | dict.fromkeys(_OWN, mover) | dict.fromkeys(_OTHER, mover ^ 1)
    die: list[int] = []
    square: list[int] = []
    onto = False  # whether the next colour is the square's
    for index, word in enumerate(words):
        before, after = words[:index], "".join(words[index + 1 : index + 2])
        onto |= word in _ON
        if word in sides:
            die_is_named = bool(die) and any(earlier in _PIPS for earlier in before)
            (square if onto or after in _SQUARE or die_is_named else die).append(sides[word])
            onto = False
    verbs, pips = {_VERBS[word] for word in words if word in _VERBS}, {_PIPS[word] for word in words if word in _PIPS}
    if not (verbs or die or pips or square):
        raise InputError(f"Type a move's number, or words such as {EXAMPLES}.")
    if max(len(verbs), len(set(die)), len(pips), len(set(square))) > 1:
        raise InputError(f"Name one move with one die, such as {EXAMPLES}.")
    kinds = next(iter(verbs), _PUT | {ROLL})
    if square and PLACE in kinds:  # people also "place" a die on a column
        kinds = _PUT
    return kinds, next(iter(die), None), next(iter(pips), None), next(iter(square), None)
