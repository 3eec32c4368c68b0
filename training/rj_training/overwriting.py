"""The one rule for writing over a path: it is missing, it is empty, or it bears a mark that only rj writes."""

import contextlib
import itertools
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from rj_env.errors import InputError
from rj_env.files import locked

ASIDE_FOLDER = "set-aside"
CHART_MARK = "rj-env chart"  # the Creator in its metadata
_SEARCHED_BYTES = 10**6  # a mark stands within so many of a file's start or end
_CHART_METADATA = (  # the file's own, and not that of a chart which a paper or a poster includes
    rf"\A\x89PNG.{{,500}}tEXtCreator\0{CHART_MARK}",
    rf"\n(\d+) 0 obj\n<<[^>]*/Creator \({CHART_MARK}\).*/Info \1 0 R[^%]*%%EOF\n\Z",
    rf"\A[^>]*>[^>]*>\s*<svg[^>]*>\s*<metadata>.{{,1000}}<dc:title>{CHART_MARK}<",
)


class Kind(NamedTuple):
    """Something that rj writes, and how a file or a folder is known to be one."""

    name: str
    is_ours: Callable[[Path], bool]

    def check(self, path: Path) -> None:
        """Refuse to write over `path`, if that would lose anything but one of these."""
        self.check_parts(path, [path])

    def check_parts(self, whole: Path, parts: Iterable[Path]) -> None:
        """Refuse to write over these parts of a folder, unless the folder is one of these."""
        if (lost := next(filter(_holds_anything, parts), None)) and not self.is_ours(whole):
            raise InputError(f"{lost} is not {self.name}, and would be lost. Move it away, or write to another place.")

    def locked(self, folder: Path, names: Iterable[str | Path]) -> contextlib.AbstractContextManager[None]:
        """Lock a folder, to write the files and folders `names` in it. Others, such as a launcher's log, may stay."""
        self.check_parts(folder, (folder / name for name in names))
        return locked(folder)


def marked(pattern: str) -> Callable[[Path], bool]:
    """Knows a file by a regular expression that its two ends match, whatever lies between them."""

    def is_ours(path: Path) -> bool:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            start = file.read(_SEARCHED_BYTES)
            file.seek(max(path.stat().st_size - _SEARCHED_BYTES, len(start)))
            return re.search(pattern.encode(), start + file.read(), re.DOTALL) is not None

    return is_ours


def set_aside(path: Path, places: Path) -> Path:
    """Move what is in the way, and may be the user's, to a new name in the folder `places`."""
    places.mkdir(parents=True, exist_ok=True)
    names = (places / f"try-{number}{path.suffix}" for number in itertools.count(1))
    return path.rename(next(name for name in names if not name.exists()))


def holding(*patterns: str) -> Callable[[Path], bool]:
    """Knows a folder by a file in it that matches one of these patterns."""
    return lambda folder: any(any(folder.glob(pattern)) for pattern in patterns)


def _holds_anything(path: Path) -> bool:
    return any(path.iterdir()) if path.is_dir() else path.exists() and path.stat().st_size > 0


RUN = Kind("part of a run", holding("run.json"))
CHART = Kind("a chart that rj drew", marked("|".join(_CHART_METADATA)))
