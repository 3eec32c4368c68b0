"""`rj tournament`."""

from typing import Annotated

import typer

from rj_training.cli.options import BOT_HELP, Dice, Json, Seed, count_option, open_bot
from rj_training.cli.output import interval, print_json, print_table, progress_bar
from rj_training.text import printable


def command(
    bots: Annotated[list[str], typer.Argument(metavar="BOT...", help=BOT_HELP)],
    games: Annotated[int, count_option("Games in each match.")] = 2000,
    dice: Dice = 12,
    seed: Seed = 0,
    anchor: Annotated[str, typer.Option(metavar="BOT", help="Is rated 0, and joins if it is missing.")] = "expert-v1",
    as_json: Json = False,
) -> None:
    """Play a round robin, and rate the bots."""
    from rj_env.arena import play_tournament

    players = [open_bot(name, seed) for name in bots]
    reference = open_bot(anchor, seed)
    reference = next((player for player in players if player.name == reference.name), reference)
    with progress_bar("Playing") as show:
        result = play_tournament(players, games, dice, seed, anchor=reference, progress=show)
    if as_json:
        print_json(result.to_dict())
        return

    cells = {}
    for match in result.matches:
        half = (match.high - match.low) / 2
        cells[match.bot, match.opponent] = f"{match.margin:+.2f} ± {half:.2f}"
        cells[match.opponent, match.bot] = f"{-match.margin:+.2f} ± {half:.2f}"
    names = [rating.bot for rating in result.ratings]
    print(f"The row's margin against the column, with a 95% interval: {result.matches[0].games:,} games, {dice} dice\n")
    print_table(["", *names], ([row, *(cells.get((row, column), "") for column in names)] for row in names))
    print(printable(f"Ratings, with {result.anchor} at 0").join(["\n", "\n"]))
    print_table(
        ["bot", "points", "95% interval", "Elo", "95% interval", "against the anchor"],
        (
            [
                rating.bot,
                f"{rating.points:+.2f}",
                interval(rating.points_low, rating.points_high),
                f"{rating.elo:+.0f}",
                interval(rating.elo_low, rating.elo_high, "+.0f"),
                f"{rating.against_anchor:+.2f}",
            ]
            for rating in result.ratings
        ),
    )
    if len(names) > 2:
        print(
            f"\nMargins do not add up: the points miss one match by {result.misfit:.1f}. So ratings and their "
            "intervals hold for this field only.\nThe margin against the anchor does not depend on who else played."
        )
