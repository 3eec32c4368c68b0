import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

from rj_env import InputError, Pool
from rj_training.sb3 import RoughJusticeVecEnv
from tests.positions import any_legal

ID = "rj_env/RoughJustice-v0"
every_kind = pytest.mark.parametrize(
    "make",
    [lambda: gym.make(ID), lambda: gym.make_vec(ID, 3), lambda: gym.make("rj_env/BoneBasketball-v0")],
    ids=["single", "vector", "chance"],
)


def some_steps(env, observed, info):
    """Each time the last legal action, which is a roll."""
    seen = [observed]
    for _ in range(3):
        observed, *_, info = env.step((info["action_mask"] * np.arange(info["action_mask"].shape[-1])).argmax(axis=-1))
        seen.append(observed)
    return np.array(seen)


@every_kind
def test_setting_np_random_decides_the_games(make):
    games = []
    for seed in (1, 1, 2):
        env = make()
        env.np_random = np.random.default_rng(seed)
        games.append(some_steps(env, *env.reset()))
        assert env.np_random_seed == -1
    assert np.array_equal(games[0], games[1]) and not np.array_equal(games[0], games[2])


@every_kind
def test_setting_np_random_in_mid_game_gives_a_copy_other_dice(make):
    env = make()
    start = env.reset(seed=0)
    twin = copy.deepcopy(env)
    twin.np_random = np.random.default_rng(1)
    assert not np.array_equal(some_steps(env, *start), some_steps(twin, *start))


@every_kind
@pytest.mark.parametrize("asked_before", [False, True])
def test_np_random_seed_repeats_an_unseeded_game(make, asked_before):
    env = make()
    seed = env.np_random_seed if asked_before else None
    first = some_steps(env, *env.reset())
    assert seed in (None, env.np_random_seed) and env.np_random_seed != make().np_random_seed
    assert np.array_equal(some_steps(env, *env.reset(seed=env.np_random_seed)), first)


def test_a_seed_gives_gymnasiums_generator_and_a_list_of_seeds_is_told_back():
    env, envs = gym.make(ID), gym.make_vec(ID, 2)
    env.reset(seed=7)
    assert env.np_random.random() == gym.utils.seeding.np_random(7)[0].random()
    first = envs.reset(seed=[5, 9])[0]
    assert envs.np_random_seed == (5, 9) and np.array_equal(envs.reset(seed=envs.np_random_seed)[0], first)


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize("limit", [None, 4])
def test_every_autoreset_mode_and_a_time_limit_work_as_in_gymnasiums_own_vector(mode, limit):
    options = {"dice": 3, "reward": "dense", "max_episode_steps": limit}
    ours = gym.make_vec(ID, 8, autoreset_mode=mode, **options)
    theirs = gym.make_vec(ID, 8, "sync", {"autoreset_mode": mode}, **options)
    assert ours.autoreset_mode is mode
    (_, info), _ = ours.reset(seed=2), theirs.reset(seed=2)
    random, endings = np.random.default_rng(0), set()
    for _ in range(30):
        actions = any_legal(info["action_mask"], random)
        (*results, info), (*expected, expected_info) = ours.step(actions), theirs.step(actions)
        np.testing.assert_equal(results, expected)
        np.testing.assert_equal(list(info.get("final_obs", ())), list(expected_info.get("final_obs", ())))
        np.testing.assert_equal(info["action_mask"], expected_info["action_mask"])
        endings |= set(zip(*results[2:], strict=True))
        if mode is AutoresetMode.DISABLED and (ended := results[2] | results[3]).any():
            observed, info = ours.reset(options={"reset_mask": ended})
            np.testing.assert_equal(observed, theirs.reset(options={"reset_mask": ended})[0])
    assert len(endings) == (4 if limit else 2)


def test_a_time_limit_reaches_sb3_with_the_margin_as_the_board_stands():
    envs = RoughJusticeVecEnv(4, max_episode_steps=1)
    envs.reset()
    _, rewards, dones, infos = envs.step(envs.action_masks().argmax(axis=1))
    assert dones.all() and not rewards.any()
    assert all(
        info["TimeLimit.truncated"] and info["margin"] == 32 * info["terminal_observation"][110] for info in infos
    )
    with pytest.raises(InputError, match="max_episode_steps must be"):
        gym.make_vec(ID, 2, max_episode_steps=0)


def test_without_autoreset_a_finished_game_cannot_be_stepped():
    envs = gym.make_vec(ID, 2, autoreset_mode="Disabled")
    actions = [envs.reset(seed=0)[1]["action_mask"][0].argmax(), -1]
    envs.step(actions)
    with pytest.raises(gym.error.ResetNeeded, match="reset_mask"):
        envs.step(actions)


def test_an_environment_tells_its_opponent():
    pool, env, envs = Pool(["greedy"]), gym.make(ID, opponent="greedy"), RoughJusticeVecEnv(2)
    assert env.get_wrapper_attr("get_opponent")().name == "greedy-v1"
    envs.env_method("set_opponent", pool)
    assert envs.env_method("get_opponent") == [pool, pool] and gym.make_vec(ID, 2, opponent=pool).get_opponent() is pool
