"""A run's curves: a point for each time that it was scored."""

import json
from pathlib import Path

from rj_env.arena import display
from rj_env.arena.display import Displayable, Page, Table, interval
from rj_env.errors import InputError
from rj_env.files import PathLike, read_json, write_whole
from rj_env.game.dice import DiceLike
from rj_env.upgrade.runs import CURVES_VERSION

# "steps" and "seconds"; for each opponent "margin/NAME" with "low/NAME" and "high/NAME", and the shares "wins/NAME" and
# "truncated/NAME"; "truncated/itself"; and the algorithm's own figures.
Point = dict[str, float]

CURVES_FILE = "curves.json"


class Curves(list[Point], Displayable):
    """The points of a run, each a dict. They print as a table."""

    def page(self) -> Page:
        keys = list(dict.fromkeys(key for point in self for key in point if not key.startswith(("low/", "high/"))))
        return [Table(keys, [[_cell(point, key) for key in keys] for point in self], 0)]


def _cell(point: Point, key: str) -> str:
    kind, _, opponent = key.partition("/")
    if kind == "margin" and f"high/{opponent}" in point:
        return f"{point[key]:+.2f} ({interval(point[f'low/{opponent}'], point[f'high/{opponent}'])})"
    return format(point[key], ",.0f" if key == "steps" else ".3g") if key in point else ""


def game_in_words(dice: DiceLike, rules: str | None = None, series: int = 1, **_: object) -> str:
    """What a run and its curves play."""
    return display.game_in_words(dice, rules) + (f", in series of {series}" if series != 1 else "")


def write_curves(path: Path, points: list[Point]) -> None:
    write_whole(path, json.dumps({"version": CURVES_VERSION, "points": points}, indent=1) + "\n")


def read_curves(folder: PathLike) -> Curves:
    """The points of the run in `folder`, each a dict such as {"steps": 4096, "margin/greedy-v1": 12.5, ...}.

    Margins are the learner's, in points a game. "seconds" is the time spent training, without scoring and saving.
    """
    path = Path(folder, CURVES_FILE).expanduser()
    if not path.is_file():
        raise InputError(f"{folder} is not a run folder: it has no {CURVES_FILE}.")
    stored = read_json(path, "curves file", CURVES_VERSION)
    try:
        return Curves({key: float(each[key]) for key in ("steps", "seconds", *each)} for each in stored["points"])
    except (ValueError, KeyError, TypeError, OverflowError):
        raise InputError(f"The curves file {path} is damaged: each point is numbers, with steps and seconds.") from None
