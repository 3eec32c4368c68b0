"""`rj tournament`."""

from typing import Annotated

import typer

from rj_training.cli.options import BOT_HELP, Json, Seed, Workers, count_option, dice_option, open_bot
from rj_training.cli.output import print_json, print_page, progress_bar


def command(
    bots: Annotated[list[str], typer.Argument(metavar="BOT...", help=BOT_HELP)],
    games: Annotated[int, count_option("Games in each match.")] = 2000,
    dice: Annotated[str, dice_option("Dice a side, 1 to 24, or a range such as 4..12.")] = "12",
    seed: Seed = 0,
    anchor: Annotated[str, typer.Option(metavar="BOT", help="Is rated 0, and joins if it is missing.")] = "expert-v1",
    workers: Workers = 1,
    as_json: Json = False,
) -> None:
    """Play a round robin, and rate the bots."""
    from rj_env.arena import play_tournament

    players = [open_bot(name, seed) for name in bots]
    reference = open_bot(anchor, seed)
    reference = next((player for player in players if player.name == reference.name), reference)
    with progress_bar("Playing") as show:
        result = play_tournament(players, games, dice, seed, anchor=reference, progress=show, workers=workers)
    if as_json:
        print_json(result.to_dict())
    else:
        print_page(result.page())
