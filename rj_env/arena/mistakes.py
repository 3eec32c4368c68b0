"""Moves that cost something, as regret and a judge both count them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rj_env.arena import intervals
from rj_env.arena.display import Displayable, Page, Table
from rj_env.arena.intervals import Values
from rj_env.game import Position
from rj_env.game.arrays import Ints
from rj_env.game.dice import Dice, DiceLike
from rj_env.game.families import Family
from rj_env.game.rules import PositionArray
from rj_env.solver import solutions

NEGLIGIBLE = 1e-3  # points; a move this close to the best is a best move
ENOUGH_MISTAKES = 20
MAX_WORST = 10_000
_SMALL_GAME = 6  # dice; a budget too small for such a game is refused, so that it never changes the measure
CAUTION = "The interval may be too narrow: too few mistakes were seen to show what the rare ones cost."


@dataclass(frozen=True)
class Mistake(Displayable):
    """One costly move. Actions are seen from the mover.

    Attributes:
        position: Where it was made, in notation.
        played: The action. In the regret of a bot that plays at random, the one that costs it most on average.
        best: The action with the highest value.
        loss: What the move cost the mover, in the unit of the result that lists it.
    """

    position: str
    played: int
    best: int
    loss: float

    def page(self) -> Page:
        return mistakes_page([self], ".4g")


def is_solved_whole(dice: DiceLike, rules: Family, objective: str, memory_gb: float) -> bool:
    """Whether exact values measure these games from their first move."""
    sides = Dice.read(dice)
    highest = max(rules.sets, key=lambda each: each.height, default=None)  # family-v1 goes up to the published height
    largest = Position.opening(sides.written if sides.is_handicap else sides.most, 0, highest).array
    return solutions.fits(largest, objective, memory_gb) or sides.most <= _SMALL_GAME


def move_losses(values: Values, negligible: float = NEGLIGIBLE) -> Values:
    """How far each move's value, [n, 48], is below the best; 0 for an illegal one."""
    losses = np.where(values > -np.inf, values.max(axis=1, keepdims=True) - values, 0)
    return np.where(losses < negligible, 0, losses)


def listed(positions: PositionArray, played: Ints, best: Ints, cost: Values, most: int) -> list[Mistake]:
    """The costliest different mistakes, worst first."""
    mistakes: dict[Mistake, None] = {}
    for row in np.argsort(-cost, kind="stable")[: np.count_nonzero(cost)]:
        if len(mistakes) == most:
            break
        mistakes[Mistake(str(Position(positions[row])), int(played[row]), int(best[row]), float(cost[row]))] = None
    return list(mistakes)


def too_few(points: Values) -> bool:
    """Whether the points lost in each endgame, or pair of games, hold too few mistakes to trust an interval."""
    blunder = intervals.BLUNDER / 2  # no luck hides a mistake here, so smaller ones are seen
    return bool(np.count_nonzero(points) < ENOUGH_MISTAKES) or intervals.may_be_too_narrow(points, blunder)


def mistakes_page(mistakes: Sequence[Mistake], style: str) -> Page:
    rows = [
        [each.position, *map(Position.parse(each.position).describe, (each.played, each.best)), f"{each.loss:{style}}"]
        for each in mistakes
    ]
    return [Table(["position", "played", "best", "loss"], rows, text_columns=3)] if rows else []
