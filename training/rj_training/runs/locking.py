"""One writer to a folder, and never to a folder that holds somebody's other files."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import filelock

from rj_env.errors import InputError
from rj_env.files import remove_partial_files


@contextlib.contextmanager
def locked(folder: Path, marker: Path, what: str) -> Iterator[None]:
    """Lock a folder that is new or empty, or whose file `marker` shows that it holds a `what`."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    if any(not entry.name.startswith(".") for entry in folder.iterdir()) and not marker.exists():
        raise InputError(f"{folder} holds other files and no {what}. Give --out a new or empty folder.")
    lock = filelock.FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(f"Another process is writing to {folder}. Wait for it, or use another folder.") from None
    try:
        remove_partial_files(folder)
        yield
    finally:
        lock.release()
