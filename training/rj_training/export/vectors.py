"""Test vectors, with which a port checks its encoding, its mask, its scores and its rules, one at a time."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from rj_env.bots import BotLike
from rj_env.bots.network_bot import HAVE_VALUES
from rj_env.errors import InputError
from rj_env.files import PathLike, write_whole
from rj_env.game import Position, arrays
from rj_env.game.dice import DiceLike
from rj_env.game.rules import ACTIONS, FACES, FIRST_ROLL
from rj_training import overwriting
from rj_training.export.checks import checked_scores, exporting, opened_bot

FORMAT, VERSION = "rj-vectors", 2

_EXPORT = overwriting.Kind("an earlier export", overwriting.marked(rf'\A{{"format": "{FORMAT}"'))
_GAMES: tuple[DiceLike, ...] = (1, 1, 2, 2, 3, 3, 4, 6, 8, 12, 12, 12, 12, "10v12", 18, 24)  # the dice of each


def export_vectors(bot: BotLike, path: PathLike, *, values: bool = False) -> None:
    """Write JSON Lines: a line for each move of some whole games, which are the same for every bot."""
    original, path = opened_bot(bot), Path(path).expanduser()
    _EXPORT.check(path)
    moves = list(_moves())
    positions = arrays.pack(position for position, _, _ in moves)
    with exporting(original, "test vectors"):
        original.check_published_observation()
        if values and not getattr(original, "objective", None):
            raise InputError(f"It has no network that gives values. {HAVE_VALUES} Or export it without values.")
        scores = checked_scores(original, positions)
    estimates = original.values(positions) if values else None  # type: ignore[attr-defined]

    lines = []
    for row, (position, action, rolled) in enumerate(moves):
        after = position.play(action, rolled)
        legal = {each: float(scores[row, each]) for each in position.legal_actions()}
        line = {
            "format": FORMAT,
            "version": VERSION,
            "notation": str(position),
            "position": arrays.planes(position.array[None])[0].tolist(),
            "observation": arrays.observe(position.array[None])[0].tolist(),
            "scores": legal,
            "best": max(legal, key=legal.__getitem__),
            "value": None if estimates is None else float(estimates[row]),
            "action": action,
            "rolled": rolled,
            "next_notation": str(after),
            "next_position": arrays.planes(after.array[None])[0].tolist(),
            "next_scores": after.scores,
            "next_is_over": after.is_over,
        }
        lines.append(json.dumps(line) + "\n")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, "".join(lines))


def _moves() -> Iterator[tuple[Position, int, int | None]]:
    """Each is one of the legal actions that have been played least so far, so that all 48 appear."""
    random, played = np.random.default_rng(0), np.zeros(ACTIONS)
    for seed, dice in enumerate(_GAMES):
        position = Position.opening(dice, seed)
        while not position.is_over:
            action = min(position.legal_actions(), key=lambda action: played[action] + random.random())
            rolled = int(random.integers(1, FACES + 1)) if action >= FIRST_ROLL else None
            yield position, action, rolled
            played[action] += 1
            position = position.play(action, rolled)
