"""Panels of curves with bands."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from rj_training.charts.style import NARROW, line_style, picture

STEPS, SECONDS, GAMES = "Training steps", "Training time (s)", "Game of the series"
MAX_PANELS = 36
_COLUMNS = 2

GUIDE: dict[str, Any] = {"color": "0.35", "linewidth": 0.9, "linestyle": "--", "zorder": 1}

Estimate = tuple[float, float | None, float | None]  # a value and, if it has one, its interval


class Curves(NamedTuple):
    """One panel. `guide` is where to draw a dashed line."""

    title: str
    y_label: str
    lines: Mapping[str, Sequence[tuple[float, Estimate]]]
    guide: float | None = None
    is_share: bool = False


def draw_curves(panels: Sequence[Curves], x_label: str, paths: Sequence[Path]) -> Figure:
    """A label has the same style in every panel, and is in the legend if it has points in one."""
    given = dict.fromkeys(label for panel in panels for label in panel.lines)
    styles = {label: line_style(index) for index, label in enumerate(given)}
    labels = [label for label in styles if any(panel.lines.get(label) for panel in panels)]
    columns = max(1, min(len(labels), 4, 76 // (max(map(len, labels)) + 7)))
    texts = [textwrap.fill(label, 66) for label in labels]
    lines = math.ceil(sum(text.count("\n") + 1 for text in texts) / columns)
    with picture(len(panels), 2.7 if len(panels) > 1 else 3.6, 0.4 + 0.22 * lines, paths, NARROW, _COLUMNS) as (
        figure,
        grid,
    ):
        for panel, axes in zip(panels, grid, strict=True):
            for label, points in panel.lines.items():
                style = styles[label]
                x, value, low, high = np.array([(x, *estimate) for x, estimate in points], float).reshape(-1, 4).T
                axes.plot(x, value, markevery=max(1, len(x) // 12), linewidth=1.4, **style)
                axes.fill_between(x, low, high, color=style["color"], alpha=0.18, linewidth=0)
            if panel.guide is not None:
                axes.axhline(panel.guide, **GUIDE)
            _limit_bands(axes)
            if panel.is_share:
                axes.set_ylim(-0.03, 1.03)
                axes.yaxis.set_major_formatter(PercentFormatter(1))
            axes.set_title(wrapped(panel.title, 66 // min(len(panels), _COLUMNS)))
            axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=x_label == GAMES))
            if x_label == STEPS:
                axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        figure.supxlabel(x_label)
        for number, (panel, axes) in enumerate(zip(panels, grid, strict=True)):
            if number % _COLUMNS == 0 or panel.y_label != panels[number - 1].y_label:
                axes.set_ylabel(panel.y_label)
        handles = [Line2D([], [], **styles[label]) for label in labels]
        legend = figure.legend(handles, ["-"] * len(labels), loc="outside upper center", ncols=columns, frameon=False)
        for text, label in zip(legend.get_texts(), texts, strict=True):
            text.set_text(label)  # given at once, one that starts with _ would be hidden
    return figure


def wrapped(text: str, width: int) -> str:
    return "\n".join(textwrap.fill(line, width) for line in text.split("\n"))


def _limit_bands(axes: Axes) -> None:
    """Cut off a band so wide that it would flatten every line, as that of two seeds can be."""
    values = np.concatenate([np.asarray(line.get_ydata(), float) for line in axes.lines])
    if len(values) and (span := np.ptp(values)):
        low, high = axes.get_ylim()
        axes.set_ylim(max(low, values.min() - span), min(high, values.max() + span))
