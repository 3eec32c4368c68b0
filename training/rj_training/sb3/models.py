"""An SB3 model as a bot."""

import os
import pickle
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

from rj_env.bots import Bot, PolicyBot
from rj_env.bots.foreign import FunctionBot, ModelPolicy, check_spaces, normaliser_of, saw_normalised
from rj_env.bots.policy import Normalisation
from rj_env.errors import InputError, quoted
from rj_env.files import PathLike, read_bytes
from rj_env.game import observation
from rj_training.runs.progress import DivergedError
from rj_training.runs.weights import dense_layers

_ACTIVATIONS = {nn.ReLU: "relu", nn.Tanh: "tanh"}


def as_bot(model: BaseAlgorithm | PathLike, normaliser: VecNormalize | PathLike | None = None) -> Bot:
    """A snapshot of an SB3 model, or of its `.zip`. Loading a `.zip` or a `.pkl` unpickles it, which can run code.

    A plain MLP becomes a `PolicyBot`, which needs no torch and can be saved and exported. Any other policy is copied,
    and called through torch. A model trained behind `VecNormalize` needs its statistics: from its own environment,
    from `normaliser`, or from a `vecnormalize.pkl` beside the `.zip`.
    """
    name, beside = type(model).__name__, None
    if isinstance(model, str | os.PathLike):
        name, beside, model = os.fspath(model), Path(model).with_name("vecnormalize.pkl"), _load(Path(model))
    if not isinstance(model, BaseAlgorithm):
        raise InputError(f"as_bot takes an SB3 model or the path of its .zip, not {quoted(model)}.")
    check_spaces(model)
    if normaliser is None and beside and beside.is_file() and saw_normalised(model):
        normaliser = beside
    if isinstance(normaliser, str | os.PathLike):
        normaliser = _load_normaliser(normaliser)
    statistics, parts = normaliser_of(model, normaliser), _plain_parts(model.policy)

    kinds = {type(part) for part in (parts or [])[1::2]} or {nn.ReLU}
    if not parts or len(kinds) > 1 or not kinds <= _ACTIVATIONS.keys():
        return FunctionBot(ModelPolicy(model, statistics).frozen()).named(name)
    normalisation = statistics and Normalisation(
        statistics.obs_rms.mean,
        np.sqrt(statistics.obs_rms.var + statistics.epsilon),
        np.full(observation.SIZE, min(statistics.clip_obs, 1e30), np.float32),
    )
    try:
        return PolicyBot(dense_layers(*parts), _ACTIVATIONS[kinds.pop()], normalisation).named(name)
    except DivergedError as error:
        raise InputError(f"Cannot use {name}: {error} in training. Use an earlier checkpoint.") from None


def _plain_parts(policy: Any) -> list[nn.Module] | None:
    """The modules from observation to scores, if the policy is one of SB3's own and every other one is linear."""
    if type(policy).__name__ == "DQNPolicy":
        extractor, parts = policy.q_net.features_extractor, list(policy.q_net.q_net)
    elif type(policy).__name__ in ("MaskableActorCriticPolicy", "ActorCriticPolicy"):
        extractor, parts = policy.pi_features_extractor, [*policy.mlp_extractor.policy_net, policy.action_net]
    else:
        return None
    plain = type(extractor) is FlattenExtractor and all(type(part) is nn.Linear for part in parts[::2])
    return parts if plain else None


def _load(path: Path) -> BaseAlgorithm:
    if not (path.is_file() and zipfile.is_zipfile(path)):
        raise InputError(f"Cannot load {path}: it is missing, cut short, or not a .zip that SB3 saved.")
    try:
        data = load_from_zip_file(path, device="cpu")[0] or {}
        kind = data["policy_class"].__name__
        algorithm: Any = MaskablePPO if "Maskable" in kind else DQN if "DQN" in kind else PPO
        # Without these, loading reseeds the global generators and allocates buffers that a bot never uses.
        return algorithm.load(path, device="cpu", seed=None, n_envs=1, buffer_size=1, verbose=0)
    except Exception as error:  # unpickling can raise anything
        raise InputError(f"Cannot load {path} as a MaskablePPO, PPO, A2C or DQN model: {error!r}.") from None


def _load_normaliser(path: PathLike) -> VecNormalize:
    content = read_bytes(path, "VecNormalize file", 10**9)
    try:
        normaliser = pickle.loads(content)
    except Exception as error:  # unpickling can raise anything
        raise InputError(f"Cannot load {path} as VecNormalize statistics: {error!r}.") from None
    if not isinstance(normaliser, VecNormalize):
        raise InputError(f"{path} does not hold VecNormalize statistics.")
    return normaliser
