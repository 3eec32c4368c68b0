"""The network inside an SB3 policy: a torch module from our raw observation to its logits or Q-values."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import nn

from rj_env.errors import InputError
from rj_env.game import observation
from rj_env.game.rules import ACTIONS
from rj_training.networks.agent import masks_of
from rj_training.sb3 import internals
from rj_training.sb3.normalisers import Statistics


def network_of(policy: Any, statistics: dict[str, Statistics]) -> "PolicyNetwork":
    """It shares the weights of `policy`, and holds nothing else of its model."""
    return (RecurrentPolicyNetwork if hasattr(policy, "lstm_actor") else PolicyNetwork)(policy, statistics)


class PolicyNetwork(nn.Module):
    def __init__(self, policy: Any, statistics: dict[str, Statistics]) -> None:
        super().__init__()
        self.keys, self.show_rules = observation_keys(policy), is_shown_rules(policy)
        if not any(hasattr(policy, part) for part in ("q_net", "quantile_net", "get_distribution", "action_net")):
            raise InputError(f"Cannot find how {type(policy).__name__} scores moves. Pass that module to freeze.")
        self.policy = internals.without_training_parts(policy)
        self.normalising = nn.ModuleList(
            _Normalise(statistics[key]) if key in statistics else nn.Identity() for key in self.keys
        )

    def seen(self, observations: torch.Tensor) -> Any:
        """The observations as the policy got them in training."""
        parts = [observations, *([masks_of(observations).float()] if len(self.keys) > 1 else [])]
        parts = [normalise(part) for normalise, part in zip(self.normalising, parts, strict=True)]
        return parts[0] if self.keys == [""] else dict(zip(self.keys, parts, strict=True))

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        seen, policy = self.seen(observations), self.policy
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


class RecurrentPolicyNetwork(PolicyNetwork):
    """One turn of RecurrentPPO's actor. A state is its LSTM's hidden and cell states, [2, layers, width]."""

    def __init__(self, policy: Any, statistics: dict[str, Statistics]) -> None:
        super().__init__(policy, statistics)
        self.first_state = np.zeros((2, policy.lstm_actor.num_layers, policy.lstm_actor.hidden_size), np.float32)

    def forward(  # type: ignore[override]
        self, observations: torch.Tensor, rewards: torch.Tensor, new_games: torch.Tensor, states: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        lstm_states = tuple(part.contiguous() for part in states.permute(1, 2, 0, 3).unbind())
        never = torch.zeros_like(new_games)  # an episode is a series, which starts from `first_state`
        distribution, lstm_states = self.policy.get_distribution(self.seen(observations), lstm_states, never)
        return distribution.distribution.logits, torch.stack(lstm_states).permute(2, 0, 1, 3)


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
    def __init__(self, statistics: Statistics) -> None:
        super().__init__()
        self.mean = torch.tensor(statistics.moments.mean, dtype=torch.float32)
        self.deviation, self.limit = torch.tensor(statistics.deviation, dtype=torch.float32), statistics.limit

    def forward(self, units: torch.Tensor) -> torch.Tensor:
        return ((units - self.mean.to(units)) / self.deviation.to(units)).clamp(-self.limit, self.limit)
