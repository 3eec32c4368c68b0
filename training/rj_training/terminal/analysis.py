"""A bot's ranking of the moves: as a table for people, as JSON for programs, and as the review of a game."""

import io
import json
import sys
from collections.abc import Sequence
from typing import NamedTuple

from rj_env.bots import Bot
from rj_env.bots.learned import why_no_judge
from rj_env.bots.names import short_name
from rj_env.envs.rendering import board_text, wants_colour
from rj_env.errors import InputError
from rj_env.files import stream_lines
from rj_env.game import Position
from rj_env.game.notation import MAX_LENGTH, NAMES
from rj_env.game.position import live_position
from rj_env.text import printable, printable_lines
from rj_env.units import MARGIN, WIN, Unit
from rj_training.terminal.narration import say

_MISTAKES_SHOWN = 3


class Scale(NamedTuple):
    """How to show one kind of score."""

    cost: str  # what the difference of two scores is counted in
    decimals: int
    least_mistake: float


# By `Bot.score_kind`. With other scores, a bot judges no game.
SCALES = {"margin": Scale(f"points of {MARGIN.meaning}", 2, 0.05), "win": Scale(f"the {WIN.meaning}", 3, 0.005)}


def ranking(bot: Bot, position: Position) -> list[tuple[int, float]]:
    """The legal actions with their scores: the likeliest to be played first, then the best, then the lowest."""
    ranked = sorted(bot.analyse(position).items(), key=lambda scored: -scored[1])
    if not bot.always_plays_its_best():
        chances = bot.checked_probabilities(position.array[None])[0]
        likeliest = max(ranked, key=lambda scored: chances[scored[0]])
        ranked.sort(key=lambda scored: scored is not likeliest)
    return ranked


def caution(bot: Bot, position: Position) -> str | None:
    """Why the bot's numbers do not mean here what they usually do."""
    reason = why_no_judge(bot, position.rules)
    return reason and printable(reason)


def score_meaning(bot: Bot, position: Position) -> str:
    """The heading of a ranking."""
    if warning := caution(bot, position):
        return f"{warning} These numbers only show what it would play:"
    if bot.score_meaning:
        unit = bot.score_unit
        when = "" if not unit else " with each move" if unit.to_come else " after each move"
        return f"{NAMES[position.mover]}'s {printable(bot.score_meaning)}{when}, by {printable(short_name(bot))}:"
    return f"How {printable(short_name(bot))} ranks the moves. Higher is better, but these are not expected margins:"


def decimals(bot: Bot) -> int:
    return SCALES[bot.score_kind].decimals if bot.score_kind in SCALES else 2


def as_table(bot: Bot, position: Position) -> str:
    """The board, the value, and a row for each move."""
    ranked, digits = ranking(bot, position), decimals(bot)
    lines = [str(position), "", board_text(position, wants_colour()), ""]
    if estimate := _value(bot, position, ranked[0][1]):
        value, unit = estimate
        lines += [f"Value: {value:+z.{SCALES[unit.objective].decimals}f}, {NAMES[position.mover]}'s {unit.meaning}."]
    lines += [score_meaning(bot, position), f"{'scores':>8}{'behind':>8}{'action':>8}  move"]
    for action, score in ranked:
        behind = "" if score == ranked[0][1] else f"{ranked[0][1] - score:.{digits}f}"
        lines.append(f"{score:+z8.{digits}f}{behind:>8}{action:8}  {position.describe(action)}")
    return "\n".join(lines)


def as_json(bot: Bot, position: Position) -> str:
    """`{position, best, actions}` on one line, with what the scores mean and any value.

    JSON has no infinity, so the largest float stands for it.
    """
    ranked, largest = ranking(bot, position), sys.float_info.max
    actions = {action: max(-largest, min(score, largest)) for action, score in sorted(ranked)}
    answer: dict[str, object] = {"position": str(position), "best": ranked[0][0], "actions": actions}
    if warning := caution(bot, position):
        answer |= {"score_meaning": "preference", "caution": warning}
    else:
        answer |= {"score_meaning": bot.score_meaning or "preference"}
        answer |= {"objective": "win"} if bot.score_unit == WIN else {}
    if estimate := _value(bot, position, actions[ranked[0][0]]):
        answer |= {"value": estimate[0], "value_meaning": estimate[1].meaning}
    return json.dumps(answer, allow_nan=False)


def _value(bot: Bot, position: Position, best_score: float) -> tuple[float, Unit] | None:
    return None if caution(bot, position) else bot.position_value(position, best_score)


def answer_lines(bot: Bot, stream: io.BufferedReader, in_json: bool) -> None:
    """Answer each line that is not blank, as soon as it arrives, with an analysis or the reason why there is none."""
    for number, line in stream_lines(stream, MAX_LENGTH):
        try:
            position = live_position(line)
            answer = as_json(bot, position) if in_json else as_table(bot, position) + "\n"
        except InputError as error:
            told = f"Line {number}: {printable_lines(str(error))}\n"
            answer = json.dumps({"error": str(error), "line": number}) if in_json else told
        say(answer)


class Turn(NamedTuple):
    number: int
    position: Position
    action: int


def review(adviser: Bot, turns: Sequence[Turn]) -> str:
    """The costliest of `turns`. The adviser's scores must be on one of the `SCALES`."""
    judged, scale = [], SCALES[adviser.score_kind]
    for turn in turns:
        try:
            ranked = ranking(adviser, turn.position)
        except InputError:  # too large to solve
            continue
        best, score = max(ranked, key=lambda scored: scored[1])
        judged.append((score - dict(ranked)[turn.action], best, turn))
    mistakes = sorted((entry for entry in judged if entry[0] >= scale.least_mistake), key=lambda entry: -entry[0])

    name, lines = printable(short_name(adviser)), []
    if len(judged) < len(turns):
        lines.append(f"{name} could not judge {len(turns) - len(judged)} of {len(turns)} moves.")
    if mistakes:
        lines.append(f"The costliest mistakes, by {name}, in {scale.cost}:")
    elif judged:
        lines.append(f"{name} finds no mistake of {scale.least_mistake} or more, in {scale.cost}.")
    for cost, best, (number, position, action) in mistakes[:_MISTAKES_SHOWN]:
        lines += [
            f"{cost:6.{scale.decimals}f}  Move {number}, {NAMES[position.mover]}: {position.describe(action)}",
            f"        Better: {position.describe(best)}",
            f'        In "{position}"',
        ]
    return "\n".join(lines)
