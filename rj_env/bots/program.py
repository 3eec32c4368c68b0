"""Another program, which answers each line that it is sent with one line."""

import collections
import contextlib
import functools
import os
import queue
import shlex
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any, TypeVar

from rj_env.errors import InputError, real_number

Answer = TypeVar("Answer")

TIMEOUT_VARIABLE, DEFAULT_TIMEOUT = "RJ_CMD_TIMEOUT", 30  # seconds for one answer; the first gets twice as many

_MAX_LINE = 1 << 16
_LAST_LINES, _SHOWN = 5, 200  # how many an error quotes, and how much of each
_GRACE = 1  # seconds in which a program may end by itself
# This leads the program's process group, and ends all of it on a byte or the end of its input: also if we are killed.
_WATCHDOG = "import os, signal; os.read(0, 1); os.killpg(0, signal.SIGKILL)"


class Program:
    """Starts `command`, without a shell, when it is first asked. It lives as long as this object, or until it fails."""

    def __init__(self, command: str) -> None:
        try:
            self._arguments = shlex.split(command)
            self._timeout = float(os.environ.get(TIMEOUT_VARIABLE) or DEFAULT_TIMEOUT)
        except ValueError as error:
            raise InputError(f"Cannot read the command or {TIMEOUT_VARIABLE}: {error}.") from None
        if not self._arguments or "\0" in command:
            raise InputError('Write a command after cmd=, such as "cmd=./my_bot --engine".')
        real_number(TIMEOUT_VARIABLE, self._timeout, 0.001, 10**6)
        self._command, self._lock = command, threading.Lock()
        self._process: _Process | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _shared, (self._command,)

    def ask(self, lines: Sequence[str], read: Callable[[int, str], Answer]) -> list[Answer]:
        """Send all `lines` at once, and `read` each answer with its index. Any failure ends the process."""
        with self._lock:
            if not (self._process and self._process.parent == os.getpid()):  # a fork needs its own
                self._process = _Process(self._arguments)
            process = self._process
            try:
                return [read(*numbered) for numbered in enumerate(process.answers(lines, self._timeout))]
            except BaseException as error:
                self._process = None
                last_lines = process.stop()
                if isinstance(error, InputError) and last_lines:
                    raise InputError(f"{error} Its last lines: {' | '.join(last_lines)}") from None
                raise

    def close(self) -> None:
        with self._lock:
            process, self._process = self._process, None
            if process and process.parent == os.getpid():
                process.stop()


@functools.cache
def _shared(command: str) -> Program:
    """A worker gets a copy of the bot with each task, and keeps one process for all."""
    return Program(command)


class _Process:
    def __init__(self, arguments: list[str]) -> None:
        self.parent = os.getpid()
        pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        watchdog = subprocess.Popen([sys.executable, "-ISc", _WATCHDOG], process_group=0, **pipes)
        try:
            self._child = subprocess.Popen(arguments, process_group=watchdog.pid, **pipes)
        except OSError as error:
            watchdog.communicate(b"!")
            raise InputError(
                f"It cannot be started: {error.strerror}. Name a program on PATH, or give its path, such as ./my_bot."
            ) from None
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
        try:
            answer = self._answers.get(timeout=timeout)
        except queue.Empty:
            raise InputError(
                f"It gave no answer in {timeout:g} s. It must flush each line. If it is just slow, set the "
                f"environment variable {TIMEOUT_VARIABLE} to more seconds."
            ) from None
        if answer is None:
            self._end()
            raise InputError(f"It ended with status {self._child.returncode}, and must go on until its input ends.")
        self._last_answer = [answer]
        return answer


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
    watchdog: subprocess.Popen[bytes],
    asked: queue.SimpleQueue[bytes | None],
    answers: queue.Queue[str | None],
) -> None:
    if parent != os.getpid():
        return
    asked.put(None)
    try:
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(_GRACE)
    finally:
        child.kill()
        watchdog.communicate(b"!")
        child.wait()
    with contextlib.suppress(queue.Empty):
        while answers.get(timeout=0.01) is not None:  # frees the reader
            pass
