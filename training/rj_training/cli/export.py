"""`rj export`: a bot in a form that needs no Python."""

import pkgutil
from pathlib import Path
from typing import Annotated

import typer

from rj_training.cli.options import open_bot
from rj_training.text import printable

# Each format is a function (bot, path), imported when it is chosen.
FORMATS = {
    "onnx": "rj_training.export.onnx_file:export_onnx",
    "web": "rj_training.export.web:export_web",
}


def command(
    bot: Annotated[str, typer.Argument(metavar="BOT", help="A ladder name, a run folder, a bot file or an SB3 .zip.")],
    out: Annotated[Path, typer.Option(help="The file or folder to write.")],
    form: Annotated[str, typer.Option("--format", metavar="|".join(FORMATS), help="What to write.")] = "onnx",
) -> None:
    """Write a bot as an ONNX file or a web page."""
    from rj_env.errors import one_of

    export = pkgutil.resolve_name(FORMATS[one_of("format", form, FORMATS)])
    export(open_bot(bot), out)
    print(printable(f"Wrote {out}"))
