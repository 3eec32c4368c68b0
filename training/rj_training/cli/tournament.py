"""`rj tournament`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from rj_training.cli.eval import check_targets
from rj_training.cli.options import (
    BOT_HELP,
    Json,
    Rules,
    Seed,
    SeriesLength,
    Workers,
    count_option,
    dice_option,
    open_bot,
)
from rj_training.cli.output import note, print_json, print_page, progress_bar


def command(
    bots: Annotated[list[str], typer.Argument(metavar="BOT...", help=BOT_HELP)],
    games: Annotated[int, count_option("Games in each match.")] = 2000,
    dice: Annotated[
        str | None,
        dice_option("Dice a side, 1 to 24, or a range such as 4..12.  [default: those that a bot learned, or 12]"),
    ] = None,
    rules: Rules = None,
    series: SeriesLength = 1,
    seed: Seed = 0,
    anchor: Annotated[
        str | None,
        typer.Option(
            metavar="BOT",
            help="Is rated 0, and joins if missing.  [default: expert-v1; none under other rules]",
        ),
    ] = None,
    no_anchor: Annotated[bool, typer.Option("--no-anchor", help="Nobody joins, and the mean rating is 0.")] = False,
    chart: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the payoffs and the mixture in a .png, .pdf or .svg.")
    ] = None,
    workers: Workers = 1,
    as_json: Json = False,
) -> None:
    """Play a round robin, rate the bots, and find their Nash mixture."""
    from rj_env.arena import play_tournament
    from rj_env.errors import InputError

    if no_anchor and anchor is not None:
        raise InputError("Give either --anchor or --no-anchor, not both.")
    check_targets(None, chart)
    players = [open_bot(name, seed) for name in bots]
    if anchor is None:
        reference: Any = None if no_anchor else ...
    else:
        reference = open_bot(anchor, seed)
        reference = next((player for player in players if player.name == reference.name), reference)
    game: dict[str, Any] = {"rules": ... if rules is None else rules, "series": series}
    with progress_bar("Playing") as show:
        result = play_tournament(players, games, dice, seed, **game, anchor=reference, progress=show, workers=workers)
    if not as_json:
        print_page(result.page())
    else:
        print_json(result.to_dict())
        if result.note:
            note(result.note)
    if chart:  # last, so that a chart that cannot be written costs nothing else
        from rj_training.charts.payoffs import draw_payoffs

        draw_payoffs(result, chart)
