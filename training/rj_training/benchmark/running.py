"""A whole benchmark: make the runs that are missing, and then write the report."""

import contextlib
import dataclasses
import itertools
from collections.abc import Callable, Iterable

import rj_env
from rj_env.errors import whole_number
from rj_env.files import PathLike
from rj_env.tasks.task import Entry, ResultFile, Run
from rj_training.benchmark.cluster import run_on_ray
from rj_training.benchmark.config import Benchmark, read_benchmark
from rj_training.benchmark.folder import BenchmarkFolder
from rj_training.benchmark.job import Job
from rj_training.benchmark.planning import MAX_RUNS, Plan, plan, shared
from rj_training.benchmark.processes import run_locally
from rj_training.config import Overrides, Source
from rj_training.overwriting import ASIDE_FOLDER
from rj_training.reports.folder import Report, withdraw_report, write_report
from rj_training.reports.results import Results, distinct
from rj_training.reports.summary import Summary
from rj_training.runs.process_state import Stopped, signals_deferred


def run_benchmark(
    config: Source,
    out: PathLike,
    overrides: Overrides = (),
    *,
    ray: str | None = None,
    workers: int | None = None,
    progress: Callable[[str], None] | None = None,
) -> Report:
    """Make the runs that the folder `out` lacks, and write their report there.

    `config` is a file, a preset's name or a dict, and `overrides` a dict, or texts such as "seeds=3". `ray` is a
    cluster's address, `workers` the most runs at once, and `progress` is given a line of text for each step.
    """
    workers = None if workers is None else whole_number("workers", workers, 1, MAX_RUNS)
    benchmark, folder = read_benchmark(config, overrides), BenchmarkFolder(out)
    scores: dict[str, float] = {}
    while True:  # more than once only in tuning, where the scores so far decide what to try next
        planned = plan(benchmark, scores)
        jobs = [job for job in planned.jobs if job.name not in scores]
        with folder.claimed(jobs):
            missing = folder.missing(jobs)
            finished = sum(job.is_supported for job in planned.jobs) - len(missing)
            work = (missing, folder.path, workers)
            ended = run_on_ray(*work, ray) if ray is not None and missing else run_locally(*work)
            with signals_deferred() as signals:  # after Ray has set its own handlers
                watch = _Watch(progress, signals)
                with contextlib.closing(ended):
                    if missing:
                        withdraw_report(folder.path)
                    if list(filter(None, map(folder.set_aside, missing))):
                        watch(f"What earlier attempts left is in {folder.path / ASIDE_FOLDER}, which you may delete.")
                    if missing or not benchmark.tune:
                        watch(f"Runs: {finished} finished, {len(missing)} to go. Logs: {folder.path / 'logs'}")
                    _follow(ended, len(missing), folder, watch)
                results = _results(benchmark, planned, [folder.completed(job, watch) for job in planned.jobs])
                if not (benchmark.tune and jobs):
                    watch("Writing the report.")
                    return write_report(results, folder.path)
        scores = Summary(results).overall_scores()


@dataclasses.dataclass(frozen=True)
class _Watch:
    """Called wherever the benchmark can stop, with a line of progress if there is one."""

    progress: Callable[[str], None] | None
    signals: list[int]

    def __call__(self, line: str | None = None) -> None:
        if self.signals:
            raise Stopped("The benchmark was stopped. Its finished runs are kept.", self.signals[0])
        if line and self.progress:
            with contextlib.suppress(OSError):  # a reader who has left must not cost the runs
                self.progress(line)


def _follow(ended: Iterable[Job | None], total: int, folder: BenchmarkFolder, watch: _Watch) -> None:
    counts = itertools.count(1)
    for job in ended:
        watch()
        if job:
            watch(f"[{next(counts)}/{total}] {job}: {_outcome(folder.result(job).runs[0])}")


def _outcome(run: Run) -> str:
    if not run.score:
        return f"FAILED. {run.error}"
    return f"{run.score.halvings:.2f} halvings" if run.task.random_gap else f"margin {run.score.margin:+.2f}"


def _results(benchmark: Benchmark, planned: Plan, completed: list[ResultFile]) -> Results:
    """An entry is described as its first finished run was made, which may have been by another release."""
    runs = [run for result in completed for run in result.runs]
    entries: dict[str, Entry] = {}
    for run in sorted(runs, key=lambda run: run.score is None):
        entries.setdefault(run.algorithm, run.entry)
    config = benchmark.model_dump(mode="json", exclude=benchmark.unused_keys())
    config |= {"baseline": planned.baseline} | ({"chosen": planned.chosen} if benchmark.tune else {})
    notes = [
        f"The runs of rj-env {release} are reported as they were stored. Later changes to defaults or to your code "
        "are not in them."
        for release in sorted({entry.release for entry in entries.values()} - {rj_env.__version__})
    ]
    runs = [run.changed(entry=entries[run.algorithm]) for run in runs]
    return Results(runs, shared(config), distinct(result.machine for result in completed), notes)
