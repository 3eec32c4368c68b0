"""The bots that need no network: random, greedy and perfect."""

import numpy as np

from rj_env.bots.bot import Bot, Chances, ExportSpec, Scores, evenly
from rj_env.errors import InputError
from rj_env.game import arrays
from rj_env.game.rules import PositionArray
from rj_env.solver import solutions
from rj_env.units import Unit

TIE = 5e-5  # exact values that are this close differ only by rounding


class RandomBot(Bot):
    """Uniform over the legal actions."""

    reads_rules = False

    def scores(self, positions: PositionArray) -> Scores:
        return np.where(arrays.masks(positions), 0.0, -np.inf)

    def probabilities(self, positions: PositionArray) -> Chances:
        return evenly(arrays.masks(positions))

    def export_spec(self) -> ExportSpec:
        return ExportSpec("random")


class GreedyBot(Bot):
    """The best margin right after its move, bonus included; ties at random."""

    score_meaning = "margin right after the move"

    def scores(self, positions: PositionArray) -> Scores:
        return arrays.gains(positions) + arrays.margins(positions)[:, None]

    def probabilities(self, positions: PositionArray) -> Chances:
        gains = arrays.gains(positions)
        return evenly(gains == gains.max(axis=1, keepdims=True))

    def export_spec(self) -> ExportSpec:
        return ExportSpec("greedy")


class PerfectBot(Bot):
    """Exact play for the `objective`, under each position's own rules, where the solver's table fits in `memory_gb`."""

    looks_ahead = True

    def __init__(self, memory_gb: float = solutions.DEFAULT_MEMORY_GB, objective: str = "margin") -> None:
        self.memory_gb, self.score_unit = memory_gb, Unit.of(objective)
        self.objective = self.score_unit.objective

    def scores(self, positions: PositionArray) -> Scores:
        return exact_scores(positions, self.memory_gb, self.objective)

    def export_spec(self) -> ExportSpec:
        raise InputError("It needs the solver, which is no network. Export expert-v2.")


def exact_scores(
    positions: PositionArray, memory_gb: float = solutions.DEFAULT_MEMORY_GB, objective: str = "margin"
) -> Scores:
    """Exact move values, with the best ones made equal. So the first is played, and a roll only if it is better."""
    values = solutions.move_values(positions, objective, memory_gb)
    best = values.max(axis=1, keepdims=True)
    return np.where(values >= best - TIE, best, values)
