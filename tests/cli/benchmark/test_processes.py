import contextlib
import signal
import subprocess
from pathlib import Path

import filelock
import pytest

from rj_env import play_match
from rj_training.benchmark import running
from rj_training.reports import pictures
from tests.benchmark.test_config import plan
from tests.cli.benchmark.conftest import RJ, posix_only, results, wait_for


@pytest.mark.slow
@posix_only
def test_a_killed_run_is_reported_and_the_next_goes_on(rj, lab, monkeypatch):
    monkeypatch.setattr(pictures, "draw", lambda summary, folder: [])
    entries = (
        "algorithms=[{name: ../../dies, algorithm: 'bench_algorithms:killed'}, 'bench_algorithms:kills_its_parent', "
        "'bench_algorithms:first_move']"
    )
    status, out, err = rj("benchmark", "b.yaml", entries, "--out", "out", "--workers", 1)
    assert status == 1 and "2 runs failed" in err and "0 of 1" in out
    dead, orphan, alive = results()["runs"]
    assert "signal 9" in orphan["error"]
    assert (dead["status"], alive["status"]) == ("failed", "finished") and "Its process" in dead["error"]
    log = next(lab.glob("out/logs/dies-*/*.txt")).read_text()
    assert "last words" in log and "GPUs: ''" in log
    assert alive["margin"] == play_match("bench_moves:first", "expert", 40, 2, 1_000_000_007).margin
    assert not list(lab.glob("*dies*")) and not list(lab.parent.glob("*dies*"))


@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGUSR1"])
def test_a_signal_stops_the_benchmark_cleanly(rj, lab, monkeypatch, name):
    ended = []

    def run_for_ever(jobs, root, workers):
        try:
            signal.raise_signal(getattr(signal, name))
            yield from [None] * 100
        except GeneratorExit:
            ended.append(True)

    monkeypatch.setattr(running, "run_locally", run_for_ever)
    usual = signal.signal(getattr(signal, name), signal.SIG_DFL)  # nohup and & ignore some
    status, _, err = rj("benchmark", "b.yaml", "--out", "out")
    assert signal.signal(getattr(signal, name), usual) == signal.SIG_DFL
    assert (status, ended) == (128 + getattr(signal, name), [True]) and "Finished runs are kept" in err


@pytest.mark.slow
@posix_only
def test_a_benchmark_that_is_killed_leaves_no_process_behind(rj, lab):
    command = ["benchmark", "b.yaml", "algorithms=bench_algorithms:hangs", "--out", "out"]
    process = subprocess.Popen([*RJ, *command])
    try:
        wait_for(Path("ready").exists)
        assert "Another process" in rj(*command).err
    finally:
        process.kill()
        process.wait()
    with filelock.FileLock("held", timeout=60):  # the run's own child held it
        assert not list(lab.glob("out/runs/**/result.json"))


@pytest.mark.slow
def test_a_benchmark_that_is_stopped_leaves_no_process_behind(lab):
    with contextlib.closing(
        running.run_locally(plan("b.yaml", "algorithms=bench_algorithms:hangs")[1], lab, 1)
    ) as ended:
        wait_for(lambda: next(ended) or Path("ready").exists())
    with filelock.FileLock("held", timeout=60):
        assert not list(lab.glob("runs/**/result.json"))
