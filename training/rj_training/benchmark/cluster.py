"""Runs jobs on a Ray cluster. A node needs rj-env and nothing else: code goes out with a job, and files come back."""

import collections
import contextlib
import logging
import os
import socket
import tempfile
import urllib.parse
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any

from rj_env.errors import InputError, needs_extra, quoted
from rj_env.files import write_whole
from rj_env.tasks.task import RESULT_FILE
from rj_training.benchmark.job import Job
from rj_training.benchmark.processes import POLL_SECONDS, run_locally

_CONNECT_SECONDS = 5
_CANCEL_SECONDS = 10


def run_on_ray(jobs: Sequence[Job], root: Path, workers: int | None, address: str) -> Generator[Job | None, None, None]:
    """As `run_locally`, once it has joined the cluster. Without `workers`, every CPU there takes a run."""
    on_gpus = [job for job in jobs if job.needs_gpu]
    if numbered := [job for job in on_gpus if job.device not in ("cuda", "cuda:0")]:
        raise InputError(
            f"Ray chooses each run's GPU. Give {quoted(numbered[0].name)} the device cuda, with no number."
        )
    ray = _connected(address.strip())
    if on_gpus and not ray.cluster_resources().get("GPU"):  # such a run would wait for ever
        ray.shutdown()
        raise InputError(
            f"{quoted(on_gpus[0].name)} has the device cuda, and the cluster has no GPU. "
            "Start a node that has one, or use device: cpu."
        )
    return _ended(ray, jobs, root, workers)


def _ended(ray: Any, jobs: Sequence[Job], root: Path, workers: int | None) -> Generator[Job | None, None, None]:
    remote = ray.remote(num_cpus=1, max_retries=0)(_files_of)
    waiting = collections.deque(jobs)
    running: dict[Any, Job] = {}
    try:
        while waiting or running:
            while waiting and len(running) < (workers or len(jobs)):
                job = waiting.popleft()
                running[remote.options(num_gpus=int(job.needs_gpu)).remote(job)] = job
            yield None
            for task in ray.wait(list(running), timeout=POLL_SECONDS)[0]:
                job = running.pop(task)
                try:
                    _write_files(root, ray.get(task))
                except ray.exceptions.RayError as error:
                    _write_files(root, {job.log.as_posix(): str(error).encode(errors="replace")})
                    job.write_failure(root, f"Ray reported {type(error).__name__}.")
                yield job
    finally:
        for task in running:
            ray.cancel(task)
        ray.wait(list(running), num_returns=max(len(running), 1), timeout=_CANCEL_SECONDS)
        ray.shutdown()


def _files_of(job: Job) -> dict[str, bytes]:
    """On a node: run the job in the same kind of process as locally, and return every file that it wrote."""
    with tempfile.TemporaryDirectory(prefix="rj-") as temporary:
        code, root = Path(temporary, "code"), Path(temporary, "out")
        code.mkdir()
        _write_files(code, job.code)
        with contextlib.closing(run_locally([job], root, 1, cwd=code, env=os.environ)) as finished:
            next(filter(None, finished))
        return {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def _write_files(root: Path, files: dict[str, bytes]) -> None:
    """The result comes last, since it says that the rest is there."""
    for path in sorted(files, key=lambda path: path.endswith(RESULT_FILE)):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        write_whole(root / path, files[path])


def _connected(address: str) -> Any:
    if address != "auto":
        _check_listening(address)
    with needs_extra("ray", "A cluster"):
        import ray
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, RuntimeError, ValueError) as error:
        raise InputError(f"Cannot join the Ray cluster at {quoted(address)}: {error}") from None
    return ray


def _check_listening(address: str) -> None:
    """Ray itself would try a wrong address for minutes."""
    try:
        parts = urllib.parse.urlsplit(address if address.startswith("ray://") else f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not (host and port):
        raise InputError(f"A Ray address is HOST:PORT, ray://HOST:PORT or auto, not {quoted(address)}.")
    try:
        socket.create_connection((host, port), _CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"No Ray cluster answers at {quoted(address)} ({error}). Start one with `ray start --head`."
        ) from None
