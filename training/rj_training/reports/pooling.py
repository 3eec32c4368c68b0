"""The results of several sources as one. Neither their order matters, nor whether some were pooled before."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rj_env.errors import InputError, quoted, suggestion
from rj_env.tasks import Task
from rj_env.tasks.loading import in_order
from rj_env.tasks.task import Entry, Run
from rj_training.config import flat
from rj_training.reports.results import Results, distinct, trainings

_ROUNDING = 1e-5  # the baselines keep six digits
_CHANGES_SHOWN = 5
_CONFIG_KEYS = {"steps": "steps", "games": "scoring.games", "seed": "scoring.seed"}  # of a task's terms


class Source(NamedTuple):
    label: str
    results: Results


class _Key(NamedTuple):
    """What the runs of one entry share."""

    name: str
    identity: str  # the release and the settings

    @classmethod
    def of(cls, run: Run) -> "_Key":
        return cls(run.entry.given_name or run.algorithm, json.dumps(_identity(run.entry), sort_keys=True))


def pooled(sources: Sequence[Source], baseline: str | None = None, every_task: bool = False) -> Results:
    """Entries with the same name, settings and release become one, in which each seed counts once.

    It has the tasks that all sources share, or else `every_task`. By default the `baseline` is the sources' own.
    """
    sources = sorted(sources, key=lambda source: source.label)
    tasks = _tasks(sources, every_task)
    groups: dict[_Key, list[Run]] = {}
    for label, results in sources:
        for run in results.runs:
            if task := tasks.get(run.task.name):
                groups.setdefault(_Key.of(run), []).append(run.changed(task=task, source=run.source or label))
    groups = dict(sorted(groups.items()))
    names = _names(groups)
    runs: list[Run] = []
    repeats: list[Run] = []
    for key, group in groups.items():
        given_name = key.name if names[key] != key.name else None
        entry = max((run.entry.model_copy(update={"given_name": given_name}) for run in group), key=repr)
        once, again = _each_once([run.changed(algorithm=names[key], entry=entry) for run in group])
        runs, repeats = runs + once, repeats + again

    notes = [f"Pooled from {', '.join(dict.fromkeys(label for label, _ in sources))}.", *_kept_apart(groups, names)]
    notes += [note for _, results in sources for note in results.notes]
    if unshared := {task.name: task for _, results in sources for task in results.tasks if task.name not in tasks}:
        left_out = _listed(in_order(unshared.values()))
        notes.append(f"Only the tasks that all share are used: {_listed(tasks.values())}. Left out: {left_out}.")
    if repeats:
        count = len(trainings(repeats))
        notes.append(f"A run with the name, settings, task and seed of another counts once. Left out: {count}.")
    if baseline is None:
        named = {_Key.of(run) for _, each in sources for run in each.runs if run.algorithm == each.baseline}
        baseline = names.get(min(named)) if len(named) == 1 else None
        if baseline is None and len(names) > 1:
            notes.append("The sources do not name one baseline, so there are no verdicts. Name one with --baseline.")
    elif baseline not in names.values():
        raise InputError(
            f"The baseline {quoted(baseline)} is none of the entries. {suggestion(baseline, names.values())}"
        )
    machines = distinct(machine for _, results in sources for machine in results.machines)
    return Results(runs, {"baseline": baseline}, machines, notes)


def changes(entry: Entry, other: Entry) -> dict[str, tuple[Any, Any]]:
    """Each dotted key in which two entries' settings differ, with both values. None stands for a missing key."""
    ours, theirs = _settings(entry), _settings(other)
    return {key: (ours.get(key), theirs.get(key)) for key in ours | theirs if ours.get(key) != theirs.get(key)}


def _settings(entry: Entry) -> dict[str, Any]:
    """Some writers of JSON turn 1.0 into 1."""
    values = flat(entry.settings).items()
    return {key: int(each) if isinstance(each, float) and each.is_integer() else each for key, each in values}


def _identity(entry: Entry) -> dict[str, Any]:
    return {"release": entry.release, "settings": _settings(entry)}


def _tasks(sources: Sequence[Source], every_task: bool) -> dict[str, Task]:
    """By name. One name must stand for one budget and one way of scoring."""
    has = [{run.task.name for run in results.runs} for _, results in sources]
    if not (names := set.union(*has) if every_task else set.intersection(*has)):
        each = "; ".join(f"{label} has {_listed(results.tasks)}" for label, results in sources)
        raise InputError(f"No task is in all the sources: {each}. Add runs on a task that the others have.")
    first: dict[str, tuple[Task, str]] = {}
    for label, results in sources:
        for task in dict.fromkeys(run.task for run in results.runs if run.task.name in names):
            _check_alike(*first.setdefault(task.name, (task, label)), task, label)
    return {task.name: task for task in in_order(task for task, _ in first.values())}


def _check_alike(first: Task, there: str, second: Task, here: str) -> None:
    ours, theirs = (task.model_dump(exclude={"asks", "curve_points", "curve_games"}) for task in (first, second))
    if changed := {key: _CONFIG_KEYS.get(key, key) for key in ours if ours[key] != theirs[key]}:
        found = ", ".join(
            f"{word} is {ours[key]} in {there} and {theirs[key]} in {here}" for key, word in changed.items()
        )
        remedy = " ".join(f"{word}={theirs[key]}" for key, word in changed.items())
        raise InputError(
            f"Runs on {first} with other budgets or scoring cannot be compared: {found}. "
            f"To match {here}, repeat the runs of {there} with {remedy}{' in a new folder' * ('steps' in changed)}."
        )


def _names(groups: Mapping[_Key, list[Run]]) -> dict[_Key, str]:
    """Each group's own name, with its source if another has that name too."""
    given, names = [key.name for key in groups], dict[_Key, str]()
    for key, runs in groups.items():
        name = key.name
        if given.count(name) > 1:
            name = f"{name} ({min(run.source or '' for run in runs)})"
            while name in names.values() or name in given:
                name += "'"
        names[key] = name
    return names


def _kept_apart(groups: Mapping[_Key, list[Run]], names: Mapping[_Key, str]) -> list[str]:
    """A note on how each group differs from the first of its name."""
    notes = []
    for key, runs in groups.items():
        if (first := next(other for other in groups if other.name == key.name)) != key:
            entry, other = runs[0].entry, groups[first][0].entry
            found = {"release": (entry.release, other.release)} if entry.release != other.release else {}
            words = [f"{key} is {here}, not {there}" for key, (here, there) in (found | changes(entry, other)).items()]
            more = f", and {len(words) - _CHANGES_SHOWN} more" if len(words) > _CHANGES_SHOWN else ""
            notes.append(f"{names[key]} is not pooled with {names[first]}: {', '.join(words[:_CHANGES_SHOWN])}{more}.")
    return notes


def _each_once(runs: list[Run]) -> tuple[list[Run], list[Run]]:
    """The runs to keep, and their repeats. A finished one beats a failed one, and two that finished must agree."""
    kept: dict[tuple[str, int], Run] = {}
    repeats = []
    for run in sorted(runs, key=lambda run: (run.score is None, run.source, run.seconds or 0)):
        if (first := kept.setdefault((run.task.name, run.seed), run)) is run:
            continue
        repeats.append(run)
        if first.score and run.score and not np.allclose(_figures(first), _figures(run), _ROUNDING):
            raise InputError(
                f"{first.source} and {run.source} have different results for {run}, with the same settings: it scores "
                f"{first.score.value:+.4f} and {run.score.value:+.4f} on {run.task}. Other processors, libraries or "
                "code can do that. Leave one source out, or give one entry another name."
            )
    return list(kept.values()), repeats


def _figures(run: Run) -> list[float]:
    assert run.score
    return [run.score.value, run.score.low, run.score.high]


def _listed(tasks: Iterable[Task]) -> str:
    return "; ".join(map(str, tasks))
