"""A benchmark's numbers as tidy CSV and as JSON."""

import csv
import io
import json
from pathlib import Path
from typing import Any

from rj_env.files import write_whole
from rj_training.experiments.job import Scores
from rj_training.experiments.statistics import Estimate
from rj_training.experiments.summary import Run, Summary
from rj_training.runs.folder import command

Row = dict[str, Any]

VERSION = 1
_COLUMNS = {
    "runs": ("algorithm", "dice", "seed", "status", "score", *Scores.model_fields, "folder", "error"),
    "curves": ("algorithm", "dice", "seed", "steps", "seconds", "margin", "low", "high"),
    "summary": ("measure", "algorithm", "versus", "dice", "value", "low", "high", "finished", "failed"),
}
FILES = ("results.json", *(f"{table}.csv" for table in _COLUMNS))


def write_tables(summary: Summary, folder: Path) -> None:
    found = {"runs": _runs(summary), "curves": _curves(summary), "summary": _estimates(summary)}
    tables = {name: [{key: row.get(key) for key in _COLUMNS[name]} for row in rows] for name, rows in found.items()}
    for name, rows in tables.items():
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow([*_COLUMNS[name], "version"])
        writer.writerows([*map(_cell, row.values()), VERSION] for row in rows)
        write_whole(folder / f"{name}.csv", text.getvalue().encode(errors="replace"))
    algorithms = {
        run.job.name: {key: value for key, value in run.job.recipe.items() if key not in ("dice", "seed")}
        for run in summary.runs
    }
    content = {
        "version": VERSION,
        "command": command(),
        "machines": summary.machines(),
        "config": summary.benchmark.model_dump(mode="json"),
        "algorithms": algorithms,
        "anchors": [anchor.model_dump() for anchor in summary.anchors.values()],
    }
    write_whole(folder / "results.json", json.dumps(content | tables, indent=1) + "\n")


def _cell(value: Any) -> Any:
    """Text on one line, which a spreadsheet will not take for a formula."""
    if not isinstance(value, str):
        return value
    text = " ".join(value.splitlines()).strip()
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text


def _which(run: Run) -> Row:
    return {"algorithm": run.job.name, "dice": run.job.dice, "seed": run.job.seed}


def _runs(summary: Summary) -> list[Row]:
    return [
        _which(run)
        | {"status": "failed", "folder": run.job.folder.as_posix(), "error": run.result.error}
        | ({"status": "finished", "score": summary.score(run), **dict(run.result.scores)} if run.result.scores else {})
        for run in summary.runs
    ]


def _curves(summary: Summary) -> list[Row]:
    return [_which(run) | point | {"steps": int(point["steps"])} for run in summary.runs for point in run.result.curve]


def _estimates(summary: Summary) -> list[Row]:
    def row(measure: str, estimate: Estimate | None, name: str, versus: str | None, dice: int | None) -> Row:
        names = [name, versus] if versus else [name]
        finished = sum(len(summary.finished(each, dice)) for each in names)
        planned = len(names) * len(summary.benchmark.seeds) * (1 if dice else len(summary.tasks))
        which = {"measure": measure, "algorithm": name, "versus": versus, "dice": dice}
        return which | (estimate._asdict() if estimate else {}) | {"finished": finished, "failed": planned - finished}

    return [
        *(row("iqm", summary.iqm.get(name), name, None, None) for name in summary.names),
        *(row("improvement", estimate, *pair, None) for pair, estimate in summary.improvement.items()),
        *(
            row(measure, summary.mean(measure, name, dice), name, None, dice)
            for measure in ("margin", "score", "regret", "steps", "seconds")
            for name in summary.names
            for dice in summary.tasks
        ),
    ]
