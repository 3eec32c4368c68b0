"""Two kinds of picture, curves with bands and estimates with bars, in one style. Labels are always plain text."""

import contextlib
import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from rj_env.errors import InputError
from rj_env.files import read_bytes, replacing
from rj_training.experiments.statistics import Measured

FORMATS = (".png", ".pdf", ".svg")
STEPS, SECONDS = "Training steps", "Training time (s)"

_WIDTH = 8.0  # inches
_OUR_WIDTH = re.compile(rb'IHDR\0\0\x06@|/MediaBox \[ 0 0 576 |<svg[^>]* width="576pt"')  # as PNG, PDF and SVG state it
_COLUMNS = 3
_MAX_BYTES = 10**8
# Okabe and Ito's colours, without the yellow that fades on white. Markers tell lines apart in grey too.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "os^Dv"
_GUIDE: dict[str, Any] = {"color": "0.35", "linewidth": 0.9, "linestyle": "--", "zorder": 1}
_STYLE = {
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 11,
    "figure.labelsize": 10,
    "grid.color": "0.91",
    "lines.markersize": 4,
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "savefig.dpi": 200,
    "text.parse_math": False,
}


class Curves(NamedTuple):
    """One panel. `guide` is where to draw a dashed line."""

    title: str
    y_label: str
    lines: dict[str, list[tuple[float, Measured]]]
    guide: float | None = None
    is_share: bool = False


class Bars(NamedTuple):
    title: str
    rows: dict[str, Measured | None]
    guides: Sequence[float] = ()


def draw_curves(panels: Sequence[Curves], x_label: str, paths: Sequence[Path]) -> None:
    """A label has the same look in every panel."""
    labels = list(dict.fromkeys(label for panel in panels for label in panel.lines))
    columns = max(1, min(len(labels), 5, 90 // (max(map(len, labels)) + 8)))
    texts = [textwrap.fill(label, 82) for label in labels]
    lines = math.ceil(sum(text.count("\n") + 1 for text in texts) / columns)
    with picture(len(panels), 2.6, 0.4 + 0.22 * lines, paths) as (figure, grid):
        for panel, axes in zip(panels, grid, strict=True):
            for label, points in panel.lines.items():
                look = _look(labels.index(label))
                x, value, low, high = np.array([(x, *estimate) for x, estimate in points], float).reshape(-1, 4).T
                axes.plot(x, value, markevery=max(1, len(x) // 12), linewidth=1.4, **look)
                axes.fill_between(x, low, high, color=look["color"], alpha=0.18, linewidth=0)
            if panel.guide is not None:
                axes.axhline(panel.guide, **_GUIDE)
            _limit_bands(axes)
            if panel.is_share:
                axes.set_ylim(-0.03, 1.03)
                axes.yaxis.set_major_formatter(PercentFormatter(1))
            axes.set_title(textwrap.fill(panel.title, 90 // min(len(panels), _COLUMNS)))
            axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
            if x_label == STEPS:
                axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        figure.supxlabel(x_label)
        for number, (panel, axes) in enumerate(zip(panels, grid, strict=True)):
            if number % _COLUMNS == 0 or panel.y_label != panels[number - 1].y_label:
                axes.set_ylabel(panel.y_label)
        handles = [Line2D([], [], **_look(index)) for index in range(len(labels))]
        legend = figure.legend(handles, ["-"] * len(labels), loc="outside upper center", ncols=columns, frameon=False)
        for text, label in zip(legend.get_texts(), texts, strict=True):
            text.set_text(label)  # given at once, one that starts with _ would be hidden


def draw_bars(panels: Sequence[Bars], x_label: str, paths: Sequence[Path], coloured: bool = True) -> None:
    """Every panel has the same rows. `coloured` gives them the looks that `draw_curves` gives."""
    labels = ["\n".join(textwrap.fill(line, 32) for line in label.split("\n")) for label in panels[0].rows]
    row_height = 0.14 + 0.17 * max(label.count("\n") + 1 for label in labels)
    with picture(len(panels), 0.65 + row_height * len(labels), 0.3, paths) as (figure, grid):
        for number, (panel, axes) in enumerate(zip(panels, grid, strict=True)):
            for row, estimate in enumerate(panel.rows.values()):
                if estimate:
                    look = _look(row) if coloured else {"color": "0.15", "marker": "o"}
                    ends = np.array(estimate[1:], float)
                    axes.plot(ends, [row, row], color=look["color"], marker="|", markersize=9, linewidth=1.6)
                    axes.plot(estimate.value, row, markersize=5, **look)
            for guide in panel.guides:
                axes.axvline(guide, **_GUIDE)
            axes.set(title=panel.title, ylim=(len(labels) - 0.5, -0.5))
            axes.set_yticks(range(len(labels)), labels if number % _COLUMNS == 0 else [""] * len(labels))
        figure.supxlabel(x_label)


def check_target(path: Path) -> None:
    """A chart may take the place of one that any release drew, and of no other file."""
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"Cannot draw {path}: a picture's name must end in one of {', '.join(FORMATS)}.")
    content = read_bytes(path, "picture", _MAX_BYTES) if path.is_file() else b""
    if content and not (b"Matplotlib" in content and _OUR_WIDTH.search(content)):
        raise InputError(f"{path} exists, and is not a chart that rj drew. Remove it, or give another name.")


def _limit_bands(axes: Axes) -> None:
    """Cut off a band so wide that it would flatten every line, as that of two seeds can be."""
    values = np.concatenate([np.asarray(line.get_ydata(), float) for line in axes.lines])
    if len(values) and (span := np.ptp(values)):
        low, high = axes.get_ylim()
        axes.set_ylim(max(low, values.min() - span), min(high, values.max() + span))


def _look(index: int) -> dict[str, Any]:
    return {"color": _COLOURS[index % len(_COLOURS)], "marker": _MARKERS[index % len(_MARKERS)]}


@contextlib.contextmanager
def picture(panels: int, height: float, extra: float, paths: Sequence[Path]) -> Iterator[tuple[Figure, list[Axes]]]:
    """Gives the figure and its panels, each `height` inches high, and saves it afterwards."""
    rows, columns = math.ceil(panels / _COLUMNS), min(panels, _COLUMNS)
    with matplotlib.style.context(["default", _STYLE]):
        figure = Figure((_WIDTH, rows * height + extra), layout="constrained")
        yield figure, [figure.add_subplot(rows, columns, number + 1) for number in range(panels)]
        for path in paths:
            with replacing(path) as file:
                figure.savefig(file, format=path.suffix[1:].lower())
