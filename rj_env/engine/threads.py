"""Runs compiled code on slices of a batch in several threads.

Numba's own `parallel=True` can kill forked workers. These are plain threads, and a forked child starts its own.
"""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

MAX_THREADS = 256
_LEAST_SLICE = 1024  # games; a smaller slice is done before another thread has woken


@functools.cache
def _workers(_process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MAX_THREADS, "rj_env")


def summed_over_slices(function: Callable[[int, int], int], count: int, threads: int) -> int:
    """The sum of `function(start, stop)` over slices that cover `count` games."""
    slices = max(1, min(threads, count // _LEAST_SLICE))
    cuts = [count * index // slices for index in range(slices + 1)]
    others = [_workers(os.getpid()).submit(function, *cuts[index : index + 2]) for index in range(1, slices)]
    try:
        return function(cuts[0], cuts[1]) + sum(other.result() for other in others)
    finally:
        wait(others)
