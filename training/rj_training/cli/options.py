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


def open_bot(name: str, seed: int = 0) -> "Bot":
    """As `load_bot`, and a stock SB3 `.zip` too."""
    from rj_env.bots import load_bot

    path, sample = name.strip().removesuffix("@sample"), name.strip().endswith("@sample")
    if not path.lower().endswith(".zip"):
        return load_bot(name, seed)
    from rj_training.sb3 import as_bot

    return load_bot(as_bot(path).named(path, seed), seed, sample=sample)
