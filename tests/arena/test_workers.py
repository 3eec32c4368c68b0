import importlib
import io
import os
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

from rj_env import InputError, Pool, play_match
from rj_env.arena import measure_losses, play_tournament
from rj_env.arena.workers import worker_pool

SCRIPT = """
import os, pathlib, time
from rj_env import Bot, load_bot, play_match

class Mine(Bot):
    def scores(self, positions):
        print("chatter")
        return load_bot("greedy").scores(positions)

def first(observations, masks):
    return masks.argmax(axis=1)

def stuck(observations, masks):
    pathlib.Path(f"{os.getpid()}.pid").touch()
    time.sleep(100)
"""


@pytest.fixture(scope="module")
def two():
    with worker_pool(2) as workers:
        yield workers


def test_the_games_are_the_same_for_any_number_of_workers(two):
    files, shares, pool = (io.BytesIO(), io.BytesIO()), [], Pool({"club": 2, "random": 1})
    alone = measure_losses("greedy", pool, 46, "3..5", save=files[0])
    shared = measure_losses("greedy", pool, 46, "3..5", save=files[1], workers=two, progress=shares.append)
    assert shared == alone and files[0].getvalue() == files[1].getvalue()
    assert shares == sorted(shares) and shares[-1] == 1


def test_a_function_with_randomness_of_its_own_is_played_by_one_worker(two):
    def stochastic():
        random = np.random.default_rng(0)
        return lambda observations, masks: (random.random(masks.shape) * masks).argmax(axis=1)

    with pytest.warns(UserWarning, match="in different ways") as caught:
        shared = play_match(stochastic(), "random", 20, 3, workers=two)
    assert shared == play_match(stochastic(), "random", 20, 3) and caught[0].filename == __file__


AGENT = """
import functools
import threading

import numpy as np

weights, lock = np.zeros(48), threading.Lock()

def policy(observations, masks):
    return np.where(masks, weights, -np.inf).argmax(axis=1)

def locked(observations, masks):
    with lock:
        return policy(observations, masks)

def importing(observations, masks):
    import held_agent
    return held_agent.policy(observations, masks)

@functools.cache
def loaded():
    return policy

def cached(observations, masks):
    return loaded()(observations, masks)
"""


@pytest.fixture
def agent(tmp_path, monkeypatch):
    """A module whose weights were loaded, and whose file was edited, since its import."""
    (tmp_path / "held_agent.py").write_text(AGENT)
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("held_agent")
    module.weights[24:36] = np.arange(1, 13)
    (tmp_path / "held_agent.py").write_text(AGENT.replace("weights, -np", "-weights, -np"))
    yield module
    del sys.modules["held_agent"]


@pytest.mark.filterwarnings("error")
def test_workers_play_the_weights_and_the_code_that_the_caller_holds(two, agent):
    for bot in (agent.policy, "held_agent:policy+greedy"):
        assert play_match(bot, "random", 20, 3, workers=two) == play_match(bot, "random", 20, 3)


@pytest.mark.parametrize("name", ["locked", "importing", "cached"])
def test_a_bot_that_cannot_be_copied_is_played_by_the_caller(two, agent, name):
    with pytest.warns(UserWarning, match="cannot be copied"):
        shared = play_match(getattr(agent, name), "random", 20, 3, workers=two)
    assert shared == play_match(getattr(agent, name), "random", 20, 3)


def test_so_is_one_whose_copy_plays_other_moves(two, monkeypatch):
    def policy(observations, masks):  # its state is in a library
        return (masks * np.arange(50, 2, -1) ** getattr(np, "loaded", -1.0)).argmax(axis=1)

    monkeypatch.setattr(np, "loaded", 1, raising=False)
    with pytest.warns(UserWarning, match="plays other moves"):
        assert play_match(policy, "random", 20, 3, workers=two) == play_match(policy, "random", 20, 3)


def test_a_bots_error_reaches_the_caller(two):
    with pytest.raises(ZeroDivisionError) as caught:
        play_match(lambda observations, masks: 1 / 0, "random", 20, workers=two)
    assert "in <lambda>" in caught.value.__notes__[0]


@pytest.mark.parametrize("workers", [0, 257, 1.5])
def test_a_bad_number_is_refused(workers):
    with pytest.raises(InputError, match="workers"):
        play_match("random", "random", workers=workers)


@pytest.mark.slow
def test_no_process_outlives_a_tournament_or_a_workers_death():
    before = set(psutil.Process().children())
    assert play_tournament(["random", "greedy"], 20, 4, workers=3) == play_tournament(["random", "greedy"], 20, 4)
    with pytest.raises(ChildProcessError, match="status 7"):
        play_match(lambda observations, masks: os._exit(7), "random", 20, workers=2)
    assert set(psutil.Process().children()) <= before


@pytest.mark.slow
def test_a_script_needs_no_guard_and_its_bots_may_print(tmp_path):
    ending = "print(play_match(Mine(), first, 8, 2, workers=2) == play_match(Mine(), first, 8, 2))"
    (tmp_path / "script.py").write_text(SCRIPT + ending)
    ran = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True, check=True)
    assert ran.stdout.replace("chatter\n", "") == "True\n"


@pytest.mark.slow
def test_workers_end_with_their_parent(tmp_path):
    parent = psutil.Popen([sys.executable, "-c", SCRIPT + "play_match(stuck, stuck, workers=2)"], cwd=tmp_path)
    while len(list(tmp_path.glob("*.pid"))) < 2:
        assert parent.poll() is None
        time.sleep(0.1)
    workers = parent.children()
    parent.kill()
    parent.wait()
    assert len(workers) == 2
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in psutil.wait_procs(workers, 5)[1])
