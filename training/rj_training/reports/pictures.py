"""A report's pictures."""

import functools
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from rj_env.game.dice import Dice
from rj_env.tasks import Task
from rj_env.text import printable
from rj_training.charts.entries import Bar, Cell, draw_bars, draw_matrix
from rj_training.charts.panels import GAMES, SECONDS, STEPS, Curves, draw_curves
from rj_training.reports import wording
from rj_training.reports.statistics import BETTER, WORSE, verdict
from rj_training.reports.summary import Summary

_PICTURES = ("verdicts", "scores", "by-game", "curves-steps", "curves-time")
_FORMATS = ("png", "pdf")
FILES = tuple(f"{picture}.{ending}" for picture in _PICTURES for ending in _FORMATS)

_ARROWS = {BETTER: "▲", WORSE: "▼"}
_SIGNS = {BETTER: 1, WORSE: -1}
_FULL_SHADE = {"halvings": 1.5, "points": 10}  # the difference that gets the deepest colour


def draw(summary: Summary, folder: Path) -> list[str]:
    """Gives the names of those that there was anything to draw in."""
    drawers: dict[str, Callable[[list[Path]], object]] = {"scores": functools.partial(_draw_scores, summary)}
    if any((name, None) in summary.differences for name in summary.featured):
        drawers["verdicts"] = functools.partial(_draw_verdicts, summary)
    for name, x_label, panels in (
        ("by-game", GAMES, _by_game(summary)),
        ("curves-steps", STEPS, curves(summary, "steps")),
        ("curves-time", SECONDS, curves(summary, "seconds") if summary.times_compare else []),
    ):
        if panels:
            drawers[name] = functools.partial(draw_curves, panels, x_label)
    for name, drawer in drawers.items():
        drawer([folder / f"{name}.{ending}" for ending in _FORMATS])
    return list(drawers)


def curves(summary: Summary, x: str, key: str | None = None) -> list[Curves]:
    """A panel for each training, with each entry's mean over its seeds of the curve `key`, or of what it plays for."""

    def panel(task: Task) -> Curves:
        y = key or ("win_rate" if task.reward == "win" else "margin")
        lines = {wording.label(summary, name): summary.curve(x, name, task, y) for name in summary.featured}
        if key:
            return Curves(str(task), printable(key), lines)
        # An untrained bot is so far below the rest that its point would flatten them.
        lines = {label: points[1:] if len(points) > 3 else points for label, points in lines.items()}
        title, is_even = f"{task}\nagainst {task.curve_opponent}", not Dice.read(task.trained_on.dice).is_handicap
        if y == "win_rate":
            return Curves(title, "Share of games won", lines)
        return Curves(title, "Margin (points)", lines, 0 if is_even else None)

    return [each for each in map(panel, summary.trainings) if any(each.lines.values())]


def _by_game(summary: Summary) -> list[Curves]:
    def panel(task: Task) -> Curves:
        lines = {
            wording.label(summary, name): [*enumerate(summary.by_game(name, task), 1)] for name in summary.featured
        }
        return Curves(str(task), "Points lost to perfect play" if task.objective else "Margin (points)", lines, 0)

    return [each for each in map(panel, summary.tasks) if any(each.lines.values())]


def _draw_verdicts(summary: Summary, paths: list[Path]) -> None:
    bars = [
        Bar(
            wording.label(summary, name),
            found,
            f"{verdict(found)}: {wording.shown(found, '+.2f')}",
            _SIGNS.get(verdict(found), 0),
        )
        for name in summary.ranking
        if name in summary.featured and (found := summary.differences.get((name, None)))
    ]
    unit, tasks = wording.overall_unit(summary), wording.overall_words(summary)
    draw_bars(bars, f"Difference from {summary.baseline} on {tasks}, in {unit}", paths)


def _draw_scores(summary: Summary, paths: list[Path]) -> None:
    """A cell's colour is its difference from the baseline or, without one, from the mean of its column."""
    columns: list[Task | None] = [*[None] * (len(summary.overall_tasks) > 1), *summary.tasks]
    names = [name for name in summary.ranking if name in summary.featured]
    scores = {(name, task): summary.score(name, task) for name in names for task in columns}

    def cell(name: str, task: Task | None) -> Cell:
        if (score := scores[name, task]) is None:
            return Cell("–", "", None)
        text = f"{score.value:{wording.style_of(summary, task)}}"
        full = _FULL_SHADE["halvings" if summary.covered(task)[0].random_gap else "points"]
        if found := summary.differences.get((name, task)):
            arrow = _ARROWS.get(verdict(found), "")
            return Cell(text, f"{arrow}{found.value:+.2f}", found.value / full, bool(arrow))
        usual = np.mean([each.value for other in names if (each := scores[other, task])])
        note = "" if score.high is None else f"± {score.high - score.value:.2f}"
        return Cell(text, note, 0 if summary.baseline else float(score.value - usual) / full)

    labels = {name: wording.label(summary, name) + ", the baseline" * (name == summary.baseline) for name in names}
    rows = {labels[name]: [cell(name, task) for task in columns] for name in names}
    if summary.compared:
        key = "Below a score is its difference from the baseline: ▲ better, ▼ worse, and without an arrow not shown."
    else:
        key = "Blue is above its column's mean, and orange below."
    titles = [re.sub(r"-(?=v\d+$)", "\n", str(task or wording.overall_title(summary))) for task in columns]
    draw_matrix(titles, rows, " ".join([*wording.units(summary), key, "± is a 95% interval over seeds."]), paths)
