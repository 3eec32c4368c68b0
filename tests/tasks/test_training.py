import contextlib
import subprocess
import sys
import time

import gymnasium as gym
import numpy as np
import pytest

from rj_env import InputError, load_bot
from rj_env.bots import PolicyBot, RecurrentBot
from rj_env.errors import RunWarning
from rj_env.tasks import Task, load_task
from rj_env.tasks.task import ResultFile

TASK = load_task(2, steps=100).model_copy(update={"games": 20})


def play(steps, opponent="random"):
    envs = gym.make_vec("rj_env/RoughJustice-v0", 10, opponent=opponent, **TASK.options)
    _, info = envs.reset(seed=0)
    for _ in range(steps // 10):
        info = envs.step(info["action_mask"].argmax(axis=1))[-1]


def work(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass


def stored(folder, seed=0):
    [run] = ResultFile.read(folder / "dice-2" / f"seed-{seed}").runs
    return run


def test_a_run_is_counted_scored_and_kept(tmp_path):
    bot = PolicyBot([(np.random.default_rng(0).normal(size=(48, 112)), np.zeros(48))])
    play(30)
    with TASK.run(tmp_path / "mine", seed=3) as training:
        play(90)
        score = training.submit(bot)
    run = stored(tmp_path / "mine", 3)
    assert (run.algorithm, run.steps, run.counted_steps, run.kept) == ("mine", 90, 90, True)
    assert not (run.steps_declared or run.over_budget or run.trained_against)
    assert run.score == score == TASK.score(load_bot(tmp_path / "mine/dice-2/seed-3"))


def test_a_run_that_is_finished_or_under_way_is_refused_before_training(tmp_path):
    with TASK.run(tmp_path, seed=0) as training:
        with pytest.raises(InputError, match="Another process"), TASK.run(tmp_path, seed=0):
            pytest.fail("it trained")
        training.submit("greedy", steps=5)
        with pytest.raises(InputError, match="Submit once"):
            training.submit("random")
    with pytest.raises(InputError, match="already finished"), TASK.run(tmp_path, seed=0):
        pytest.fail("it trained")
    assert stored(tmp_path).score == TASK.score("greedy")


def test_a_run_that_raises_is_stored_as_failed_and_may_be_tried_again(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", "/home/someone")
    with pytest.raises(OSError, match="someone"), TASK.run(tmp_path, seed=0):
        raise OSError("no /home/someone/table")
    assert (stored(tmp_path).status, stored(tmp_path).error) == ("failed", "OSError: no ~/table")
    with pytest.raises(InputError, match="without a bot"), TASK.run(tmp_path, seed=0):
        pass
    with TASK.run(tmp_path, seed=0) as training:
        training.submit("greedy", steps=0)
    assert stored(tmp_path).status == "finished"


def test_declared_steps_are_marked_and_hide_no_counted_ones(tmp_path):
    with TASK.run(tmp_path, seed=0) as training:
        training.submit("greedy", steps=110)
    with TASK.run(tmp_path, seed=1) as training, pytest.warns(RunWarning, match="no verdict"):
        play(120)
        training.submit("greedy", steps=100)
    with TASK.run(tmp_path, seed=2) as training, pytest.warns(RunWarning, match="steps=N"):
        training.submit("greedy")
    marks = [(run.steps_declared, run.over_budget) for run in (stored(tmp_path, seed) for seed in range(3))]
    assert marks == [(True, False), (False, True), (True, False)]


@pytest.mark.parametrize(("opponent", "levels"), [("greedy", []), ("novice+expert", ["expert-v1", "novice-v1"])])
def test_training_against_a_trained_level_is_recorded(opponent, levels, tmp_path):
    with TASK.run(tmp_path, seed=0) as training:
        play(50, opponent)
        training.submit("greedy")
    assert stored(tmp_path).trained_against == levels


def test_runs_that_are_open_at_once_share_the_cost_and_are_not_charged_for_scoring(tmp_path, monkeypatch):
    score = Task.score
    monkeypatch.setattr(Task, "score", lambda *arguments: work(0.2) or score(*arguments))
    with contextlib.ExitStack() as stack:
        trainings = [stack.enter_context(TASK.run(tmp_path, seed=seed)) for seed in range(3)]
        with pytest.raises(InputError, match="another task"), load_task(3).run(tmp_path, seed=0):
            pass
        started = time.process_time()
        play(270)
        work(0.3)
        spent = time.process_time() - started
        for training in trainings:
            training.submit("greedy")
    for run in (stored(tmp_path, seed) for seed in range(3)):
        assert (run.steps, run.steps_declared) == (90, True)
        assert run.cpu_seconds == pytest.approx(spent / 3, abs=0.08)


def test_the_time_of_other_processes_counts(tmp_path):
    with TASK.run(tmp_path, seed=0) as training:
        subprocess.run([sys.executable, "-c", "import time\nwhile time.process_time() < 0.3: pass"], check=True)
        training.submit("greedy", steps=1)
    assert stored(tmp_path).cpu_seconds > 0.25


def test_a_bot_that_cannot_be_scored_leaves_the_run_open_and_is_never_taken_for_the_next(tmp_path, monkeypatch):
    first, second = (PolicyBot([(np.zeros((48, 112)), sign * np.arange(48.0))]) for sign in (1, -1))
    with TASK.run(tmp_path, seed=0) as training:
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(Task, "score", lambda *_: 1 / 0)
            training.submit(first, steps=1)
        training.submit(second, steps=1)
    assert stored(tmp_path).kept and stored(tmp_path).score == TASK.score(tmp_path / "dice-2/seed-0")
    assert (tmp_path / "dice-2/seed-0/earlier-bot-1.safetensors").exists()


def test_a_series_has_a_figure_for_each_game_and_marks_a_bot_that_reads_the_rules(tmp_path):
    task = load_task("adapt").model_copy(update={"games": 40})
    remembering = RecurrentBot(lambda _, masks, rewards, new, states: (masks.argmax(axis=1), states), np.zeros(1))
    with task.run(tmp_path, seed=0) as training:
        score = training.submit(remembering, steps=1)
    assert len(score.by_game) == 5 and np.mean(score.by_game) == pytest.approx(score.gap)
    assert not score.uses_rules and task.score("greedy").uses_rules


@pytest.mark.slow
def test_many_processes_fill_one_folder_and_only_one_gets_each_run(tmp_path):
    code = """
import sys
from rj_env.tasks import load_task
with load_task(2).run(sys.argv[1], seed=int(sys.argv[2])) as run:
    run.submit("greedy", steps=1)
assert "torch" not in sys.modules
"""
    processes = [subprocess.Popen([sys.executable, "-c", code, tmp_path, seed]) for seed in "0120"]
    assert sorted(process.wait() for process in processes) == [0, 0, 0, 1]
    assert {stored(tmp_path, seed).status for seed in range(3)} == {"finished"}
