"""Pictures with a row for each entry, under its name, so that they stay readable on a narrow screen."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Rectangle

from rj_training.charts.panels import GUIDE, Estimate, wrapped
from rj_training.charts.style import NARROW, picture

_SHADES = LinearSegmentedColormap.from_list("shades", ["#EE9455", "#F5F5F5", "#5BAADB"])  # black text reads on all
_INKS = {1: "#0072B2", 0: "0.35", -1: "#D55E00"}
_LINE = 0.19  # inches of a line of text
_CELL = 0.48  # inches
_LETTERS = 70  # in a line across a narrow picture
_COLUMNS = 9  # that it holds


class Bar(NamedTuple):
    label: str
    estimate: Estimate
    words: str
    sign: int  # of the whole interval, or 0


class Cell(NamedTuple):
    text: str
    note: str
    shade: float | None  # from -1 to 1
    is_bold: bool = False


def draw_bars(bars: Sequence[Bar], x_label: str, paths: Sequence[Path]) -> None:
    """Estimates with their intervals, around a line at 0."""
    labels = [wrapped(bar.label, _LETTERS - 4) for bar in bars]
    bottoms = np.cumsum([_LINE * (label.count("\n") + 2) + 0.26 for label in labels])
    with picture(1, bottoms[-1], 0.75, paths, NARROW) as (_, [axes]):
        ground = {"facecolor": "white", "linewidth": 0, "pad": 1}
        place: dict[str, Any] = {"transform": axes.get_yaxis_transform(), "va": "bottom", "bbox": ground}
        for bar, label, bottom in zip(bars, labels, bottoms, strict=True):
            value, *ends = bar.estimate
            ink = _INKS[bar.sign]
            axes.plot(np.array(ends, float), [bottom - 0.14] * 2, color=ink, marker="|", markersize=9, linewidth=2)
            axes.plot(value, bottom - 0.14, "o", color=ink, markersize=6)
            axes.text(0, bottom - 0.23 - _LINE, label, size=11, weight="bold", **place)
            axes.text(0, bottom - 0.23, bar.words, size=10.5, color=ink, **place)
            axes.axhline(bottom, color="0.85", linewidth=0.8)
        axes.axvline(0, **GUIDE)
        axes.set(ylim=(bottoms[-1], 0), yticks=[])
        axes.set_xlabel(wrapped(x_label, _LETTERS), size=11)
        axes.spines["left"].set_visible(False)
        axes.grid(False)


def draw_matrix(titles: Sequence[str], rows: Mapping[str, Sequence[Cell]], key: str, paths: Sequence[Path]) -> None:
    """A coloured table with a column for each title, and the `key` below."""
    stretch = max(len(titles) / _COLUMNS, 1)
    letters = int(_LETTERS * stretch)
    heads = [wrapped(title, max(letters // len(titles) + 1, 9)) for title in titles]
    labels, key = [wrapped(label, letters) for label in rows], wrapped(key, letters + 8)
    tops = np.cumsum([_LINE * (label.count("\n") + 1) + 0.08 + _CELL for label in labels]) - _CELL
    around = _LINE * (max(head.count("\n") for head in heads) + key.count("\n") + 2) + 0.2
    with picture(1, tops[-1] + _CELL, around, paths, NARROW * stretch) as (_, [axes]):
        for label, cells, top in zip(labels, rows.values(), tops, strict=True):
            axes.text(0.02, top - 0.02, label, size=10.5, va="bottom")
            for column, cell in enumerate(cells):
                _draw_cell(axes, column, top, cell)
        axes.set(xlim=(0, len(titles)), ylim=(tops[-1] + _CELL, 0), yticks=[], frame_on=False)
        axes.set_xticks(np.arange(len(titles)) + 0.5, heads, size=9.5, weight="bold")
        axes.tick_params(length=0, labeltop=True, labelbottom=False)
        axes.set_xlabel(key, size=9.5, loc="left", ma="left")
        axes.grid(False)


def _draw_cell(axes: Axes, column: int, top: float, cell: Cell) -> None:
    colour = "white" if cell.shade is None else _SHADES(float(np.clip(0.5 + cell.shade / 2, 0, 1)))
    axes.add_patch(Rectangle((column, top), 1, _CELL, facecolor=colour, edgecolor="white", linewidth=2))
    style: dict[str, Any] = {"ha": "center", "va": "center", "weight": "bold" if cell.is_bold else "normal"}
    axes.text(column + 0.5, top + _CELL * (0.33 if cell.note else 0.52), cell.text, size=12, **style)
    axes.text(column + 0.5, top + _CELL * 0.76, cell.note, size=9.5, **style)
