"""What keeps a large batch quick: memory that is used again, and threads."""

import functools
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from rj_env.compiled.threads import run_all
from rj_env.game.observation import Floats

_LEAST_SLICE = 1024  # games; a smaller slice is done before another thread has woken
_KEPT = 4
_CACHE_LINE = 64
_SMALL = 1 << 14  # floats; below this the ordinary allocator is quicker


class BufferPool:
    """Hands out uninitialised arrays of `count` floats.

    Steps return new arrays, because replay buffers keep them. Fresh megabytes from the system cost more in page faults
    than the games do, so the memory of an array that nobody refers to any more is used again.
    """

    def __init__(self, count: int) -> None:
        self._count = count
        self._buffers: list[tuple[memoryview, weakref.ref[Floats]]] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return BufferPool, (self._count,)

    def take(self) -> Floats:
        if self._count < _SMALL:
            return np.empty(self._count, np.float32)
        # Every view of an array keeps that array alive, so a dead reference means that nobody can see its memory.
        for index, (_, array) in reversed(list(enumerate(self._buffers))):
            if array() is None:
                memory = self._buffers.pop(index)[0]
                break
        else:
            spare = np.empty(4 * self._count + _CACHE_LINE, np.uint8)
            memory = spare[-spare.ctypes.data % _CACHE_LINE :].data
        fresh = np.frombuffer(memory, np.float32, self._count)
        self._buffers = [*self._buffers[1 - _KEPT :], (memory, weakref.ref(fresh))]
        return fresh


def summed_over_slices(function: Callable[[int, int], int], count: int, threads: int) -> int:
    """The sum of `function(start, stop)` over slices that cover `count` games."""
    slices, results = max(1, min(threads, count // _LEAST_SLICE)), []

    def run(index: int) -> None:
        results.append(function(count * index // slices, count * (index + 1) // slices))

    run_all([functools.partial(run, index) for index in range(slices)], slices)
    return sum(results)
