"""A game of chance at the terminal, throw by throw."""

import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

from rj_env.chance_games import ChanceGame, throw_for_order
from rj_env.errors import InputError, checked_seed, quoted
from rj_training.terminal.prompt import Quit, pause


def read_names(text: str) -> list[str]:
    """The names in `text`, which has commas between them."""
    names = [" ".join(name.split()) for name in text.split(",") if name.strip()]
    if not names:
        raise InputError('No player is named. Put commas between the names: "Red, Blue".')
    seen = set()
    for name in names:
        if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
            raise InputError(f"A name must be printable characters, not {quoted(name)}.")
        if name.casefold() in seen:
            raise InputError(f"Two players are named {quoted(name)}. Give each a name of their own.")
        seen.add(name.casefold())
    return names


def play_chance(game: ChanceGame, names: Sequence[str] | None = None, seed: int | None = None) -> None:
    """Throw for order, then play `game` to its end. Each throw waits for a line of input, while there is any."""
    names = names or [f"Player {number + 1}" for number in range(game.players)]
    if len(names) != game.players:
        raise InputError(f"{game.players} players need {game.players} names, not {len(names)}.")
    cup = _Cup(None if seed is None else checked_seed(seed))
    print(f"{game}. Enter throws, 'all' plays to the end, 'quit' stops.")
    try:
        _play(game, _seat_players(names, game.all_dice, cup), cup)
    except Quit:
        print("Stopped before the end.")


class _Cup:
    """Throws dice when the player says so."""

    def __init__(self, seed: int | None) -> None:
        self._rng = np.random.default_rng(seed)
        self._pausing = True

    def throw(self, name: str, dice: int) -> list[int]:
        self._pausing = self._pausing and pause(f"{name} to throw")
        return self._rng.integers(1, 7, dice).tolist()


def _seat_players(names: Sequence[str], dice: int, cup: _Cup) -> list[str]:
    def total(player: int) -> int:
        faces = cup.throw(names[player], dice)
        print(f"{names[player]} throws {_shown(faces)} for order: {sum(faces)}.")
        return sum(faces)

    seated = [names[player] for player in throw_for_order(range(len(names)), total)]
    print(f"Turn order: {', '.join(seated)}.")
    return seated


def _play(game: ChanceGame, names: Sequence[str], cup: _Cup) -> None:
    while not game.is_over:
        name, finished, scores = names[game.thrower], len(game.results), list(game.scores)
        faces = cup.throw(name, game.dice)
        print(f"{name} throws {_shown(faces)}: {game.throw(faces)}.")
        if len(game.results) > finished:
            result = game.results[-1]
            verb = "loses" if game.stake < 0 else "wins" if len(result.seats) == 1 else "share the win"
            which = f"Game {finished + 1} of {game.games}: " if game.games > 1 else ""
            print(f"    {_by_name(names, result.scores)}")
            print(f"{which}{' and '.join(names[seat] for seat in result.seats)} {verb}.")
        elif game.scores != scores:
            print(f"    {_by_name(names, game.scores)}")
    print(f"Rewards: {_by_name(names, game.rewards)}")


def _shown(faces: Iterable[int]) -> str:
    return " ".join(map(str, faces))


def _by_name(names: Sequence[str], values: Iterable[float]) -> str:
    return " | ".join(f"{name}: {value:g}" for name, value in zip(names, values, strict=True))
