"""After a game: the moves that cost the most, in an adviser's judgement."""

from collections.abc import Sequence
from typing import NamedTuple

from rj_env.bots import Bot
from rj_env.errors import InputError
from rj_env.game import Position
from rj_env.game.notation import NAMES
from rj_training.terminal.analysis import ranking
from rj_training.text import printable

SHOWN = 3
LEAST_COST = 0.05  # points


class Turn(NamedTuple):
    number: int
    position: Position
    action: int


def review(adviser: Bot, turns: Sequence[Turn]) -> str:
    """The costliest of `turns`. The adviser's scores must be margins."""
    judged = []
    for turn in turns:
        try:
            ranked = ranking(adviser, turn.position)
        except InputError:  # too large to solve
            continue
        best, score = ranked[0]
        judged.append((score - dict(ranked)[turn.action], best, turn))
    mistakes = sorted((entry for entry in judged if entry[0] >= LEAST_COST), key=lambda entry: -entry[0])

    name, lines = printable(adviser.name), []
    if len(judged) < len(turns):
        lines.append(f"{name} could not judge {len(turns) - len(judged)} of {len(turns)} moves.")
    if mistakes:
        lines.append(f"The costliest mistakes, by {name}, in points of expected final margin:")
    elif judged:
        lines.append(f"{name} finds no mistake of {LEAST_COST} points or more.")
    for cost, best, (number, position, action) in mistakes[:SHOWN]:
        lines += [
            f"{cost:6.2f}  Move {number}, {NAMES[position.mover]}: {position.describe(action)}",
            f"        Better: {position.describe(best)}",
            f'        In "{position}"',
        ]
    return "\n".join(lines)
