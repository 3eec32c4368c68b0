import pytest
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv
from torch import nn

from rj_env import Pool, play_match
from rj_training.sb3 import RoughJusticeVecEnv, SelfPlayCallback

BRIEFLY = {"n_steps": 8, "batch_size": 16, "n_epochs": 1, "seed": 0}


def test_a_second_learn_goes_on_keeping_past_selves():
    callback, kept = SelfPlayCallback(Pool(size=50), keep_every=32), []
    model = MaskablePPO("MlpPolicy", RoughJusticeVecEnv(2), **BRIEFLY)
    for _ in range(3):
        model.learn(64, callback)
        kept.append(len(callback.pool.past))
    assert kept == [2, 4, 6]


def fixed_after_learning(env, *callbacks):
    for callback in callbacks:
        MaskablePPO("MlpPolicy", env, **BRIEFLY).learn(16, callback)
    return [(member.bot.name, member.weight) for member in env.env_method("get_opponent")[0].fixed]


def test_the_environments_pool_is_the_one_that_grows():
    env = RoughJusticeVecEnv(2, pool := Pool(["greedy"]))
    assert fixed_after_learning(env, SelfPlayCallback()) == [("greedy-v1", 1)]
    assert env.get_opponent() is pool and pool.latest


@pytest.mark.parametrize(
    ("opponent", "own", "expected"),
    [
        ("random", None, []),
        ("greedy", None, [("greedy-v1", 1)]),
        ("greedy", {"random": 3}, [("random-v1", 3), ("greedy-v1", 1)]),
        (Pool({"random": 2, "greedy": 5}), {}, [("random-v1", 2), ("greedy-v1", 5)]),
    ],
)
def test_an_opponent_that_the_user_named_stays_once(opponent, own, expected):
    callback = SelfPlayCallback(None if own is None else Pool(own))
    assert fixed_after_learning(RoughJusticeVecEnv(2, opponent), callback, callback) == expected


def test_the_opponent_of_each_environment_stays():
    env = make_vec_env("rj_env/RoughJustice-v0", 2, env_kwargs={"opponent": "greedy"})
    env.env_method("set_opponent", "novice", indices=1)
    assert fixed_after_learning(env, SelfPlayCallback()) == [("greedy-v1", 1), ("novice-v1", 1)]


@pytest.mark.parametrize("algorithm", [MaskablePPO, DQN])
@pytest.mark.parametrize("sample", [True, False])
def test_past_selves_that_prefer_rolling_still_end_their_games(algorithm, sample):
    model = algorithm("MlpPolicy", RoughJusticeVecEnv(2), **({"buffer_size": 8} if algorithm is DQN else BRIEFLY))
    (model.policy.q_net.q_net[-1] if algorithm is DQN else model.policy.action_net).bias.data[36:] = 2
    model.learn(1, callback := SelfPlayCallback(sample=sample))
    past = callback.pool.past[0].bot
    truncated = play_match(past, past, 20, dice=2).truncated
    assert truncated <= 1 if sample else truncated == 20


@pytest.mark.slow
def test_any_policy_plays_itself_in_subprocesses():
    class Local(nn.GELU):
        pass

    pool = Pool(["greedy"])
    envs = make_vec_env("rj_env:rj_env/RoughJustice-v0", 2, env_kwargs={"opponent": pool}, vec_env_cls=SubprocVecEnv)
    try:
        MaskablePPO("MlpPolicy", envs, policy_kwargs={"activation_fn": Local}, **BRIEFLY).learn(48, SelfPlayCallback())
        assert all(theirs.latest and len(theirs.fixed) == 1 for theirs in envs.env_method("get_opponent"))
    finally:
        envs.close()
