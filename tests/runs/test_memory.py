import contextlib
import sys

import numpy as np
import psutil
import pytest

from rj_env import InputError
from rj_training.algorithms import train
from rj_training.runs import memory
from rj_training.runs.checkpoint import write_checkpoint
from tests.runs import players

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="sets Linux's limits")


@contextlib.contextmanager
def limited(kind, limit):
    process = psutil.Process()
    before = process.rlimit(kind)
    process.rlimit(kind, (limit, before[1]))
    try:
        yield
    finally:
        process.rlimit(kind, before)


def test_a_run_that_cannot_be_held_is_refused_before_its_folder_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(players.Settings, "memory_needs", lambda self: {"hidden": 1e6, "buffer_size": 1e15})
    with pytest.raises(InputError, match=r"needs about 1,000,000\.0 GB of memory.*Lower buffer_size"):
        train(players.config("idle"), tmp_path / "run")
    assert not list(tmp_path.iterdir())


@on_linux
def test_a_limit_on_the_address_space_counts():
    with limited(psutil.RLIMIT_AS, psutil.Process().memory_info().vms + 2 * 10**8):
        memory.check_fits({"buffer_size": 1e8})
        with pytest.raises(InputError, match="ulimit"):
            memory.check_fits({"buffer_size": 3e8})


@on_linux
@pytest.mark.parametrize(
    ("groups", "file"),
    [("0::/job/step", "job/memory.max"), ("5:cpu:/other\n4:memory:/docker/abc", "memory/memory.limit_in_bytes")],
)
def test_a_limit_on_any_control_group_above_counts(groups, file, tmp_path, monkeypatch):
    limit = psutil.Process().memory_info().rss + 2 * 10**8
    for name, text in (("own", groups), ("job/step/memory.max", "max\n"), (file, f"{limit}\n")):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    memory.check_fits({"buffer_size": 1e8})
    with pytest.raises(InputError, match="container or job"):
        memory.check_fits({"buffer_size": 3e8})


@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_running_out_later_ends_in_a_clear_message(library, tmp_path):
    with pytest.raises(InputError, match="ran out of memory"):
        train(players.config("runs_out_of_memory", trouble=library), tmp_path)


@on_linux
def test_a_checkpoint_is_written_without_a_copy_of_its_buffer(tmp_path):
    buffer = np.zeros(5 * 10**7, np.uint8)
    with limited(psutil.RLIMIT_AS, psutil.Process().memory_info().vms + buffer.nbytes // 2):
        write_checkpoint(tmp_path / "checkpoint.pt", {"state": buffer[:-1]})
    assert (tmp_path / "checkpoint.pt").stat().st_size > buffer.nbytes


@on_linux
def test_a_disk_that_fills_in_mid_write_is_named(tmp_path):
    with limited(psutil.RLIMIT_FSIZE, 2 * 10**7), pytest.raises(OSError, match=r"Cannot write .*checkpoint\.pt"):
        write_checkpoint(tmp_path / "checkpoint.pt", {"state": np.zeros(3 * 10**7, np.uint8)})
    assert not list(tmp_path.iterdir())
