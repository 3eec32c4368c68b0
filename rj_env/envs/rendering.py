"""Draws a position as text, or hands over to `picture` for pixels."""

import os
import sys
from typing import Any

from rj_env.game import Position
from rj_env.game.notation import LETTERS, NAMES, other_rules, status
from rj_env.game.rules import FACES

_PLAIN = ("[{}]", "<{}>")  # a white die and a black one
_COLOURED = ("\x1b[1;30;107m {} \x1b[0m", "\x1b[1;97;100m {} \x1b[0m")


def render(position: Position, mode: str | None) -> Any:
    """What an environment's `render` returns: text, an RGB array, or nothing after printing."""
    if mode == "rgb_array":
        from rj_env.game.picture import picture

        return picture(position)
    if mode == "human":
        print(board_text(position, colour=wants_colour()), end="\n\n", flush=True)
    return board_text(position) if mode == "ansi" else None


def wants_colour() -> bool:
    """Whether standard output is a terminal that should get colours."""
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def board_text(position: Position, colour: bool = False) -> str:
    """The columns standing on their squares, then the loose dice. Without `colour`, [3] is white and <3> is black."""
    dice = _COLOURED if colour else _PLAIN

    def cell(column: str, pips: int, level: int) -> str:
        if level < len(column):
            return dice[LETTERS.index(column[level])].format(pips)
        return " . " if level == 0 else "   "

    def across(white: str, black: str) -> str:
        return f"{white:^23} | {black:^23}".rstrip()

    lines = [
        across(
            *(" ".join(cell(column, pips, level) for pips, column in enumerate(side, 1)) for side in position.columns)
        )
        for level in reversed(range(position.rules.height))
    ]
    lines.append(across(*[" ".join(f"-{pips}-" for pips in range(1, FACES + 1))] * 2))
    lines += [across(*(f"{name}'s squares" for name in NAMES)), ""]
    bonus = position.rules.bonus
    for name, die, loose, points in zip(NAMES, dice, position.loose, position.scores, strict=True):
        shown = " ".join(die.format(pips) for pips in loose) or f"none, so {bonus} of these points are the bonus"
        lines.append(f"{name} {points:3}  loose: {shown}")
    return "\n".join([*lines, *filter(None, [other_rules(position)]), status(position)])
