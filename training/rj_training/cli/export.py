"""`rj export`: a bot in a form that needs no Python."""

import inspect
import pkgutil
from pathlib import Path
from typing import Annotated

import typer

from rj_training.cli.options import dice_option, open_bot
from rj_training.cli.output import note, print_text

# Each format is a function (bot, path), with a keyword for each option that it takes, imported when it is chosen.
FORMATS = {
    "onnx": "rj_training.export.onnx_file:export_onnx",
    "c": "rj_training.export.c_code:export_c",
    "vectors": "rj_training.export.vectors:export_vectors",
    "web": "rj_training.export.web:export_web",
}


def command(
    bot: Annotated[str, typer.Argument(metavar="BOT", help="A level, a run folder, a bot file or model.zip@trusted.")],
    out: Annotated[Path, typer.Option(help="The file or folder to write.")],
    form: Annotated[str, typer.Option("--format", metavar="|".join(FORMATS), help="What to write.")] = "onnx",
    values: Annotated[
        bool, typer.Option("--values", help="Add the mover's expected final margin, or P(win) − P(loss).")
    ] = False,
    name: Annotated[
        str | None, typer.Option(help="For C: easy gives easy.c and easy_scores.  [default: bot.c and rj_scores]")
    ] = None,
    dice: Annotated[str | None, dice_option("For the web page's first game.  [default: the bot's own, or 12]")] = None,
) -> None:
    """Write a bot as an ONNX file, C code, test vectors or a web page."""
    from rj_env.bots.learned import chosen_game
    from rj_env.errors import InputError, one_of

    export = pkgutil.resolve_name(FORMATS[one_of("format", form, FORMATS)])
    given = {"values": values or None, "name": name, "dice": dice}
    options = {option: value for option, value in given.items() if value is not None}
    takes = inspect.signature(export).parameters
    if extra := [option for option in options if option not in takes]:
        raise InputError(f"--format {form} takes no --{extra[0]}. Leave that out.")
    player = open_bot(bot)
    export(player, out, **options)
    if said := chosen_game([None, player], dice).note:
        learned = f"{player.name} learned with {player.learned.dice} dice, and may play other numbers badly."
        note(said if "dice" in takes else learned)
    print_text(f"Wrote {out}")
