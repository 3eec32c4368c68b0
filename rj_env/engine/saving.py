"""A batch's games as plain arrays, and back. Compiled code checks no bounds, so all that comes back is checked."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rj_env.engine import starts, stepping
from rj_env.engine.stepping import CALLERS_TURN, FINISHED, GAME, Record, Records
from rj_env.errors import InputError, quoted
from rj_env.game.arrays import Ints
from rj_env.game.dice import Dice
from rj_env.game.families import Family
from rj_env.game.rules import LEFT, MAX_DICE, MAX_MARGIN_OF_ANY_RULES, MOVER
from rj_env.game.validity import first_invalid
from rj_env.upgrade import batches

BatchState = dict[str, Any]


def saved(games: Records, families: list[Family], steps: Ints, setup: Record, family: Family) -> BatchState:
    """Every field is int64, which any library can store; a stream's top bit becomes the sign."""
    return {
        "version": batches.VERSION,
        "rules": str(family),
        "series": int(setup["series"]),
        "families": list(map(str, families)),
        "games": {name: games[name].astype(np.int64) for name in GAME.names or ()},
        "steps": steps.copy(),
    }


def restored(
    state: BatchState, count: int, setup: Record, dice: Dice, family: Family
) -> tuple[Records, list[Family], Ints]:
    """The games in `state`, the families of their rules, and the steps that count towards a time limit."""
    if not (isinstance(state, Mapping) and isinstance(state.get("games"), Mapping)):
        raise refusal("it holds no games")
    state = batches.upgrade(state, count, dice)
    for key, wanted in {"rules": str(family), "series": int(setup["series"])}.items():
        if state.get(key) != wanted:
            raise refusal(f"it has {key}={quoted(state.get(key))}, and this batch has {key}={quoted(wanted)}")
    games, steps = np.zeros(count, GAME), np.zeros(count, np.int64)
    for name in GAME.names or ():
        _fill(games[name], name, state["games"].get(name))
    _fill(steps, "steps", state.get("steps"))
    if not isinstance(state.get("families"), list):
        raise refusal("it holds no list of families")
    families = [Family.read(each) for each in state["families"]]
    _check(games, setup, families)
    return games, families, steps


def refusal(reason: str) -> InputError:
    """The error for a state that cannot be restored."""
    return InputError(
        f"This state cannot be restored: {reason}. Take it from state() of a batch with the same arguments."
    )


def _fill(field: np.ndarray, name: str, stored: Any) -> None:
    values = np.asarray(stored)
    if values.dtype.kind not in "iu" or values.shape != field.shape:
        raise refusal(f"its {name!r} is not integers of shape {field.shape}, as {len(field):,} games need")
    field[...] = values
    if np.any(field.astype(values.dtype) != values):
        raise refusal(f"its {name!r} is out of range")


def _check(games: Records, setup: Record, families: list[Family]) -> None:
    positions, finals, live = games["position"].copy(), games["final_position"], games["phase"] == CALLERS_TURN
    own, others, spread = games["dice"].astype(np.int64).T
    fewest = np.minimum(own, others)
    holds = {
        "position": first_invalid(positions) < 0 and positions[live, LEFT : LEFT + 2].all(),
        "final_position": first_invalid(finals[finals.any(axis=1)]) < 0,
        "phase": live | ((games["phase"] == FINISHED) & ~setup["same_step"]),
        "seat": np.isin(games["seat"], (0, 1)) & (setup["two_seats"] | ~live | (games["seat"] == positions[:, MOVER])),
        "final_seat": np.isin(games["final_seat"], (0, 1)),
        "rolls": games["rolls"] >= 0,
        "paid": ~live | (np.abs(games["paid"].astype(np.int64)) <= MAX_MARGIN_OF_ANY_RULES),
        "dice": (fewest >= 1)
        & (spread >= 0)
        & (np.maximum(own, others) + spread <= MAX_DICE)
        & ((fewest + spread > 1) | (setup["seat"] != stepping.SECOND_SEAT)),
        "family": (games["family"] >= 0) & (games["family"] < len(families)),
        "game": (games["game"] >= 0) & (games["game"] < setup["series"]),
    }
    for name, valid in holds.items():
        if not np.all(valid):
            raise refusal(f"its {name!r} is not one that this batch can have")
    try:
        starts.check_room(games, families, setup["series"])
    except InputError:
        raise refusal("its 'dice' are too many for its rules") from None
