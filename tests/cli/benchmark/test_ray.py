import contextlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import platformdirs
import pytest

from tests.cli.benchmark.conftest import ON_A_DEVICE, QUICK, RJ, posix_only, results, wait_for


@pytest.fixture
def cluster(tmp_path, tmp_path_factory, monkeypatch):
    """The address of a Ray cluster on loopback with a pretended GPU, which cannot import from the user's folder."""
    pytest.importorskip("ray")
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # on any system, this keeps Ray to loopback
    monkeypatch.setenv("RAY_AUTH_MODE", "disabled")
    monkeypatch.setenv("RAY_worker_niceness", "0")  # or its runs wait for every other test's
    monkeypatch.setenv("TRIES", str(tmp_path / "tries"))
    # Even with statistics off, a head that finds no such file asks the clouds' metadata servers where it is.
    home = tmp_path_factory.mktemp("home")
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    cache = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("rj-env", appauthor=False)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    with (
        tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as short,
        (home / "log").open("w") as log,
    ):
        options = f"--port={port} --node-ip-address=127.0.0.1 --num-cpus=1 --object-store-memory=200000000"
        options += " --num-gpus=1 --head --block --include-dashboard=false --disable-usage-stats"
        head = subprocess.Popen(
            [sys.executable, "-u", "-m", "ray.scripts.scripts", "start", *options.split(), "--temp-dir", short],
            cwd=home,
            env=os.environ | {"HOME": str(home), "NUMBA_CACHE_DIR": cache},
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            wait_for(lambda: head.poll() is not None or "runtime started" in (home / "log").read_text())
            assert head.poll() is None, (home / "log").read_text()
            yield f"127.0.0.1:{port}"
        finally:
            head.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                head.wait(60)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(head.pid, signal.SIGKILL)


@pytest.mark.slow
@posix_only
def test_ray_gives_the_same_results_as_one_process_and_outlasts_lost_runs(rj, lab, performed, cluster, tmp_path):
    (lab / "b.yaml").write_text(
        f"{QUICK}steps: 2000\nseeds: 1\ntasks: 3\nalgorithms:\n  td:\n"
        "  ppo: {parallel_games: 16, network: 'bench_network:Mine', pool: {fixed: 'bench_moves:first'}}\n"
        "  lost: bench_algorithms:kills_rays_worker\n  dqn: {parallel_games: 64}\n"
        "  dies: {algorithm: 'bench_algorithms:killed'}\n  gpu: {algorithm: 'bench_algorithms:killed', device: cuda}\n"
    )
    assert rj("benchmark", "b.yaml", "algorithms=td,ppo,dqn", "--out", "local").status == 0
    assert subprocess.run([*RJ, "benchmark", "b.yaml", "--out", "remote", "--ray", cluster]).returncode == 1

    for table in ("runs", "curves"):
        local, remote = (
            [row | {"seconds": 0, "cpu_seconds": 0} for row in results(side)[table]] for side in ("local", "remote")
        )
        assert local == [row for row in remote if not row.get("error")]
    for file in ("runs/td/dice-3/seed-0/bot.safetensors", "runs/td/dice-3/seed-0/config.yaml"):
        assert (lab / "remote" / file).exists()
    errors = {run["algorithm"]: run["error"] for run in results("remote")["runs"]}
    assert "WorkerCrashedError" in errors["lost"] and (tmp_path / "tries").read_text() == "x"
    dies, gpu = (Path(f"remote/logs/{name}/dice-3-seed-0.txt").read_text() for name in ("dies", "gpu"))
    assert "Its process" in errors["dies"] and "last words" in dies
    assert "GPUs: ''" in dies and "GPUs: '0'" in gpu


@pytest.mark.parametrize(("device", "message"), [("cuda:1", "with no number"), ("cuda", "the cluster has no GPU")])
def test_a_gpu_that_ray_could_never_give_is_refused(rj, lab, monkeypatch, device, message):
    without_gpus = SimpleNamespace(cluster_resources=lambda: {"CPU": 1}, shutdown=lambda: None)
    monkeypatch.setattr("rj_training.benchmark.cluster._connected", lambda address: without_gpus)
    status, _, err = rj("benchmark", "b.yaml", ON_A_DEVICE % device, "--out", "out", "--ray", "auto")
    assert status == 2 and message in err
