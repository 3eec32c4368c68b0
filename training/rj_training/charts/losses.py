"""The chart of `rj eval --losses`."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from rj_env.arena.display import starred
from rj_env.arena.losses import Losses, MoveLoss, PhaseLoss
from rj_env.text import printable
from rj_training.charts.style import picture

_BAR = "#56B4E9"


def draw_losses(losses: Losses, path: Path) -> None:
    """The same points split two ways, on one scale, with their intervals."""
    panels: dict[str, Sequence[PhaseLoss | MoveLoss]] = {"By phase": losses.phases, "By kind of move": losses.moves}
    match = losses.match
    reach = 1.2 * max(part.high for parts in panels.values() for part in parts) or 1
    title = (
        f"{match.bot} loses {losses.per_game:.2f} points a game ({losses.low:.2f} to {losses.high:.2f}), "
        f"as judged by {losses.judge}"
    )
    setting = f"{match.games:,} games against {match.opponent}, {match.game}"
    with picture(len(panels), 3.2, 0.8, [path]) as (figure, grid):
        for axes, (name, parts) in zip(grid, panels.items(), strict=True):
            for row, part in enumerate(parts):
                errors = [[part.per_game - part.low], [part.high - part.per_game]]
                axes.barh(row, part.per_game, 0.6, xerr=errors, color=_BAR, capsize=2, error_kw={"linewidth": 0.9})
                axes.text(part.high + reach / 50, row, starred(f"{part.per_game:.2f}", part.caution), va="center")
            axes.set(title=name, xlim=(0, reach), ylim=(len(parts) - 0.5, -0.5))
            axes.set_yticks(range(len(parts)), [part.label for part in parts])
            axes.grid(False, axis="y")
        figure.suptitle("\n".join(textwrap.fill(printable(line), 85) for line in (title, setting)), size=11)
        doubt = any(part.caution for parts in panels.values() for part in parts)
        figure.supxlabel("Points lost a game, with 95% intervals" + " (* few mistakes: may be too narrow)" * doubt)
