"""`rj benchmark`."""

import gc
from pathlib import Path
from typing import Annotated

import typer

from rj_training.cli.options import Overrides, count_option
from rj_training.cli.output import note, print_page


def command(
    config: Annotated[
        str, typer.Argument(metavar="CONFIG", help="A YAML file, or a preset: suite, adapt, suite-tuning or baselines.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the runs and the report. Finished runs are reused.")],
    overrides: Overrides = None,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Ray cluster.")] = None,
    workers: Annotated[int | None, count_option("Runs at once. By default, one for each core.")] = None,
) -> None:
    """Train entries over seeds and tasks, and write a report with verdicts."""
    gc.disable()  # imports leave little garbage, and looking for it takes a fifth of their time
    try:
        from rj_training.benchmark import run_benchmark
    finally:
        gc.freeze()
        gc.enable()

    try:
        report = run_benchmark(config, out, overrides or (), ray=ray, workers=workers, progress=note)
    except KeyboardInterrupt as stop:
        note("Stopped. Finished runs are kept, and the same command makes the rest.")
        raise typer.Exit(getattr(stop, "status", 130)) from None
    print_page(report.page())
    if report.failed:
        runs = f"{len(report.failed)} run{'s' * (len(report.failed) > 1)}"
        note(f"{runs} failed. The report lists them, and the same command tries them again.")
        raise typer.Exit(1)
