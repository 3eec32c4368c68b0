"""Processes that share out a match's games."""

import collections
import contextlib
import functools
import io
import itertools
import os
import pickle
import queue
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from typing import Any, TypeVar

import cloudpickle
import numpy as np

from rj_env.bots import Bot, load_bot
from rj_env.errors import InputError, whole_number
from rj_env.networks.agreement import sample_positions
from rj_env.worker import Worker, WorkerDied, with_our_imports

Task = TypeVar("Task")
Result = TypeVar("Result")
OnProgress = Callable[[float], None]  # is told the share of the work that is done

MAX_WORKERS = 256
_IN_WORKER = "RJ_IN_WORKER"
_REMEDY = 'Play with one worker, or name the bot as a file, or as "module:callable" in a module that is not the script.'
_POLL_SECONDS = 0.2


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
        self, work: Callable[[Task, OnProgress], Result], tasks: Sequence[Task], progress: OnProgress | None = None
    ) -> Iterator[Result]:
        """`work` on each task, in order. `progress` is called in the caller's thread."""
        try:
            _Pickler(file := io.BytesIO()).dump(work)
            packed = file.getvalue()
        except Exception as error:
            raise InputError(f"A bot cannot be copied to the workers ({error}). {_REMEDY}") from None
        while len(self._processes) < min(self.count, len(tasks)):
            self._processes.append(Worker(with_our_imports() | {_IN_WORKER: "1"}))
            self._idle.put(self._processes[-1])
        shares = [0.0] * len(tasks)
        asked = (
            self._threads.submit(self._ask, packed, task, functools.partial(shares.__setitem__, index))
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

    def _ask(self, packed: bytes, task: object, report: OnProgress) -> Any:
        process = self._idle.get()
        try:
            return process.call(_perform, sys.path, packed, task, listener=report)
        except WorkerDied as error:
            raise ChildProcessError(f"A worker died. {error} If it ran out of memory, use fewer workers.") from None
        finally:
            self._idle.put(process)


def worker_pool(workers: int | Workers) -> contextlib.AbstractContextManager[Workers]:
    """So many workers until the block ends. Those of an outer block are lent, and go on living."""
    return contextlib.nullcontext(workers) if isinstance(workers, Workers) else contextlib.closing(Workers(workers))


class _Pickler(cloudpickle.Pickler):
    """A bot from "module:callable" that cannot be copied, as with a lock or an open file, is loaded by that name."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Bot) and value.origin.reference:
            try:
                pickle.loads(cloudpickle.dumps(value))
            except Exception:
                return _loaded, (value.origin.name, value.name, value.seed, _trial_moves(value))
        return super().reducer_override(value)


def _loaded(source: str, name: str, seed: int, moves: list[int] | None) -> Bot:
    bot = load_bot(source).named(name, seed)
    if _trial_moves(bot) != moves:
        raise InputError(f"{source} plays other moves when it is imported anew, so save it as it is now")
    return bot


def _trial_moves(bot: Bot) -> list[int] | None:
    """None for a bot that does not take every number of dice."""
    positions = sample_positions()[::4]
    with contextlib.suppress(Exception):
        return bot.act(positions, np.linspace(0, 1, len(positions), endpoint=False)).tolist()
    return None


def _perform(path: list[str], packed: bytes, task: object, report: OnProgress) -> Any:
    sys.path[:] = path
    return _unpacked(packed)(task, report)


@functools.lru_cache(1)
def _unpacked(packed: bytes) -> Any:
    try:
        return pickle.loads(packed)
    except Exception as error:
        raise InputError(f"A worker cannot rebuild a bot ({error}). {_REMEDY}") from None
