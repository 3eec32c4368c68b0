import errno
import itertools
import json
import os
import random
import signal
import time
from functools import partial

import numpy as np
import pytest
import torch
import yaml
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.summary.writer import event_file_writer

from rj_env import InputError, load_bot, play_match
from rj_training.algorithms import train
from rj_training.runs import DivergedError, Progress
from rj_training.runs.curves import read_curves
from rj_training.runs.process_state import Stopped
from tests.positions import EXAMPLE
from tests.processes import started_rj
from tests.small_runs import SMALL, stop_at

pytestmark = pytest.mark.filterwarnings("ignore:.*its run has not finished")


def outcome(folder):
    """All that a run ends with, but for its timings."""
    return (folder / "bot.safetensors").read_bytes(), [point | {"seconds": 0} for point in read_curves(folder)]


def board_steps(folder):
    return [event.step for event in EventAccumulator(str(folder / "tensorboard")).Reload().Scalars("margin/greedy-v1")]


@pytest.mark.parametrize(
    "overrides",
    [
        ["algorithm=ppo", "steps=5e4"],
        ["algorithm=dqn", "steps=3e4"],
        ["algorithm=td", "steps=3e4", "hidden=32,16", "round_steps=2048"],
    ],
)
def test_a_short_real_run_beats_random(overrides, tmp_path):
    train({"curves": {"opponents": []}}, tmp_path, overrides)
    assert play_match(tmp_path, "random", 400).low > 20


def test_a_run_folder_says_how_it_was_made(tmp_path):
    bot = train(SMALL["ppo"], tmp_path / "first", ["seed=3"])
    start = json.loads((tmp_path / "first" / "run.json").read_text())["starts"][0]
    assert start["versions"]["torch"].startswith(torch.__version__[:3])
    assert (
        board_steps(tmp_path / "first")
        == [point["steps"] for point in read_curves(tmp_path / "first")]
        == [0, 128, 256, 384]
    )
    assert load_bot(tmp_path / "first").analyse(EXAMPLE) == pytest.approx(bot.analyse(EXAMPLE), abs=1e-5)

    train(tmp_path / "first" / "config.yaml", tmp_path / "again")
    train(tmp_path / "first" / "config.yaml", tmp_path / "other", ["seed=4"])
    assert outcome(tmp_path / "again") == outcome(tmp_path / "first")
    assert load_bot(tmp_path / "other").analyse(EXAMPLE) != pytest.approx(bot.analyse(EXAMPLE), abs=1e-5)


@pytest.mark.parametrize("algorithm", SMALL)
def test_a_resumed_run_ends_exactly_as_an_unbroken_one(algorithm, tmp_path, monkeypatch):
    # TensorBoard orders the files of one second by a counter, as text, so that 100 would come before 99.
    monkeypatch.setattr(event_file_writer, "_global_uid", event_file_writer.AtomicCounter(1000))
    train(SMALL[algorithm], tmp_path / "whole")
    for step in (0, 128, 256):
        with pytest.raises(KeyboardInterrupt):
            train(SMALL[algorithm], tmp_path / "broken", resume=True, watch=stop_at(step))
    for _ in range(2):  # resuming a finished run changes nothing
        train(SMALL[algorithm], tmp_path / "broken", resume=True)
        assert outcome(tmp_path / "broken") == outcome(tmp_path / "whole")
    assert board_steps(tmp_path / "broken") == board_steps(tmp_path / "whole")


def test_a_run_is_never_overwritten_but_can_be_made_longer(tmp_path):
    train(SMALL["td"], tmp_path / "run")
    before = outcome(tmp_path / "run")
    for folder, overrides, resume, cause in [
        ("run", [], False, "already holds a run"),
        ("run", ["dice=4"], True, r"dice \(3 then, 4 now\)"),
        ("run", ["steps=64"], True, "has taken 384 steps"),
    ]:
        with pytest.raises(InputError, match=cause):
            train(SMALL["td"], tmp_path / folder, overrides, resume=resume)
    assert outcome(tmp_path / "run") == before and [path.name for path in tmp_path.iterdir()] == ["run"]
    train(SMALL["td"], tmp_path / "run", ["steps=512"], resume=True)
    assert read_curves(tmp_path / "run")[-1]["steps"] == 512


@pytest.mark.parametrize(
    "override", ["device=tpu7", "curves.opponents=nobody", "pool.fixed=nobody", "pool.fixed=perfect"]
)
def test_a_run_that_cannot_start_leaves_nothing_in_the_way(override, tmp_path):
    with pytest.raises(InputError):
        train(SMALL["ppo"], tmp_path / "run", [override, "dice=12"])
    train(SMALL["ppo"], tmp_path / "run")
    assert len(read_curves(tmp_path / "run")) == 4


def test_two_trainers_cannot_write_one_run(tmp_path):
    def intrude(steps, total, point):
        train(SMALL["td"], tmp_path, resume=True)

    with pytest.raises(InputError, match="Another process"):
        train(SMALL["td"], tmp_path, watch=intrude)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1])
def test_a_signal_ends_the_run_with_a_checkpoint(number, tmp_path):
    def send(steps, total, point):
        if steps == 128:
            for _ in range(1 if number in (signal.SIGINT, signal.SIGTERM) else 2):  # a hang-up often comes twice
                signal.raise_signal(number)

    usual = signal.signal(number, signal.SIG_DFL)
    try:
        with pytest.raises(Stopped, match=r"step 192\. Go on with resume=True"):
            train(SMALL["td"], tmp_path, ["checkpoint_seconds=1000"], watch=send)
    finally:
        assert signal.signal(number, usual) == signal.SIG_DFL
    assert torch.load(tmp_path / "checkpoint.pt")["steps"] == 192


def test_a_run_under_nohup_goes_on_after_a_hang_up(tmp_path):
    usual = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        train(SMALL["td"], tmp_path, watch=lambda *_: signal.raise_signal(signal.SIGHUP))
    finally:
        signal.signal(signal.SIGHUP, usual)
    assert read_curves(tmp_path)[-1]["steps"] == 384


@pytest.mark.parametrize("algorithm", SMALL)
def test_divergence_stops_the_run_and_keeps_the_last_good_bot(algorithm, tmp_path):
    with pytest.raises(DivergedError, match="last good bot, from step 0"):
        train(SMALL[algorithm], tmp_path, ["learning_rate=1e30"])
    assert np.isfinite(play_match(tmp_path, "greedy", 4).margin)


@pytest.mark.parametrize("algorithm", SMALL)
def test_a_full_disk_leaves_the_last_checkpoint_whole(algorithm, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match=r"checkpoint\.pt: No space"):
        train(
            SMALL[algorithm],
            tmp_path / "run",
            watch=lambda steps, *_: steps == 128 and patch.setattr(os, "fsync", full),
        )
    assert not list(tmp_path.rglob("*partial"))
    train(SMALL[algorithm], tmp_path / "run", resume=True)
    train(SMALL[algorithm], tmp_path / "whole")
    assert outcome(tmp_path / "run") == outcome(tmp_path / "whole")


def counting(settings, state):
    """An algorithm of a user's own, which counts its steps in NumPy's integers."""
    steps = np.int64(state["steps"] if state else 0)
    while True:
        yield Progress(steps, "random", {"seconds": 1} if settings.seed == 1 else {}, partial(dict, steps=steps))
        steps += 10 if settings.seed != 2 else undefined  # noqa: F821


def stateless(settings, state):
    for steps in itertools.count(0, 10):
        yield Progress(steps, "random")


@pytest.mark.filterwarnings("ignore:.*cannot be kept")
def test_a_users_mistake_is_named_and_does_not_block_the_folder(tmp_path):
    config = {"algorithm": f"{__name__}:counting", "steps": 20, "curves": {"opponents": []}}
    for override, kind, cause in [
        ("seed=1", InputError, "itself measures the curve 'seconds'"),
        ("seed=2", NameError, "undefined"),
        ("algorithm=tests.small_runs:stop_at", InputError, r"train\(settings, state\)"),
    ]:
        with pytest.raises(kind, match=cause):
            train(config, tmp_path, [override])
    train(config, tmp_path)
    train(config, tmp_path, ["steps=40"], resume=True)
    assert read_curves(tmp_path)[-1]["steps"] == 40


def test_a_run_that_kept_no_state_is_not_started_over_in_silence(rj, tmp_path):
    command = ["train", "td", f"algorithm={__name__}:stateless", "steps=20", "curves.opponents=", "--out", tmp_path]
    assert "cannot be kept" in rj(*command).err
    assert "no checkpoint" in rj(*command, "--resume").err


def test_a_users_own_config_is_not_taken_for_a_run(tmp_path):
    (tmp_path / "config.yaml").write_text("algorithm: td  # mine")
    with pytest.raises(InputError, match="yaml is not part of a run"):
        train(tmp_path / "config.yaml", tmp_path, resume=True)
    assert (tmp_path / "config.yaml").read_text().endswith("mine")


@pytest.mark.parametrize("record", ['{"version": 1}', "[]", "mine"])
def test_a_users_own_run_json_is_not_taken_for_a_runs(record, tmp_path):
    (tmp_path / "run.json").write_text(record)
    with pytest.raises(InputError, match=r"run\.json"):
        train(SMALL["td"], tmp_path)
    assert (tmp_path / "run.json").read_text() == record


@pytest.mark.parametrize("dice", ["2v3", "2..3"])
@pytest.mark.parametrize("algorithm", SMALL)
def test_a_run_takes_a_handicap_or_a_range(algorithm, dice, tmp_path):
    train(SMALL[algorithm], tmp_path, [f"dice={dice}", "steps=64"])
    train(tmp_path / "config.yaml", tmp_path, ["steps=128"], resume=True)
    assert yaml.safe_load((tmp_path / "config.yaml").read_text())["dice"] == dice
    assert read_curves(tmp_path)[-1]["steps"] >= 128


def test_a_damaged_checkpoint_is_named(tmp_path):
    train(SMALL["td"], tmp_path)
    (tmp_path / "checkpoint.pt").write_bytes((tmp_path / "checkpoint.pt").read_bytes()[:999])
    with pytest.raises(InputError, match="damaged"):
        train(SMALL["td"], tmp_path, resume=True)


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("algorithm", SMALL)
def test_twenty_kills_at_random_moments_lose_nothing(algorithm, tmp_path):
    config, folder, moments = tmp_path / "config.yaml", tmp_path / "killed", random.Random(0)
    config.write_text(
        yaml.safe_dump(
            SMALL[algorithm] | {"steps": 100_000, "curves": {"opponents": ["greedy"], "games": 8, "points": 50}}
        )
    )
    reached = []
    for kill in range(20):
        checkpoint, errors = folder / "checkpoint.pt", tmp_path / "errors.txt"
        written = checkpoint.stat().st_mtime_ns if kill else 0
        process = started_rj(["train", config, "--out", folder, "--resume"], errors)
        while process.is_alive() and not (checkpoint.exists() and checkpoint.stat().st_mtime_ns > written):
            time.sleep(0.01)
        time.sleep(moments.uniform(0, 0.1))  # with a checkpoint each round, many kills come in mid-write
        os.kill(process.pid, [signal.SIGKILL, signal.SIGTERM, signal.SIGKILL, signal.SIGINT][kill % 4])
        process.join()
        assert "Traceback" not in errors.read_text() and process.exitcode != 0
        reached.append(torch.load(checkpoint)["steps"])
    assert reached == sorted(reached) and reached[0] < reached[-1] < 100_000
    for run in (folder, tmp_path / "whole"):
        with pytest.raises(KeyboardInterrupt):
            train(config, run, ["checkpoint_seconds=100"], resume=True, watch=stop_at(reached[-1] + 256))
    assert outcome(folder) == outcome(tmp_path / "whole")
