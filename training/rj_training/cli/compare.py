"""`rj compare`."""

from pathlib import Path
from typing import Annotated

import typer

from rj_training.cli.output import print_page


def command(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE...",
            help="A folder of task.run or of rj benchmark, or a results.json. Our baselines are published-v3 for "
            "the suite and adapt-v1, and published-v1 for 4, 8 and 12 dice.",
            show_default=False,
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the report. An earlier comparison is replaced.")],
    baseline: Annotated[
        str | None, typer.Option(metavar="NAME", help="The entry that verdicts are against. By default, the sources'.")
    ] = None,
) -> None:
    """Give verdicts on stored runs, in one report. It trains nothing."""
    from rj_training.reports import compare

    print_page(compare(sources, out, baseline=baseline).page())
