import copy
import pickle

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, render_test, seed_test

from rj_env.envs.chance_pettingzoo import env as aec_env
from rj_env.errors import InputError

SETTINGS = [
    ("rj_env/Buck-v0", {}),
    ("rj_env/Buck-v0", {"players": 4, "series": 2, "variant": True}),
    ("rj_env/Chicago-v0", {}),
    ("rj_env/HelpANeighbor-v0", {}),
    ("rj_env/HelpANeighbor-v0", {"players": 5, "series": 3}),
    ("rj_env/Clockwise-v0", {}),
    ("rj_env/BoneBasketball-v0", {}),
    ("rj_env/BoneBasketball-v0", {"players": 6, "dice": 2, "series": 2}),
]
each_game = pytest.mark.parametrize(("name", "options"), SETTINGS)
COPIES = [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]


def finish(env):
    """The observations and rewards of the rest of an episode."""
    steps, over = [], False
    while not over:
        seen, reward, over, truncated, _ = env.step(0)
        assert seen in env.observation_space
        assert not truncated
        steps.append((seen.tolist(), reward))
    return steps


def finish_aec(env):
    """What `last` gives each agent at the end."""
    paid = {}
    for agent in env.agent_iter():
        _, reward, over, _, _ = env.last()
        if over:
            paid[agent] = reward
        else:
            assert reward == 0
        env.step(None if over else 0)
    return paid


@each_game
@pytest.mark.filterwarnings("error")
def test_gymnasiums_checker_passes(name, options):
    check_env(gym.make(name, **options).unwrapped)


@each_game
@pytest.mark.slow
def test_stable_baselines_checker_passes(name, options):
    from stable_baselines3.common import env_checker

    env_checker.check_env(gym.make(name, **options))


@each_game
@pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo.test")  # It frowns on every Dict observation but its own.
def test_pettingzoos_checkers_pass(name, options):
    def make(**more):
        return pettingzoo.make("aec", name, **options, **more)

    api_test(make(), num_cycles=200)
    seed_test(make, num_cycles=50)
    render_test(make)


def test_the_mean_return_is_the_expected_reward():
    env = gym.make("rj_env/HelpANeighbor-v0", players=3)
    seats, returns = [], []
    for seed in range(600):
        seats.append(env.reset(seed=seed)[1]["seat"])
        returns.append(sum(reward for _, reward in finish(env)))
    assert np.mean(returns) == pytest.approx(env.unwrapped.expected_reward, abs=0.07)
    assert np.bincount(seats) == pytest.approx([200] * 3, abs=45)


def test_a_fixed_seat_has_that_seats_expected_reward():
    env = gym.make("rj_env/Buck-v0", players=3, seat=2)
    assert env.reset(seed=0)[1]["seat"] == 2
    assert env.unwrapped.expected_reward == pytest.approx(-0.353980, abs=1e-6)


def test_both_adapters_pay_each_seat_the_same_for_the_same_dice():
    for seed in range(10):
        table = aec_env("buck", 3, series=2)
        table.reset(seed=seed)
        paid = finish_aec(table)
        assert sum(paid.values()) == -2
        for seat in range(3):
            env = gym.make("rj_env/Buck-v0", players=3, series=2, seat=seat)
            env.reset(seed=seed)
            assert sum(reward for _, reward in finish(env)) == paid[f"seat_{seat}"]


def test_a_game_that_ends_before_the_learners_throw_is_paid_on_the_first_step():
    env = gym.make("rj_env/HelpANeighbor-v0", players=6, seat=5).unwrapped
    env.np_random = type("LoadedDice", (), {"integers": lambda self, low, high, count: np.full(count, 6)})()
    env.reset()
    assert env.game.is_over
    assert env.step(0)[1:3] == (1.0, True)
    with pytest.raises(gym.error.ResetNeeded):
        env.step(0)


def test_the_observation_is_laid_out_as_documented():
    env = aec_env("buck", 2, series=2)
    env.reset(seed=0)
    for faces in ([4], [4, 4, 4], [3], [3, 3, 1], [3, 1, 1]):
        env.unwrapped.game.throw(faces)
    assert env.observe("seat_0")["observation"] == pytest.approx([0, 3 / 15, 0, 1 / 2, 1, 0, 0, 1, 3 / 6, 1 / 2])


@pytest.mark.parametrize("duplicate", COPIES)
def test_copies_continue_the_same_game(duplicate):
    env, table = gym.make("rj_env/Chicago-v0"), aec_env("chicago", 4)
    for each in (env, table):
        each.reset(seed=5)
        each.step(0)
    assert finish(duplicate(env)) == finish(env)
    twin = duplicate(table)
    assert finish_aec(twin) == finish_aec(table)
    assert twin.unwrapped.game.results == table.unwrapped.game.results


def test_the_one_action_comes_in_any_integer_form_and_no_other_is_taken():
    for env in (gym.make("rj_env/Chicago-v0"), aec_env("chicago")):
        env.reset(seed=0)
        for action in (0, np.int64(0), np.array(0)):
            env.step(action)
        for action in (1, None, "0"):
            with pytest.raises(InputError, match="only action is 0"):
                env.step(action)


def test_human_rendering_prints_what_ansi_returns(capsys):
    ansi, human = (gym.make("rj_env/Chicago-v0", seat=0, render_mode=mode) for mode in ("ansi", "human"))
    for env in (ansi, human):
        env.reset(seed=0)
    assert capsys.readouterr().out.strip() == ansi.render() == "chicago: scores [0, 0], seat 0 to throw"


def test_a_seat_that_is_not_at_the_table_is_refused():
    with pytest.raises(InputError, match="from 0 to 2"):
        gym.make("rj_env/Clockwise-v0", seat=3)
