"""`rj replay`: check saved games, or show one."""

from pathlib import Path
from typing import Annotated

import typer

from rj_training.cli.options import count_option


def command(
    file: Annotated[Path, typer.Argument(help="Games that `rj eval --save` wrote.")],
    game: Annotated[int | None, count_option("Show this game move by move. The first is 1.")] = None,
) -> None:
    """Check and list saved games, or show one."""
    from rj_training.terminal.narration import list_games, show_game

    if game is None:
        list_games(file)
    else:
        show_game(file, game)
