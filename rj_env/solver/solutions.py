"""Solving on request: within a memory budget, and keeping the latest tables for the next request."""

import threading
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rj_env.errors import InputError, quoted, real_number, whole_number
from rj_env.game import Position, arrays
from rj_env.game.families import Family, RulesLike, codes_of
from rj_env.game.position import as_position
from rj_env.game.rule_set import Rules, decoded
from rj_env.game.rules import ACTIONS, LEFT, MAX_DICE, PositionArray
from rj_env.solver import hands
from rj_env.solver.table import OnProgress, ValueTable, estimate
from rj_env.units import Unit

DEFAULT_MEMORY_GB = 4.0
KEPT_TABLES = 4  # for one set of rules. Each is tried on every request under those, so more would slow endgames
KEPT_SETS = 1024  # of rules
KEPT_BYTES = 10**9  # beside the newest table, which its own budget bounds

_kept: dict[Rules, list[ValueTable]] = {}  # the set that was used last comes last, and its newest table first
_lock = threading.RLock()


@dataclass(frozen=True)
class Solution:
    """Exact values for the mover: the expected final margin or, for the win, P(win) − P(loss).

    Attributes:
        value: The position's.
        actions: Each legal action's.
    """

    value: float
    actions: dict[int, float]


def solve(position: Position | str, objective: str = "margin", *, memory_gb: float = DEFAULT_MEMORY_GB) -> Solution:
    """The exact value of a position and of each legal move. What would not fit in `memory_gb` is refused at once.

    Rolling makes cycles, but only within a layer: one board, with a number of loose dice for each side. Each layer is
    solved by value iteration, to 1e-5, after the layers that follow it. Play that never ends is worth the board as it
    stands. Up to four tables for each set of rules are kept for later requests, and those beside the newest take at
    most 1 GB.
    """
    position = as_position(position)
    if position.is_over:
        return Solution(float(Unit.of(objective).at_end(arrays.margins(position.array[None]))[0]), {})
    values = move_values(position.array[None], objective, memory_gb)[0]
    return Solution(float(values.max()), {action: float(values[action]) for action in position.legal_actions()})


def solve_opening(
    dice: int,
    objective: str = "margin",
    *,
    rules: RulesLike = None,
    memory_gb: float = DEFAULT_MEMORY_GB,
    progress: OnProgress | None = None,
) -> float:
    """The starter's exact value over all opening throws, and over the sets of `rules` if there are several.

    `progress` is told the share of the work that is done.
    """
    dice, objective = whole_number("dice", dice, 1, MAX_DICE), Unit.of(objective).objective
    family = Family.read(rules, dice)
    if not family.sets:
        raise InputError(f"{quoted(family.written)} has too many sets to solve. Give one set, a list, or held-out-v1.")
    openings = [Position.opening(dice, rules=each).array for each in family.sets]
    for opening in openings[1:]:  # a refusal should not wait for the earlier sets
        _check_fits(opening, objective, memory_gb)
    chances = hands.chances(dice)
    values: list[float] = []

    def report(share: float) -> None:
        if progress:
            progress((len(values) + share) / len(openings))

    with _lock:
        for opening in openings:
            values.append(float(chances @ _new_table(opening, objective, memory_gb, report).root_values() @ chances))
    return sum(values) / len(values)


def move_values(
    positions: PositionArray, objective: str = "margin", memory_gb: float = DEFAULT_MEMORY_GB
) -> NDArray[np.float64]:
    """`solve` for an array of positions: the mover's exact value of each move, [n, 48]; -inf if illegal.

    Positions that can follow from one another share a table, and `memory_gb` bounds each table. They may mix rules.
    """
    positions, objective = arrays.checked(positions), Unit.of(objective).objective
    _budget(memory_gb)
    values = np.full((len(positions), ACTIONS), -np.inf)
    rows = np.flatnonzero(~arrays.is_over(positions))
    rows = rows[np.argsort(-arrays.loose_dice(positions[rows]), kind="stable")]  # a large table may cover small ones
    codes = codes_of(positions)[rows]
    with _lock:
        # The kept tables are read first, since a new one may push them out.
        for code in sorted(np.unique(codes).tolist(), key=lambda code: decoded(code) not in _kept):
            chosen = rows[codes == code]
            values[chosen] = _move_values(positions[chosen], decoded(code), objective, memory_gb)
    return values


def _move_values(positions: PositionArray, rules: Rules, objective: str, memory_gb: float) -> NDArray[np.float64]:
    """Of live positions under one set of rules, with the most loose dice first."""
    values, rows = np.empty((len(positions), ACTIONS)), np.arange(len(positions))
    if rules in _kept:
        _kept[rules] = _kept.pop(rules)
    untried = [table for table in _kept.get(rules, ()) if table.objective == objective]
    while len(rows):
        table = untried.pop(0) if untried else _new_table(positions[rows[0]], objective, memory_gb)
        covered = table.covers(positions[rows])
        if covered.any():
            values[rows[covered]] = table.move_values(positions[rows[covered]])
            rows = rows[~covered]
        del table  # so that the next one can have its memory
    return values


def fits(position: PositionArray, objective: str, memory_gb: float) -> bool:
    """Whether a live position can be solved within the budget."""
    return estimate(position, objective)[1] <= _budget(memory_gb)


def _budget(memory_gb: float) -> float:
    return real_number("The memory budget in GB", memory_gb, 1e-6, 1e6) * 1e9


def _check_fits(position: PositionArray, objective: str, memory_gb: float) -> None:
    values, size = estimate(position, objective)
    if size > _budget(memory_gb):
        raise InputError(
            f"Solving with {position[LEFT]} and {position[LEFT + 1]} loose dice takes about {values:.2g} positions "
            f"and {_gigabytes(size)}, and the memory budget is {memory_gb:g} GB. "
            "Use fewer dice or a later position, or raise the budget (memory_gb, or --memory-gb)."
        )


def _gigabytes(size: float) -> str:
    return f"{size / 1e9:,.0f} GB" if size >= 1e10 else f"{size / 1e9:.2g} GB"


def _new_table(root: PositionArray, objective: str, memory_gb: float, progress: OnProgress | None = None) -> ValueTable:
    _check_fits(root, objective, memory_gb)
    _make_room(Position(root).rules)
    try:
        table = ValueTable(root, objective, progress)
    except MemoryError:
        raise InputError(
            f"This machine cannot provide the {_gigabytes(estimate(root, objective)[1])} needed."
        ) from None
    _kept[table.rules] = [table, *_kept.pop(table.rules, ())]
    return table


def _make_room(rules: Rules) -> None:
    """Leave room for a table under these rules, and then drop tables of the least recently used sets."""
    del _kept.get(rules, [])[KEPT_TABLES - 1 :]
    excess = sum(table.nbytes for tables in _kept.values() for table in tables) - KEPT_BYTES
    while excess > 0 or len(_kept) >= KEPT_SETS:
        stalest = next(iter(_kept))
        excess -= _kept[stalest].pop().nbytes
        if not _kept[stalest]:
            del _kept[stalest]
