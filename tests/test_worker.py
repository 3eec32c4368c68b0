import contextlib
import os
import subprocess
import sys
import time

import psutil
import pytest

from rj_env.worker import Worker, WorkerDied


@pytest.mark.skipif(sys.platform == "win32", reason="forks")
def test_a_forked_child_neither_hides_a_workers_death_nor_outlives_it():
    def die(tell):
        if child := os.fork():
            tell(child)
            os._exit(3)
        time.sleep(600)

    children = []
    with contextlib.closing(Worker(os.environ)) as worker, pytest.raises(WorkerDied, match="status 3"):
        worker.call(die, listener=lambda pid: children.append(psutil.Process(pid)))
    while children[0].is_running() and children[0].status() != psutil.STATUS_ZOMBIE:
        assert time.time() < children[0].create_time() + 60
        time.sleep(0.01)


def test_without_process_groups_what_a_worker_started_ends_with_it(monkeypatch):
    worker = Worker(os.environ)
    started = worker.call(lambda: subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"]).pid)
    child = psutil.Process(started)
    with monkeypatch.context() as patched:
        patched.setattr(sys, "platform", "win32")
        worker.close()
    while child.is_running() and child.status() != psutil.STATUS_ZOMBIE:
        assert time.time() < child.create_time() + 30
        time.sleep(0.01)
