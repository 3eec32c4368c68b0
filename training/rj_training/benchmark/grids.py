"""An entry's grid: the values to try for some of its keys, and the entries that their combinations become."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from rj_env.errors import InputError, one_or_many, quoted
from rj_training import config
from rj_training.config import aliases
from rj_training.config.values import several

Grid = dict[str, list[Any]]  # under dotted keys
Values = dict[str, Any]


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


def points(grid: Grid, fixed: Values) -> Iterator[Values]:
    """The `fixed` values with each combination."""
    if twice := grid.keys() & config.flat(fixed).keys():
        raise InputError(f"{min(twice)} is both set and in the grid. To fix it, give grid.{min(twice)} one value.")
    for combination in itertools.product(*grid.values()):
        yield config.merged(fixed, config.nested(dict(zip(grid, combination, strict=True))))


def point_name(name: str, grid: Iterable[str], settings: Values) -> str:
    """Such as "ppo epochs=2 hidden=64,64". It is made from the checked settings, so 1e-3 and 0.001 are one point."""
    flat = config.flat(settings)
    values = {key: flat.get(key) for key in sorted(aliases.our_key(key, flat) for key in grid)}
    return " ".join([name, *(f"{key}={','.join(map(str, one_or_many(value)))}" for key, value in values.items())])
