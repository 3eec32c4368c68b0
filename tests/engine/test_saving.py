import gymnasium as gym
import numpy as np
import pytest
import torch

from rj_env import InputError, Pool
from rj_env.bots import PolicyBot
from rj_env.envs import TwoSeatBatch
from rj_training.sb3 import RoughJusticeVecEnv

ID = "rj_env/RoughJustice-v0"


def network(seed):
    return PolicyBot([(np.random.default_rng(seed).normal(size=(48, 112)), np.zeros(48))], "relu")


def some_move(masks):
    """Rolls too, and needs no generator whose state would have to be saved."""
    return (masks * ((np.arange(48) * 7 + masks.sum(axis=1, keepdims=True)) % 48 + 1)).argmax(axis=1)


def go_on(envs, steps):
    return [envs.step(some_move(envs.action_masks()))[:3] for _ in range(steps)]


def as_tensors(value):
    if isinstance(value, dict):
        return {key: as_tensors(each) for key, each in value.items()}
    if isinstance(value, list):
        return [as_tensors(each) for each in value]
    return torch.tensor(value) if isinstance(value, np.ndarray) else value


def test_a_two_seat_batch_goes_on_exactly():
    first, second = (TwoSeatBatch(16, reward="dense", max_rolls=5) for _ in range(2))
    observed = first.reset(seed=0, dice="2..5")
    for _ in range(9):
        observed = first.step(some_move(observed[1]))
    state = first.state()
    np.testing.assert_equal(second.restore(as_tensors(state)), observed[:2])
    for _ in range(30):
        actions = some_move(observed[1])
        np.testing.assert_equal(observed := first.step(actions), second.step(actions))
    np.testing.assert_equal(first.state(), second.state())
    assert not np.array_equal(state["games"]["position"], first.positions)  # it was a copy


@pytest.mark.parametrize(
    "options",
    [
        {"opponent": "greedy", "dice": "3v5"},
        {"opponent": "novice", "dice": 4, "autoreset_mode": "SameStep", "reward": "dense"},
        {"max_episode_steps": 4},
    ],
)
def test_a_vector_environment_goes_on_exactly(options):
    first, second = (gym.make_vec(ID, 16, **options) for _ in range(2))
    first.reset(seed=0)
    observed = go_on(first, 6)[-1][0]
    np.testing.assert_equal(second.restore(as_tensors(first.state()))[0], observed)
    np.testing.assert_equal(go_on(first, 20), go_on(second, 20))


def test_the_state_holds_the_pool_and_the_opponents_that_have_left_it():
    pools = [Pool(["greedy"], size=1, focus=2) for _ in range(2)]
    first, second = (RoughJusticeVecEnv(32, pool, dice=5) for pool in pools)
    pools[0].add(network(0))
    first.seed(0), first.reset()
    go_on(first, 8)
    pools[0].add(network(1))
    observed, state = go_on(first, 1)[-1][0], first.state()
    assert {member["role"] for member in state["members"]} == {"fixed", "past", "newest", "leaving"}
    np.testing.assert_equal(second.restore(as_tensors(state)), observed)
    np.testing.assert_equal(go_on(first, 20), go_on(second, 20))
    assert list(pools[0].chances().values()) == list(pools[1].chances().values())


def test_a_state_without_a_version_or_dice_deals_the_batchs_own():
    first, second = (gym.make_vec(ID, 8, dice=3) for _ in range(2))
    first.reset(seed=0)
    state = first.state()
    for key in ("version", "rules", "series", "families", "steps"):
        del state[key]
    for key in ("dice", "family", "earlier", "game", "final_game"):
        del state["games"][key]
    second.restore(state)
    np.testing.assert_equal(go_on(first, 20), go_on(second, 20))


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("position", 0),
        ("position", 300),
        ("final_position", 99),
        ("phase", 1),
        ("phase", 4),
        ("seat", 2),
        ("final_seat", -1),
        ("rolls", -1),
        ("paid", 1000),
        ("dice", 0),
        ("dice", 13),
        ("family", 1),
        ("game", 1),
        ("opponent", 0),
        ("opponent", -3),
    ],
)
def test_a_damaged_state_is_refused_and_leaves_the_batch_as_it_was(field, value):
    envs = gym.make_vec(ID, 4, autoreset_mode="SameStep")
    envs.reset(seed=0)
    before, state = envs.state(), envs.state()
    state["games"][field][2] = value
    with pytest.raises(InputError, match=f"cannot be restored.*{field}"):
        envs.restore(state)
    np.testing.assert_equal(envs.state(), before)


def test_the_state_of_another_kind_of_batch_is_refused():
    batch, pooled = TwoSeatBatch(4), gym.make_vec(ID, 4, opponent=Pool(["random", "greedy"]))
    with pytest.raises(gym.error.ResetNeeded):
        batch.state()
    batch.reset(seed=0), pooled.reset(seed=0)
    for target, state, message in [
        (TwoSeatBatch(5), batch.state(), "as 5 games need"),
        (TwoSeatBatch(4), None, "no games"),
        (TwoSeatBatch(4), batch.state() | {"version": 4}, "newer"),
        (TwoSeatBatch(4), pooled.state(), "opponents"),
        (gym.make_vec(ID, 4), batch.state(), "no opponents"),
        (gym.make_vec(ID, 4), pooled.state(), "was a Pool"),
    ]:
        with pytest.raises(InputError, match=message):
            target.restore(state)
