"""A benchmark's config."""

import contextlib
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, ValidationError

from rj_env.errors import InputError, check_version, prefixed
from rj_env.tasks import Task
from rj_env.tasks.loading import read_tasks
from rj_env.upgrade.results import CONFIG_VERSION, upgrade_config
from rj_training import config
from rj_training.benchmark import entries
from rj_training.config.values import Count, Dice, NameOrNone, Rules, Section, Seed, Whole, several

MAX_SEEDS = 1000
MAX_TASKS = 48  # as many as a report's pictures hold

_OF_OWN_TASKS = {"steps", "scoring"}
_TASK_KEYS: dict[str, TypeAdapter[Any]] = {
    "dice": TypeAdapter(Dice),
    "rules": TypeAdapter(Rules),
    "series": TypeAdapter(Whole),
}


def _counted(seeds: Any) -> Any:
    """Reads a single number as that many seeds, from 0."""
    if isinstance(seeds, list | tuple) or "," in str(seeds):
        return several(seeds)
    try:
        count: int = TypeAdapter(Annotated[Whole, Field(ge=1, le=MAX_SEEDS)]).validate_python(seeds)
    except ValidationError:
        raise ValueError(f"must be a number of seeds from 1 to {MAX_SEEDS:,}, or a list such as [0, 1, 2]") from None
    return list(range(count))


def _each_once(items: list[Any]) -> list[Any]:
    if len(set(items)) < len(items):
        raise ValueError("must name each only once")
    return items


def _read_as_typed(part: Any) -> Any:
    """A task with numbers for the text that a file gives. What cannot be read is left for `read_tasks` to refuse."""
    if isinstance(part, Mapping):
        return {
            key: _TASK_KEYS[key].validate_python(each) if key in _TASK_KEYS else _read_as_typed(each)
            for key, each in part.items()
        }
    if isinstance(part, list):
        return list(map(_read_as_typed, part))
    with contextlib.suppress(ValidationError):
        return _TASK_KEYS["dice"].validate_python(part)
    return part


def _tasks(written: Any) -> list[Any]:
    items = _read_as_typed([written] if isinstance(written, Mapping) else several(written))
    if not 1 <= len(_each_once(read_tasks(items))) <= MAX_TASKS:
        raise ValueError(f"must have 1 to {MAX_TASKS} tasks")
    return items


def _default(key: str) -> Any:
    return Task.model_fields[key].default


Seeds = Annotated[list[Seed], Field(min_length=1, max_length=MAX_SEEDS), BeforeValidator(_counted)]
MatchGames = Annotated[Whole, Field(ge=4, le=10**6, multiple_of=2)]


class Scoring(Section):
    """Of the tasks of one's own."""

    seed: Seed = _default("seed")
    games: MatchGames = _default("games")
    curve_points: Annotated[Whole, Field(ge=1, le=1000)] = _default("curve_points")
    curve_games: MatchGames = _default("curve_games")


class Benchmark(Section):
    version: Whole = CONFIG_VERSION
    steps: Count = _default("steps")
    seeds: Annotated[Seeds, AfterValidator(_each_once), AfterValidator(sorted)] = Field(default=[0, 1, 2, 3, 4])
    tasks: Annotated[list[Any], BeforeValidator(_tasks)] = Field(default=[4, 8, 12])
    scoring: Scoring = Scoring()
    algorithms: dict[str, dict[str, Any]]
    tune: Annotated[list[str], BeforeValidator(several)] = Field(default=[])  # the settings to halve and double
    baseline: NameOrNone = None

    def loaded_tasks(self) -> list[Task]:
        return read_tasks(self.tasks, steps=self.steps, **self.scoring.model_dump())

    def unused_keys(self) -> set[str]:
        return _OF_OWN_TASKS if all(task.random_gap for task in self.loaded_tasks()) else set()


def read_benchmark(source: config.Source, overrides: config.Overrides = ()) -> Benchmark:
    values = config.read(source)
    if "algorithms" not in values and values.keys() - Benchmark.model_fields.keys():
        raise InputError(
            "This config has no key 'algorithms', so it is no benchmark. Add one, as in `algorithms: [pqn, td]`, "
            "or give a config for a single run to `rj train`."
        )
    values = entries.overridden(values, overrides, config.keys_of(Benchmark))
    with prefixed("Cannot use the config."):
        check_version("config", str(values.get("version", 1)).strip().removesuffix(".0"), CONFIG_VERSION)
    benchmark = config.validated(Benchmark, upgrade_config(values))
    if not benchmark.algorithms:
        raise InputError("A benchmark needs an entry, as in `algorithms: [pqn, td]`.")
    if key := min(benchmark.model_fields_set & benchmark.unused_keys(), default=None):
        raise InputError(
            f"{key} is set, but each task with a name has its own budget and scoring, which are frozen. Remove it, "
            "or give numbers of dice as tasks. The shortest of the suite's is early-v1."
        )
    if both := {task.seed for task in benchmark.loaded_tasks()} & set(benchmark.seeds):
        raise InputError(f"{min(both)} is both a training seed and scoring.seed. Change one of them.")
    return benchmark
