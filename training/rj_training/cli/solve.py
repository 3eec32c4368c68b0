"""`rj solve`."""

from typing import Annotated

import typer

from rj_training.cli.options import Json, MemoryGb, count_option
from rj_training.cli.output import print_json, progress_bar


def command(
    dice: Annotated[int, count_option("Dice a side. Up to 6 fit the default budget.")],
    objective: Annotated[str, typer.Option(metavar="margin|win", help="What both sides play for.")] = "margin",
    rules: Annotated[
        str | None,
        typer.Option(
            "--rules", metavar="RULES", help="A set such as bonus0-height3, or held-out-v1.  [default: published]"
        ),
    ] = None,
    memory_gb: MemoryGb = 4.0,
    as_json: Json = False,
) -> None:
    """Solve a whole game exactly."""
    from rj_env.arena.display import dice_in_words, versioned
    from rj_env.game.families import Family
    from rj_env.solver import solve_opening
    from rj_env.units import Unit

    with progress_bar("Solving", stays=True) as show:
        value = solve_opening(dice, objective, rules=rules, memory_gb=memory_gb, progress=show)
    unit, family = Unit.of(objective), Family.read(rules)
    if as_json:
        print_json(versioned({"dice": dice, "objective": unit.objective, "value": value, "rules": family.written}))
    else:
        under = f", as the mean over {family.written}" if len(family.sets) > 1 else f" under {family.written}"
        game = dice_in_words(dice) + ("" if family.is_published else under)
        print(f"With {game}, the starter's {unit.meaning} is {value:.5f}.")
