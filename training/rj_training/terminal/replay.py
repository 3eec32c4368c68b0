"""Saved games at the terminal."""

from rj_env.arena import SavedGame, read_games
from rj_env.errors import InputError, whole_number
from rj_env.files import PathLike
from rj_env.game.rule_set import PUBLISHED
from rj_env.text import printable
from rj_training.terminal.narration import move_text, result_text, say, show_board


def list_games(path: PathLike) -> None:
    """Check each game in the file against the rules, and print a line about it."""
    count = 0
    for count, game in enumerate(read_games(path), 1):
        say(f"{_heading(count, game)} {result_text(game.positions[-1])}")
    if not count:
        raise _too_few(path, count)
    say(f"Games checked: {count:,}. Every move is legal and every score is right.")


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
