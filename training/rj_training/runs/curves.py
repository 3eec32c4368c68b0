"""A run's curves: a point for each time that it was scored."""

import json
from pathlib import Path

from rj_env.errors import InputError, check_version
from rj_env.files import PathLike, read_text, write_whole

Point = dict[str, float]  # "steps", "seconds", "margin/NAME" with "low/NAME" and "high/NAME", and the algorithm's own

VERSION = 1
CURVES_FILE = "curves.json"


def write_curves(path: Path, points: list[Point]) -> None:
    write_whole(path, json.dumps({"version": VERSION, "points": points}, indent=1) + "\n")


def read_curves(folder: PathLike) -> list[Point]:
    """The points of the run in `folder`. "seconds" is the time spent training, without scoring and saving."""
    path = Path(folder, CURVES_FILE)
    if not path.is_file():
        raise InputError(f"{folder} is not a run folder: it has no {CURVES_FILE}.")
    try:
        stored = json.loads(read_text(path, "curves file", 10**8))
        check_version("curves", stored["version"], VERSION)
        return [{key: float(point[key]) for key in ("steps", "seconds", *point)} for point in stored["points"]]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"Cannot read {path}. {error}") from None
