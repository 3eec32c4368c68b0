"""The arguments and options that several verbs take."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from rj_env.bots import Bot

BOT_HELP = "A ladder name, a run folder, a bot file, an ONNX file, an SB3 .zip, or module:callable."


def whole(text: Any) -> int:
    """Reads a count as people write it: 2000, 2_000 or 2e3."""
    from decimal import Decimal, InvalidOperation

    try:
        number = Decimal(str(text).strip())
        if number.is_finite() and number.adjusted() < 30 and number == number.to_integral_value():
            return int(number)
    except InvalidOperation:
        pass
    raise typer.BadParameter(f"{str(text)[:40]!r} is not a whole number.")


def count_option(help: str, *names: str) -> Any:
    return typer.Option(*names, parser=whole, metavar="N", help=help)


BotName = Annotated[str, typer.Argument(metavar="BOT", help=BOT_HELP, show_default=False)]
Dice = Annotated[int, count_option("Dice a side, 1 to 24.")]
Seed = Annotated[int, count_option("Decides every throw.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
MemoryGb = Annotated[float, typer.Option(metavar="GB", help="The solver's memory budget.")]
Overrides = Annotated[
    list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="Changes to the config.", show_default=False)
]


def open_bot(name: str, seed: int = 0, memory_gb: float | None = None) -> "Bot":
    """As `load_bot`, and a stock SB3 `.zip` too. `memory_gb` is for `perfect`."""
    from rj_env.bots.plain import PerfectBot
    from rj_env.errors import real_number
    from rj_training.loading import load_any_bot

    bot = load_any_bot(name, seed)
    if memory_gb is not None:
        memory_gb = real_number("--memory-gb", memory_gb, 1e-6, 1e6)
        if isinstance(bot, PerfectBot):
            bot.memory_gb = memory_gb
    return bot
