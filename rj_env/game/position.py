"""One position, for people and for code that handles one game at a time."""

from __future__ import annotations

import operator
from dataclasses import dataclass
from typing import Any, SupportsIndex

import numpy as np

from rj_env.errors import InputError, quoted, whole_number
from rj_env.game import notation, rules
from rj_env.game.dice import DiceLike
from rj_env.game.families import RulesLike
from rj_env.game.opening import openings
from rj_env.game.rule_set import Rules
from rj_env.game.rules import ACTIONS, BLACK, COLUMNS, FACES, FIRST_ROLL, LEFT, LOOSE, MOVER, WHITE, PositionArray
from rj_env.game.validity import first_invalid


def checked_action(action: Any) -> int:
    """`action` as an int. It may be a NumPy integer or a 0-d array; whether it is legal is not checked."""
    try:
        if not isinstance(action, bool):
            return operator.index(action)
    except TypeError:
        pass
    raise InputError(f"An action is an integer from 0 to {ACTIONS - 1}, not {quoted(action)}.")


@dataclass(frozen=True, slots=True, repr=False, init=False)
class Position:
    """The board, the loose dice, the side to move and the rules. Immutable and hashable; `str` gives the notation.

    Colours are 0 for White and 1 for Black, and pairs are (White's, Black's).
    """

    _bytes: bytes

    def __init__(self, array: PositionArray) -> None:
        """From a row of an array of positions. `parse` reads text."""
        array = np.asarray(array)
        if array.dtype != np.int8 or array.shape != (rules.SIZE,) or first_invalid(array[None].copy()) >= 0:
            raise InputError("Position takes one row of an array of positions. For text, use Position.parse.")
        object.__setattr__(self, "_bytes", array.tobytes())

    @classmethod
    def parse(cls, text: str) -> Position:
        """From the notation. A ValueError names what is wrong."""
        return cls(notation.parse(text))

    @classmethod
    def opening(cls, dice: DiceLike = rules.DEFAULT_DICE, seed: int = 0, rules: RulesLike = None) -> Position:
        """A freshly thrown game."""
        return cls(openings(1, dice, seed, rules)[0])

    def __str__(self) -> str:
        return notation.write(self._bytes)

    def __repr__(self) -> str:
        return f"Position.parse({str(self)!r})"

    def _repr_png_(self) -> bytes:
        """What a notebook shows."""
        from rj_env.game.picture import png  # Pillow takes long to import

        return png(self)

    @property
    def array(self) -> PositionArray:
        """A copy as int8 [32]: one row of what `rj_env.game.arrays` and bots work on."""
        return np.frombuffer(self._bytes, np.int8).copy()

    @property
    def mover(self) -> int:
        """The colour to move."""
        return self._bytes[MOVER]

    @property
    def rules(self) -> Rules:
        """What this game is played by."""
        return notation.rules_in(self._bytes)

    @property
    def columns(self) -> tuple[tuple[str, ...], ...]:
        """`columns[colour][pips - 1]` is that square's dice from bottom to top, such as "wbb", or ""."""
        letters = tuple(map(notation.column_letters, self._bytes[COLUMNS : COLUMNS + 2 * FACES]))
        return letters[:FACES], letters[FACES:]

    @property
    def loose(self) -> tuple[tuple[int, ...], ...]:
        """`loose[colour]` is the pips of that colour's loose dice, ascending."""
        return tuple(
            tuple(face + 1 for face in range(FACES) for _ in range(self._bytes[LOOSE + colour * FACES + face]))
            for colour in (WHITE, BLACK)
        )

    @property
    def is_over(self) -> bool:
        """Whether one colour has all its dice on the board."""
        return 0 in self._bytes[LEFT : LEFT + 2]

    @property
    def scores(self) -> tuple[int, int]:
        """Both totals, with the bonus once the game is over."""
        array = self.array
        return rules.score(array, WHITE), rules.score(array, BLACK)

    def legal_actions(self) -> list[int]:
        """In ascending order; empty when the game is over."""
        moves = rules.legal_moves(self.array)
        return [action for action in range(ACTIONS) if moves >> action & 1]

    def describe(self, action: SupportsIndex) -> str:
        """The move in words, such as "stack a black 6 on White's square"."""
        return notation.in_words(self.mover, whole_number("action", checked_action(action), 0, ACTIONS - 1))

    def play(self, action: SupportsIndex, rolled: int | None = None) -> Position:
        """The next position. A roll (actions 36 to 47) needs its outcome, 1 to 6; other moves take none."""
        action, array = checked_action(action), self.array
        if not (0 <= action < ACTIONS and rules.legal_moves(array) >> action & 1):
            raise InputError(why_illegal(self, action))
        if (action >= FIRST_ROLL) == (rolled is None):
            remedy = "needs its outcome: pass rolled=1 to 6" if rolled is None else "is no roll: leave out rolled"
            raise InputError(f"Action {action} ({self.describe(action)}) {remedy}.")
        rules.play(array, action, 0 if rolled is None else whole_number("rolled", rolled, 1, FACES) - 1)
        return Position(array)


def why_illegal(position: Position, action: int) -> str:
    """The message for an action that cannot be played there."""
    words = f" ({position.describe(action)})" if 0 <= action < ACTIONS else ""
    remedy = "The game is over." if position.is_over else f"The legal actions are {position.legal_actions()}."
    return f"Action {quoted(action)}{words} is illegal in {str(position)!r}. {remedy}"


def as_position(position: Position | str) -> Position:
    """A position, from itself or its notation."""
    return position if isinstance(position, Position) else Position.parse(position)


def live_position(position: Position | str) -> Position:
    """As `as_position`, where there must be a move to make."""
    position = as_position(position)
    if position.is_over:
        raise InputError(f"The game is over in {str(position)!r}: one side has no loose die, so there is no move.")
    return position
