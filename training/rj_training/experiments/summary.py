"""From the runs' results to the figures that the tables, the report and the pictures all show."""

import itertools
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from rj_training.experiments import statistics
from rj_training.experiments.config import Benchmark
from rj_training.experiments.folder import Anchor
from rj_training.experiments.job import Job, Result
from rj_training.experiments.statistics import Estimate

FAILED_SCORE = 0.0  # dropping a failed run would reward an algorithm for crashing when it does badly


class Run(NamedTuple):
    job: Job
    result: Result


class Summary:
    """Pooled figures count a failed run as `FAILED_SCORE`. Those of one task are means over its finished runs."""

    def __init__(self, benchmark: Benchmark, runs: Iterable[Run], anchors: dict[int, Anchor]) -> None:
        self.benchmark, self.anchors, self.tasks = benchmark, anchors, benchmark.tasks
        self._cells: dict[tuple[str, int], list[Run]] = {}
        for run in runs:
            self._cells.setdefault((run.job.name, run.job.dice), []).append(run)
        self.names = list(dict.fromkeys(name for name, _ in self._cells))
        self.runs = [run for name in self.names for dice in self.tasks for run in self._cells[name, dice]]
        self.failed = [run for run in self.runs if run.result.scores is None]

        tables = {
            name: np.array([[self.score(run) for run in self._cells[name, dice]] for dice in self.tasks])
            for name in self.names
            if self.finished(name)
        }
        self.iqm = {name: statistics.interquartile_mean(table) for name, table in tables.items()}
        self.improvement = {
            (first, second): statistics.chance_of_improvement(tables[first], tables[second])
            for first, second in itertools.combinations(sorted(tables, key=lambda name: -self.iqm[name].value), 2)
        }

    def machines(self) -> list[dict[str, Any]]:
        """The systems, processors and versions on which the runs finished, each once."""
        return list({str(run.result.machine): run.result.machine for run in self.runs if run.result.machine}.values())

    def over_budget(self) -> list[str]:
        """The algorithms with a run that took over a tenth more steps than the budget."""
        most = 1.1 * self.benchmark.steps
        over = (run.job.name for run in self.runs if run.result.scores and run.result.scores.steps > most)
        return list(dict.fromkeys(over))

    def score(self, run: Run) -> float:
        """The margin on the scale where `random` is 0, and `expert`, whose margin against itself is 0, is 1."""
        return 1 - run.result.scores.margin / self.anchors[run.job.dice].margin if run.result.scores else FAILED_SCORE

    def finished(self, name: str, dice: int | None = None) -> list[Run]:
        tasks = self.tasks if dice is None else [dice]
        return [run for task in tasks for run in self._cells[name, task] if run.result.scores]

    def mean(self, measure: str, name: str, dice: int) -> Estimate | None:
        """Of "score" or a field of `Scores`. None if no run finished."""
        runs = self.finished(name, dice)
        samples = [self.score(run) if measure == "score" else getattr(run.result.scores, measure) for run in runs]
        return statistics.mean(samples, -np.inf if measure in ("score", "margin") else 0) if runs else None

    def curve(self, x: str, name: str, dice: int) -> list[tuple[float, Estimate]]:
        """The mean of `x`, "steps" or "seconds", and of the margin, at the steps where the first run was scored."""
        curves = [run.result.curve for run in self.finished(name, dice)]
        steps = [[point["steps"] for point in curve] for curve in curves]

        def by_point(key: str) -> np.ndarray:
            values = ([point[key] for point in curve] for curve in curves)
            return np.transpose([np.interp(steps[0], *known) for known in zip(steps, values, strict=True)])

        return [(xs.mean(), statistics.mean(ys)) for xs, ys in zip(by_point(x), by_point("margin"), strict=True)]

    def regret_source(self, dice: int) -> str:
        """The positions on which this task's regret was measured."""
        sources = {run.result.scores.regret_source for run in self.runs if run.result.scores and run.job.dice == dice}
        return ", ".join(source if source == "own games" else "12-dice endgames" for source in sources) or "no runs"
