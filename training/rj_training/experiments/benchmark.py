"""A whole benchmark: make the runs that are missing, and then write the tables and the report."""

import contextlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from rj_env.errors import whole_number
from rj_env.files import PathLike
from rj_training.experiments import report, tables
from rj_training.experiments.cluster import run_on_ray
from rj_training.experiments.config import MAX_RUNS, plan
from rj_training.experiments.folder import BenchmarkFolder
from rj_training.experiments.processes import run_locally
from rj_training.experiments.summary import Run, Summary


def run_benchmark(
    source: PathLike | Mapping[str, Any],
    out: PathLike,
    overrides: Iterable[str] = (),
    *,
    ray: str | None = None,
    workers: int | None = None,
    tell: Callable[[str], None],
) -> Summary:
    """`ray` is a cluster's address, `workers` the most runs at once, and `tell` takes lines of progress."""
    workers = None if workers is None else whole_number("--workers", workers, 1, MAX_RUNS)
    benchmark, jobs = plan(source, overrides)
    folder = BenchmarkFolder(out)
    with folder.claimed():
        missing = folder.missing(jobs)
        work = (missing, folder.path, workers)
        with contextlib.closing(run_on_ray(*work, ray) if ray is not None and missing else run_locally(*work)) as ended:
            for name in (*tables.FILES, *report.FILES):  # no report may outlive the runs that it describes
                (folder.path / name).unlink(missing_ok=True)
            for job in missing:
                folder.clear(job)
            tell(f"Runs: {len(jobs) - len(missing)} finished, {len(missing)} to go. Logs: {folder.path / 'logs'}")
            for count, job in enumerate(ended, 1):
                result = folder.result(job)
                outcome = f"margin {result.scores.margin:+.2f}" if result.scores else f"FAILED. {result.error}"
                tell(f"[{count}/{len(missing)}] {job}: {outcome}")

        tell("Placing random on the scale, and writing the report.")
        anchors = {dice: folder.anchor(dice, benchmark.scoring) for dice in benchmark.tasks}
        summary = Summary(benchmark, (Run(job, folder.result(job)) for job in jobs), anchors)
        tables.write_tables(summary, folder.path)
        report.write_report(summary, folder.path)
    return summary
