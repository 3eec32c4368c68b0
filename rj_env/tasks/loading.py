"""The tasks that have names, and whatever else describes a task. Like a level, all that has a name is frozen."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any

from rj_env.engine.batch import checked_series
from rj_env.engine.stepping import REWARDS
from rj_env.errors import InputError, one_of, one_or_many, quoted, suggestion, whole_number
from rj_env.game import arrays
from rj_env.game.dice import Dice
from rj_env.game.families import Family
from rj_env.solver import solutions
from rj_env.tasks.task import MAX_STEPS, Task, Variant, behind

BEST_KNOWN = "master-v2"

SUITES: Mapping[str, tuple[str, ...]] = MappingProxyType(
    {"suite-v1": ("standard-v1", "early-v1", "large-v1", "transfer-v1", "exact-v1", "win-v1", "rules-v1")}
)
"""The names of each suite's tasks."""

_REFERENCES = {  # from tools/measure_references.py
    name: {bot: figures["value"] for bot, figures in bots.items()}
    for path in Path(__file__).parent.glob("*.json")
    for name, bots in json.loads(path.read_bytes())["references"].items()
}


def _named(name: str, asks: str, trained_on: Variant, scored_on: Variant, games: int, **terms: Any) -> Task:
    """`random`'s stored figure is its exact loss a game or, beside the best known bot's, its margin."""
    random, best = _REFERENCES[name]["random-v1"], _REFERENCES[name].get(BEST_KNOWN)
    terms |= {"best_margin": best, "random_gap": random if best is None else behind(best, random)}
    terms |= {"curve_points": 5, "curve_games": 100}
    return Task(name=name, asks=asks, trained_on=trained_on, scored_on=scored_on, games=games, **terms)


_FAMILY, _HELD_OUT = Variant(dice=4, rules="family-v1"), Variant(dice=4, rules="held-out-v1")
TASKS = {
    task.name: task
    for task in (
        _named("standard-v1", "the real game", Variant(dice=12), Variant(dice=12), 4000),
        _named("early-v1", "how soon", Variant(dice=12), Variant(dice=12), 2000, steps=100_000),
        _named("large-v1", "long games", Variant(dice=18), Variant(dice=18), 2000),
        _named("transfer-v1", "a size never seen", Variant(dice="4..8"), Variant(dice=12), 2000),
        _named("exact-v1", "how near to perfect", Variant(dice=5), Variant(dice=5), 12_000, objective="margin"),
        _named("win-v1", "a sparse reward", Variant(dice=5), Variant(dice=5), 24_000, objective="win", reward="win"),
        _named("rules-v1", "rules never seen", _FAMILY, _HELD_OUT, 16_000, objective="margin", show_rules=True),
        _named("adapt-v1", "hidden rules", _FAMILY, _HELD_OUT, 20_000, objective="margin", series=5, steps=1_000_000),
    )
}


def load_task(task: object, *, steps: int | None = None) -> Task:
    """A task by its name, such as "early" or "adapt-v1", or one of your own.

    That is dice, such as 6, "10v12" or "4..8", or `{"train": ..., "score": ...}`, where each is dice, or a dict with
    `dice` and `rules`. `train` also takes `show_rules`, `series` and `reward`. A task of your own has a budget of
    `steps`, by default 500,000. Its score is the margin against `expert` or, under other rules, against `perfect`.
    """
    tasks = read_tasks(task, **({} if steps is None else {"steps": whole_number("steps", steps, 1, MAX_STEPS)}))
    if len(tasks) != 1:
        raise InputError(f"{quoted(task)} is {len(tasks)} tasks. Load one at a time: {'; '.join(map(str, tasks))}.")
    if steps is not None and tasks[0].random_gap:
        raise InputError(f"The budget of {tasks[0]} is frozen, at {tasks[0].steps:,} steps. Leave steps out.")
    return tasks[0]


def read_tasks(written: object, **terms: int) -> list[Task]:
    """All that one item or a list describes, in order. Those of one's own get these `terms`, such as `steps`."""
    items = [written] if isinstance(written, Mapping | Task) else one_or_many(written)
    return in_order(task for item in items for task in _read(item, terms))


def in_order(tasks: Iterable[Task]) -> list[Task]:
    """Those with names as they are listed here, and then the others from few dice to many."""

    def place(task: Task) -> tuple[Any, ...]:
        number, dice = [*TASKS, task.name].index(task.name), Dice.read(task.scored_on.dice)
        return number, dice.most, dice, Dice.read(task.trained_on.dice), task.name

    return sorted(tasks, key=place)


def _read(item: object, terms: Mapping[str, Any]) -> Sequence[Task]:
    if isinstance(item, Task):
        return [item]
    if isinstance(item, str) and re.match("[a-z]", word := item.strip().lower()):
        names = {name: (name,) for name in TASKS} | dict(SUITES)
        if found := names.get(word) or names.get(f"{word}-v1"):
            return [TASKS[name] for name in found]
        raise InputError(
            f"{quoted(item)} is neither a number of dice, such as 12, 10v12 or 4..8, nor a task's name. "
            + suggestion(word, names)
        )
    parts = _section("A task", item, ("train", "score")) if isinstance(item, Mapping) else {"train": item}
    if "train" not in parts:
        raise InputError(f"The task {quoted(item)} needs the key train, as in {{train: 4..8, score: [12, 16]}}.")
    train = _section("train", parts["train"], ("dice", "rules", "show_rules", "series", "reward"))
    terms = {**terms, **_conditions(train), "trained_on": _game(train)}
    scores = parts.get("score", {key: train[key] for key in train.keys() & {"dice", "rules"}})
    scores = [scores] if isinstance(scores, Mapping) else scores.split(",") if isinstance(scores, str) else scores
    games = [_solvable(_game(_section("score", each, ("dice", "rules")))) for each in one_or_many(scores)]
    if not games:
        raise InputError(f"The task {quoted(item)} has an empty score. Name dice there, or leave the key out.")
    return [Task(**terms, scored_on=game) for game in games]


def _section(what: str, given: object, keys: Sequence[str]) -> dict[str, Any]:
    """Anything but a dict is dice."""
    section = dict(given) if isinstance(given, Mapping) else {"dice": given}
    if unknown := [key for key in section if key not in keys]:
        raise InputError(f"{what} has the unknown key {quoted(unknown[0])}. {suggestion(unknown[0], keys)}")
    return section


def _game(section: Mapping[str, Any]) -> Variant:
    if "dice" not in section:
        raise InputError(f"{quoted(section)} in a task needs the key dice.")
    dice = Dice.read(section["dice"])
    return Variant(dice=dice.written, rules=Family.read(section.get("rules"), dice).written)


def _conditions(train: Mapping[str, Any]) -> dict[str, Any]:
    shown = one_of("show_rules", str(train.get("show_rules", False)), ("true", "false")) == "true"
    reward = one_of("reward", train["reward"], REWARDS) if "reward" in train else None
    return {"show_rules": shown, "reward": reward, "series": checked_series(train.get("series", 1))}


def _solvable(game: Variant) -> Variant:
    """Under other rules the opponent is `perfect`."""
    dice = Dice.read(game.dice)
    for rules in (Family.read(game.rules).sets or ["height4"]) if game.rules else ():
        opening = arrays.openings(1, dice.written if dice.is_handicap else dice.most, 0, rules)[0]
        if not solutions.fits(opening, "margin", solutions.DEFAULT_MEMORY_GB):
            raise InputError(
                f"Under other rules a task is scored against perfect, and {game} is too large to solve. "
                "Score with fewer dice, such as 4."
            )
    return game
