"""`rj analyse`: a bot's ranking of the moves, in one position or in each line of standard input."""

import io
import re
import sys
from typing import Annotated, cast

import typer

from rj_training.cli.options import BOT_HELP, Json, open_bot

# A position often begins with a hyphen. So unknown options arrive as arguments, and `command` refuses the real ones.
CONTEXT = {"ignore_unknown_options": True}


def command(
    context: typer.Context,
    position: Annotated[
        list[str],
        typer.Argument(
            metavar="POSITION",
            help='Such as "-,-,-,-,-,-/-,-,-,-,-,- 12/34 w". A lone - answers each line of standard input.',
        ),
    ],
    bot: Annotated[str, typer.Option(help=BOT_HELP)] = "expert",
    memory_gb: Annotated[float | None, typer.Option(help="The memory that perfect may use.  [default: 4]")] = None,
    objective: Annotated[
        str | None, typer.Option(metavar="margin|win", help="What perfect plays for.  [default: margin]")
    ] = None,
    as_json: Json = False,
) -> None:
    """Draw a position, rank its moves, and give its value."""
    from rj_env.bots.ladder import PerfectBot
    from rj_env.errors import InputError, quoted, suggestion
    from rj_env.game.position import live_position
    from rj_training.terminal import analysis
    from rj_training.terminal.narration import say

    for word in position:
        if option := re.match(r"--?[a-zA-Z][\w-]*(?==|$)", word):
            known = [flag for parameter in context.command.params for flag in parameter.opts if flag.startswith("-")]
            raise InputError(f"Unknown option {quoted(option[0])}. {suggestion(option[0], known)}")
    single = None if position == ["-"] else live_position(" ".join(position))

    analyst = open_bot(bot, memory_gb=memory_gb)
    analyst.check_no_memory("rj analyse")
    if isinstance(analyst, PerfectBot) and objective is not None:
        analyst = PerfectBot(analyst.memory_gb, objective).named(analyst.name)
    if (memory_gb, objective) != (None, None) and not isinstance(analyst, PerfectBot):
        raise InputError("--memory-gb and --objective apply only to --bot perfect. Leave them out.")

    if single:
        say((analysis.as_json if as_json else analysis.as_table)(analyst, single))
    elif sys.stdin:
        analysis.answer_lines(analyst, cast(io.BufferedReader, sys.stdin.buffer), as_json)
