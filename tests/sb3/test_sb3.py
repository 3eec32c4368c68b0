import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv

from rj_env import InputError, Pool, load_bot
from rj_env.bots import PolicyBot
from rj_env.game import arrays
from rj_training.sb3 import RoughJusticeVecEnv, SelfPlayCallback, as_bot
from tests.positions import any_legal, played

ID = "rj_env:rj_env/RoughJustice-v0"
OPTIONS = {"opponent": "random", "dice": 4, "reward": "dense", "max_rolls": 2}


@pytest.mark.parametrize("workers", [None, pytest.param(SubprocVecEnv, marks=pytest.mark.slow)])
def test_our_vec_env_plays_as_sb3s_own_vector_of_single_games(workers):
    ours, theirs = RoughJusticeVecEnv(2, **OPTIONS), make_vec_env(ID, 2, 7, env_kwargs=OPTIONS, vec_env_cls=workers)
    ours.seed(7)
    assert np.array_equal(ours.reset(), theirs.reset())
    random, endings = np.random.default_rng(0), set()
    for _ in range(200):
        masks = get_action_masks(ours)
        assert np.array_equal(masks, get_action_masks(theirs))
        actions = any_legal(masks, random)
        (*first, infos), (*second, expected) = ours.step(actions), theirs.step(actions)
        assert all(map(np.array_equal, first, second))
        for info, wanted in zip(infos, expected, strict=True):
            assert all(np.array_equal(value, wanted[key]) for key, value in info.items())
            assert ("terminal_observation" in info) == ("terminal_observation" in wanted)
            endings.add(info.get("TimeLimit.truncated"))
    assert endings == {None, True, False}
    theirs.close()


def test_setting_an_attribute_does_not_fail_in_silence():
    with pytest.raises(InputError, match="set_opponent"):
        RoughJusticeVecEnv(2).set_attr("opponent", "greedy")


@pytest.mark.parametrize("algorithm", [MaskablePPO, PPO, DQN])
def test_a_stock_model_plays_the_same_legal_moves_live_as_a_snapshot_and_from_its_zip(algorithm, tmp_path):
    model, positions = algorithm("MlpPolicy", gym.make(ID), seed=0), played(3, 12)
    model.save(tmp_path / "model.zip")
    np.random.seed(5)  # noqa: NPY002
    snapshot, loaded, live = as_bot(model), as_bot(tmp_path / "model.zip"), load_bot(model)
    assert np.random.random() == np.random.RandomState(5).random()  # noqa: NPY002 - loading reseeded nothing
    assert isinstance(loaded, PolicyBot)
    assert snapshot.act(positions).tolist() == loaded.act(positions).tolist() == live.act(positions).tolist()


def test_a_network_of_another_kind_is_called_as_it_is():
    model, positions = (
        MaskablePPO("MlpPolicy", gym.make(ID), policy_kwargs={"activation_fn": torch.nn.GELU}),
        played(2, 12),
    )
    expected = model.predict(arrays.observe(positions), action_masks=arrays.masks(positions), deterministic=True)[0]
    assert np.array_equal(as_bot(model).act(positions), expected)


@pytest.mark.parametrize(
    "make", [lambda: RoughJusticeVecEnv(2, dice=3), lambda: make_vec_env(ID, 2, env_kwargs={"dice": 3})]
)
def test_the_callback_seats_past_selves_opposite_a_stock_model(make):
    pool = Pool(size=3, newest=0)
    MaskablePPO("MlpPolicy", make(), n_steps=32, n_epochs=1, seed=0).learn(320, SelfPlayCallback(pool, keep_every=64))
    assert len(pool.past) == 3 and any(member.wins != 0.5 for member in pool.past)


def test_a_foreign_zip_is_named(tmp_path):
    PPO("MlpPolicy", "CartPole-v1").save(tmp_path / "cartpole.zip")
    (tmp_path / "cut.zip").write_bytes((tmp_path / "cartpole.zip").read_bytes()[:500])
    for name, cause in [("cartpole.zip", "112 floats"), ("cut.zip", "cut short")]:
        with pytest.raises(InputError, match=cause):
            as_bot(tmp_path / name)


def test_a_past_self_stays_as_it_was_while_the_model_learns():
    model = MaskablePPO("MlpPolicy", RoughJusticeVecEnv(8), n_steps=16, learning_rate=0.1, seed=0).learn(128)
    pool, positions = Pool(), arrays.openings(100)
    pool.add(model)
    before = load_bot(model).act(positions)
    model.learn(128)
    assert np.array_equal(pool.past[0].bot.act(positions), before)
    assert not np.array_equal(load_bot(model).act(positions), before)


def test_a_model_with_nan_weights_is_named(rj, tmp_path):
    model = MaskablePPO("MlpPolicy", RoughJusticeVecEnv(2))
    model.policy.action_net.bias.data[0] = np.nan
    model.save(tmp_path / "model.zip")
    ran = rj("eval", f"{tmp_path / 'model.zip'}@trusted")
    assert ran.status == 2 and "NaN" in ran.err
