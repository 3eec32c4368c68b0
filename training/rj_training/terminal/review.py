"""After a game: the moves that cost the most, in an adviser's judgement."""

from collections.abc import Sequence
from typing import NamedTuple

from rj_env.bots import Bot
from rj_env.errors import InputError
from rj_env.game import Position
from rj_env.game.notation import NAMES
from rj_env.text import printable
from rj_training.terminal.analysis import SCALES, caution, ranking

SHOWN = 3


class Turn(NamedTuple):
    number: int
    position: Position
    action: int


def review(adviser: Bot, turns: Sequence[Turn]) -> str:
    """The costliest of `turns`. The adviser's scores must be on one of the `SCALES`."""
    if turns and (warning := caution(adviser, turns[0].position)):
        return f"No review: {warning} With few dice, perfect can."
    judged, scale = [], SCALES[adviser.score_kind]
    for turn in turns:
        try:
            ranked = ranking(adviser, turn.position)
        except InputError:  # too large to solve
            continue
        best, score = ranked[0]
        judged.append((score - dict(ranked)[turn.action], best, turn))
    mistakes = sorted((entry for entry in judged if entry[0] >= scale.least_mistake), key=lambda entry: -entry[0])

    name, lines = printable(adviser.name), []
    if len(judged) < len(turns):
        lines.append(f"{name} could not judge {len(turns) - len(judged)} of {len(turns)} moves.")
    if mistakes:
        lines.append(f"The costliest mistakes, by {name}, in {scale.cost}:")
    elif judged:
        lines.append(f"{name} finds no mistake of {scale.least_mistake} or more, in {scale.cost}.")
    for cost, best, (number, position, action) in mistakes[:SHOWN]:
        lines += [
            f"{cost:6.{scale.decimals}f}  Move {number}, {NAMES[position.mover]}: {position.describe(action)}",
            f"        Better: {position.describe(best)}",
            f'        In "{position}"',
        ]
    return "\n".join(lines)
