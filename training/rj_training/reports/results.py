"""The runs that a report is made from, and their stored form: the tables of `results.json`."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rj_env.errors import InputError
from rj_env.files import PathLike, read_json
from rj_env.tasks import Score, Task
from rj_env.tasks.loading import TASKS, in_order
from rj_env.tasks.task import RESULT_FILE, Entry, ResultFile, Run
from rj_env.text import printable
from rj_env.upgrade.results import VERSION, upgrade_results

Row = dict[str, Any]

RESULTS_FILE = "results.json"
SUBMITTED_RUNS = f"*/seed-*/{RESULT_FILE}"  # in an entry's folder, from `task.run`
BASELINES = {path.stem: path for path in sorted(Path(__file__).parent.glob("published-*.json"))}
BASELINES["published"] = BASELINES["published-v1"]
MAX_BYTES = 10**9  # the curves of 10,000 runs can pass the usual limit

_OWN_COLUMNS = [key for key in Run.model_fields if key not in ("entry", "task", "score", "curve", "extra")]
_GAME_COLUMNS = ("dice", "trained_dice", "rules", "trained_rules")
_DERIVED_COLUMNS = ("random_gap", "steps_declared", "over_budget", *_GAME_COLUMNS)
_LOCAL_COLUMNS = ("folder", "log", "source")
_PACKED_DIGITS = 6


@dataclass(frozen=True)
class Results:
    """Each run is there once. An entry may lack some tasks and seeds."""

    runs: list[Run]
    config: dict[str, Any] = field(default_factory=dict)
    machines: list[dict[str, Any]] = field(default_factory=list)  # on which runs finished
    notes: list[str] = field(default_factory=list)  # on how it was put together

    @property
    def baseline(self) -> str | None:
        return self.config.get("baseline")

    @property
    def chosen(self) -> dict[str, str]:
        """For each entry that was tuned, the name of the point where that ended."""
        return dict(self.config.get("chosen", {}))

    @property
    def entries(self) -> dict[str, Entry]:
        return {run.algorithm: run.entry for run in self.runs}

    @property
    def tasks(self) -> list[Task]:
        return in_order({run.task.name: run.task for run in self.runs}.values())

    def stored(self) -> dict[str, Any]:
        """All that `read_results` needs."""
        return {
            "version": VERSION,
            "notes": self.notes,
            "machines": self.machines,
            "config": self.config,
            "algorithms": {name: entry.settings for name, entry in self.entries.items()},
            "entries": {name: entry.model_dump(exclude={"settings"}) for name, entry in self.entries.items()},
            "tasks": {task.name: task.model_dump() for task in self.tasks},
            "runs": with_every_key(map(_row_of, self.runs)),
            "curves": with_every_key(row for run in trainings(self.runs) for row in _curve_rows(run)),
        }

    def packed(self) -> str:
        """As the baselines ship: a line for each row, six digits of each number, and no path or derived figure."""
        if failed := [run for run in self.runs if run.status == "failed"]:
            raise InputError(f"A run failed ({failed[0]}). Make it again first.")

        def line(row: Row) -> str:
            kept = {key: each for key, each in row.items() if key not in (*_LOCAL_COLUMNS, *_DERIVED_COLUMNS)}
            small = {key: _rounded(each) for key, each in kept.items() if each not in (None, [])}
            return json.dumps(small, separators=(",", ":"))

        stored = self.stored()
        parts = {key: json.dumps(value) for key, value in stored.items() if key != "notes"}
        parts |= {key: "[\n" + ",\n".join(map(line, stored[key])) + "\n]" for key in ("runs", "curves")}
        return "{\n" + ",\n".join(f'"{key}": {text}' for key, text in parts.items()) + "\n}\n"


def trainings(runs: Iterable[Run]) -> list[Run]:
    """Each training once, however many tasks scored it."""
    return list({(run.algorithm, run.task.training.name, run.seed): run for run in runs}.values())


def distinct(machines: Iterable[dict[str, Any] | None]) -> list[dict[str, Any]]:
    return [machine for _, machine in sorted({str(each): each for each in machines if each}.items())]


def task_columns(task: Task | None) -> Row:
    if task is None:
        return dict.fromkeys(["task", *_GAME_COLUMNS])
    games = task.scored_on.dice, task.trained_on.dice, task.scored_on.rules, task.trained_on.rules
    return {"task": task.name} | dict(zip(_GAME_COLUMNS, games, strict=True))


def with_every_key(rows: Iterable[Row]) -> list[Row]:
    rows = list(rows)
    keys = dict.fromkeys(key for row in rows for key in row)
    return [keys | row for row in rows]


def read_results(source: PathLike) -> Results:
    """From a folder of `task.run`, a benchmark or a comparison, a `results.json`, or the name of some baselines."""
    path, name = Path(source).expanduser(), str(source).strip().lower()
    if path.is_file():
        return _read_file(path)
    if (path / RESULTS_FILE).is_file():
        return _read_file(path / RESULTS_FILE)
    if any(path.glob(SUBMITTED_RUNS)):
        return _read_submitted(path)
    if name in BASELINES:
        return _read_file(BASELINES[name])
    if (path / "runs").is_dir():
        raise InputError(f"{path} has no {RESULTS_FILE}. Repeat its `rj benchmark`, which reuses finished runs.")
    if (path / "run.json").is_file() or (path / RESULT_FILE).is_file():
        raise InputError(f"{path} is a single run. Compare the folders of `rj benchmark` and of `task.run`.")
    if entry := next(path.glob(f"*/{SUBMITTED_RUNS}"), None):
        raise InputError(f"{path} holds entries' folders. Name each of them, such as {entry.parents[2]}.")
    raise InputError(
        f"{path} holds no run of `task.run` that has ended, and is neither a benchmark's folder, nor its "
        f"{RESULTS_FILE}, nor one of: {', '.join(BASELINES)}."
    )


def _read_submitted(folder: Path) -> Results:
    """The entry has the name that its folder has now."""
    places = sorted(folder.glob(SUBMITTED_RUNS.removesuffix(RESULT_FILE)))
    found = {place: ResultFile.read(place) for place in places if (place / RESULT_FILE).exists()}
    runs = [
        run.changed(algorithm=printable(folder.resolve().name), folder=place.relative_to(folder).as_posix())
        for place, result in found.items()
        for run in result.runs
    ]
    unended = [place.relative_to(folder).as_posix() for place in places if place not in found]
    note = f"Left out of {runs[0].algorithm}, as under way or killed, which may flatter it: {', '.join(unended)}."
    return Results(runs, {}, distinct(result.machine for result in found.values()), [note] if unended else [])


def _read_file(path: Path) -> Results:
    remedy = "Its `rj benchmark` writes it again."
    stored = read_json(path, "results file", VERSION, remedy, MAX_BYTES)
    try:
        return _results(upgrade_results(stored, {name: task.model_dump() for name, task in TASKS.items()}))
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError):
        raise InputError(f"{path} is damaged, or is not a benchmark's. {remedy}") from None


def _results(stored: dict[str, Any]) -> Results:
    tasks = {key: Task.model_validate(task) for key, task in stored["tasks"].items()}
    entries = {name: Entry(settings=each, **stored["entries"][name]) for name, each in stored["algorithms"].items()}
    curves: dict[tuple[str, str, int], list[Row]] = {}
    for row in stored["curves"]:
        training = tasks[row["task"]].name if row["task"] in tasks else row["task"]
        point = {key: row[key] for key in ("steps", "seconds", "margin")}
        point |= {key: each for key, each in row.items() if each is not None}
        point = {key: each for key, each in point.items() if key not in ("algorithm", "seed", *task_columns(None))}
        curves.setdefault((row["algorithm"], training, row["seed"]), []).append(point)

    def run_of(row: Row) -> Run:
        task, given = tasks[row["task"]], {key: each for key, each in row.items() if each is not None}
        known = {"task", *_OWN_COLUMNS, *Score.model_fields, *_DERIVED_COLUMNS}
        return Run(
            **{key: given[key] for key in _OWN_COLUMNS if key in given},
            entry=entries[row["algorithm"]],
            task=task,
            score=Score.model_validate(given) if row["status"] == "finished" else None,
            curve=sorted(
                curves.get((row["algorithm"], task.training.name, row["seed"]), []), key=lambda at: at["steps"]
            ),
            extra={key: each for key, each in row.items() if key not in known},
        )

    runs = list(map(run_of, stored["runs"]))
    results = Results(runs, dict(stored["config"]), list(map(dict, stored["machines"])))
    once = {(run.algorithm, run.task.name, run.seed) for run in runs}
    if not (0 < len(runs) == len(once) and results.entries.keys() == entries.keys() >= {results.baseline} - {None}):
        raise ValueError("rows are missing or repeated")
    return results


def _row_of(run: Run) -> Row:
    score = run.score.model_dump(mode="json") if run.score else dict.fromkeys(Score.model_fields)
    first = {"algorithm": run.algorithm, "task": run.task.name, "seed": run.seed, "status": run.status}
    marks = {"random_gap": run.task.random_gap, "steps_declared": run.steps_declared, "over_budget": run.over_budget}
    failure = {"halvings": run.value} if run.status == "failed" else {}
    own = run.model_dump(include=set(_OWN_COLUMNS))
    return first | score | failure | marks | task_columns(run.task) | own | run.extra


def _curve_rows(run: Run) -> list[Row]:
    which = {"algorithm": run.algorithm, "task": run.task.training.name, "seed": run.seed}
    return [which | {"dice": run.task.trained_on.dice} | point | {"steps": int(point["steps"])} for point in run.curve]


def _rounded(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_rounded, value))
    return float(f"{value:.{_PACKED_DIGITS}g}") if isinstance(value, float) else value
