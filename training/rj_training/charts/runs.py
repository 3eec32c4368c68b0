"""The curves of single runs, side by side."""

import itertools
import os
from collections.abc import Iterable
from pathlib import Path

from matplotlib.figure import Figure

from rj_env.errors import InputError, one_or_many, prefixed, quoted, suggestion
from rj_env.files import PathLike
from rj_env.text import printable
from rj_training import config
from rj_training.charts.panels import MAX_PANELS, SECONDS, STEPS, Curves, draw_curves
from rj_training.charts.style import check_target
from rj_training.config.values import Dice, Rules, Section, Whole

Points = list[dict[str, float]]

MAX_RUNS = 40  # as many as have a style of their own
_Y_LABELS = {"margin": "Margin (points)", "wins": "Games won", "truncated": "Games truncated"}


class _Game(Section, extra="ignore"):
    dice: Dice
    rules: Rules = None
    series: Whole = 1


def plot_runs(
    runs: PathLike | Iterable[PathLike], out: PathLike | None = None, curves: Iterable[str] = (), time: bool = False
) -> Figure:
    """Draw run folders' curves against steps, or against `time`, and save them in `out`: a .png, .pdf or .svg file.

    Each of `curves` has a panel: by default, what the runs measured against their opponents. Runs with other dice or
    rules get other panels.
    """
    from rj_training.runs.curves import read_curves  # the other charts need no torch

    targets = [] if out is None else [Path(out).expanduser()]
    for target in targets:
        check_target(target)
    paths = list(dict.fromkeys(Path(os.path.abspath(Path(run).expanduser())) for run in one_or_many(runs)))  # noqa: PTH100
    if len(paths) > MAX_RUNS:
        raise InputError(f"A picture holds at most {MAX_RUNS} runs, not {len(paths):,}. Draw several.")
    for path in paths:
        if (path / "runs").is_dir() and (path / "results.json").exists():
            raise InputError(
                f"{path} is a benchmark, with its pictures. Its runs are {path / 'runs/*/*/seed-*'}. Given alone, "
                "`rj plot --curve NAME` draws its means over seeds."
            )
    labels = _labels(paths)
    points = dict(zip(labels, map(read_curves, paths), strict=True))
    games = dict(zip(labels, _games(paths), strict=True))

    keys = dict.fromkeys(key for each in points.values() for point in each for key in point)
    known = [key for key in keys if key not in ("steps", "seconds") and not key.startswith(("low/", "high/"))]
    if not known:
        raise InputError("These runs have no curves. Train with at least one of curves.opponents.")
    asked = list(dict.fromkeys(map(str.strip, one_or_many(curves))))
    for key in asked:
        if key not in known:
            raise InputError(f"None of these runs has the curve {quoted(key)}. {suggestion(key, known)}")

    usual, shown = _usual(known, points.values()), list(dict.fromkeys(games.values()))
    panels = []
    for game, key in itertools.product(shown, asked or usual or known):
        alike = {label: each if games[label] == game else [] for label, each in points.items()}
        panel = _panel(key, alike, "seconds" if time else "steps")
        if any(panel.lines.values()):
            panels.append(panel._replace(title=f"{panel.title}\n{game}") if len(shown) > 1 else panel)
    if len(panels) > MAX_PANELS and (asked or not usual or len(shown) > 1):
        raise InputError(f"A picture holds at most {MAX_PANELS} panels, not {len(panels):,}. Choose fewer curves.")
    for target in targets:
        target.parent.mkdir(parents=True, exist_ok=True)
    return draw_curves(panels[:MAX_PANELS], SECONDS if time else STEPS, targets)


def _labels(paths: list[Path]) -> list[str]:
    """Each path without the folders that all of them start with."""
    shared = len(os.path.commonprefix([path.parent.parts for path in paths]))  # noqa: RUF071 - part by part
    return [printable(Path(*path.parts[shared:]).as_posix()) for path in paths]


def _games(folders: list[Path]) -> list[str]:
    """The game of each run's curves, in words. Long lists of rules that differ but read alike get numbers."""
    games = list(map(_game, folders))
    alike = {words: list(dict.fromkeys(rules for each, rules in games if each == words)) for words, _ in games}
    return [words + f" (list {alike[words].index(rules) + 1})" * (len(alike[words]) > 1) for words, rules in games]


def _game(folder: Path) -> tuple[str, str | None]:
    from rj_training.runs.curves import game_in_words

    values = config.read(folder / "config.yaml") if (folder / "config.yaml").is_file() else {}
    if "dice" not in values:
        return "dice not recorded", None
    with prefixed(f"Cannot use {folder / 'config.yaml'}."):
        game = config.validated(_Game, values)
    return printable(game_in_words(game.dice, game.rules, game.series)), game.rules


def _usual(known: list[str], runs: Iterable[Points]) -> list[str]:
    """The margins, the wins, and the truncated games: against itself, and against others if there were any."""
    seen = {key for points in runs for point in points for key, value in point.items() if value} | {"truncated/itself"}
    keys = [key for kind in _Y_LABELS for key in known if key.startswith(f"{kind}/")]
    if not any(key.startswith("margin/") for key in keys):
        return []
    return [key for key in keys if key in seen or not key.startswith("truncated/")]


def _panel(key: str, runs: dict[str, Points], x: str) -> Curves:
    kind, _, opponent = key.partition("/")
    is_margin = kind == "margin"
    low, high = (f"low/{opponent}", f"high/{opponent}") if is_margin else ("", "")
    lines = {
        label: [(point[x], (point[key], point.get(low), point.get(high))) for point in points if key in point]
        for label, points in runs.items()
    }
    if kind not in _Y_LABELS or not opponent:
        return Curves(key, "Value", lines)
    return Curves(f"Against {opponent}", _Y_LABELS[kind], lines, 0 if is_margin else None, is_share=not is_margin)
