import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from rj_env import InputError
from rj_env.envs.wrappers import MaskInObservation, SameInfoKeys, VectorMaskInObservation

ID = "rj_env/RoughJustice-v0"
LAYOUTS = [
    ("pettingzoo", "observation", "action_mask", np.int8),
    ("RLlib", "observations", "action_mask", np.float32),
    ("tianshou", "obs", "mask", np.bool_),
    ("torchrl", "observation", "action_mask", np.bool_),
]


@pytest.mark.parametrize(("library", "key", "mask_key", "mask_type"), LAYOUTS)
def test_the_game_is_unchanged_and_the_mask_is_under_the_librarys_key(library, key, mask_key, mask_type):
    env, bare = MaskInObservation(gym.make(ID, reward="dense"), library), gym.make(ID, reward="dense")
    (observed, _), (raw, info), over = env.reset(seed=1), bare.reset(seed=1), False
    while True:
        assert observed in env.observation_space and observed[mask_key].dtype == mask_type
        np.testing.assert_equal(observed, {key: raw, mask_key: info["action_mask"]})
        if over:
            break
        action = observed[mask_key].argmax()
        (observed, *results), (raw, *expected) = env.step(action), bare.step(action)
        np.testing.assert_equal(results, expected)
        _, over, _, info = expected


@pytest.mark.filterwarnings("ignore:.*is different from the unwrapped version")
@pytest.mark.parametrize("library", [layout[0] for layout in LAYOUTS])
def test_gymnasiums_check_passes_and_the_spec_and_a_copy_rebuild_it(library):
    env = MaskInObservation(gym.make(ID), library)
    check_env(env, skip_render_check=True)
    for twin in (gym.make(env.spec), copy.deepcopy(env)):
        np.testing.assert_equal(twin.reset(seed=0), env.reset(seed=0))


@pytest.mark.parametrize("mode", list(gym.vector.AutoresetMode)[:2])
@pytest.mark.parametrize("library", [layout[0] for layout in LAYOUTS])
def test_the_vector_wrapper_agrees_with_gymnasiums_vector_of_single_ones(library, mode):
    native = VectorMaskInObservation(gym.make_vec(ID, 3, dice=3, autoreset_mode=mode), library)
    singles = gym.vector.SyncVectorEnv(
        [lambda: MaskInObservation(gym.make(ID, dice=3), library)] * 3, True, "same", mode
    )
    assert native.observation_space == singles.observation_space
    (observed, info), ended = native.reset(seed=0), 0
    np.testing.assert_equal(observed, singles.reset(seed=0)[0])
    for _ in range(20):
        actions = info["action_mask"].argmax(axis=1)
        (*results, info), (*expected, expected_info) = native.step(actions), singles.step(actions)
        assert results[0] in native.observation_space
        np.testing.assert_equal(results, expected)
        np.testing.assert_equal(list(info.get("final_obs", ())), list(expected_info.get("final_obs", ())))
        ended += results[2].sum()
    assert ended > 3


def test_it_goes_around_wrappers_that_change_the_observation():
    env = MaskInObservation(gym.wrappers.FrameStackObservation(gym.make(ID), 4))
    observed, _ = env.reset(seed=0)
    assert observed in env.observation_space
    assert (observed["observation"].shape, observed["action_mask"].shape) == ((4, 112), (48,))


def test_the_wrong_wrapper_or_library_is_named():
    with pytest.raises(InputError, match="needs VectorMaskInObservation"):
        MaskInObservation(gym.make_vec(ID, 2))
    with pytest.raises(InputError, match="needs MaskInObservation"):
        VectorMaskInObservation(gym.make(ID))
    with pytest.raises(InputError, match="Did you mean 'rllib'"):
        MaskInObservation(gym.make(ID), "rlib")


def test_every_info_can_have_the_keys_of_the_last():
    env = gym.make(SameInfoKeys(gym.make(ID)).spec)
    first = env.reset(seed=0)[1]
    middle, last = env.step(first["action_mask"].argmax())[4], env.step(-1)[4]
    assert first.keys() == middle.keys() == last.keys()
    assert [(info["margin"], info["illegal_action"]) for info in (middle, last)] == [(0, False), (-400, True)]
