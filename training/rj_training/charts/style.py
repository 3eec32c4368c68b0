"""The style that every picture shares, and how it is saved. Labels are always plain text."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rj_env.errors import InputError
from rj_env.files import replacing
from rj_training import overwriting

FORMATS = (".png", ".pdf", ".svg")

WIDE, NARROW = 8.0, 6.4  # inches; the letters of a narrow picture can be read on a phone
# Okabe and Ito's colours, without the yellow that fades on white, and three more. Markers tell lines apart in grey too.
_COLOURS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#000000",
    "#999999",
    "#5E3C99",
    "#7F3B08",
)
_MARKERS = "os^Dv<>PX*"
_DASHES = ("-", "--", ":", "-.")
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


def check_target(path: Path) -> None:
    """Refuse a path that no chart can be saved to, or that holds anything but an earlier one."""
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"Cannot draw {path}: a picture's name must end in one of {', '.join(FORMATS)}.")
    overwriting.CHART.check(path)


def line_style(index: int) -> dict[str, Any]:
    """The first ten differ in colour and in marker, and each further ten has its own dashes."""
    turn, place = divmod(index, len(_COLOURS))
    marker = _MARKERS[(place + turn) % len(_MARKERS)]
    return {"color": _COLOURS[place], "marker": marker, "linestyle": _DASHES[turn % len(_DASHES)]}


@contextlib.contextmanager
def picture(
    panels: int, height: float, extra: float, paths: Sequence[Path], width: float = WIDE, columns: int = 3
) -> Iterator[tuple[Figure, list[Axes]]]:
    """Gives the figure and its panels, each `height` inches high, and saves it afterwards."""
    rows, columns = math.ceil(panels / columns), min(panels, columns)
    with matplotlib.style.context(["default", _STYLE]):
        figure = Figure((width, rows * height + extra), layout="constrained")
        yield figure, [figure.add_subplot(rows, columns, number + 1) for number in range(panels)]
        for number, path in enumerate(paths):
            if number:
                figure.set_layout_engine(None)  # the first file's layout serves the rest
            with replacing(path) as file:
                figure.savefig(file, format=path.suffix[1:].lower(), metadata={"Creator": overwriting.CHART_MARK})
