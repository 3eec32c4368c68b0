"""A benchmark's config, and the jobs that it asks for."""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, ValidationError

from rj_env.errors import InputError, quoted
from rj_env.files import PathLike
from rj_training.algorithms import prepare
from rj_training.experiments.job import OPPONENT, Job, Scoring, folder_name
from rj_training.experiments.own_code import sources
from rj_training.runs import config
from rj_training.runs.settings import CONFIG_VERSION, Count, Dice, Section, Seed, Several, Whole, several

MAX_ALGORITHMS = 32
MAX_SEEDS = 1000
MAX_RUNS = 10_000
MAX_NAME = 60

# The settings that are the same for every algorithm, and what decides each.
_SHARED = {
    "steps": "the top-level key steps",
    "seed": "the top-level key seeds",
    "dice": "the top-level key tasks",
    "curves": "scoring.curve_points and scoring.curve_games",
    "threads": "the benchmark, which gives each run one thread",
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


def _each_once(numbers: list[int]) -> list[int]:
    if len(set(numbers)) < len(numbers):
        raise ValueError("must name each only once")
    return sorted(numbers)


Seeds = Annotated[list[Seed], Field(min_length=1, max_length=MAX_SEEDS), BeforeValidator(_counted)]
Tasks = Annotated[list[Dice], Field(min_length=1), Several]


class Benchmark(Section):
    version: Whole = CONFIG_VERSION
    steps: Count = 500_000
    seeds: Annotated[Seeds, AfterValidator(_each_once)] = Field(default=[0, 1, 2, 3, 4])
    tasks: Annotated[Tasks, AfterValidator(_each_once)] = Field(default=[4, 8, 12])
    scoring: Scoring = Scoring()
    algorithms: dict[str, dict[str, Any]]


def plan(source: PathLike | Mapping[str, Any], overrides: Iterable[str] = ()) -> tuple[Benchmark, list[Job]]:
    """The config, and a checked job for each run. They come seed by seed, so that a faulty algorithm shows early."""
    values = config.read(source)
    if "algorithms" not in values and values.keys() - Benchmark.model_fields.keys():
        raise InputError(
            "This config has no key 'algorithms', so it is no benchmark. Add one, as in `algorithms: [ppo, td]`, "
            "or give a config for a single run to `rj train`."
        )
    listed = _sections(values.get("algorithms", {}), {})
    values = config.read({**values, "algorithms": listed}, overrides)
    benchmark = config.validated(Benchmark, values | {"algorithms": _sections(values["algorithms"], listed)})
    if not 1 <= len(benchmark.algorithms) <= MAX_ALGORITHMS:
        raise InputError(f"A benchmark needs 1 to {MAX_ALGORITHMS} algorithms, as in `algorithms: [ppo, td]`.")
    if (count := len(benchmark.algorithms) * len(benchmark.tasks) * len(benchmark.seeds)) > MAX_RUNS:
        raise InputError(f"This benchmark has {count:,} runs, and the limit is {MAX_RUNS:,}. Split it.")
    if benchmark.scoring.seed in benchmark.seeds:
        raise InputError(f"{benchmark.scoring.seed} is both a training seed and scoring.seed. Change one of them.")

    names = [_name(key, section) for key, section in benchmark.algorithms.items()]
    if len(set(map(folder_name, names))) < len(names):
        raise InputError(f"Two algorithms have the same name: {', '.join(map(quoted, names))}. Rename one.")
    jobs = [
        job
        for name, section in zip(names, benchmark.algorithms.items(), strict=True)
        for job in _jobs(benchmark, name, *section)
    ]
    return benchmark, sorted(jobs, key=lambda job: (job.seed, job.dice))


def _sections(algorithms: Any, known: dict[str, Any]) -> dict[str, Any]:
    """The algorithms as a section each. In a list, a bare name means the `known` section of that name, if any."""
    if isinstance(algorithms, Mapping):
        return {key: _section(value) for key, value in algorithms.items()}
    sections: dict[str, Any] = {}
    for item in algorithms if isinstance(algorithms, list) else filter(str.strip, str(algorithms).split(",")):
        section = _section(item)
        if "algorithm" not in section:
            raise InputError(f"{quoted(item)} in the list of algorithms is neither a name nor has the key 'algorithm'.")
        name = str(section.get("name", section["algorithm"]))
        key = re.sub(r"[-.]", "_", name.strip().lower())  # as an override's key is read
        if key in sections:
            raise InputError(f"The algorithm {quoted(key)} is listed twice. Give each entry a name of its own.")
        sections[key] = known[key] if key in known and isinstance(item, str) else {"name": name} | section
    return sections


def _section(value: Any) -> dict[str, Any]:
    """An entry is a section of settings, the name of an algorithm, or empty."""
    if isinstance(value, Mapping):
        return dict(value)
    return {"algorithm": str(value).strip()} if str(value or "").strip() not in ("", "~", "null") else {}


def _name(key: str, section: dict[str, Any]) -> str:
    name = section.get("name", key)
    if not (isinstance(name, str) and 1 <= len(name.strip()) <= MAX_NAME and name.strip().isprintable()):
        raise InputError(f"An algorithm's name is 1 to {MAX_NAME} printable characters, not {quoted(name)}.")
    return name.strip()


def _jobs(benchmark: Benchmark, name: str, key: str, section: dict[str, Any]) -> list[Job]:
    scoring = benchmark.scoring
    own = {"algorithm": key} | {setting: value for setting, value in section.items() if setting != "name"}
    shared = {
        "steps": benchmark.steps,
        "curves": {"opponents": [OPPONENT], "points": scoring.curve_points, "games": scoring.curve_games},
        "checkpoint_seconds": 10**9,  # a run that was cut short starts afresh, so only its end is worth saving
    }
    try:
        if setting := min(_SHARED.keys() & own.keys(), default=None):
            raise InputError(f"{setting} is set for all algorithms alike, by {_SHARED[setting]}. Remove it here.")
        each = [shared | own | {"dice": dice, "seed": seed} for dice in benchmark.tasks for seed in benchmark.seeds]
        settings = [prepare(values)[0] for values in each]
        code = sources(settings[0].algorithm)
    except InputError as error:
        raise InputError(f"In the algorithm {quoted(name)}: {error}") from None
    return [
        Job(name, values, checked.model_dump(mode="json"), scoring, code)
        for values, checked in zip(each, settings, strict=True)
    ]
