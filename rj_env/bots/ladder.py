"""The bots that ship with the package, from weakest to strongest.

A level's play is frozen under its versioned name. A better one gets the next version beside it.
"""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import cast

import numpy as np

from rj_env.bots.bot import Bot, Chances, ExportSpec, Scores, evenly
from rj_env.bots.expectimax import ValueBot, exact_scores
from rj_env.bots.tree_bot import TreeBot
from rj_env.errors import InputError
from rj_env.game import arrays
from rj_env.game.rules import PositionArray
from rj_env.networks.file import read_network
from rj_env.networks.rows import RowsNetwork
from rj_env.solver import solutions
from rj_env.units import Unit

LADDER = ("random", "greedy", "novice", "club", "expert", "master", "perfect")
"""The levels' bare names, the weakest first."""
QUICK_LADDER = LADDER[:5]
# These two play like short-sighted people: they see what a move scores now, and only this share of what follows.
FORESIGHT = {"novice": 0.3, "club": 0.66}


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


@functools.cache
def expert_network(foresight: float = 1, version: int = 1) -> RowsNetwork:
    """A shipped network. With less than full `foresight` it counts only that share of the points still to come."""
    if foresight != 1:
        return expert_network(version=version).scaled(foresight)
    return cast(RowsNetwork, read_network(Path(__file__).with_name("weights") / f"expert-v{version}.safetensors"))


LEVELS: dict[str, Callable[[], Bot]] = {
    "random-v1": RandomBot,
    "greedy-v1": GreedyBot,
    "novice-v1": lambda: ValueBot(expert_network(FORESIGHT["novice"])),
    "club-v1": lambda: ValueBot(expert_network(FORESIGHT["club"])),
    "expert-v1": lambda: ValueBot(expert_network()),
    "master-v1": lambda: ValueBot(expert_network(), depth=9, exact=6),
    "perfect-v1": PerfectBot,
    "expert-v2": lambda: ValueBot(expert_network(version=2)),
    "master-v2": lambda: TreeBot(expert_network(version=2), simulations=176, exact=6),
}


def versioned(name: str) -> str | None:
    """The full name of the level that `name` means, if any. A bare name means version 1, now and later."""
    name = name.strip().lower()
    return next((full for full in (name, f"{name}-v1") if full in LEVELS), None)
