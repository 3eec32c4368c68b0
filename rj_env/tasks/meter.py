"""What training takes in this process, measured from outside: steps, time, and the trained levels that it meets."""

import collections
import contextlib
import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Self

import psutil

from rj_env.bots import ladder
from rj_env.engine.batch import steps_taken
from rj_env.envs.opponents import opponents_moves

_UNTRAINED = ("random-v1", "greedy-v1")


@dataclass
class Cost:
    steps: float = 0
    seconds: float = 0
    cpu_seconds: float = 0
    opponents: collections.Counter[str] = field(default_factory=collections.Counter)  # their moves

    @classmethod
    def so_far(cls, with_children: bool = True) -> Self:
        """The whole process's, from some moment on. Finding its children's CPU time takes milliseconds."""
        cpu_seconds = _cpu_seconds() if with_children else time.process_time()
        return cls(steps_taken(), time.perf_counter(), cpu_seconds, opponents_moves().copy())

    def add(self, start: "Cost", end: "Cost", share: float = 1) -> None:
        """Take on a share of what was spent between two readings."""
        self.steps += share * (end.steps - start.steps)
        self.seconds += share * (end.seconds - start.seconds)
        self.cpu_seconds += share * max(end.cpu_seconds - start.cpu_seconds, 0)
        self.opponents += end.opponents - start.opponents


class Meter:
    """Shares what the process spends evenly among the runs that are open at the time."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._open: dict[object, Cost] = {}
        self._shared: set[object] = set()
        self._last, self._is_paused = Cost(), False

    @property
    def runs(self) -> list[object]:
        return list(self._open)

    def start(self, run: object) -> None:
        with self.paused():
            self._open[run] = Cost()
            if len(self._open) > 1:
                self._shared.update(self._open)

    def cost_of(self, run: object) -> tuple[Cost, bool]:
        """Its share up to the last pause, and whether it ever had to share."""
        return self._open[run], run in self._shared

    def stop(self, run: object) -> None:
        with self.paused():
            self._open.pop(run, None)
            self._shared.discard(run)

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """Time that is spent inside is no run's. Steps still count, since another thread may be training."""
        with self._lock:
            if self._is_paused:
                yield
                return
            now = Cost.so_far()
            for cost in self._open.values():
                cost.add(self._last, now, 1 / len(self._open))
            self._last, self._is_paused = now, True
            try:
                yield
            finally:
                self._is_paused = False
                self._last.seconds, self._last.cpu_seconds = time.perf_counter(), _cpu_seconds()


def trained_levels(names: Iterable[str]) -> list[str]:
    """The levels among these bots that were trained or solved, whatever options they have."""
    bare = {name.partition("@")[0] for name in names}
    return sorted(name for name in bare if ladder.versioned(name) == name and name not in _UNTRAINED)


def _cpu_seconds() -> float:
    this = psutil.Process()
    total = time.process_time() + sum(this.cpu_times()[2:4])  # of the children that have ended
    for child in this.children(recursive=True):
        with contextlib.suppress(psutil.Error):
            total += sum(child.cpu_times()[:4])
    return total
