"""Any SB3 model plays as it would choose, and is left as it was."""

import copy
import functools
import pickle
import sys

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import ARS, QRDQN, TRPO, MaskablePPO, RecurrentPPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.callbacks import CheckpointCallback
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from stable_baselines3.dqn.policies import DQNPolicy
from torch import nn

from rj_env import InputError, Rules, load_bot
from rj_env.bots import RecurrentBot, save_bot
from rj_env.envs.wrappers import MaskInObservation
from rj_env.game import arrays
from rj_training.export import export_onnx
from rj_training.sb3 import RoughJusticeVecEnv, SelfPlayCallback, as_bot, internals
from tests.positions import played

POSITIONS = played(4, 12)
SEEN, MASKS = arrays.observe(POSITIONS), arrays.masks(POSITIONS)
BRIEFLY = {"n_steps": 8, "batch_size": 16, "n_epochs": 1, "seed": 0}


class Noisy(BaseFeaturesExtractor):
    def __init__(self, space):
        super().__init__(space, 16)
        self.layers = nn.Sequential(nn.Linear(112, 16), nn.BatchNorm1d(16), nn.Dropout(0.5))

    def forward(self, observations):
        return self.layers(observations)


class Renamed(DQNPolicy):
    pass


class LastLegal(MaskableActorCriticPolicy):
    def _predict(self, observation, deterministic=False, action_masks=None):
        return torch.as_tensor(47 - action_masks[:, ::-1].argmax(axis=1))


def moves(bot):
    return load_bot(bot).act(POSITIONS).tolist()


def test_a_model_is_scored_in_evaluation_mode_and_left_untouched():
    options = {"features_extractor_class": Noisy}
    model = MaskablePPO("MlpPolicy", RoughJusticeVecEnv(2), policy_kwargs=options, **BRIEFLY).learn(16)
    before = copy.deepcopy(model.policy.state_dict())
    live, snapshot = moves(model), moves(as_bot(model))
    assert all(part.training for part in model.policy.modules())
    assert all(torch.equal(before[name], tensor) for name, tensor in model.policy.state_dict().items())
    assert live == snapshot == model.predict(SEEN, action_masks=MASKS, deterministic=True)[0].tolist()


@pytest.mark.parametrize(
    "make",
    [
        lambda env: QRDQN("MlpPolicy", env, buffer_size=8, policy_kwargs={"n_quantiles": 5}),
        lambda env: ARS("MlpPolicy", env, zero_policy=False),
        lambda env: TRPO("MlpPolicy", env),
        lambda env: A2C("MlpPolicy", env, policy_kwargs={"activation_fn": nn.ELU, "share_features_extractor": False}),
        lambda env: DQN(Renamed, env, buffer_size=8),
    ],
)
def test_other_algorithms_play_their_own_move_wherever_it_is_legal(make, tmp_path):
    model = make(RoughJusticeVecEnv(1))
    model.save(tmp_path / "model.zip")
    save_bot(as_bot(tmp_path / "model.zip"), tmp_path / "bot.safetensors")
    assert moves(model) == moves(as_bot(model)) == moves(tmp_path)
    assert np.array_equal(as_bot(model).network.scores(POSITIONS).argmax(1), model.predict(SEEN, deterministic=True)[0])


@pytest.mark.filterwarnings("ignore:An illegal action")
@pytest.mark.parametrize("normalised", [False, True])
def test_a_recurrent_model_plays_its_own_best_legal_move_through_a_series(normalised, tmp_path):
    game = {"dice": 3, "rules": "family-v1", "series": 3}
    env = RoughJusticeVecEnv(2, **game)
    env = VecNormalize(env) if normalised else env
    model = RecurrentPPO("MlpLstmPolicy", env, policy_kwargs={"lstm_hidden_size": 8, "n_lstm_layers": 2}, **BRIEFLY)
    following = load_bot(model.learn(16))
    model.learn(16)
    for weight in model.policy.lstm_actor.parameters():
        weight.data *= 8  # so that its memory counts
    model.save(tmp_path / "model.zip")
    if normalised:
        env.save(tmp_path / "vecnormalize.pkl")
    save_bot(as_bot(model), tmp_path / "bot.safetensors")
    bots = [following, load_bot(tmp_path), load_bot(f"{tmp_path / 'model.zip'}@trusted")]

    games, state, states, own_moves = RoughJusticeVecEnv(40, **game), None, {}, []
    games.seed(0)
    observations = games.reset()
    for _ in range(7):  # into the third game
        seen, masks = env.normalize_obs(observations) if normalised else observations, games.action_masks()
        lstm = tuple(map(torch.tensor, np.zeros((2, 2, 40, 8), np.float32) if state is None else state))
        logits = model.policy.get_distribution(torch.tensor(seen), lstm, torch.zeros(40))[0].distribution.logits
        expected = np.where(masks, logits.detach(), -np.inf).argmax(axis=1)
        own, state = model.predict(seen, state, deterministic=True)
        own_moves += [action == best for action, best, mask in zip(own, expected, masks, strict=True) if mask[action]]
        for bot in bots:
            before = states.get(bot, np.stack([bot.first_state] * 40))
            actions, states[bot] = bot.step(observations, masks, np.ones(40, np.float32), np.ones(40, bool), before)
            assert actions.tolist() == expected.tolist()
            assert states[bot] == pytest.approx(np.transpose(state, (2, 0, 1, 3)), abs=1e-4)
        observations = games.step(expected)[0]
    assert own_moves and all(own_moves) and all(isinstance(bot, RecurrentBot) for bot in bots)
    assert isinstance(pickle.loads(pickle.dumps(following)), RecurrentBot)
    with pytest.raises(InputError, match="memory"):
        model.learn(16, SelfPlayCallback())


def test_a_bot_knows_the_game_of_its_models_environments_if_they_agree(tmp_path):
    def model(*dice):
        envs = [functools.partial(gym.make, "rj_env/RoughJustice-v0", dice=each, rules="bonus0") for each in dice]
        return MaskablePPO("MlpPolicy", DummyVecEnv(envs))

    save_bot(as_bot(model(3, 3)), tmp_path / "bot.safetensors")
    batched = MaskablePPO("MlpPolicy", VecNormalize(RoughJusticeVecEnv(2, dice=3, rules="bonus0")))
    for bot in (load_bot(tmp_path), load_bot(batched), as_bot(batched)):
        assert (bot.learned.dice, bot.learned.rules.sets) == (3, (Rules(bonus=0),))
    assert as_bot(model(3, 4)).learned == (None, None)


def test_a_policy_that_chooses_in_its_own_way_does_so(tmp_path):
    model = MaskablePPO(LastLegal, RoughJusticeVecEnv(2))
    model.save(tmp_path / "model.zip")
    last = [max(np.flatnonzero(mask)) for mask in MASKS]
    assert moves(model) == moves(as_bot(model)) == moves(as_bot(tmp_path / "model.zip")) == last


@pytest.mark.parametrize(("layout", "normalised"), [("pettingzoo", False), ("rllib", True), ("tianshou", False)])
def test_a_model_behind_our_mask_wrapper_plays_and_exports(layout, normalised, tmp_path):
    env = DummyVecEnv([lambda: MaskInObservation(gym.make("rj_env/RoughJustice-v0"), layout)] * 2)
    env = VecNormalize(env) if normalised else env
    model = MaskablePPO("MultiInputPolicy", env, **BRIEFLY).learn(16)
    seen = {key: SEEN if space.shape == (112,) else MASKS for key, space in env.observation_space.items()}
    expected = model.predict(env.normalize_obs(seen) if normalised else seen, action_masks=MASKS, deterministic=True)[0]
    export_onnx(model, tmp_path / "bot.onnx")
    assert moves(model) == moves(as_bot(model)) == moves(tmp_path / "bot.onnx") == expected.tolist()


def test_a_checkpoint_gets_its_own_statistics_and_never_the_final_ones(tmp_path):
    env = VecNormalize(RoughJusticeVecEnv(2))
    model = PPO("MlpPolicy", env, **BRIEFLY).learn(64, CheckpointCallback(8, tmp_path, save_vecnormalize=True))
    early, own = tmp_path / "rl_model_16_steps.zip", tmp_path / "rl_model_vecnormalize_16_steps.pkl"
    env.save(tmp_path / "vecnormalize.pkl")
    assert moves(as_bot(early)) == moves(as_bot(early, own)) != moves(as_bot(early, env))
    own.unlink()
    with pytest.raises(InputError, match=own.name):
        as_bot(early)

    (tmp_path / "zoo" / "Game-v0").mkdir(parents=True)
    model.save(tmp_path / "zoo" / "Game-v0.zip")
    env.save(tmp_path / "zoo" / "Game-v0" / "vecnormalize.pkl")
    assert moves(as_bot(tmp_path / "zoo" / "Game-v0.zip")) == moves(model)


@pytest.mark.parametrize("wrapped", [False, True])
def test_the_statistics_of_another_run_are_refused_unless_they_are_named(wrapped, tmp_path):
    def trained(seed, is_wrapped):
        games = DummyVecEnv([lambda: MaskInObservation(gym.make("rj_env/RoughJustice-v0"))] * 2)
        env = VecNormalize(games if is_wrapped else RoughJusticeVecEnv(2), clip_obs=2)
        model = MaskablePPO("MultiInputPolicy" if is_wrapped else "MlpPolicy", env, **BRIEFLY | {"seed": seed})
        model.learn(64)
        env.save(tmp_path / "vecnormalize.pkl")
        return model

    (model := trained(0, wrapped)).save(tmp_path / "model.zip")
    assert moves(as_bot(tmp_path / "model.zip")) == moves(model)
    for other in (not wrapped, wrapped):
        trained(1, other)
        with pytest.raises(InputError, match="another run's"):
            as_bot(tmp_path / "model.zip")
    assert moves(as_bot(tmp_path / "model.zip", tmp_path / "vecnormalize.pkl")) != moves(model)


def test_a_model_that_cannot_show_its_normaliser_says_so_and_takes_false(tmp_path):
    model = DQN("MlpPolicy", RoughJusticeVecEnv(2), buffer_size=40, learning_starts=8).learn(16)
    model.save(tmp_path / "dqn.zip")
    reloaded = DQN.load(tmp_path / "dqn.zip", env=RoughJusticeVecEnv(2))
    with pytest.raises(InputError, match=r"cannot show.*normaliser=False"):
        as_bot(reloaded)
    assert moves(as_bot(reloaded, normaliser=False)) == moves(as_bot(tmp_path / "dqn.zip")) == moves(model)


def test_no_snapshot_copy_or_zip_changes_a_scripts_classes(tmp_path, monkeypatch):
    script = {"__name__": "__main__", "nn": nn, "slope": 1}
    exec("class Sloped(nn.Module):\n  def forward(self, units): return units * slope", script)
    monkeypatch.setattr(sys.modules["__main__"], "Sloped", script["Sloped"], raising=False)
    model = MaskablePPO("MlpPolicy", RoughJusticeVecEnv(2), policy_kwargs={"activation_fn": script["Sloped"]})
    model.save(tmp_path / "model.zip")
    expected = moves(as_bot(model))
    for bot in (as_bot(tmp_path / "model.zip"), pickle.loads(pickle.dumps(load_bot(model)))):
        assert moves(bot) == expected
    script["slope"] = 2
    assert script["Sloped"]()(1) == 2


def test_a_zip_opens_only_if_it_is_trusted(tmp_path):
    (model := MaskablePPO("MlpPolicy", RoughJusticeVecEnv(2))).save(tmp_path / "model.zip")
    with pytest.raises(InputError, match="pickles"):
        load_bot(f"greedy+{tmp_path / 'model.zip'}")
    assert moves(load_bot(f"{tmp_path / 'model.zip'}+greedy", trusted=True)) == moves(model)


def test_sb3_still_has_the_private_names_that_bots_read():
    env = VecNormalize(RoughJusticeVecEnv(2))
    model = MaskablePPO("MlpPolicy", env, **BRIEFLY).learn(0)
    last, raw, normaliser = internals.last_seen(vars(model))
    assert np.array_equal(last, env.normalize_obs(raw)) and normaliser is env
    assert internals.without_environment(model).get_vec_normalize_env() is None and model.env is env
    assert internals.predicts_as_sb3(model.policy) and internals.makes_logits_as_sb3(model.policy)
    policy = DQN("MlpPolicy", env, buffer_size=10).policy
    assert not hasattr(internals.without_training_parts(policy), "q_net_target") and policy.q_net_target


@pytest.mark.parametrize("activation", [nn.Tanh, nn.GELU])
def test_a_model_that_is_shown_the_rules_is_a_bot(activation, tmp_path):
    env = VecNormalize(RoughJusticeVecEnv(2, dice=4, rules="family-v1", show_rules=True))
    model = MaskablePPO("MlpPolicy", env, policy_kwargs={"activation_fn": activation}, **BRIEFLY).learn(16)
    positions = arrays.openings(100, 4, rules="family-v1")
    seen = env.normalize_obs(arrays.observe(positions, show_rules=True))
    expected = model.predict(seen, action_masks=arrays.masks(positions), deterministic=True)[0]
    save_bot(as_bot(model), tmp_path / "bot.safetensors")
    assert all(np.array_equal(load_bot(each).act(positions), expected) for each in (model, tmp_path))
    last = [max(np.flatnonzero(mask)) for mask in arrays.masks(positions)]
    assert as_bot(MaskablePPO(LastLegal, env, **BRIEFLY)).act(positions).tolist() == last
