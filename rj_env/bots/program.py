"""Another program, which answers each line that it is sent with one line."""

import collections
import contextlib
import functools
import os
import queue
import shlex
import shutil
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any, TypeVar

import psutil

from rj_env.errors import InputError, real_number

Answer = TypeVar("Answer")

TIMEOUT_VARIABLE, DEFAULT_TIMEOUT = "RJ_CMD_TIMEOUT", 30  # seconds for one answer; the first gets twice as many

_PIPES: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
_MAX_LINE = 1 << 16
_LAST_LINES, _SHOWN = 5, 200  # how many an error quotes, and how much of each
_GRACE = 1  # seconds in which a program may end by itself
_POLL = 0.1  # seconds between two looks at whether a silent program has failed
# This ends the program's whole process group on a byte or the end of its input: also if we are killed.
_WATCHDOG = "import os, signal, sys; os.read(0, 1); os.killpg(int(sys.argv[1]), signal.SIGKILL)"


class Program:
    """Starts `command` when it is first asked: with no shell and no terminal, in the folder that is current now.

    It runs until it fails or is closed, or this object is gone.
    """

    def __init__(self, command: str, folder: str | None = None) -> None:
        try:
            self._arguments = list(map(os.path.expanduser, shlex.split(command)))
            self._timeout = float(os.environ.get(TIMEOUT_VARIABLE) or DEFAULT_TIMEOUT)
        except ValueError as error:
            raise InputError(f"Cannot read the command or {TIMEOUT_VARIABLE}: {error}.") from None
        if not self._arguments or "\0" in command:
            raise InputError('Write a command after cmd=, such as "cmd=./my_bot --engine".')
        real_number(TIMEOUT_VARIABLE, self._timeout, 0.001, 10**6)
        self._command, self._folder, self._lock = command, folder or str(Path.cwd()), threading.Lock()
        self._process: _Process | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _shared, (self._command, self._folder)

    def ask(self, lines: Sequence[str], read: Callable[[int, str], Answer]) -> list[Answer]:
        """Send all `lines` at once, and `read` each answer with its index. Any failure ends the process."""
        with self._lock:
            if not (self._process and self._process.parent == os.getpid()):  # a fork needs its own
                self._process = _Process(self._arguments, self._folder)
            process = self._process
            try:
                return [read(*numbered) for numbered in enumerate(process.answers(lines, self._timeout))]
            except BaseException as error:
                self._process = None
                last_lines = process.stop()
                if not isinstance(error, InputError):
                    raise
                crlf = " Its script has Windows line ends (CRLF), which may be the cause: save it with LF."
                shown = f" Its last lines: {' | '.join(last_lines)}" if last_lines else ""
                raise InputError(f"{error}{crlf * bool(process.crlf_interpreter)}{shown}") from None

    def close(self) -> None:
        with self._lock:
            process, self._process = self._process, None
            if process and process.parent == os.getpid():
                process.stop()


@functools.cache
def _shared(command: str, folder: str) -> Program:
    """A worker gets a copy of the bot with each piece of work, and keeps one process for all."""
    return Program(command, folder)


def _crlf_interpreter(program: str) -> list[str]:
    """What runs an executable script whose lines end in CRLF. The system would take the CR for a part of that name."""
    with contextlib.suppress(OSError), Path(shutil.which(program) or os.devnull).open("rb") as file:
        if (line := file.readline(_MAX_LINE)).startswith(b"#!") and line.endswith(b"\r\n"):
            return os.fsdecode(line[2:]).strip().split(maxsplit=1)
    return []


class _Process:
    """In a session of its own, so that a prompt for a password fails, where it would otherwise stop the program."""

    def __init__(self, arguments: list[str], folder: str) -> None:
        name, *others = arguments
        program = (shutil.which(name) or name) if Path(name).name == name else str(Path(folder, name))
        self.parent, self.crlf_interpreter, watchdog = os.getpid(), _crlf_interpreter(program), None
        try:
            command = [*self.crlf_interpreter, program, *others]
            self._child = subprocess.Popen(command, cwd=folder, start_new_session=True, **_PIPES)
        except OSError as error:
            remedy = "Name a program on PATH, or give its path, such as ./my_bot."
            if Path(program).is_absolute() and Path(program).is_file():
                remedy = "Make it executable (chmod +x), and begin a script with #! and a program that exists."
            raise InputError(f"It cannot be started: {error.strerror}. {remedy}") from None
        if hasattr(os, "killpg"):
            watching = [sys.executable, "-ISc", _WATCHDOG, str(self._child.pid)]
            watchdog = subprocess.Popen(watching, start_new_session=True, **_PIPES)
        self._asked: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._answers: queue.Queue[str | None] = queue.Queue(1024)
        self._errors: collections.deque[str] = collections.deque(maxlen=_LAST_LINES)
        self._last_answer: list[str] = []
        self._threads = [
            threading.Thread(target=_write, args=(self._asked, self._child.stdin), daemon=True),
            threading.Thread(target=_read_answers, args=(self._child.stdout, self._answers), daemon=True),
            threading.Thread(target=_read, args=(self._child.stderr, self._errors.append), daemon=True),
        ]
        for thread in self._threads:
            thread.start()
        self._end = weakref.finalize(self, _end, self.parent, self._child, watchdog, self._asked, self._answers)

    def answers(self, lines: Sequence[str], timeout: float) -> Iterator[str]:
        if self._last_answer and not self._answers.empty():
            self._next(timeout)
            raise InputError("It wrote more than one line for a position. Write all else to standard error.")
        self._asked.put("".join(f"{line}\n" for line in lines).encode())
        return (self._next(timeout) for _ in lines)

    def stop(self) -> list[str]:
        """Gives the last lines of its standard output and error."""
        self._end()
        for thread in self._threads:
            thread.join(_GRACE)
        return [line[:_SHOWN] for line in (*self._last_answer, *self._errors) if line]

    def _next(self, timeout: float) -> str:
        timeout *= 1 if self._last_answer else 2  # it may have to start, or even compile
        deadline = time.monotonic() + timeout
        while True:
            status = self._child.poll()  # the output stays open as long as any child of the program lives
            with contextlib.suppress(queue.Empty):
                if (answer := self._answers.get(timeout=min(_POLL, timeout))) is None:
                    break
                self._last_answer = [answer]
                return answer
            is_late = time.monotonic() > deadline
            if status or (is_late and status == 0):  # after a clean end, such a child may be the one that answers
                break
            if is_late:
                raise InputError(
                    f"It gave no answer in {timeout:g} s. It must flush each line. If it is just slow, set the "
                    f"environment variable {TIMEOUT_VARIABLE} to more seconds."
                )
        self._end()
        raise InputError(f"It ended with status {self._child.returncode}, and must go on until its input ends.")


def _write(asked: queue.SimpleQueue[bytes | None], pipe: IO[bytes]) -> None:
    with contextlib.suppress(OSError), pipe:  # the reader reports a program that has gone
        for lines in iter(asked.get, None):
            pipe.write(lines)
            pipe.flush()


def _read(pipe: IO[bytes], take: Callable[[str], None]) -> None:
    with pipe:
        while line := pipe.readline(_MAX_LINE):
            take(line.decode("utf-8-sig", "replace").strip())


def _read_answers(pipe: IO[bytes], answers: queue.Queue[str | None]) -> None:
    _read(pipe, answers.put)
    answers.put(None)


def _end(
    parent: int,
    child: subprocess.Popen[bytes],
    watchdog: subprocess.Popen[bytes] | None,
    asked: queue.SimpleQueue[bytes | None],
    answers: queue.Queue[str | None],
) -> None:
    if parent != os.getpid():
        return
    descendants: list[psutil.Process] = []  # Windows has no process groups, and elsewhere a child may have left its own
    with contextlib.suppress(psutil.Error):
        descendants = psutil.Process(child.pid).children(recursive=True) if child.returncode is None else []
    asked.put(None)
    try:
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(_GRACE)
    finally:
        child.kill()
        for descendant in descendants:
            with contextlib.suppress(psutil.Error):
                descendant.kill()
        if watchdog:
            watchdog.communicate(b"!")
        child.wait()
    with contextlib.suppress(queue.Empty):
        while answers.get(timeout=0.01) is not None:  # frees the reader
            pass
