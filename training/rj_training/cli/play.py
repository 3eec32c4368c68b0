"""`rj play`: play a game at the terminal."""

from typing import Annotated

import typer

from rj_training.cli.odds import GAME_NAMES, Players, Series, Variant


def command(
    game: Annotated[str, typer.Argument(help=f"{GAME_NAMES}.")],
    names: Annotated[str | None, typer.Option(help='The players\' names, with commas between: "Red, Blue".')] = None,
    players: Players = None,
    dice: Annotated[int | None, typer.Option(help="Dice in bone-basketball, 2 to 10.  [default: 8]")] = None,
    series: Series = 1,
    variant: Variant = False,
    seed: Annotated[int | None, typer.Option(help="Seeds the dice.  [default: new dice each time]")] = None,
) -> None:
    """Play a game at the terminal."""
    from rj_env.chance_games import new_game
    from rj_training.terminal.chance import play_chance, read_names

    named = None if names is None else read_names(names)
    if named and players is None:
        players = len(named)
    play_chance(new_game(game, players, dice=dice, series=series, variant=variant), named, seed)
