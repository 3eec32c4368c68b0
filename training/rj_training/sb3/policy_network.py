"""The network inside an SB3 policy: a torch module from our raw observation to its logits or Q-values."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

from rj_env.errors import InputError
from rj_env.game import observation
from rj_env.game.rules import ACTIONS
from rj_training.networks.agent import masks_of
from rj_training.sb3 import internals


class PolicyNetwork(nn.Module):
    """Shares the weights of `policy`, and holds nothing else of its model."""

    def __init__(self, policy: Any, normaliser: VecNormalize | None) -> None:
        super().__init__()
        self.keys, self.show_rules = observation_keys(policy), is_shown_rules(policy)
        if hasattr(policy, "lstm_actor"):
            raise InputError(
                "A recurrent model remembers the game so far, and a bot sees only the position. Nothing is hidden in "
                "this game, so train one without memory, such as MaskablePPO."
            )
        if not any(hasattr(policy, part) for part in ("q_net", "quantile_net", "get_distribution", "action_net")):
            raise InputError(f"Cannot find how {type(policy).__name__} scores moves. Pass that module to freeze.")
        self.policy = internals.without_training_parts(policy)
        statistics = {} if normaliser is None else normaliser.obs_rms
        statistics = statistics if isinstance(statistics, dict) else {"": statistics}
        self.normalising = nn.ModuleList(
            _Normalise(statistics[key], normaliser) if key in statistics else nn.Identity() for key in self.keys
        )

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        parts = [observations, *([masks_of(observations).float()] if len(self.keys) > 1 else [])]
        parts = [normalise(part) for normalise, part in zip(self.normalising, parts, strict=True)]
        seen, policy = parts[0] if self.keys == [""] else dict(zip(self.keys, parts, strict=True)), self.policy
        if hasattr(policy, "q_net"):
            return policy.q_net(seen)
        if hasattr(policy, "quantile_net"):
            return policy.quantile_net(seen).mean(dim=1)
        if not hasattr(policy, "get_distribution"):
            return policy.action_net(policy.extract_features(seen, policy.features_extractor))
        if not internals.makes_logits_as_sb3(policy):
            return policy.get_distribution(seen).distribution.logits
        features = policy.extract_features(seen)
        features = features if policy.share_features_extractor else features[0]
        return policy.action_net(policy.mlp_extractor.forward_actor(features))


def observation_keys(policy: Any) -> list[str]:
    """The keys of the observation and the mask, as `MaskInObservation` names them, or [""] for the bare observation."""
    space, actions, parts = policy.observation_space, policy.action_space, _spaces(policy)
    shape = (observation.size(is_shown_rules(policy)),)
    keys = sorted(parts, key=lambda key: parts[key].shape != shape)
    wanted = [shape, (ACTIONS,)][: len(keys)]
    if [parts[key].shape for key in keys] != wanted or getattr(actions, "n", None) != ACTIONS:
        raise InputError(
            f"The model has the observations {space} and the actions {actions}, "
            f"but a bot gets {observation.SIZE} floats, or {observation.SIZE_WITH_RULES} with show_rules, "
            f"and has {ACTIONS} actions."
        )
    if np.isinf(parts[keys[0]].low).any():
        raise InputError(
            "The model's observations are unbounded, as behind Gymnasium's NormalizeObservation, and a bot gets raw "
            "ones. Pass a function (observations, masks) that rescales them and calls the model."
        )
    return keys


def is_shown_rules(policy: Any) -> bool:
    return any(space.shape == (observation.SIZE_WITH_RULES,) for space in _spaces(policy).values())


def _spaces(policy: Any) -> dict[str, Any]:
    space = policy.observation_space
    return dict(space.spaces) if isinstance(space, spaces.Dict) else {"": space}


class _Normalise(nn.Module):
    def __init__(self, statistics: Any, normaliser: Any) -> None:
        super().__init__()
        self.mean = torch.tensor(statistics.mean, dtype=torch.float32)
        self.deviation = torch.tensor(np.sqrt(statistics.var + normaliser.epsilon), dtype=torch.float32)
        self.limit = min(float(normaliser.clip_obs), 1e30)

    def forward(self, units: torch.Tensor) -> torch.Tensor:
        return ((units - self.mean.to(units)) / self.deviation.to(units)).clamp(-self.limit, self.limit)
