import importlib

import gymnasium as gym
import numpy as np
import pytest

from rj_env.envs.wrappers import MaskInObservation, VectorMaskInObservation

pytestmark = pytest.mark.slow

ID = "rj_env/RoughJustice-v0"
OPTIONS = {"dice": 4, "reward": "dense", "illegal": "raise"}


@pytest.fixture
def torchrl():
    return importlib.import_module("torchrl.envs")


def masked(torchrl, env):
    env = torchrl.TransformedEnv(torchrl.GymWrapper(env, categorical_action_encoding=True), torchrl.ActionMask())
    env.set_seed(3)
    return env


def assert_is_the_game_of(seed, steps):
    """One game's row of a rollout must be what the bare environment makes of the same actions."""
    env, ended = gym.make(ID, **OPTIONS), 0
    env.reset(seed=seed)  # as set_seed does
    observed, info = env.reset()
    for step in steps.unbind(0):
        np.testing.assert_equal(
            (step["observation"].numpy(), step["action_mask"].numpy()), (observed, info["action_mask"])
        )
        observed, reward, terminated, _, info = env.step(step["action"].item())
        after = step["next"]
        np.testing.assert_equal(
            (after["observation"].numpy(), after["action_mask"].numpy()), (observed, info["action_mask"])
        )
        assert (after["reward"].item(), after["terminated"].item()) == (reward, terminated)
        if terminated:
            (observed, info), ended = env.reset(), ended + 1
    assert ended > 2


def test_one_game(torchrl):
    env = masked(torchrl, MaskInObservation(gym.make(ID, **OPTIONS), "torchrl"))
    assert_is_the_game_of(3, env.rollout(60, break_when_any_done=False))
    torchrl.check_env_specs(env)


def test_the_batch(torchrl):
    env = masked(torchrl, VectorMaskInObservation(gym.make_vec(ID, 5, autoreset_mode="Disabled", **OPTIONS), "torchrl"))
    for game, steps in enumerate(env.rollout(60, break_when_any_done=False).unbind(0)):
        assert_is_the_game_of(3 + game, steps)
    torchrl.check_env_specs(env)
