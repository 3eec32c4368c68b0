"""`rj plot`."""

from pathlib import Path
from typing import Annotated

import typer

from rj_training.cli.output import print_text


def command(
    runs: Annotated[
        list[Path], typer.Argument(metavar="RUN...", help="Run folders, or one benchmark's folder.", show_default=False)
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .png, .pdf or .svg file.")] = Path("curves.png"),
    time: Annotated[bool, typer.Option("--time", help="Draw against training time instead of steps.")] = False,
    curve: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Draw this curve, such as train/loss, instead of the usual. Repeatable."),
    ] = None,
) -> None:
    """Draw the learning curves of runs, or with --curve a benchmark's, as means over its seeds."""
    if curve and len(runs) == 1 and (runs[0].expanduser() / "results.json").is_file():
        from rj_training.reports.comparison import plot_means

        plot_means(runs[0], out, curve, time)
    else:
        from rj_training.charts import plot_runs

        plot_runs(runs, out, curve or (), time)
    print_text(str(out))
