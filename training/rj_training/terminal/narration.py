"""A game of Rough Justice told move by move, as it is played or replayed."""

from rj_env.arena import SavedGame, read_games
from rj_env.envs.rendering import board_text, status, wants_colour
from rj_env.errors import InputError, whole_number
from rj_env.files import PathLike
from rj_env.game import Position
from rj_env.game.notation import NAMES
from rj_env.game.rule_set import PUBLISHED
from rj_env.text import printable


def say(*lines: str) -> None:
    """Print at once, so that a program at the other end of a pipe is never kept waiting."""
    print(*lines, sep="\n", flush=True)


def show_board(position: Position) -> None:
    say("", board_text(position, colour=wants_colour()), "")


def move_text(number: int, position: Position, action: int, rolled: int | None) -> str:
    """Such as "Move 3, Black: roll a white 6, which comes up 2."."""
    outcome = "" if rolled is None else f", which comes up {rolled}"
    return f"Move {number}, {NAMES[position.mover]}: {position.describe(action)}{outcome}."


def result_text(final: Position) -> str:
    """White's and Black's points, and the verdict. A live position is where endless rolling was stopped."""
    white, black = final.scores
    return f"White {white}, Black {black}. {status(final) if final.is_over else 'Stopped for endless rolling'}."


def list_games(path: PathLike) -> None:
    """Check each game in the file against the rules, and print a line about it."""
    count = 0
    for count, game in enumerate(read_games(path), 1):
        say(f"{_heading(count, game)} {result_text(game.positions[-1])}")
    if not count:
        raise _too_few(path, count)
    say(f"Games checked: {count:,}. Every move is legal and all points are right.")


def show_game(path: PathLike, number: int) -> None:
    """Print the board after each move of one game. The first in the file is number 1."""
    number, count = whole_number("--game", number, 1, 10**9), 0
    for count, game in enumerate(read_games(path), 1):
        if count == number:
            return _show(number, game)
    raise _too_few(path, count)


def _show(number: int, game: SavedGame) -> None:
    say(_heading(number, game))
    for move, (position, (action, rolled)) in enumerate(zip(game.positions, game.moves, strict=False), 1):
        show_board(position)
        say(f'Position: "{position}"', move_text(move, position, action, rolled))
    show_board(game.positions[-1])
    say(result_text(game.positions[-1]))


def _heading(number: int, game: SavedGame) -> str:
    sides, rules = f"{printable(game.white)} (White) against {printable(game.black)}", game.positions[0].rules
    return f"Game {number}: {sides}, {'' if rules == PUBLISHED else f'under {rules}, '}{len(game.moves)} moves."


def _too_few(path: PathLike, count: int) -> InputError:
    if count:
        return InputError(f"The last game in {path} is number {count}. Choose --game from 1 to {count}.")
    return InputError(f"{path} holds no games. `rj eval --save FILE` writes them.")
