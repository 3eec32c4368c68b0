"""One writer to a folder, which never writes over somebody else's files."""

import contextlib
from collections.abc import Iterable
from pathlib import Path

from rj_training.overwriting import Kind


def locked(folder: Path, kind: Kind, names: Iterable[str | Path]) -> contextlib.AbstractContextManager[None]:
    return kind.locked(folder, names)
