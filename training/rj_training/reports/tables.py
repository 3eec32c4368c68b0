"""A summary's numbers as tidy CSV and as JSON."""

import csv
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rj_env import provenance
from rj_env.files import write_whole
from rj_env.tasks import Task
from rj_training.reports.results import RESULTS_FILE, Row, task_columns, trainings
from rj_training.reports.statistics import Estimate, verdict
from rj_training.reports.summary import COSTS, Summary

_TABLES = ("runs", "curves", "summary")
FILES = (RESULTS_FILE, *(f"{table}.csv" for table in _TABLES))
_NO_CURVES = dict.fromkeys(("algorithm", "task", "seed", "dice", "steps", "seconds", "margin"))


def content_of(summary: Summary) -> dict[str, Any]:
    """What `results.json` holds."""
    return summary.results.stored() | {"summary": list(_figures(summary)), "command": provenance.command()}


def write_tables(content: dict[str, Any], folder: Path) -> None:
    for name in _TABLES:
        text, rows = io.StringIO(), content[name]
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(map(_cell, [*(rows[0] if rows else _NO_CURVES), "version"]))
        writer.writerows(map(_cell, [*row.values(), content["version"]]) for row in rows)
        write_whole(folder / f"{name}.csv", text.getvalue().encode(errors="replace"))
    write_whole(folder / RESULTS_FILE, json.dumps(content, indent=1) + "\n")


def _cell(value: Any) -> Any:
    """A list is JSON. Text is on one line, and a spreadsheet will not take it for a formula."""
    if isinstance(value, list):
        return json.dumps(value) if value else None
    if not isinstance(value, str):
        return value
    text = " ".join(value.splitlines()).strip()
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text


def _figures(summary: Summary) -> Iterator[Row]:
    """The overall verdicts come first."""

    def row(measure: str, name: str, task: Task | None, found: Estimate | None, **more: Any) -> Row:
        runs = trainings(
            run for each in (name, more.get("versus", "")) for run in summary.runs(each, summary.covered(task))
        )
        return (
            {"measure": measure, "algorithm": name, "versus": None, "task": None}
            | (found._asdict() if found else dict.fromkeys(Estimate._fields))
            | {"verdict": None}
            | {status: sum(run.status == status for run in runs) for status in ("finished", "failed")}
            | {"caution": summary.caution(name, task), "rank": None}
            | task_columns(task)
            | more
        )

    for task in (None, *summary.tasks):
        for name in summary.compared:
            found = summary.differences.get((name, task))
            outcome = {"verdict": verdict(found)} if found else {"caution": summary.why_no_verdict(name, task)}
            yield row("difference", name, task, found, versus=summary.baseline, **outcome)
    for name in summary.compared:
        if ratio := summary.cpu_ratio(name):
            caution = None if ratio[1] else "The processors differ."
            yield row("cpu_ratio", name, None, Estimate(ratio[0]), versus=summary.baseline, caution=caution)
    ranks = {name: rank for names in summary.grids.values() for rank, name in enumerate(names, 1)}
    for name in summary.names:
        yield row("overall" if summary.suite else "mean", name, None, summary.score(name, None), rank=ranks.get(name))
    for name in summary.names:
        for task in summary.tasks:
            yield row("halvings" if task.random_gap else "margin", name, task, summary.score(name, task))
            yield from (row(key, name, task, found) for key, found in _details(summary, name, task).items() if found)


def _details(summary: Summary, name: str, task: Task) -> dict[str, Estimate | None]:
    costs = [key for key in COSTS if summary.times_compare or not key.endswith("seconds")]
    measures = [*(["gap", "margin"] if task.random_gap else []), "win_rate", *costs]
    spread = summary.spread(name, task)
    return (
        {measure: summary.mean(measure, name, task) for measure in measures}
        | {f"game_{number}": found for number, found in enumerate(summary.by_game(name, task), 1)}
        | {"noise": Estimate(summary.noise(name, task)) if summary.finished(name, [task]) else None}
        | {"spread": None if spread is None else Estimate(spread)}
    )
