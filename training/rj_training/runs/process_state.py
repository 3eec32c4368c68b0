"""What a run shares with the rest of its process: the global random generators, torch's settings, and signals."""

import contextlib
import random
import signal
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from rj_training.runs.settings import State

_ONE_RUN_AT_A_TIME = threading.RLock()
_INTERRUPTS = (signal.SIGINT, signal.SIGTERM)
# From a scheduler or a closed terminal. One that is ignored, as under nohup, or that has a handler, is left alone.
_NOTICES = [getattr(signal, name) for name in ("SIGHUP", "SIGUSR1", "SIGUSR2") if hasattr(signal, name)]


class ProcessState:
    """Inside `with`, the run has all that to itself, and runs in other threads wait. Afterwards it is as it was."""

    def __init__(self, device: str, threads: int) -> None:
        self._device = torch.device(device)
        self._waiting: tuple[State | None, int, torch.dtype, bool] = None, threads, torch.float32, True

    def __enter__(self) -> "ProcessState":
        _ONE_RUN_AT_A_TIME.acquire()
        self._swap()
        return self

    def __exit__(self, *_: object) -> None:
        self._swap()
        _ONE_RUN_AT_A_TIME.release()

    @contextlib.contextmanager
    def released(self) -> Iterator[None]:
        """For the caller's own code, in the middle of a run."""
        self.__exit__()
        try:
            yield
        finally:
            self.__enter__()

    def rng_state(self) -> State:
        """Of the generators of Python, NumPy, torch, and the run's device."""
        numpy: Any = np.random.get_state()  # noqa: NPY002
        state = {"python": random.getstate(), "numpy": (numpy[0], numpy[1].tolist(), *numpy[2:])}
        if self._device.type != "cpu":
            state[self._device.type] = torch.get_device_module(self._device).get_rng_state(self._device)
        return state | {"torch": torch.get_rng_state()}

    def set_rng_state(self, state: State) -> None:
        random.setstate(state["python"])
        np.random.set_state(state["numpy"])  # noqa: NPY002
        torch.set_rng_state(state["torch"])
        if self._device.type in state:  # a run may resume on another kind of device
            torch.get_device_module(self._device).set_rng_state(state[self._device.type], self._device)

    @contextlib.contextmanager
    def forked_rng(self, seed: int) -> Iterator[None]:
        """Draws inside depend on `seed` alone, and those afterwards are as if there had been none."""
        state = self.rng_state()
        seed_everything(seed)
        try:
            yield
        finally:
            self.set_rng_state(state)

    def _swap(self) -> None:
        rng, threads, dtype, gradients = self._waiting
        self._waiting = self.rng_state(), torch.get_num_threads(), torch.get_default_dtype(), torch.is_grad_enabled()
        if rng:
            self.set_rng_state(rng)
        if threads != torch.get_num_threads():
            torch.set_num_threads(threads)
        torch.set_default_dtype(dtype)
        torch.set_grad_enabled(gradients)


def seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    torch.manual_seed(seed)  # on every device


class Stopped(KeyboardInterrupt):
    """A signal ended the run, after a checkpoint."""

    def __init__(self, message: str, number: int) -> None:
        super().__init__(message)
        self.status = 128 + number


@contextlib.contextmanager
def signals_deferred() -> Iterator[list[int]]:
    """Notes the signals in a list, so that a run can finish its round and save it.

    A second Ctrl-C or SIGTERM acts at once.
    """
    received: list[int] = []
    numbers = [*_INTERRUPTS, *(number for number in _NOTICES if signal.getsignal(number) == signal.SIG_DFL)]
    in_main = threading.current_thread() is threading.main_thread()
    usual = {number: signal.getsignal(number) or signal.SIG_DFL for number in numbers if in_main}

    def note(number: int, _: object) -> None:
        received.append(number)
        for each in _INTERRUPTS if number in _INTERRUPTS else ():
            signal.signal(each, usual[each])

    for number in usual:
        signal.signal(number, note)
    try:
        yield received
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
