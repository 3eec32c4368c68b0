"""The bots that ship with the package, from weakest to strongest.

A rung's play is frozen under its versioned name. A better one gets the next version beside it.
"""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import cast

from rj_env.bots.bot import Bot
from rj_env.bots.expectimax import ValueBot
from rj_env.bots.plain import GreedyBot, PerfectBot, RandomBot
from rj_env.bots.tree_bot import TreeBot
from rj_env.networks.file import read_network
from rj_env.networks.rows import RowsNetwork

LADDER = ("random", "greedy", "novice", "club", "expert", "master", "perfect")
"""The rungs' bare names, the weakest first."""
QUICK_LADDER = LADDER[:5]
# These two play like short-sighted people: they see what a move scores now, and only this share of what follows.
FORESIGHT = {"novice": 0.3, "club": 0.66}


@functools.cache
def expert_network(foresight: float = 1, version: int = 1) -> RowsNetwork:
    """A shipped network. With less than full `foresight` it counts only that share of the points still to come."""
    if foresight != 1:
        return expert_network(version=version).scaled(foresight)
    return cast(RowsNetwork, read_network(Path(__file__).with_name("weights") / f"expert-v{version}.safetensors"))


RUNGS: dict[str, Callable[[], Bot]] = {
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
    """The full name of the rung that `name` means, if any. A bare name means version 1, now and later."""
    name = name.strip().lower()
    return next((full for full in (name, f"{name}-v1") if full in RUNGS), None)
