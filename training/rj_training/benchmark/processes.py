"""Runs jobs on this machine, each in a process of its own, so that one's death is not another's.

One worker supervises them. It imports, compiles and solves once, and forks each run from that state. It never runs a
user's code or trains, so a run finds nothing of an earlier one.
"""

import collections
import contextlib
import gc
import importlib
import multiprocessing
import os
import queue
import sys
import threading
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent import futures
from multiprocessing import connection
from pathlib import Path
from typing import Any, NamedTuple

import torch

from rj_env.arena import play_match
from rj_env.errors import InputError
from rj_env.game import arrays
from rj_env.game.families import Family
from rj_env.networks.agreement import sample_positions
from rj_env.solver import move_values
from rj_env.tasks.task import EXPERT, RESULT_FILE
from rj_env.worker import Worker, ended_how, kill_group, leave_nothing_behind, with_our_imports
from rj_training.algorithms import NAMES, find
from rj_training.benchmark.job import Job, compile_environments

POLL_SECONDS = 0.2
_GPUS = "CUDA_VISIBLE_DEVICES"
_ENVIRONMENT = {"NUMBA_NUM_THREADS": "1", "PYTHONHASHSEED": "0", "PYTHONIOENCODING": "utf-8", "PYTHONUNBUFFERED": "1"}


class _News(NamedTuple):
    """Of a job's process: without an exit status, it has started."""

    number: int
    pid: int
    status: int | None = None


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_locally(
    jobs: Sequence[Job], root: Path, workers: int | None, cwd: Path | None = None, env: Mapping[str, str] | None = None
) -> Generator[Job | None, None, None]:
    """Yields each job once its result is under `root`, and None while it waits. Closing it ends those that run."""
    left, env = dict(enumerate(jobs)), {**(env or with_our_imports()), **_ENVIRONMENT}
    # Adam asks for a GPU's stream even on the CPU, so only a run on another device gets to see them again.
    gpus, env[_GPUS] = env.get(_GPUS), ""

    def ended(number: int, cause: str) -> Job:
        job = left.pop(number)
        if not (root / job.folder / RESULT_FILE).exists():
            job.write_failure(root, cause)
        return job

    while left:  # a supervisor that dies costs the runs that it had begun, and another takes the rest
        news: queue.SimpleQueue[_News] = queue.SimpleQueue()
        running: dict[int, int] = {}
        with futures.ThreadPoolExecutor(1) as thread, contextlib.closing(Worker(env, cwd)) as supervisor:
            work = dict(left), root.absolute(), workers or cores(), gpus
            thread.submit(supervisor.call, gc.disable)  # it keeps all that it makes, and collecting slows its imports
            call = thread.submit(supervisor.call, _supervise, *work, listener=news.put)
            try:
                while not (call.done() and news.empty()):
                    yield None
                    with contextlib.suppress(queue.Empty):
                        number, running[number], status = news.get(timeout=POLL_SECONDS)
                        if status is not None:
                            del running[number]
                            yield ended(number, ended_how(status))
            finally:
                for pid in running.values():
                    kill_group(pid)
        for number in running or list(left)[:1]:
            yield ended(number, str(call.exception()))


def _supervise(jobs: dict[int, Job], root: Path, count: int, gpus: str | None, tell: Callable[[_News], None]) -> None:
    waiting = collections.deque(jobs.items())
    running: dict[int, Any] = {}
    while waiting or running:
        if waiting and len(running) < count:
            number, job = waiting.popleft()
            forks = sys.platform == "linux" and job.device == "cpu"  # elsewhere, libraries forbid it
            if forks:
                _warm_up(job)
            context: Any = multiprocessing.get_context("fork" if forks else "spawn")
            running[number] = context.Process(target=_perform, args=(job, root, gpus))
            running[number].start()
            tell(_News(number, running[number].pid))
        else:
            connection.wait([process.sentinel for process in running.values()], POLL_SECONDS)
        for number in [number for number, process in running.items() if process.exitcode is not None]:
            process = running.pop(number)
            kill_group(process.pid)
            tell(_News(number, process.pid, process.exitcode))
            process.close()


def _warm_up(job: Job) -> None:
    """Do the slow things that every run would. Nothing here may start a thread or run a network in torch."""
    if job.checked["algorithm"] in NAMES:
        find(job.checked)  # imports it
    importlib.import_module("rj_training.networks.tracing")  # and onnx with it, which keeping a bot needs
    torch.optim.SGD([torch.zeros(1)])  # the first optimiser imports torch's compiler
    compile_environments(job.checked["dice"])
    play_match("random-v1", EXPERT, 4, 2)
    for other_rules in (False, True):
        sample_positions(other_rules)
    with contextlib.suppress(InputError):  # for want of memory, which the run then meets and reports
        for task in (run.task for run in job.runs if run.task.opponent != EXPERT):
            for rules in Family.read(task.scored_on.rules).sets:
                move_values(arrays.openings(1, task.scored_on.dice, 0, rules), task.objective or "margin")
    gc.freeze()  # or each run's collector would copy every page


def _perform(job: Job, root: Path, gpus: str | None) -> None:
    """In a group of processes of its own, which ends with the run or with the supervisor."""
    gc.enable()
    if job.device != "cpu":
        del os.environ[_GPUS]
        os.environ.update({} if gpus is None else {_GPUS: gpus})
    if sys.platform != "win32":
        os.setsid()
    threading.Thread(target=_end_with_supervisor, daemon=True).start()
    (root / job.log).parent.mkdir(parents=True, exist_ok=True)
    with (root / job.log).open("wb") as log:
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)
    multiprocessing.set_start_method(None, force=True)  # a user's algorithm may choose one
    sys.argv = ["rj", "benchmark"]  # for the run's record, which people publish
    job.perform(root)
    leave_nothing_behind()


def _end_with_supervisor() -> None:
    if supervisor := multiprocessing.parent_process():
        supervisor.join()
        leave_nothing_behind()
