"""`rj odds`: the exact odds of a game of chance."""

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rj_training.cli.options import count_option
from rj_training.cli.output import progress_bar

if TYPE_CHECKING:
    from rj_env.chance_games import ChanceGame, Odds, Simulation

# `rj play` takes these too.
GAME_NAMES = "buck, chicago, help-a-neighbor, clockwise or bone-basketball"
Players = Annotated[int | None, count_option("How many play.  [default: the fewest allowed]")]
Series = Annotated[int, count_option("Games in a series of buck, help-a-neighbor or bone-basketball.")]
Variant = Annotated[bool, typer.Option("--variant", help="In buck, throw two dice at 13 and one at 14.")]


def command(
    game: Annotated[str, typer.Argument(help=f"{GAME_NAMES}.")],
    players: Players = None,
    dice: Annotated[int | None, count_option("Dice in bone-basketball, 2 to 10.  [default: 8]")] = None,
    series: Series = 1,
    variant: Variant = False,
    simulate: Annotated[int | None, count_option("Also play this many games (or series) by the rules.")] = None,
    seed: Annotated[int, count_option("The simulation's seed.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print {rewards, tie} as JSON.")] = False,
) -> None:
    """Compute the exact odds of a game of chance."""
    from rj_env.chance_games import new_game

    table = new_game(game, players, dice=dice, series=series, variant=variant)
    odds = table.odds()
    simulation = None if simulate is None else _simulate(table, simulate, seed)
    if as_json:
        printed: dict[str, Any] = odds._asdict()
        if simulation:
            rewards = [estimate._asdict() for estimate in simulation.rewards]
            printed["simulated"] = {"games": simulate, "rewards": rewards, "tie": simulation.tie._asdict()}
        print(json.dumps(printed))
    else:
        _print_table(table, odds, simulation)


def _simulate(game: "ChanceGame", episodes: int, seed: int) -> "Simulation":
    from rj_env.chance_games import simulate

    with progress_bar("Simulating") as show:
        return simulate(game, episodes, seed, progress=show)


def _print_table(game: "ChanceGame", odds: "Odds", simulation: "Simulation | None") -> None:
    labels = [*(f"reward of seat {seat}" for seat in range(game.players)), "chance of a tie"]
    header = f"{'':17}{'exact':>12}"
    rows = [f"{label:17}{exact:12.6f}" for label, exact in zip(labels, (*odds.rewards, odds.tie), strict=True)]
    if simulation:
        header += f"{'simulated':>12}   95% interval"
        for row, (mean, low, high) in enumerate((*simulation.rewards, simulation.tie)):
            rows[row] += f"{mean:12.6f}   {low:.6f} to {high:.6f}"
    print(game, header, *rows, sep="\n")
