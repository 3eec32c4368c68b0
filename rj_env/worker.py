"""A process that calls functions for its parent. It runs this file, so the caller's script needs no guard.

It reads requests from its standard input. As soon as that closes, as when the parent is killed, it ends, and so does
every process that it started. Neither multiprocessing's pools nor loky's do that, and one death breaks them whole.
"""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, Any

import cloudpickle
import psutil

ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS")} | {"VECLIB_MAXIMUM_THREADS": "1"}


class WorkerDied(ChildProcessError):
    """Before it answered."""


class Worker:
    """What it prints goes to this process's standard error."""

    def __init__(self, env: Mapping[str, str], cwd: Path | None = None) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-u", __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=cwd,
            env={**env, **ONE_THREAD},
            start_new_session=True,  # Ctrl-C is for the parent, which then ends it
        )

    def call(self, function: Callable[..., Any], *arguments: Any, listener: Callable[[Any], None] | None = None) -> Any:
        """`function(*arguments)` in the worker. With a `listener`, one more argument is a function that calls it."""
        process = self._process
        assert process.stdin and process.stdout
        request = cloudpickle.dumps((function, arguments, listener is not None))
        try:
            _send(process.stdin, request)
            while (reply := pickle.load(process.stdout))[0] == "told" and listener:
                listener(reply[1])
        except (EOFError, OSError, pickle.UnpicklingError):
            raise WorkerDied(ended_how(process.wait())) from None
        if reply[0] == "raised":
            raise reply[1]
        return reply[1]

    def close(self) -> None:
        """Any thread may call this, and a `call` that is waiting then raises."""
        kill_group(self._process.pid)
        self._process.kill()
        with contextlib.suppress(OSError), self._process:  # closes its pipes
            pass
        self._process.wait()


def with_our_imports() -> dict[str, str]:
    """This process's environment, in which a worker can import all that this one can."""
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}


def ended_how(status: int) -> str:
    cause = f"with status {status}" if status >= 0 else f"by signal {-status} ({signal.strsignal(-status)})"
    return f"Its process was ended {cause}."


def leave_nothing_behind() -> None:
    """End this process, which leads a group, with its threads and all that it started."""
    kill_group(os.getpid())
    os._exit(1)


def kill_group(leader: int) -> None:
    """Windows has no process groups, so there this ends the leader's descendants."""
    with contextlib.suppress(ProcessLookupError, PermissionError, psutil.Error):
        if sys.platform != "win32":
            os.killpg(leader, signal.SIGKILL)
        else:
            for descendant in psutil.Process(leader).children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    descendant.kill()


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(cloudpickle.dumps(message))
    pipe.flush()


def _serve() -> None:
    requests, replies, nothing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"), os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)  # what a user's code reads or prints stays out of the pipes
    os.dup2(2, 1)
    if sys.platform != "win32":  # a forked child that kept the pipe open would hide this one's death
        os.register_at_fork(after_in_child=lambda: os.dup2(nothing, replies.fileno(), inheritable=False))
    waiting: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                waiting.put(pickle.load(requests))  # bytes, so that this thread never waits for an import
        finally:
            leave_nothing_behind()

    def tell(message: object) -> None:
        _send(replies, ("told", message))

    threading.Thread(target=listen, daemon=True).start()
    while True:
        try:
            function, arguments, is_heard = pickle.loads(waiting.get())
            reply = "returned", function(*arguments, tell) if is_heard else function(*arguments)
        except Exception as error:
            reply = "raised", _portable(error)
        _send(replies, reply)


def _portable(error: Exception) -> Exception:
    """The error with the worker's traceback as a note, or its words alone if it cannot be copied."""
    story = "".join(traceback.format_exception(error))
    try:
        error = pickle.loads(cloudpickle.dumps(error))
    except Exception:
        error = RuntimeError(f"{type(error).__name__}: {error}")
    error.add_note(f"In a worker:\n{story}")
    return error


if __name__ == "__main__":
    _serve()
