"""The curves of single runs, side by side."""

import os
from collections.abc import Sequence
from pathlib import Path

from rj_env.errors import InputError, quoted, suggestion
from rj_training.experiments import plots
from rj_training.experiments.statistics import Estimate
from rj_training.runs.curves import Point, read_curves
from rj_training.text import printable

MAX_RUNS = 35  # as many as have a look of their own
MAX_CURVES = 36
_MARGIN = "margin/"


def plot_runs(folders: Sequence[Path], out: Path, curves: Sequence[str] = (), time: bool = False) -> None:
    """A panel for each of `curves`: by default, for the margin against each opponent that any run played."""
    plots.check_format(out)
    paths = list(dict.fromkeys(Path(os.path.abspath(folder.expanduser())) for folder in folders))  # noqa: PTH100
    if len(paths) > MAX_RUNS:
        raise InputError(f"A picture holds at most {MAX_RUNS} runs, not {len(paths):,}. Draw several.")
    for path in paths:
        if (path / "runs").is_dir() and (path / "results.json").exists():
            raise InputError(f"{path} is a benchmark, with its pictures. Its runs are {path / 'runs/*/dice-*/seed-*'}.")
    runs = dict(zip(_labels(paths), map(read_curves, paths), strict=True))

    keys = dict.fromkeys(key for points in runs.values() for point in points for key in point)
    known = [key for key in keys if key not in ("steps", "seconds") and not key.startswith(("low/", "high/"))]
    chosen = list(dict.fromkeys(map(str.strip, curves))) or [key for key in known if key.startswith(_MARGIN)] or known
    if not known:
        raise InputError("These runs have no curves. Train with at least one of curves.opponents.")
    if len(chosen) > MAX_CURVES:
        raise InputError(f"A picture holds at most {MAX_CURVES} curves, not {len(chosen):,}. Choose with --curve.")
    for key in chosen:
        if key not in known:
            raise InputError(f"None of these runs has the curve {quoted(key)}. {suggestion(key, known)}")

    margins, x = all(key.startswith(_MARGIN) for key in chosen), "seconds" if time else "steps"
    panels = [
        plots.Curves(
            f"Against {key.removeprefix(_MARGIN)}" if margins else key,
            {label: [(each[x], _estimate(each, key)) for each in run if key in each] for label, run in runs.items()},
            0 if key.startswith(_MARGIN) else None,
        )
        for key in chosen
    ]
    out.parent.mkdir(parents=True, exist_ok=True)
    plots.draw_curves(panels, plots.SECONDS if time else plots.STEPS, "Margin (points)" if margins else "Value", [out])


def _estimate(point: Point, key: str) -> Estimate:
    opponent = key.removeprefix(_MARGIN)
    return Estimate(point[key], point.get(f"low/{opponent}"), point.get(f"high/{opponent}"))


def _labels(paths: list[Path]) -> list[str]:
    """Each path without the folders that all of them start with."""
    shared = len(os.path.commonprefix([path.parent.parts for path in paths]))  # noqa: RUF071 - part by part
    return [printable("/".join(path.parts[shared:])) for path in paths]
