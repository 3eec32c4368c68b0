"""Processes that share out a match's games."""

import collections
import contextlib
import functools
import inspect
import itertools
import os
import pickle
import queue
import sys
import sysconfig
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle

from rj_env.errors import InputError, whole_number
from rj_env.worker import Worker, WorkerDied, with_our_imports

Task = TypeVar("Task")
Output = TypeVar("Output")
OnProgress = Callable[[float], None]  # is told the share of the work that is done

MAX_WORKERS = 256
_IN_WORKER = "RJ_IN_WORKER"
_POLL_SECONDS = 0.2
_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


class NotCopied(InputError):
    """The workers cannot have the very code and data that this process holds."""

    @classmethod
    def because(cls, cause: object) -> "NotCopied":
        return cls(f"A bot cannot be copied to the workers ({cause}). Save it as a bot file, or use one worker.")


class Workers:
    """Up to `count` processes, started when they are first needed and ended by `close`."""

    def __init__(self, count: object) -> None:
        self.count = whole_number("workers", count, 1, MAX_WORKERS)
        if _IN_WORKER in os.environ:  # a bot's module may play a match of its own when it is imported
            self.count = 1
        self._threads = futures.ThreadPoolExecutor(self.count)  # one talks to each process
        self._processes: list[Worker] = []
        self._idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()

    def map(
        self, work: Callable[[Task, OnProgress], Output], tasks: Sequence[Task], progress: OnProgress | None = None
    ) -> Iterator[Output]:
        """`work` on each task, in order. `progress` is called in the caller's thread.

        What it uses of the user's own modules is copied as it is now. An import would bring neither the weights that
        were loaded into a module nor the code from before an edit, so the workers cannot import those.
        """
        own = _own_modules()
        perform = functools.partial(_perform, list(sys.path), own, _packed(work, own))
        while len(self._processes) < min(self.count, len(tasks)):
            self._processes.append(Worker(with_our_imports() | {_IN_WORKER: "1"}))
            self._idle.put(self._processes[-1])
        shares = [0.0] * len(tasks)
        asked = (
            self._threads.submit(self._ask, perform, task, functools.partial(shares.__setitem__, index))
            for index, task in enumerate(tasks)
        )
        ahead = collections.deque(itertools.islice(asked, 4 * self.count))  # bounds the results that wait in memory
        while ahead:
            unfinished = [each for each in ahead if not each.done()]
            if not ahead[0].done():
                futures.wait(unfinished, _POLL_SECONDS, futures.FIRST_COMPLETED)
            for each in ahead:
                if each.done():
                    each.result()  # a failure need not wait for its turn
            if progress:
                progress(sum(shares) / len(tasks))
            if ahead[0].done():
                ahead.extend(itertools.islice(asked, 1))
                yield ahead.popleft().result()

    def close(self) -> None:
        for process in self._processes:
            process.close()
        self._threads.shutdown(cancel_futures=True)

    def _ask(self, perform: Callable[..., Any], task: object, report: OnProgress) -> Any:
        process = self._idle.get()
        try:
            return process.call(perform, task, listener=report)
        except WorkerDied as error:
            raise ChildProcessError(f"A worker died. {error} If it ran out of memory, use fewer workers.") from None
        finally:
            self._idle.put(process)


def worker_pool(workers: int | Workers) -> contextlib.AbstractContextManager[Workers]:
    """So many workers until the block ends. Those of an outer block are lent, and go on living."""
    return contextlib.nullcontext(workers) if isinstance(workers, Workers) else contextlib.closing(Workers(workers))


def _own_modules() -> set[str]:
    """The names of the imported modules that are neither Python's, nor an installed library's, nor ours."""
    standard, own = Path(sysconfig.get_path("stdlib")), set()
    for name, module in list(sys.modules.items()):
        file = inspect.getattr_static(module, "__file__", None)  # a lazy module must not wake
        if isinstance(file, str) and name.partition(".")[0] not in ("rj_env", "rj_training", "__main__"):
            path = Path(file)
            if path.is_absolute() and _LIBRARY_FOLDERS.isdisjoint(path.parts) and not path.is_relative_to(standard):
                own.add(name)
    return own


def _packed(work: object, own: set[str]) -> bytes:
    try:
        with contextlib.ExitStack() as stack:
            for name in own - cloudpickle.list_registry_pickle_by_value():
                if getattr(module := sys.modules[name], "__name__", None) == name and inspect.ismodule(module):
                    cloudpickle.register_pickle_by_value(module)
                    stack.callback(cloudpickle.unregister_pickle_by_value, module)
            return cloudpickle.dumps(work)
    except Exception as error:
        raise NotCopied.because(error) from None


def _perform(path: list[str], own: set[str], packed: bytes, task: object, report: OnProgress) -> Any:
    sys.path[:] = path
    sys.modules.update(dict.fromkeys(own))  # type: ignore[arg-type]  # None makes an import fail
    try:
        work = _unpacked(packed)
    except Exception as error:
        raise NotCopied.because(error) from None
    try:
        return work(task, report)
    except ModuleNotFoundError as error:
        if error.name not in own:
            raise
        raise NotCopied.because(f"it imports {error.name} as it plays") from None


_unpacked = functools.lru_cache(1)(pickle.loads)
