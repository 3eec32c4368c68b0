"""A run's `result.json`, a report's `results.json`, and a benchmark's config.

Version 1 held tasks that are numbers of dice, with each run's regret. Version 2 held the suite's, by name alone.
1.0.0 wrote no `entries` and no `kept`. Before 1.2.0, only a name like "ppo (mine)" showed that a comparison changed it.
"""

import math
from collections.abc import Mapping
from typing import Any

from rj_env.provenance import without_home
from rj_env.upgrade import runs as training

VERSION = 3  # of every file of results
CONFIG_VERSION = 2
DROPPED_PICTURES = [f"{name}.{end}" for name in ("halvings", "iqm", "improvement", "regret") for end in ("png", "pdf")]

Data = dict[str, Any]

_EXTRA = ("regret", "regret_low", "regret_high", "regret_source", "regret_caution")
_COST = ("steps", "seconds", "counted_steps", "cpu_seconds", "parameters")
_OF_THE_TASK = ("version", "seed", "steps", "dice", "threads", "curves", "rules", "show_rules", "series")
_UNUSED_SCORING = ("regret_games", "anchor_games")
_USED_THE_RULES = ("td", "alphazero")
_KEPT_THEIR_BOT = ("ppo", "dqn", "td")  # in 1.0.0


def upgrade_config(config: Data) -> Data:
    """Version 1, which is also a config without a version, could set the games for regret and for a scale."""
    if isinstance(scoring := config.get("scoring"), Mapping):
        config = config | {"scoring": {key: value for key, value in scoring.items() if key not in _UNUSED_SCORING}}
    return config | {"version": CONFIG_VERSION}


def upgrade_result(stored: Data, task: Data) -> Data:
    """Only its folder said which `task` of the suite a run was of."""
    if int(stored["version"]) == VERSION:
        return stored
    recipe, scores, machine = stored["recipe"], stored.get("scores") or {}, stored.get("machine")
    if int(stored["version"]) == 2:
        scored = [(task, scores)]
    else:
        scoring = {key: recipe[f"scoring.{key}"] for key in ("seed", "games")}
        scoring |= {f"curve_{key}": recipe["curves"][key] for key in ("points", "games")}
        by_dice = {recipe["dice"]: scores, **stored.get("transfers", {})}
        scored = [(_own_task(recipe["dice"], dice, recipe["steps"], scoring), each) for dice, each in by_dice.items()]
    run = {key: stored.get(key) for key in ("error", "stalling")} | {key: scores.get(key) for key in _COST}
    run |= {
        "algorithm": recipe["algorithm"],
        "entry": {"settings": _settings(recipe | stored.get("digests", {})), "release": stored["release"]},
        "seed": recipe["seed"],
        "status": "finished" if scores else "failed",
        "kept": stored.get("kept", recipe["algorithm"] in _KEPT_THEIR_BOT or None),
        "curve": stored.get("curve", []),
        "processor": machine and machine.get("processor"),
    }
    runs = [run | {"task": on, "score": _score(on, each), "extra": _extra(each)} for on, each in scored]
    return {"runs": runs, "machine": machine}


def upgrade_results(stored: Data, named: Mapping[str, Data]) -> Data:
    """`named` has the suite's tasks. A row's `task` is a key of `tasks`."""
    if int(stored["version"]) == VERSION:
        return stored
    config, tasks = stored["config"], {}

    def with_task(row: Data) -> Data:
        trained = row.get("trained_dice") or row["dice"]
        key = row.get("task") or f"{trained} {row['dice']}"
        if key not in tasks:
            tasks[key] = named.get(key) or _own_task(trained, row["dice"], config["steps"], config["scoring"])
        return row | {"task": key}

    processors = sorted({str(machine.get("processor")) for machine in stored["machines"]})
    entries = stored.get("entries") or {
        name: {"release": "1.0.0", "uses_rules": settings["algorithm"] in _USED_THE_RULES}
        for name, settings in stored["algorithms"].items()
    }
    runs = [
        row
        | (_score(tasks[row["task"]], row) or {} if row.get("error") is None else {})
        | {
            "status": row.get("status") or ("finished" if row.get("error") is None else "failed"),
            "error": row.get("error") and without_home(row["error"]),
            "processor": " or ".join(processors) or None,
            "uses_rules": entries[row["algorithm"]].get("uses_rules", False),
            "task": row["task"],
        }
        for row in map(with_task, stored["runs"])
    ]
    sources = sorted({str(row["source"]) for row in runs if row.get("source")})
    return stored | {
        "algorithms": {name: _settings(settings) for name, settings in stored["algorithms"].items()},
        "entries": {name: {"given_name": _given_name(name, sources)} | entry for name, entry in entries.items()},
        "runs": [{key: each for key, each in row.items() if key not in ("score", "random_gap")} for row in runs],
        "curves": list(map(with_task, stored["curves"])),
        "tasks": tasks,
    }


def _own_task(trained: Any, dice: Any, steps: int, scoring: Data) -> Data:
    terms = {key: scoring[key] for key in ("seed", "games", "curve_points", "curve_games")}
    return terms | {"steps": steps, "trained_on": {"dice": trained}, "scored_on": {"dice": dice}}


def _score(task: Data, scores: Data) -> Data | None:
    if not scores:
        return None
    halvings = max(math.log2(task["random_gap"] / scores["gap"]), 0.0) if task.get("random_gap") else None
    return scores | {"halvings": halvings}


def _extra(scores: Data) -> Data:
    return {key: scores[key] for key in _EXTRA if key in scores}


def _settings(recipe: Data) -> Data:
    items = training.upgrade_config(recipe).items()
    return {key: value for key, value in items if key not in _OF_THE_TASK and not key.startswith("scoring.")}


def _given_name(name: str, sources: list[str]) -> str | None:
    bare = name.rstrip("'")
    return next((bare.removesuffix(f" ({source})") for source in sources if bare.endswith(f" ({source})")), None)
