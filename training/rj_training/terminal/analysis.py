"""A bot's ranking of the moves: as a table for people, and as JSON for programs."""

import io
import json
import sys

from rj_env.bots import Bot
from rj_env.envs.rendering import board_text, wants_colour
from rj_env.errors import InputError
from rj_env.files import stream_lines
from rj_env.game import Position
from rj_env.game.notation import MAX_LENGTH, NAMES
from rj_env.game.position import live_position
from rj_training.terminal.narration import say
from rj_training.text import printable


def ranking(bot: Bot, position: Position) -> list[tuple[int, float]]:
    """The legal actions with their scores, best first; of equals, the lowest action first."""
    return sorted(bot.analyse(position).items(), key=lambda scored: -scored[1])


def score_meaning(bot: Bot, position: Position) -> str:
    """The heading of a ranking."""
    if bot.scores_are_margins:
        return f"{NAMES[position.mover]}'s expected final margin after each move, by {printable(bot.name)}:"
    return f"Scores by {printable(bot.name)}. Higher is better, but they are not expected margins:"


def as_table(bot: Bot, position: Position) -> str:
    """The board, and a row for each move."""
    ranked = ranking(bot, position)
    rows = [f"{'score':>8}{'behind':>8}{'action':>8}  move"]
    for action, score in ranked:
        behind = "" if score == ranked[0][1] else f"{ranked[0][1] - score:.2f}"
        rows.append(f"{score:+z8.2f}{behind:>8}{action:8}  {position.describe(action)}")
    return "\n".join([str(position), "", board_text(position, wants_colour()), "", score_meaning(bot, position), *rows])


def as_json(bot: Bot, position: Position) -> str:
    """`{position, best, actions}` on one line. JSON has no infinity, so the largest float stands for it."""
    ranked, largest = ranking(bot, position), sys.float_info.max
    actions = {action: max(-largest, min(score, largest)) for action, score in sorted(ranked)}
    return json.dumps({"position": str(position), "best": ranked[0][0], "actions": actions}, allow_nan=False)


def answer_lines(bot: Bot, stream: io.BufferedReader, in_json: bool) -> None:
    """Answer each line that is not blank, as soon as it arrives, with an analysis or the reason why there is none."""
    for number, line in stream_lines(stream, MAX_LENGTH):
        try:
            position = live_position(line)
            answer = as_json(bot, position) if in_json else as_table(bot, position) + "\n"
        except InputError as error:
            answer = json.dumps({"error": str(error), "line": number}) if in_json else f"Line {number}: {error}\n"
        say(answer)
