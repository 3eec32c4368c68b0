"""Short names for folders, which still tell them apart."""

import os
from collections.abc import Sequence
from pathlib import Path

from rj_env.text import printable


def short_names(paths: Sequence[Path]) -> list[str]:
    """Each absolute path without the folders that all of them start with. Any other stays as it is."""
    parents = [path.parent.parts for path in paths if path.is_absolute()]
    shared = len(os.path.commonprefix(parents))  # noqa: RUF071 - part by part
    return [printable(Path(*path.parts[shared * path.is_absolute() :]).as_posix()) for path in paths]
