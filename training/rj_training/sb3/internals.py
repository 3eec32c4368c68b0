"""All that needs SB3's private names: what a bot must know of a model, and its algorithms around a network of ours.

SB3 has no public way to do these. The tests of `ppo`, `dqn`, resuming and models as bots fail if it changes any of it.
"""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3 import DQN
from stable_baselines3.dqn.policies import DQNPolicy
from torch import nn

from rj_env.game.rules import ACTIONS
from rj_training.networks import q_values, scores_and_values
from rj_training.networks.copying import deep_copy

_ILLEGAL = -1e9
_NOT_FOR_PLAYING = ("optimizer", "q_net_target", "quantile_net_target")


def is_sb3s(code: Any) -> bool:
    """Whether a class or a method is the library's own."""
    return code.__module__.startswith(("stable_baselines3.", "sb3_contrib."))


def predicts_as_sb3(policy: Any) -> bool:
    return is_sb3s(policy.predict) and is_sb3s(policy._predict)


def makes_logits_as_sb3(policy: Any) -> bool:
    return is_sb3s(policy.get_distribution) and is_sb3s(policy._get_action_dist_from_latent)


def last_seen(attributes: Mapping[str, Any]) -> tuple[Any, Any, Any]:
    """From a model's attributes, or a .zip's: its last observations, their raw copy, and its `VecNormalize`."""
    return attributes.get("_last_obs"), attributes.get("_last_original_obs"), attributes.get("_vec_normalize_env")


def without_environment(model: Any) -> Any:
    clone = copy.copy(model)
    clone.env = clone._vec_normalize_env = None
    return clone


def without_training_parts(policy: Any) -> Any:
    """It shares the weights of `policy`. Deleting a part from a plain copy would delete it from the original too."""
    clone = copy.copy(policy)
    clone._modules = {name: part for name, part in policy._modules.items() if name not in _NOT_FOR_PLAYING}
    vars(clone).pop("optimizer", None)
    return clone


class ActorCriticPolicy(MaskableActorCriticPolicy):
    """Around a network that gives the logits and the value itself."""

    def __init__(self, *spaces_and_schedule: Any, network: nn.Module, optimiser: torch.optim.Optimizer) -> None:
        super().__init__(*spaces_and_schedule)
        self.mlp_extractor, self.optimizer = _Heads(network), optimiser  # type: ignore[assignment]

    def _build(self, lr_schedule: Any) -> None:
        self.action_net = self.value_net = nn.Identity()  # type: ignore[assignment]


class _Heads(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, observations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        scores, values = scores_and_values(self.network, observations)
        return scores, values[:, None]

    def forward_critic(self, observations: torch.Tensor) -> torch.Tensor:
        return self(observations)[1]


class MaskedQPolicy(DQNPolicy):
    """Around any network, for observations with the mask behind them."""

    def __init__(self, *spaces_and_schedule: Any, network: nn.Module, optimiser: torch.optim.Optimizer) -> None:
        super().__init__(*spaces_and_schedule)
        self.q_net, self.q_net_target = _MaskedQ(network), _MaskedQ(deep_copy(network)).eval()  # type: ignore[assignment]
        self.optimizer = optimiser

    def _build(self, lr_schedule: Any) -> None:
        """The networks are given."""

    def _predict(self, obs: Any, deterministic: bool = True) -> torch.Tensor:
        return self.q_net(obs).argmax(dim=1)


class _MaskedQ(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, joined: torch.Tensor) -> torch.Tensor:
        observed, mask = joined.float().tensor_split([-ACTIONS], dim=1)
        values = q_values(self.network, observed.contiguous())
        return values.clamp(min=_ILLEGAL / 2).masked_fill(mask == 0, _ILLEGAL)

    set_training_mode = nn.Module.train


class MaskedDQN(DQN):
    @property
    def calls(self) -> int:
        """The steps of the batch so far, by which the target network is due."""
        return self._n_calls

    @calls.setter
    def calls(self, count: int) -> None:
        self._n_calls = count

    def _sample_action(self, learning_starts: int, action_noise: Any = None, n_envs: int = 1) -> tuple[Any, Any]:
        """In each game apart, the best legal move or, by the exploration rate, any legal move."""
        observed: Any = self._last_obs
        best = self.policy.predict(observed)[0]
        any_legal = torch.multinomial(torch.from_numpy(observed[:, -ACTIONS:]).float(), 1)[:, 0]
        actions = np.where(torch.rand(n_envs).numpy() < self.exploration_rate, any_legal.numpy(), best)
        return actions, actions


def last_step(model: Any) -> dict[str, Any]:
    """What a model remembers of the games in progress."""
    return {"observations": model._last_obs, "starts": model._last_episode_starts}


def restore_last_step(model: Any, state: Mapping[str, Any]) -> None:
    model._last_obs, model._last_episode_starts = np.asarray(state["observations"]), np.asarray(state["starts"])
