"""A tournament's payoff matrix as a heat map, with its Nash mixture."""

import textwrap
from pathlib import Path

import numpy as np

from rj_env.arena import Tournament
from rj_env.arena.display import game_in_words, starred
from rj_env.files import PathLike
from rj_env.text import printable
from rj_training.charts.style import check_target, picture

_MOST_NUMBERED = 12  # bots; past this, the cells are too small for their numbers
_LONGEST_LABEL = 28


def draw_payoffs(tournament: Tournament, path: PathLike) -> None:
    """Draw `tournament.payoffs` and `tournament.nash` in a .png, .pdf or .svg file."""
    check_target(path := Path(path))
    payoffs, nash, first = tournament.payoffs, tournament.nash, tournament.matches[0]
    count, limit = len(payoffs), np.abs(payoffs).max() or 1
    rows, size = np.arange(count), min(10, 300 / count)
    labels = [f"{number}  {_shortened(printable(name))}" for number, name in enumerate(tournament.bots, 1)]
    with picture(2, min(1.2 + 0.45 * count, 6), 1, [path]) as (figure, (matrix, mixture)):
        matrix.get_gridspec().set_width_ratios([3.5, 1])  # type: ignore[union-attr]
        cells = matrix.pcolormesh(rows, rows, payoffs, cmap="RdBu", vmin=-limit, vmax=limit, shading="nearest")
        figure.colorbar(cells, location="bottom", aspect=40, label="The row's margin against the column, in points")
        matrix.set_xticks(rows, map(str, rows + 1), size=min(size, 230 / count))
        matrix.set_yticks(rows, labels, size=size)
        matrix.set(title="Payoffs", xlim=(-0.5, count - 0.5), ylim=(count - 0.5, -0.5))
        matrix.grid(False)
        doubted = {frozenset((match.bot, match.opponent)) for match in tournament.matches if match.caution}
        doubted = {pair for pair in doubted if pair <= {*tournament.bots} and count <= _MOST_NUMBERED}
        for (row, column), margin in np.ndenumerate(payoffs):
            if row != column and count <= _MOST_NUMBERED:
                pair = {tournament.bots[row], tournament.bots[column]}
                text = starred(f"{margin:+.{1 + (limit < 10)}f}", pair in doubted)
                colour = "white" if abs(margin) > 0.6 * limit else "black"
                matrix.text(column, row, text, ha="center", va="center", color=colour, size=min(10, 60 / count))

        errors = [nash - tournament.nash_low, tournament.nash_high - nash]
        mixture.barh(rows, nash, 0.6, xerr=errors, color="0.65", capsize=size / 5, error_kw={"linewidth": 0.9})
        mixture.set(title="Nash mixture", xlim=(0, 1.03), ylim=matrix.get_ylim(), yticks=[])
        mixture.set_xlabel("Weight, with its\n95% interval")
        title = f"{first.games:,} games a match, {game_in_words(first.dice, first.rules)}"
        figure.suptitle(
            textwrap.fill(title + " (* rests on rare events: play more games)" * bool(doubted), 85), size=11
        )


def _shortened(name: str) -> str:
    """Paths differ at their ends."""
    return name if len(name) <= _LONGEST_LABEL else f"…{name[1 - _LONGEST_LABEL :]}"
