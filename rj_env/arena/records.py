"""Saved games: JSON Lines, one game a line. Reading one replays it, so a game that reads is a legal one."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from rj_env.arena.display import Displayable, Page, Table
from rj_env.arena.pairs import PlayedGames
from rj_env.errors import InputError, prefixed
from rj_env.files import PathLike, numbered_lines, parse_json, replacing
from rj_env.game import Position
from rj_env.game.notation import NAMES
from rj_env.game.rules import FIRST_ROLL
from rj_env.upgrade.games import GAME_VERSION, upgrade_game

MAX_LINE = 10**7  # characters


@dataclass(frozen=True)
class SavedGame(Displayable):
    """A game from a file. Move i leads from `positions[i]` to `positions[i + 1]`.

    Attributes:
        white: The name of White's bot.
        black: The name of Black's.
        moves: `(action, rolled)` for each move. The action is seen from its mover, and `rolled` is 1 to 6 for a roll,
            or else None.
        positions: One before each move, and one after the last. That one has the `scores`, and is not over if the game
            was truncated.
    """

    white: str
    black: str
    moves: tuple[tuple[int, int | None], ...]
    positions: tuple[Position, ...]

    def page(self) -> Page:
        rows = [
            [str(position), NAMES[position.mover], position.describe(action), str(rolled or "")]
            for position, (action, rolled) in zip(self.positions, self.moves, strict=False)
        ]
        (white, black), ending = self.positions[-1].scores, "" if self.positions[-1].is_over else ", truncated"
        return [
            f"{self.white} (White) {white}, {self.black} (Black) {black}{ending}",
            Table(["position", "mover", "move", "rolled"], [*rows, [str(self.positions[-1]), "", "", ""]], 3),
        ]


class GamesFile:
    """Takes the place of earlier saved games, and of nothing else, when its block ends.

    If it cannot be written to the end, the path stays as it was and play goes on: `failure` then says why.
    """

    def __init__(self, path: PathLike) -> None:
        if Path(path).is_file():
            try:
                next(read_games(path), None)
            except InputError:
                raise InputError(f"{path} exists already, and holds no saved games. Give save a new file.") from None
        self._stack = contextlib.ExitStack()
        self._file = self._stack.enter_context(replacing(path))
        self.failure: OSError | None = None

    def write(self, lines: bytes) -> None:
        if not self.failure:
            with self._keeping_failure(), self._stack:
                self._file.write(lines)
                self._stack = self._stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: Any) -> None:
        with self._keeping_failure():
            self._stack.__exit__(*raised)

    @contextlib.contextmanager
    def _keeping_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failure = error


def lines(games: PlayedGames, first: str, second: str) -> Iterator[bytes]:
    """The games, as lines of a file."""
    moves, order = games.moves, np.argsort(games.moves.games, kind="stable")
    each = np.split(order, np.cumsum(np.bincount(moves.games))[:-1])
    for rows, colour, last in zip(each, games.first_colours, games.finals, strict=True):
        final, played = Position(last), zip(moves.actions[rows].tolist(), moves.rolled[rows].tolist(), strict=True)
        record = {
            "version": GAME_VERSION,
            "white": second if colour else first,
            "black": first if colour else second,
            "start": str(Position(moves.positions[rows[0]])),
            "moves": [[action, rolled if action >= FIRST_ROLL else None] for action, rolled in played],
            "final": str(final),
            "scores": final.scores,
            "truncated": not final.is_over,
        }
        yield json.dumps(record).encode() + b"\n"


def read_games(path: PathLike) -> Iterator[SavedGame]:
    """The games in a file that `play_match(save=...)` or `rj eval --save` wrote."""
    for number, line in numbered_lines(path, "file of games", MAX_LINE):
        with prefixed(f"Line {number} of {path} is not a saved game."):
            game = from_line(line)
        yield game


def from_line(line: str) -> SavedGame:
    record = upgrade_game(parse_json(line))

    def part(key: str, kind: type) -> Any:
        if not isinstance(record.get(key), kind):
            raise InputError(f"Its {key!r} is missing, or is not a {kind.__name__}.")
        return record[key]

    positions, moves = [Position.parse(part("start", str))], []
    for number, move in enumerate(part("moves", list), 1):
        if not (isinstance(move, list) and len(move) == 2):
            raise InputError(f"Move {number} must be [action, rolled].")
        action, rolled = move
        with prefixed(f"Move {number}:"):
            positions.append(positions[-1].play(action, rolled))
        moves.append((action, None if rolled is None else int(rolled)))
    final = positions[-1]
    stated = Position.parse(part("final", str)), part("scores", list), part("truncated", bool)
    if stated != (final, list(final.scores), not final.is_over):
        raise InputError(f"Its moves lead to {str(final)!r} with points {final.scores}, which is not what it states.")
    return SavedGame(part("white", str), part("black", str), tuple(moves), tuple(positions))
