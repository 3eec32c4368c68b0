"""From a benchmark's config to a checked job for each run."""

import collections
import math
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from rj_env.errors import InputError, quoted, suggestion
from rj_env.provenance import without_home
from rj_env.tasks import Task
from rj_env.tasks.loading import TASKS
from rj_env.tasks.task import Entry, Run
from rj_training import config
from rj_training.algorithms import prepare
from rj_training.benchmark import entries, grids, tuning
from rj_training.benchmark.config import Benchmark
from rj_training.benchmark.job import Job, folder_name
from rj_training.config import aliases
from rj_training.config.values import several
from rj_training.runs import NetworkSettings, Settings, fingerprints

Values = dict[str, Any]

MAX_RUNS = 10_000

# The keys that no entry may set, and what decides each.
_DECIDED_BY = {
    "steps": "the task, or for one of your own by the top-level key steps",
    "seed": "the top-level key seeds",
    "curves": "the task, or for one of your own by scoring.curve_points and scoring.curve_games",
    "threads": "the benchmark, which gives each run one thread",
} | dict.fromkeys(
    ("dice", "rules", "show_rules", "series"),
    "the task, as in tasks: [{train: {dice: 4, rules: family-v1, show_rules: true}, score: {dice: 4, rules: bonus0}}]",
)
_SAVED_AT_THE_END = {"checkpoint_seconds": 10**9}  # a run that was cut short starts afresh
_DEFAULTS_FOLLOW = ("algorithm", "network", "optimiser")


class Plan(NamedTuple):
    jobs: list[Job]  # seed by seed, so that a faulty entry shows early
    baseline: str | None
    chosen: dict[str, str]  # for each entry that is tuned, the name of its best point so far


def plan(benchmark: Benchmark, scores: Mapping[str, float]) -> Plan:
    """Tuning follows the `scores` of the finished points, and plans one more for each entry that needs it."""
    planners = [_Planner(benchmark, key) for key in benchmark.algorithms]
    count = sum(grids.size_of(each.grid) for each in planners) * len(planners[0].trainings) * len(benchmark.seeds)
    if count > MAX_RUNS:
        raise InputError(f"This benchmark has {count:,} runs, and the limit is {MAX_RUNS:,}. Split it.")
    points: list[list[Job]] = []
    chosen: dict[str, str] = {}
    for planner in planners:
        with entries.blamed(planner.name):
            if benchmark.tune:
                tried, chosen[planner.name] = planner.tuned(scores)
                points += tried
            else:
                points += planner.points()
    names = [jobs[0].name for jobs in points]
    counts = collections.Counter(map(folder_name, names))
    if twice := [name for name in names if counts[folder_name(name)] > 1]:
        raise InputError(f"Two entries have the same name, {quoted(twice[0])}. Rename one, or drop it from the grid.")
    return Plan([job for alike in zip(*points, strict=True) for job in alike], _baseline(benchmark, names), chosen)


def shared(values: Any) -> Any:
    """Settings or a config, for a file that people share."""
    if isinstance(values, dict):
        return {shared(key): shared(each) for key, each in values.items()}
    if isinstance(values, list):
        return list(map(shared, values))
    return without_home(values) if isinstance(values, str) else values


class _Planner:
    """Of one entry of the config, which a grid or tuning turns into several."""

    def __init__(self, benchmark: Benchmark, key: str) -> None:
        section = benchmark.algorithms[key]
        self.name, self.seeds, self.tasks = entries.name_of(key, section), benchmark.seeds, benchmark.loaded_tasks()
        self.trainings = list(dict.fromkeys(task.training for task in self.tasks))
        self.fixed = {setting: value for setting, value in section.items() if setting != "name"}
        with entries.blamed(self.name):
            # A `grid` that is no section is a setting of the user's own algorithm.
            self.grid = grids.read_grid(self.fixed.pop("grid") if isinstance(section.get("grid"), dict) else {})
            self.tune = several(self.fixed.pop("tune", benchmark.tune)) if benchmark.tune else []
            self.fixed = self.fixed if "algorithm" in self.grid else {"algorithm": key} | self.fixed
            self.inherited = entries.inherited(self.fixed.pop(entries.SETTINGS_FROM, None))

    def points(self) -> Iterator[list[Job]]:
        for own in grids.points(self.grid, self.fixed):
            known = entries.keys_for(own)  # again, for a grid of algorithms
            yield self._jobs(aliases.translated(own, known), self.grid)

    def tuned(self, scores: Mapping[str, float]) -> tuple[list[list[Job]], str]:
        """The points that the search has come to, and the name of the best."""
        if self.grid:
            raise InputError("It has a grid, and the benchmark has `tune`. Keep one of them.")
        start, tried = tuning.start(self.tune, _dumped(self._usual(self.fixed))), []

        def jobs_at(point: Values) -> list[Job]:
            return self._jobs(config.merged(self.fixed, config.nested(point)), point)

        def score(point: Values) -> float:
            try:
                tried.append(jobs := jobs_at(point))
            except InputError:  # past a setting's limit
                return -math.inf
            if jobs[0].name not in scores:
                raise tuning.Unscored
            return scores[jobs[0].name]

        return tried, jobs_at(tuning.coordinate_search(start, score))[0].name

    def _jobs(self, own: Values, varied: Collection[str]) -> list[Job]:
        decided = _DECIDED_BY | next(({"reward": f"the task {task}"} for task in self.tasks if task.reward), {})
        if key := min(decided.keys() & own.keys(), default=None):
            raise InputError(f"{key} is set for all entries alike, by {decided[key]}. Remove it here.")
        usual = self._usual(own)
        if isinstance(usual, NetworkSettings) and (usual.rules or usual.show_rules or usual.series > 1):
            raise InputError("Its Settings have defaults for rules, show_rules or series, which the task decides.")
        try:
            code, digests, unreadable = fingerprints.own_files(usual), fingerprints.digests(usual), None
        except InputError as error:
            code, digests, unreadable = {}, {}, str(error)
        name, chosen = without_home(grids.point_name(self.name, varied, _dumped(usual))), _dumped(usual)
        settings = {
            key: each for key, each in chosen.items() if key not in (*_DECIDED_BY, "version", "checkpoint_seconds")
        }
        entry = Entry(
            settings=shared(settings | digests), step_meaning=usual.step_meaning, grid=self.name if varied else None
        )
        typed = list(config.flat(config.merged(self.inherited, own)))

        def jobs(training: Task) -> list[Job]:
            outcome: Values = {}
            try:
                values, checked = self._values(own, training)
            except InputError as error:
                values, checked, outcome = {}, usual, {"status": "unsupported", "error": without_home(str(error))}
            run = Run(algorithm=name, entry=entry, task=training, seed=0, uses_rules=usual.uses_rules, **outcome)
            scored_on = [task for task in self.tasks if task.training == training]
            return [
                Job(
                    [run.changed(task=task, seed=seed) for task in scored_on],
                    values | {"seed": seed},
                    _dumped(checked) | {"seed": seed},
                    typed,
                    code,
                    digests,
                    unreadable,
                )
                for seed in self.seeds
            ]

        return [job for alike in zip(*map(jobs, self.trainings), strict=True) for job in alike]

    def _usual(self, own: Values) -> Settings:
        """What describes an entry. It is the same on any of the tasks with names, so comparisons know it again."""
        errors = []
        for task in [TASKS["standard-v1"]] * bool(self.tasks[0].random_gap) + self.trainings:
            try:
                return prepare(self.inherited, own, self._given_by(task))[0]
            except InputError as error:
                errors.append(error)
        raise errors[0]

    def _values(self, own: Values, task: Task) -> tuple[Values, Settings]:
        """A run's config, and the same checked. A learner that knows nothing of series trains on single games."""
        known = entries.keys_for(own)
        of_task = {key: value for key, value in task.settings.items() if key != "series" or key in known}
        if lacking := [key for key in of_task if key not in known]:
            raise InputError(f"Its Settings lack {' and '.join(lacking)}, which runs.NetworkSettings has.")
        values = (
            config.merged(_SAVED_AT_THE_END, self._inherited_on(task, own, of_task), own)
            | self._given_by(task)
            | of_task
        )
        return values, prepare(values)[0]

    def _inherited_on(self, task: Task, own: Values, of_task: Values) -> Values:
        """Without the defaults that follow the task's settings, as they did in the runs that it inherits from."""
        if not (self.inherited and of_task):
            return self.inherited
        bare = {key: each for key, each in (self.inherited | own).items() if key in _DEFAULTS_FOLLOW}
        usual, here = (_dumped(prepare(bare, self._given_by(task), more)[0]) for more in ({}, of_task))
        return {key: each for key, each in self.inherited.items() if not each == usual.get(key) != here.get(key)}

    def _given_by(self, task: Task) -> Values:
        curves = {"opponents": [task.curve_opponent], "points": task.curve_points, "games": task.curve_games}
        return {"steps": task.steps, "dice": task.trained_on.dice, "curves": curves, "seed": self.seeds[0]}


def _dumped(settings: Settings) -> Values:
    return settings.model_dump(mode="json")


def _baseline(benchmark: Benchmark, names: list[str]) -> str | None:
    """The name of the entry that `baseline` means, by that name or by the entry's key."""
    if (given := benchmark.baseline) is None or given in names:
        return given
    key = entries.key_of(given)
    if key in benchmark.algorithms and (name := entries.name_of(key, benchmark.algorithms[key])) in names:
        return name
    raise InputError(f"The baseline {quoted(given)} is none of the entries. {suggestion(given, names)}")
