"""A bot's ranking of the moves: as a table for people, and as JSON for programs."""

import io
import json
import sys
from typing import NamedTuple

from rj_env.bots import Bot
from rj_env.envs.rendering import board_text, wants_colour
from rj_env.errors import InputError
from rj_env.files import stream_lines
from rj_env.game import Position
from rj_env.game.notation import MAX_LENGTH, NAMES
from rj_env.game.position import live_position
from rj_training.terminal.narration import explain, say
from rj_training.text import printable


class Scale(NamedTuple):
    """How to show one kind of score."""

    quantity: str
    cost: str  # what the difference of two scores is counted in
    decimals: int
    least_mistake: float


# By `Bot.score_kind`. Other scores only rank the moves.
SCALES = {
    "margin": Scale("expected final margin", "points of expected final margin", 2, 0.05),
    "win": Scale("chance of winning less that of losing", "the chance of winning less that of losing", 3, 0.005),
}


def ranking(bot: Bot, position: Position) -> list[tuple[int, float]]:
    """The legal actions with their scores, best first; of equals, the lowest action first."""
    return sorted(bot.analyse(position).items(), key=lambda scored: -scored[1])


def score_meaning(bot: Bot, position: Position) -> str:
    """The heading of a ranking."""
    if scale := SCALES.get(bot.score_kind):
        return f"{NAMES[position.mover]}'s {scale.quantity} after each move, by {printable(bot.name)}:"
    return f"Scores by {printable(bot.name)}. Higher is better, but they are not expected margins:"


def decimals(bot: Bot) -> int:
    return SCALES[bot.score_kind].decimals if bot.score_kind in SCALES else 2


def as_table(bot: Bot, position: Position) -> str:
    """The board, and a row for each move."""
    ranked, digits = ranking(bot, position), decimals(bot)
    rows = [f"{'score':>8}{'behind':>8}{'action':>8}  move"]
    for action, score in ranked:
        behind = "" if score == ranked[0][1] else f"{ranked[0][1] - score:.{digits}f}"
        rows.append(f"{score:+z8.{digits}f}{behind:>8}{action:8}  {position.describe(action)}")
    return "\n".join([str(position), "", board_text(position, wants_colour()), "", score_meaning(bot, position), *rows])


def as_json(bot: Bot, position: Position) -> str:
    """`{position, best, actions}` on one line. Scores that could be taken for points, and are for the win, say so.

    JSON has no infinity, so the largest float stands for it.
    """
    ranked, largest = ranking(bot, position), sys.float_info.max
    actions = {action: max(-largest, min(score, largest)) for action, score in sorted(ranked)}
    answer = {"position": str(position), "best": ranked[0][0], "actions": actions}
    return json.dumps(answer | {"objective": "win"} if bot.score_kind == "win" else answer, allow_nan=False)


def answer_lines(bot: Bot, stream: io.BufferedReader, in_json: bool) -> None:
    """Answer each line that is not blank, as soon as it arrives, with an analysis or the reason why there is none."""
    for number, line in stream_lines(stream, MAX_LENGTH):
        try:
            position = live_position(line)
            answer = as_json(bot, position) if in_json else as_table(bot, position) + "\n"
        except InputError as error:
            told = f"Line {number}: {explain(error)}\n"
            answer = json.dumps({"error": str(error), "line": number}) if in_json else told
        say(answer)
