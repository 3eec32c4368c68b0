"""Other libraries' wrappers around our environments, and the policies that are trained behind them."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import DQN
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecFrameStack, VecMonitor, VecNormalize
from torch import nn

from rj_env import InputError, load_bot, play_match
from rj_env.game import arrays
from rj_training.export import export_onnx
from rj_training.sb3 import RoughJusticeVecEnv, as_bot

ID = "rj_env/RoughJustice-v0"
OPTIONS = {"dice": 4, "reward": "dense", "illegal": "raise"}
SB3_ENVS = {
    "native": lambda: RoughJusticeVecEnv(4, **OPTIONS),
    "dummy": lambda: make_vec_env(lambda: gym.make(ID, **OPTIONS), 4),
}


def any_legal(masks, rng):
    return (masks * rng.random(masks.shape)).argmax(axis=-1)


@pytest.mark.parametrize(
    "wrap",
    [wrappers.NormalizeObservation, wrappers.FlattenObservation, lambda env: wrappers.FrameStackObservation(env, 3)],
)
def test_gymnasiums_wrappers_keep_masks_and_rewards(wrap):
    env, rng = wrappers.RecordEpisodeStatistics(wrap(gym.make(ID, **OPTIONS))), np.random.default_rng(0)
    for seed in range(10):
        (_, info), over = env.reset(seed=seed), False
        while not over:
            assert np.flatnonzero(info["action_mask"]).tolist() == env.unwrapped.position.legal_actions()
            assert np.array_equal(env.get_wrapper_attr("action_masks")(), info["action_mask"])
            _, _, over, _, info = env.step(any_legal(info["action_mask"], rng))
        scores, colour = env.unwrapped.position.scores, env.unwrapped.colour
        assert info["episode"]["r"] == scores[colour] - scores[1 - colour]


def test_stacked_frames_are_the_last_observations_and_not_one_repeated():
    env, bare = wrappers.FrameStackObservation(gym.make(ID), 3), gym.make(ID)
    (_, info), seen = env.reset(seed=0), [bare.reset(seed=0)[0]]
    for _ in range(2):
        seen.append(bare.step(info["action_mask"].argmax())[0])
        stacked, *_, info = env.step(info["action_mask"].argmax())
    assert np.array_equal(stacked, seen) and len(np.unique(stacked, axis=0)) == 3


@pytest.mark.parametrize(
    ("mode", "wrap"),
    [
        ("NextStep", wrappers.vector.NormalizeObservation),
        ("NextStep", wrappers.vector.NormalizeReward),
        ("NextStep", wrappers.vector.FlattenObservation),
        ("SameStep", lambda envs: wrappers.vector.TransformReward(envs, lambda points: points / 20)),
    ],
)
def test_gymnasiums_vector_wrappers_keep_masks_and_returns(mode, wrap):
    if mode == "SameStep" and gym.__version__.startswith(("1.2.", "1.3.")):
        pytest.skip("An older RecordEpisodeStatistics may drop each episode's first step in same-step mode.")
    envs = wrap(wrappers.vector.RecordEpisodeStatistics(gym.make_vec(ID, 8, autoreset_mode=mode, **OPTIONS)))
    (_, info), rng, games = envs.reset(seed=0), np.random.default_rng(0), 0
    for _ in range(40):
        _, _, over, _, info = envs.step(any_legal(info["action_mask"], rng))
        legal = arrays.masks(envs.unwrapped.positions)
        assert np.array_equal(info["action_mask"][~over], legal[~over]) and info["action_mask"].any(axis=1).all()
        if over.any():
            assert np.array_equal(info["episode"]["r"][over], info.get("final_info", info)["margin"][over])
            games += over.sum()
    assert games > 20


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_infos_as_a_list_keep_each_games_mask_and_margin(mode):
    envs = wrappers.vector.DictInfoToList(gym.make_vec(ID, 4, autoreset_mode=mode, dice=2, illegal="raise"))
    (_, infos), games = envs.reset(seed=0), 0
    for _ in range(10):
        _, rewards, over, _, infos = envs.step([info["action_mask"].argmax() for info in infos])
        margins = [info.get("final_info", info).get("margin") for info in infos]
        assert margins == [reward if ended else None for reward, ended in zip(rewards, over, strict=True)]
        games += over.sum()
    assert games > 4


@pytest.mark.filterwarnings("ignore:The environment is already wrapped with a `Monitor`")
@pytest.mark.parametrize("kind", SB3_ENVS)
def test_sb3s_wrappers_keep_masks_and_returns(kind):
    envs, rng, games = VecFrameStack(VecNormalize(VecMonitor(SB3_ENVS[kind]())), 2), np.random.default_rng(0), 0
    envs.seed(0)
    envs.reset()
    for _ in range(40):
        _, _, over, infos = envs.step(any_legal(get_action_masks(envs), rng))  # an illegal action would raise
        for info in np.array(infos)[over]:
            assert info["episode"]["r"] == info["margin"] and info["terminal_observation"].shape == (224,)
            games += 1
    assert games > 10


def trained(envs, callback=None, **policy):
    policy = {"net_arch": [16], **policy}
    return MaskablePPO("MlpPolicy", envs, n_steps=32, n_epochs=1, policy_kwargs=policy, seed=0).learn(128, callback)


@pytest.mark.parametrize("kind", SB3_ENVS)
@pytest.mark.filterwarnings("ignore:The environment is already wrapped with a `Monitor`")
def test_the_evaluation_callback_plays_legal_moves_and_reports_points(kind):
    training, evaluation = (VecNormalize(VecMonitor(SB3_ENVS[kind]())) for _ in range(2))
    evaluation.training, margins = False, []

    class Watching(MaskableEvalCallback):
        def _log_success_callback(self, locals_, globals_):
            if locals_["done"]:
                margins.append(locals_["info"]["margin"])

    evaluation.seed(1)
    callback = Watching(evaluation, n_eval_episodes=12, eval_freq=32, verbose=0)
    trained(training, callback)
    assert len(margins) == 12 and callback.last_mean_reward == pytest.approx(np.mean(margins))


POSITIONS = np.concatenate([arrays.openings(100, dice) for dice in (2, 4, 12)])


def own_moves(model, rescale=lambda observations: observations):
    """What the model plays by SB3's own code."""
    observations, masks = rescale(arrays.observe(POSITIONS)), arrays.masks(POSITIONS)
    return model.predict(observations, action_masks=masks, deterministic=True)[0]


def exported(source, folder):
    export_onnx(source, folder / "bot.onnx")
    return load_bot(folder / "bot.onnx")


@pytest.fixture(scope="module")
def normalised():
    """A model, its statistics, and its moves, which raw observations would change."""
    envs = VecNormalize(SB3_ENVS["native"](), clip_obs=2)
    model = trained(envs)
    moves = own_moves(model, envs.normalize_obs)
    assert (moves != own_moves(model)).mean() > 0.2
    return model, envs, moves


def test_a_live_model_is_scored_and_exported_with_its_statistics(normalised, tmp_path):
    model, envs, moves = normalised
    count = envs.obs_rms.count
    for bot in (load_bot(model), as_bot(model), exported(model, tmp_path), exported(as_bot(model), tmp_path)):
        assert np.array_equal(bot.act(POSITIONS), moves)
    play_match(model, "random", 2)
    assert envs.obs_rms.count == count


def test_a_saved_model_is_refused_until_its_statistics_are_there(normalised, tmp_path, rj):
    (model, envs, moves), path = normalised, tmp_path / "model.zip"
    model.save(path)
    loaded = MaskablePPO.load(path, seed=None)
    for call in (
        lambda: as_bot(path),
        lambda: as_bot(loaded),
        lambda: play_match(loaded, "random", 2),
        lambda: exported(f"{path}@trusted", tmp_path),
        lambda: exported(loaded, tmp_path),
        lambda: as_bot(path, VecNormalize(SB3_ENVS["native"](), norm_obs=False)),
    ):
        with pytest.raises(InputError, match="statistics are missing"):
            call()
    assert "statistics are missing" in rj("eval", f"{path}@trusted", "random", "--games", 2).err
    assert np.array_equal(as_bot(path, envs).act(POSITIONS), moves)

    envs.save(tmp_path / "vecnormalize.pkl")
    for bot in (as_bot(path), as_bot(loaded, tmp_path / "vecnormalize.pkl"), exported(f"{path}@trusted", tmp_path)):
        assert np.array_equal(bot.act(POSITIONS), moves)


@pytest.mark.parametrize("wrap", [lambda envs: envs, VecNormalize], ids=["raw", "fresh statistics"])
def test_loading_a_model_into_another_environment_does_not_hide_that_it_needs_statistics(normalised, tmp_path, wrap):
    model, envs, moves = normalised
    model.save(tmp_path / "model.zip")
    loaded = MaskablePPO.load(tmp_path / "model.zip", wrap(SB3_ENVS["native"]()), seed=None)
    for call in (load_bot, as_bot):
        with pytest.raises(InputError, match="statistics"):
            call(loaded)
    assert np.array_equal(as_bot(loaded, envs).act(POSITIONS), moves)


def test_a_network_that_is_no_plain_mlp_gets_its_statistics_too(tmp_path):
    envs = VecNormalize(SB3_ENVS["native"]())
    model = trained(envs, activation_fn=nn.ELU)
    assert np.array_equal(as_bot(model).act(POSITIONS), own_moves(model, envs.normalize_obs))


def test_an_off_policy_model_needs_its_statistics_too(tmp_path):
    envs = VecNormalize(RoughJusticeVecEnv(4))
    model = DQN("MlpPolicy", envs, buffer_size=100, policy_kwargs={"net_arch": [16]}, seed=0).learn(64)
    model.save(tmp_path / "model.zip")
    with pytest.raises(InputError, match="statistics are missing"):
        as_bot(tmp_path / "model.zip")
    values = model.q_net(model.policy.obs_to_tensor(envs.normalize_obs(arrays.observe(POSITIONS)))[0]).detach()
    for bot in (load_bot(model), as_bot(tmp_path / "model.zip", envs)):
        assert np.array_equal(bot.act(POSITIONS), np.where(arrays.masks(POSITIONS), values, -np.inf).argmax(axis=1))


def test_normalised_rewards_alone_need_no_statistics_and_ignore_a_strangers(normalised, tmp_path):
    model, path = trained(VecNormalize(SB3_ENVS["native"](), norm_obs=False)), tmp_path / "model.zip"
    model.save(path)
    bots = [load_bot(model), as_bot(path), exported(f"{path}@trusted", tmp_path)]
    normalised[1].save(tmp_path / "vecnormalize.pkl")
    for bot in (*bots, as_bot(path)):
        assert np.array_equal(bot.act(POSITIONS), own_moves(model))


@pytest.mark.parametrize(
    "make",
    [
        lambda: VecFrameStack(SB3_ENVS["native"](), 2),
        lambda: wrappers.FrameStackObservation(gym.make(ID), 2),
        lambda: wrappers.NormalizeObservation(gym.make(ID)),
        lambda: VecNormalize(make_vec_env(lambda: wrappers.NormalizeObservation(gym.make(ID)), 2)),
    ],
    ids=["VecFrameStack", "FrameStackObservation", "NormalizeObservation", "normalised twice"],
)
def test_a_model_behind_wrappers_that_a_bot_cannot_repeat_is_refused(make, tmp_path):
    model, path = trained(make()), tmp_path / "model.zip"
    model.save(path)
    for call in (lambda: play_match(model, "random", 2), lambda: as_bot(path), lambda: exported(model, tmp_path)):
        with pytest.raises(InputError, match="observations"):
            call()
