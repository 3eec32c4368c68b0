import shlex
import sys
import warnings

import gymnasium as gym
import numpy as np
import psutil
import pytest

from rj_env import InputError, Pool, Position, load_bot
from rj_env.bots import RecurrentBot
from rj_env.envs import TwoSeatBatch, pettingzoo
from rj_env.envs.opponents import opponents_moves
from rj_env.errors import RunWarning
from rj_training.sb3 import RoughJusticeVecEnv

ID = "rj_env/RoughJustice-v0"
FORMS = {
    "single": lambda **options: gym.make(ID, **options),
    "vector": lambda **options: gym.make_vec(ID, 2, **options),
    "sb3": lambda **options: RoughJusticeVecEnv(2, **options),
}
ROLLER = """
import os, sys
open(sys.argv[1], "w").write(str(os.getpid()))
for line in sys.stdin:
    _, hands, mover = line.split()[:3]
    print('{"best": %d}' % (35 + int(hands.split("/")["wb".index(mover)][0])), flush=True)
"""


@pytest.mark.parametrize("form", FORMS)
def test_closing_ends_the_opponents_program(form, tmp_path):
    (tmp_path / "roller.py").write_text(ROLLER)
    command = "cmd=" + shlex.join([sys.executable, str(tmp_path / "roller.py"), str(tmp_path / "pid")])
    env = FORMS[form](opponent=Pool([command]) if form == "vector" else command, seat="second")
    env.reset()
    program = psutil.Process(int((tmp_path / "pid").read_text()))
    env.close()
    assert not psutil.wait_procs([program], timeout=10)[1]


def test_an_opponent_with_a_memory_is_refused():
    bot = RecurrentBot(lambda observations, masks, rewards, new, states: (masks.argmax(axis=1), states), np.zeros(1))
    envs = gym.make_vec(ID, 2, opponent="greedy")
    for attempt in (lambda: gym.make(ID, opponent=bot), lambda: envs.set_opponent(bot)):
        with pytest.raises(InputError, match="opponent needs a bot whose move depends on the position alone"):
            attempt()
    assert envs.get_opponent().name == "greedy-v1"


@pytest.mark.parametrize(
    ("learned", "made", "reset", "count"),
    [
        ("bonus0", None, {}, 1),
        ("bonus0", "bonus0", {}, 0),
        (None, None, {"rules": "bonus0"}, 1),
        (None, None, {"position": Position.opening(rules="bonus0")}, 1),
    ],
)
def test_an_opponent_under_rules_that_it_never_met_is_named_once(learned, made, reset, count):
    envs = gym.make_vec(ID, 4, opponent=load_bot("novice").with_learned(12, learned), rules=made)
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        for _ in range(2):
            envs.step(envs.reset(options=reset)[1]["action_mask"].argmax(axis=1))
    assert [str(each.message)[:19] for each in seen] == ["novice-v1 never met"] * count


def test_the_moves_of_opponents_are_counted_by_name():
    before, envs = opponents_moves(), gym.make_vec(ID, 5, opponent="novice+greedy", seat="second")
    envs.reset()
    assert (opponents_moves() - before)["novice-v1"] == 5


@pytest.mark.parametrize("form", [*FORMS, "two seats", "pettingzoo"])
def test_the_first_forfeit_is_explained_and_no_later_one(form):
    env = (FORMS | {"two seats": lambda: TwoSeatBatch(2), "pettingzoo": pettingzoo.env})[form]()
    illegal = 48 if form in ("single", "pettingzoo") else np.array([48, 48])
    with pytest.warns(RunWarning, match="action mask") as seen:
        for _ in range(3):
            env.reset(), env.step(illegal)
    assert len(seen) == 1
