import json
import sys
import time
from pathlib import Path

import pytest

from rj_training.benchmark import running
from rj_training.reports import pictures

QUICK = "scoring: {games: 40, curve_points: 2, curve_games: 4}\n"
ALGORITHMS = """
import os, pathlib, signal, subprocess, sys, time
from rj_training.runs import Progress

print("GPUs:", repr(os.environ.get("CUDA_VISIBLE_DEVICES")), file=sys.stderr)

def first_move(settings, state):
    import bench_moves
    yield Progress(settings.steps, bench_moves.first)

def learns_a_table(settings, state):
    import bench_moves
    yield Progress(settings.steps, bench_moves.first, {}, lambda: {"note": "WHAT-IT-LEARNED"})

def reads_a_file(settings, state):
    pathlib.Path(settings.algorithm).absolute().read_bytes()

def fails_on_seed_1(settings, state):
    if settings.seed == 1 and not os.environ.get("MENDED"):
        raise RuntimeError("out of ideas")
    yield from first_move(settings, state)

def killed(settings, state):
    print("last words")
    os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))

def kills_its_parent(settings, state):
    os.kill(os.getppid(), signal.SIGKILL)
    time.sleep(600)

def kills_rays_worker(settings, state):
    import psutil
    with open(os.environ["TRIES"], "a") as tries:
        tries.write("x")
    psutil.Process().parent().parent().kill()
    time.sleep(600)

def a_module(settings, state):
    import torch
    yield Progress(settings.steps, torch.nn.Sequential(torch.nn.LayerNorm(112), torch.nn.Linear(112, 48)))

def hangs(settings, state):
    hold = "import filelock, time; (lock := filelock.FileLock('held')).acquire(); open('ready', 'w'); time.sleep(600)"
    subprocess.run([sys.executable, "-c", hold])
"""
NETWORK = """
import torch

class Mine(torch.nn.Linear):
    def __init__(self):
        super().__init__(112, 49)

    def forward(self, observations):
        outputs = super().forward(observations)
        return outputs[:, :48], outputs[:, 48]
"""
ON_A_DEVICE = "algorithms={gpu: {algorithm: 'bench_algorithms:first_move', device: %s}}"
RJ = [sys.executable, "-m", "rj_training.cli"]
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """The current folder, with a user's algorithms and a config."""
    lab = tmp_path / "lab"
    lab.mkdir()
    (lab / "bench_algorithms.py").write_text(ALGORITHMS)
    (lab / "bench_moves.py").write_text("def first(observations, masks):\n    return masks.argmax(axis=1)\n")
    (lab / "bench_network.py").write_text(NETWORK)
    (lab / "b.yaml").write_text(QUICK + "steps: 200\nseeds: 1\ntasks: 2\nalgorithms: [bench_algorithms:first_move]\n")
    monkeypatch.chdir(lab)
    monkeypatch.syspath_prepend(lab)
    yield lab
    forget_modules()


def forget_modules():
    """As a new process would."""
    for module in ("bench_algorithms", "bench_moves", "bench_network"):
        sys.modules.pop(module, None)


@pytest.fixture
def performed(monkeypatch):
    """Makes runs in this process and draws nothing, which is quicker. Gives the list of runs made."""
    names = []

    def run_here(jobs, root, workers):
        for job in jobs:
            names.append(str(job))
            job.perform(root)
            yield job

    monkeypatch.setattr(running, "run_locally", run_here)
    monkeypatch.setattr(pictures, "draw", lambda summary, folder: [])
    return names


def results(folder="out"):
    return json.loads(Path(folder, "results.json").read_text())


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)
