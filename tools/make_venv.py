"""Makes a virtual environment, unless a usable one is there: python tools/make_venv.py FOLDER

It runs on Python 3.6 and later, so that a Python which the project does not support is told so.
"""

import os
import subprocess
import sys
from pathlib import Path

OLDEST, NEWEST = 11, 14  # of Python 3, as pyproject.toml has them
SUPPORTED = [(3, minor) for minor in range(OLDEST, NEWEST + 1)]


def main(folder):
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

    def passes(code):
        return python.exists() and subprocess.call([str(python), "-c", code], stderr=subprocess.DEVNULL) == 0

    supported = passes(f"import sys; sys.exit(sys.version_info[:2] not in {SUPPORTED})")
    if supported and passes("import pip"):
        return 0
    if sys.version_info[:2] not in SUPPORTED:
        return (
            f"This project needs Python 3.{OLDEST} to 3.{NEWEST}, and {sys.executable} is {sys.version.split()[0]}. "
            f"Name another, as in: make PYTHON=python3.{OLDEST}"
        )
    if supported:
        return subprocess.call([str(python), "-m", "venv", str(folder)])  # which adds pip, or says what that needs
    stale = (folder / "pyvenv.cfg").exists()
    if stale:
        print(f"The Python of {folder} is gone, or is not one that this project supports. Making it anew.", flush=True)
    return subprocess.call([sys.executable, "-m", "venv", *["--clear"] * stale, str(folder)])


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
