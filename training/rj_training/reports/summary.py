"""From runs to the figures and verdicts that the tables, the report and the pictures all show."""

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np

from rj_env.arena.intervals import Z
from rj_env.tasks import SUITES, Task
from rj_env.tasks.task import Run
from rj_training.config import flat
from rj_training.config.values import is_number
from rj_training.reports import statistics
from rj_training.reports.results import Results, trainings
from rj_training.reports.statistics import Estimate

FEATURED_OF_A_GRID = 5
MAX_FEATURED = 32
NOT_TAKEN = "cannot take it"

COSTS = ("steps", "counted_steps", "parameters", "cpu_seconds", "seconds")
_LIMITS = {"margin": (-np.inf, np.inf), "win_rate": (0, 1)}  # the other measures are not negative


class Summary:
    """Wherever a task may be None, that stands for the `overall_tasks` together."""

    def __init__(self, results: Results) -> None:
        self.tasks, self.entries, self.baseline = results.tasks, results.entries, results.baseline
        self.names = list(self.entries)
        self._cells: dict[tuple[str, str], list[Run]] = {}
        for run in sorted(results.runs, key=lambda run: run.seed):
            self._cells.setdefault((run.algorithm, run.task.name), []).append(run)
        runs = [run for name in self.names for run in self.runs(name, self.tasks)]
        self.results = dataclasses.replace(results, runs=runs)
        self.failed = trainings(run for run in runs if run.status == "failed")

        self.suite, self.overall_tasks = _overall(self.tasks)
        self.ranking = sorted(self.names, key=self._rank, reverse=True)
        self.grids: dict[str, list[str]] = {}  # each one's points, from the best down
        for name in self.ranking:
            if grid := self.entries[name].grid:
                self.grids.setdefault(grid, []).append(name)
        lesser = {name for names in self.grids.values() for name in names[FEATURED_OF_A_GRID:]}
        best = [name for name in self.ranking if name not in lesser][:MAX_FEATURED]
        self.featured = [name for name in self.names if name in best or name == self.baseline]  # those that are drawn
        self.compared = [name for name in self.names if self.baseline not in (None, name)]
        self.differences = self._differences()

    @property
    def processors(self) -> list[str]:
        return sorted({run.processor or "unknown" for run in self.results.runs if run.score})

    @property
    def times_compare(self) -> bool:
        return _is_one(self.processors)

    @property
    def trainings(self) -> list[Task]:
        return list({task.training.name: task.training for task in self.tasks}.values())

    def covered(self, task: Task | None) -> list[Task]:
        return [task] if task else self.overall_tasks

    def runs(self, name: str, tasks: Sequence[Task]) -> list[Run]:
        return [run for task in tasks for run in self._cells.get((name, task.name), ())]

    def finished(self, name: str, tasks: Sequence[Task]) -> list[Run]:
        return [run for run in self.runs(name, tasks) if run.score]

    def scores(self, name: str, task: Task | None) -> list[dict[int, float]]:
        """For each task, by seed."""
        by_task = (self.runs(name, [each]) for each in self.covered(task))
        return [{run.seed: run.value for run in runs if run.value is not None} for runs in by_task]

    def score(self, name: str, task: Task | None) -> Estimate | None:
        """In halvings or, on tasks of one's own, in points."""
        scores, least = self.scores(name, task), 0 if self.covered(task)[0].random_gap else -np.inf
        return statistics.mean_over_tasks(scores, least) if all(scores) else None

    def overall_scores(self) -> dict[str, float]:
        """Of each entry, and -inf for one that can have no verdict."""
        return {name: value if usable else -np.inf for name in self.names for usable, value in [self._rank(name)]}

    def mean(self, measure: str, name: str, task: Task) -> Estimate | None:
        """Of a field of the finished runs or of their scores, if any has it."""
        values = [getattr(run if measure in COSTS else run.score, measure) for run in self.finished(name, [task])]
        values = [value for value in values if value is not None]
        return statistics.mean(values, *_LIMITS.get(measure, (0, np.inf))) if values else None

    def by_game(self, name: str, task: Task) -> list[Estimate]:
        """The mean in each game of a series."""
        series = [run.score.by_game for run in self.runs(name, [task]) if run.score and run.score.by_game]
        return [statistics.mean(game, 0 if task.objective else -np.inf) for game in zip(*series, strict=False)]

    def noise(self, name: str, task: Task | None) -> float:
        """The standard error of one seed's score, from the games that scored it."""
        variances = [[_noise(run) ** 2 for run in self.finished(name, [each])] for each in self.covered(task)]
        return float(sum(np.mean(each) for each in variances if each) ** 0.5 / len(variances))

    def spread(self, name: str, task: Task) -> float | None:
        """The standard deviation of the finished runs' scores."""
        values = [run.score.value for run in self.runs(name, [task]) if run.score]
        return float(np.std(values, ddof=1)) if len(values) > 1 else None

    def caution(self, name: str, task: Task | None) -> str | None:
        """The first that any run's score has."""
        return next(
            (run.score.caution for run in self.runs(name, self.covered(task)) if run.score and run.score.caution), None
        )

    def obstacle(self, name: str, task: Task | None) -> str | None:
        """Why these runs can have no verdict, if so."""
        for each in self.covered(task):
            runs, where = self.runs(name, [each]), "" if task else f" on {each}"
            if any(run.status == "unsupported" for run in runs):
                return NOT_TAKEN if task else f"cannot take {each}"
            if not runs:
                return f"no runs{where}"
            if any(run.over_budget for run in runs):
                return f"over budget{where}"
            if any(run.value is None for run in runs):  # to leave it out would reward crashing
                return f"a run failed{where}"
        return None

    def why_no_verdict(self, name: str, task: Task | None) -> str | None:
        theirs = self.obstacle(str(self.baseline), task)
        return self.obstacle(name, task) or (theirs and f"the baseline: {theirs}")

    def cpu_ratio(self, name: str) -> tuple[float, bool] | None:
        """Its CPU time on the overall tasks over the baseline's, and whether one kind of processor did it all."""
        tasks = list({task.training.name: task for task in self.overall_tasks}.values())
        both = name, str(self.baseline)
        ours, theirs = ([self.mean("cpu_seconds", each, task) for task in tasks] for each in both)
        if not (all(ours + theirs) and (total := sum(each.value for each in theirs if each))):
            return None
        processors = {run.processor or "unknown" for each in both for run in self.finished(each, tasks)}
        return sum(each.value for each in ours if each) / total, _is_one(list(processors))

    def curve(self, x: str, name: str, training: Task, y: str = "margin") -> list[tuple[float, Estimate]]:
        """The means of `x`, "steps" or "seconds", and of `y`, at the steps where the first run has a `y`."""
        runs = trainings(self.finished(name, [task for task in self.tasks if task.training.name == training.name]))
        curves = list(filter(None, ([point for point in run.curve if y in point] for run in runs)))
        steps = [[point["steps"] for point in curve] for curve in curves]

        def by_point(key: str) -> np.ndarray:
            values = ([point[key] for point in curve] for curve in curves)
            return np.transpose([np.interp(steps[0], *known) for known in zip(steps, values, strict=True)])

        return [(xs.mean(), statistics.mean(ys)) for xs, ys in zip(by_point(x), by_point(y), strict=True)]

    def edges(self, grid: str) -> list[str]:
        """The numeric keys in which a grid's best point has the least or the most that was tried."""
        best, *others = (flat(self.entries[name].settings) for name in self.grids[grid])
        tried = {key: {each[key] for each in (best, *others) if is_number(each.get(key))} for key in best}
        edges = [key for key, values in tried.items() if len(values) > 1 and best[key] in (min(values), max(values))]
        return [key for key in edges if not (isinstance(best[key], int) and best[key] == 1)]  # no count is lower

    def _rank(self, name: str) -> tuple[bool, float]:
        return not self.obstacle(name, None), score.value if (score := self.score(name, None)) else -np.inf

    def _differences(self) -> dict[tuple[str, Task | None], Estimate]:
        """The overall ones hold together across the entries, and those of one entry hold together across the tasks."""
        pairs = [(name, task) for task in (None, *self.tasks) for name in self.compared]
        pairs = [pair for pair in pairs if not self.why_no_verdict(*pair)]
        entries, baseline = sum(task is None for _, task in pairs), str(self.baseline)

        def difference(name: str, task: Task | None) -> Estimate:
            tasks = self.covered(task)
            # A task that is the only overall one is both kinds of comparison, and has one interval.
            comparisons = max(entries if tasks == self.overall_tasks else 1, len(self.tasks) if len(tasks) == 1 else 1)
            noise = float(np.hypot(self.noise(name, task), self.noise(baseline, task)))
            return statistics.difference(self.scores(name, task), self.scores(baseline, task), comparisons, noise)

        return {pair: difference(*pair) for pair in pairs}


def _overall(tasks: list[Task]) -> tuple[str | None, list[Task]]:
    """A whole suite if there is one, or else all the tasks that have the first one's unit."""
    for suite, names in SUITES.items():
        if len(found := [task for task in tasks if task.name in names]) == len(names):
            return suite, found
    return None, [task for task in tasks if bool(task.random_gap) == bool(tasks[0].random_gap)]


def _noise(run: Run) -> float:
    assert run.score
    scale: Callable[[float], float] = run.task.halvings if run.task.random_gap else float
    return abs(scale(run.score.high) - scale(run.score.low)) / (2 * Z)


def _is_one(processors: list[str]) -> bool:
    """Runs that did not record their own have all that their source had, with "or" between them."""
    return len(processors) <= 1 and " or " not in "".join(processors)
