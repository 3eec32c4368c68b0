"""What a shared file records of where it was made, and what it leaves out."""

import contextlib
import importlib.metadata
import os
import platform
import re
import sys
from pathlib import Path
from typing import Any

from rj_env.version import __version__

_LIBRARIES = ("gymnasium", "numba", "numpy", "sb3-contrib", "stable-baselines3", "torch")


def machine() -> dict[str, Any]:
    """What else decides a run's time and its last digits: the system, the processor and the libraries' versions."""
    from llvmlite.binding import get_host_cpu_name  # slow to import

    versions = {"python": platform.python_version(), "rj-env": __version__}  # an editable install's metadata ages
    for name in _LIBRARIES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    return {"system": platform.system(), "processor": get_host_cpu_name(), "versions": versions}


def command() -> list[str]:
    """`rj` with its arguments, or else only the name of the calling script, whose arguments may hold secrets."""
    script = Path(sys.argv[0] if sys.argv else "")
    if script.name in ("rj", "rj.exe") or script.parts[-3:] == ("rj_training", "cli", "__main__.py"):
        return ["rj", *map(without_home, sys.argv[1:])]
    return [script.name]


def without_home(text: str) -> str:
    """With `~` for the home folder, in each path that a name, an argument or a message holds."""
    home = Path(os.path.expanduser("~"))  # noqa: PTH111 - unlike Path's, it never raises
    if not (home.is_absolute() and home.name):
        return text
    homes = "|".join(re.escape(str(each)) for each in (home.resolve(), home))
    return re.sub(rf"(?<![\w.~-])(?:{homes})(?![\w.-])", "~", text)
