"""Runs compiled code in several threads.

Numba's own `parallel=True` can kill forked workers. These are plain threads, and a forked child starts its own.
"""

import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

MAX_THREADS = 256


@functools.cache
def _workers(_process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MAX_THREADS, "rj_env")


def run_all(calls: Sequence[Callable[[], object]], threads: int) -> None:
    """Make each of the `calls` once. A thread that is free takes the next."""
    waiting = iter(calls)

    def work() -> None:
        for call in waiting:
            call()

    others = [_workers(os.getpid()).submit(work) for _ in range(min(threads, len(calls)) - 1)]
    try:
        work()
    finally:
        begun = [other for other in others if not other.cancel()]  # on a busy machine, some may not have woken yet
        errors = [other.exception() for other in begun]  # waits for each
    for error in filter(None, errors):
        raise error
