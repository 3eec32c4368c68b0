"""A run's curves: a point for each time that it was scored."""

import json
from pathlib import Path

from rj_env.errors import InputError
from rj_env.files import PathLike, read_json, write_whole

# "steps" and "seconds"; for each opponent "margin/NAME" with "low/NAME" and "high/NAME", and the shares "wins/NAME" and
# "truncated/NAME"; "truncated/itself"; and the algorithm's own figures. The first release's points have no shares.
Point = dict[str, float]

VERSION = 1
CURVES_FILE = "curves.json"


def write_curves(path: Path, points: list[Point]) -> None:
    write_whole(path, json.dumps({"version": VERSION, "points": points}, indent=1) + "\n")


def read_curves(folder: PathLike) -> list[Point]:
    """The points of the run in `folder`. "seconds" is the time spent training, without scoring and saving."""
    path = Path(folder, CURVES_FILE).expanduser()
    if not path.is_file():
        raise InputError(f"{folder} is not a run folder: it has no {CURVES_FILE}.")
    stored = read_json(path, "curves file", VERSION)
    try:
        return [{key: float(point[key]) for key in ("steps", "seconds", *point)} for point in stored["points"]]
    except (ValueError, KeyError, TypeError, OverflowError):
        raise InputError(f"The curves file {path} is damaged: each point is numbers, with steps and seconds.") from None
