import json
from pathlib import Path

import pytest

from rj_env.tasks import Score
from rj_env.tasks.loading import read_tasks
from rj_env.tasks.task import Entry, Run
from rj_training.reports import tables
from rj_training.reports.results import Results
from rj_training.reports.summary import Summary


def finished(run, value, **changes):
    """With a made-up score, in halvings or in points, or else failed if there is none."""
    if value is None:
        return run.failed("@bad\n# news")
    if gap := run.task.random_gap and run.task.random_gap / 2**value:
        score = {"halvings": value, "gap": gap, "gap_low": gap / 1.02, "gap_high": gap * 1.02}
    else:
        score = {"margin": value, "margin_low": value - 0.1, "margin_high": value + 0.1, "win_rate": 0.5 + value / 100}
    by_game = [(gap or value) + 2 - game for game in range(5)] if run.task.series > 1 else []
    curve = [{"steps": 0, "seconds": 0, "margin": -20}, {"steps": 100, "seconds": 2, "margin": value, "train/aux": 1}]
    cost = {
        "steps": run.task.steps,
        "counted_steps": run.task.steps,
        "seconds": 2,
        "cpu_seconds": 1,
        "processor": "one",
    }
    return run.changed(status="finished", score=Score(**score, by_game=by_game), curve=curve, **cost | changes)


def made_up(names=("td",), tasks=4, seeds=(0, 1), value=lambda run: 2 + run.seed / 10, baseline=None, **more):
    """Results in which each run scores `value(run)`. `names` may be a dict of each entry's settings."""
    terms, changes = more.pop("terms", {}), more.pop("changes", lambda run: {})
    settings = names if isinstance(names, dict) else {name: {"algorithm": "td"} for name in names}
    runs = [
        Run(algorithm=name, entry=Entry(settings=settings[name], **more), task=task, seed=seed)
        for name in names
        for task in read_tasks(tasks, **terms)
        for seed in seeds
    ]
    return Results([finished(run, value(run), **changes(run)) for run in runs], {"baseline": baseline})


def results(folder="out"):
    return json.loads(Path(folder, "results.json").read_text())


def rows(folder, table, **where):
    return [row for row in results(folder)[table] if where.items() <= row.items()]


@pytest.fixture
def make(tmp_path, monkeypatch):
    """Writes the tables of `made_up` results into a folder."""
    monkeypatch.chdir(tmp_path)

    def make(name, *arguments, **options):
        Path(name).mkdir()
        tables.write_tables(tables.content_of(Summary(made_up(*arguments, **options))), Path(name))

    return make


@pytest.fixture
def no_pictures(monkeypatch):
    monkeypatch.setattr("rj_training.reports.pictures.draw", lambda summary, folder: [])
