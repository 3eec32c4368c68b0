"""The arguments and options that several verbs take."""

import contextlib
from collections.abc import Collection
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from rj_env.bots import Bot

BOT_HELP = (
    "A level such as expert, a run folder, a bot file, an ONNX file, an SB3 model.zip@trusted, module:callable, "
    "or cmd=COMMAND. "
    "Add @sample to draw its moves, @depth=3 or @simulations=64 to search, and @exact=6 to solve endgames."
)


def whole(text: Any) -> int:
    """Reads a count as people write it: 2000, 2_000 or 2e3. It refuses 2.000 and 2,000, which have two meanings."""
    from rj_env.text import check_points, read_number

    text = str(text)
    if "," in text:
        raise typer.BadParameter(f"{text[:40]!r} has a comma, which may set off thousands or decimals: leave it out.")
    try:
        number = read_number(check_points(text))
    except ValueError as error:
        raise typer.BadParameter(f"{text[:40]!r} {error}.") from None
    if not isinstance(number, int):
        raise typer.BadParameter(f"{text[:40]!r} is not a whole number.")
    return number


def _dice(text: Any) -> str:
    """A plain number is read as any count is. The game checks the rest."""
    with contextlib.suppress(typer.BadParameter):
        return str(whole(text))
    return str(text)


def dice_option(help: str) -> Any:
    return typer.Option(parser=_dice, metavar="DICE", help=help)


def count_option(help: str, *names: str) -> Any:
    return typer.Option(*names, parser=whole, metavar="N", help=help)


BotName = Annotated[str, typer.Argument(metavar="BOT", help=BOT_HELP, show_default=False)]
Dice = Annotated[
    str | None,
    dice_option(
        "Dice a side, 1 to 24; a handicap such as 10v12, the bot's first; or a range, 4..12."
        "  [default: those that the bot learned, or 12]"
    ),
]
Rules = Annotated[
    str | None,
    typer.Option(
        "--rules",
        metavar="RULES",
        help="A set such as bonus0-height3-points654321, family-v1, held-out-v1, or published."
        "  [default: those that the bot learned, or published]",
    ),
]
SeriesLength = Annotated[int, count_option("Games in a series, through which a bot keeps its memory.")]
Workers = Annotated[int, count_option("Processes that share the games. The results are the same for any number.")]
Seed = Annotated[int, count_option("Decides every throw.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
MemoryGb = Annotated[float, typer.Option(metavar="GB", help="The solver's memory budget.")]
Overrides = Annotated[
    list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="Changes to the config.", show_default=False)
]


def allow_only(context: typer.Context, names: Collection[str], where: str) -> None:
    """Refuse whatever else was typed."""
    from rj_env.errors import InputError

    for parameter in context.command.params:
        source = context.get_parameter_source(str(parameter.name))
        if parameter.name not in names and source and source.name == "COMMANDLINE":
            raise InputError(f"{parameter.opts[0]} does not apply to {where}. Leave it out.")


def open_bot(name: str, seed: int = 0, memory_gb: float | None = None) -> "Bot":
    """`memory_gb` is for `perfect`."""
    from rj_env.bots import load_bot
    from rj_env.bots.ladder import PerfectBot
    from rj_env.errors import real_number

    bot = load_bot(name, seed)
    if memory_gb is not None:
        memory_gb = real_number("--memory-gb", memory_gb, 1e-6, 1e6)
        if isinstance(bot, PerfectBot):
            bot.memory_gb = memory_gb
    return bot
