"""An entry's grid: the values to try for some of its keys, and the entries that their combinations become."""

import itertools
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from rj_env.errors import InputError, one_or_many, quoted
from rj_training import config
from rj_training.config import aliases
from rj_training.config.values import several

Grid = dict[str, list[Any]]  # under dotted keys
Values = dict[str, Any]

_FACTOR = re.compile(r"[x×](\d{1,9}\.?\d*|\.\d+)")


def read_grid(section: Mapping[str, Any]) -> Grid:
    """A key without a value is left out."""
    grid = {}
    for key, given in config.flat(config.nested(section)).items():
        if given is None or given == "":
            continue
        try:
            grid[key] = several(given)
        except ValueError as error:
            raise InputError(f"grid.{key} is {quoted(given)}, but {error}.") from None
        if not (isinstance(grid[key], list | tuple) and grid[key]):
            raise InputError(f"grid.{key} must be a list of one or more values, not {quoted(given)}.")
    return grid


def size_of(grid: Grid) -> int:
    return math.prod(map(len, grid.values()))


def points(grid: Grid, fixed: Values, settings: Callable[[], Values]) -> Iterator[Values]:
    """The `fixed` values with each combination. One such as x0.5 multiplies what the entry's `settings` have."""
    factors = {key for key, values in grid.items() if any(map(_factor, values))}
    if twice := (grid.keys() - factors) & config.flat(fixed).keys():
        raise InputError(f"{min(twice)} is both set and in the grid. To fix it, give grid.{min(twice)} one value.")
    own = config.flat(settings()) if factors else {}
    grid = grid | {key: _multiplied(key, grid[key], own.get(aliases.our_key(key, own))) for key in factors}
    for combination in itertools.product(*grid.values()):
        yield config.merged(fixed, config.nested(dict(zip(grid, combination, strict=True))))


def point_name(name: str, grid: Iterable[str], settings: Values) -> str:
    """Such as "ppo epochs=2 hidden=64,64". It is made from the checked settings, so 1e-3 and 0.001 are one point."""
    flat = config.flat(settings)
    values = {key: flat.get(key) for key in sorted(aliases.our_key(key, flat) for key in grid)}
    return " ".join([name, *(f"{key}={','.join(map(str, one_or_many(value)))}" for key, value in values.items())])


def _factor(value: object) -> float | None:
    found = _FACTOR.fullmatch(value.strip().lower()) if isinstance(value, str) else None
    return float(found[1]) if found else None


def _multiplied(key: str, values: list[Any], own: object) -> list[Any]:
    """Whole numbers that round alike are tried once."""
    if isinstance(own, bool) or not isinstance(own, int | float):
        raise InputError(
            f"grid.{key} multiplies the entry's {key}, and it has no such number. To leave that key out, add the "
            f"override grid.{key}="
        )

    def times(factor: float) -> float:
        return max(round(own * factor), 1) if isinstance(own, int) else float(f"{own * factor:.4g}")

    return list(dict.fromkeys(times(factor) if (factor := _factor(value)) else value for value in values))
