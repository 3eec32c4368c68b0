"""Reading the files that people bring, writing files and folders whole or not at all, and locking a folder."""

import contextlib
import io
import json
import os
import secrets
import shutil
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from boltons.fileutils import atomic_save

from rj_env.errors import InputError, check_version, prefixed

PathLike = str | os.PathLike[str]

PARTIAL = ".rj-partial"  # ends the name of what is being written. The next writer removes what a killed one left


def read_bytes(path: PathLike, what: str, limit: int) -> bytes:
    """The content of a file of at most `limit` bytes. `what` names it in messages, such as "bot file"."""
    with _opened(path, what) as file:
        content = b"" if os.fstat(file.fileno()).st_size > limit else file.read(limit + 1)
        if len(content) > limit or file.read(1):
            raise InputError(f"The {what} {path} is larger than the limit of {limit / 1e6:g} MB.")
    return content


def _opened(path: PathLike, what: str) -> io.BufferedReader:
    try:
        return Path(path).open("rb")
    except OSError as error:
        raise InputError(f"Cannot read the {what} {path}: {error.strerror}.") from None


def read_text(path: PathLike, what: str, limit: int) -> str:
    """As `read_bytes`, from UTF-8, from UTF-16 that is so marked, or else from Windows-1252."""
    from bs4 import UnicodeDammit  # unlike the detectors that guess, it never takes valid UTF-8 for something else

    return UnicodeDammit(read_bytes(path, what, limit), user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def parse_json(text: str | bytes, newest: int | None = None, remedy: str = "") -> dict[str, Any]:
    """A JSON object, whose "version" is at most `newest` if that is given. `remedy` ends the message about damage."""
    try:
        stored = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"It is cut short, or not JSON ({error}). {remedy}".strip()) from None
    if not isinstance(stored, dict):
        raise InputError(f"It must be a JSON object. {remedy}".strip())
    if newest is not None:
        check_version("format", stored.get("version"), newest)
    return stored


def read_json(
    path: PathLike, what: str, newest: int | None = None, remedy: str = "", limit: int = 10**8
) -> dict[str, Any]:
    """`parse_json` of a file."""
    content = read_bytes(path, what, limit)
    with prefixed(f"Cannot use the {what} {path}."):
        return parse_json(content, newest, remedy)


def stream_lines(stream: io.BufferedReader, limit: int) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped and with their numbers, each as soon as it has arrived.

    Bytes that are not UTF-8 become U+FFFD. A line past `limit` characters comes cut to one more than that.
    """
    text = io.TextIOWrapper(stream, "utf-8", errors="replace")
    try:
        for number, line in enumerate(iter(lambda: text.readline(limit + 1), ""), 1):
            if number == 1 and line.startswith("\ufffd\ufffd"):  # its byte-order mark
                raise InputError("The input is UTF-16, as Windows PowerShell writes it. Save it as UTF-8.")
            if len(line) > limit and not line.endswith("\n"):
                yield number, line
                while (rest := text.readline(1 << 16)) and not rest.endswith("\n"):
                    pass
            elif clean := line.lstrip("\ufeff").strip():  # joined files have byte-order marks in the middle too
                yield number, clean
    finally:
        if not stream.closed:
            text.detach()


def numbered_lines(path: PathLike, what: str, limit: int) -> Iterator[tuple[int, str]]:
    """`stream_lines` of a file, refusing a line that is too long."""
    with _opened(path, what) as file:
        for number, line in stream_lines(file, limit):
            if len(line) > limit:
                raise InputError(f"Line {number} of the {what} {path} is longer than {limit:,} characters.")
            yield number, line


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[IO[Any]]:
    """A binary file that takes the place of `path` once all of it is on disk. After a failure `path` is as it was."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file.")
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a device or a pipe, which must not be replaced. Give the name of a file.")
    stem = f".{zlib.crc32(os.fsencode(path.name)):08x}"
    for leftover in path.parent.glob(f"{stem}.*{PARTIAL}"):  # of two writers at once, the earlier then fails
        leftover.unlink(missing_ok=True)
    partial = path.with_name(f"{stem}.{secrets.token_hex(4)}{PARTIAL}")
    with _failure_named(path, partial):
        try:
            with atomic_save(os.fspath(path), part_file=partial.name) as file:
                yield file
        finally:
            with contextlib.suppress(OSError):  # boltons leaves it if the last bytes do not fit on the disk
                partial.unlink()


def write_whole(path: PathLike, content: bytes | str) -> None:
    """Write `content` through `replacing`; text as UTF-8."""
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextlib.contextmanager
def replacing_folder(folder: Path, earlier: Iterable[str | Path] = ()) -> Iterator[Path]:
    """An empty folder to write in. At the end its files move into `folder`, and the files `earlier` there are gone.

    `earlier` are relative to `folder`, whose other files stay. After a failure `folder` is as it was.
    """
    partial = folder.absolute() / PARTIAL
    new, old = partial / "new", partial / "old"
    shutil.rmtree(partial, ignore_errors=True)
    with _failure_named(folder, partial), contextlib.ExitStack() as undo:
        _make_folder(folder, undo)
        undo.callback(shutil.rmtree, partial, ignore_errors=True)
        new.mkdir(parents=True)
        yield new
        written = sorted(path.relative_to(new) for path in new.rglob("*") if path.is_file())
        for name in dict.fromkeys([*written, *map(Path, earlier)]):
            if (folder / name).is_file() and not name.is_absolute() and ".." not in name.parts:
                _move(folder / name, old / name, undo)
        for name in written:
            _move(new / name, folder / name, undo)
        undo.pop_all()
    for emptied in sorted(old.rglob("*/"), reverse=True):
        _remove_if_empty(folder / emptied.relative_to(old))
    shutil.rmtree(partial, ignore_errors=True)


def _move(source: Path, target: Path, undo: contextlib.ExitStack) -> None:
    _make_folder(target.parent, undo)
    source.rename(target)
    undo.callback(target.rename, source)


def _make_folder(folder: Path, undo: contextlib.ExitStack) -> None:
    for missing in [each for each in (*reversed(folder.parents), folder) if not each.exists()]:
        missing.mkdir(exist_ok=True)
        undo.callback(_remove_if_empty, missing)


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()


@contextlib.contextmanager
def _failure_named(path: Path, partial: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.filename and partial.name not in str(error.filename):  # the caller's trouble with some other file
            raise
        reason = str(error.strerror or error).rpartition(": ")[2]
        raise OSError(error.errno, f"Cannot write {path}: {reason}") from None


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make the folder, and be its only writer."""
    import filelock  # slow to import

    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / ".lock").acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(f"Another process is writing to {folder}. Wait for it, or use another folder.") from None
    except OSError as error:
        raise InputError(
            f"Cannot lock {folder}, to keep other writers out: {error.strerror}. Use a folder on a disk that you can "
            "write to and that has locks, such as a local one."
        ) from None
    with lock:
        yield
