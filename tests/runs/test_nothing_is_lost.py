"""A run that has learned keeps its folder, whatever ends it and whatever else is on the disk."""

import errno
import json
import os

import pytest
from tensorboard.summary.writer.record_writer import RecordWriter

from rj_env import InputError, load_bot
from rj_training.algorithms import train
from rj_training.runs import RunWarning, read_curves
from rj_training.runs.checkpoint import read_checkpoint
from tests.small_runs import SMALL

SELDOM = SMALL["td"] | {"checkpoint_seconds": 1000}


def bot_bytes(folder):
    return (folder / "bot.safetensors").read_bytes()


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    train(SELDOM, folder := tmp_path_factory.mktemp("unbroken"))
    return bot_bytes(folder)


@pytest.mark.parametrize("error", [TimeoutError, BrokenPipeError, SystemExit])
def test_a_pruned_run_is_saved_where_it_stopped_and_its_bot_says_so(error, tmp_path, unbroken):
    def prune(steps, total, point):
        if steps == 128:
            raise error

    with pytest.raises(error):
        train(SELDOM, tmp_path, watch=prune)
    assert read_checkpoint(tmp_path)["steps"] == read_curves(tmp_path)[-1]["steps"] == 128
    with pytest.warns(RunWarning, match="step 128 of 384"):
        load_bot(tmp_path)
    train(SELDOM, tmp_path, resume=True)
    assert bot_bytes(tmp_path) == unbroken


def test_a_disk_that_fills_before_the_second_checkpoint_leaves_the_first(tmp_path, monkeypatch, unbroken):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        train(SELDOM, tmp_path, watch=lambda *_: patch.setattr(os, "fsync", full))
    with pytest.warns(RunWarning, match="step 0 of 384"):
        load_bot(tmp_path)
    train(SELDOM, tmp_path, resume=True)
    assert bot_bytes(tmp_path) == unbroken


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_disk_that_fills_under_tensorboard_is_one_message(rj, tmp_path, monkeypatch):
    write = RecordWriter.write

    def full_later(self, data):
        if (tmp_path / "run/checkpoint.pt").exists():
            raise OSError(errno.ENOSPC, "No space left on device")
        write(self, data)

    monkeypatch.setattr(RecordWriter, "write", full_later)
    (tmp_path / "mine.yaml").write_text(json.dumps(SELDOM))
    ran = rj("train", tmp_path / "mine.yaml", "--out", tmp_path / "run")
    assert ran.status == 2 and ran.err.endswith("No space left on device\n") and "Traceback" not in ran.err
    assert (tmp_path / "run/checkpoint.pt").exists()


def test_a_launchers_log_neither_blocks_a_run_nor_goes_with_one_that_cannot_start(tmp_path):
    for name in ("slurm-1.out", "code/mine.py", "bots/mine.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="bots is not part of a run"):
        train(SELDOM, tmp_path, {"keep_bots": True})
    with pytest.raises(InputError, match="nowhere"):
        train(SMALL["pqn"], tmp_path, ["network=tests.modules:Small", "start_from=nowhere"])
    assert sorted(path.name for path in tmp_path.rglob("[!.]*.*")) == ["mine.py", "mine.txt", "slurm-1.out"]
    train(SELDOM, tmp_path, resume=True)
    assert (tmp_path / "slurm-1.out").read_text() == "mine"


def test_each_caller_is_told_its_own_way_to_resume(rj, tmp_path):
    train(SELDOM, tmp_path, ["steps=64"])
    with pytest.raises(InputError, match=r"^(?!.*--).*resume=True"):
        train(SELDOM, tmp_path)
    command = ["train", tmp_path / "config.yaml", "--out", tmp_path]
    assert "Go on with --resume" in rj(*command).err
    assert rj(*command, "--resume").status == 0
