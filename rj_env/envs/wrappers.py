"""For libraries that want the action mask inside the observation, or the same keys in every `info`."""

from typing import Any, NamedTuple, SupportsFloat

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict, Space
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from rj_env.errors import InputError, one_of, quoted

__all__ = ["MaskInObservation", "SameInfoKeys", "VectorMaskInObservation"]

Info = dict[str, Any]

_UNFINISHED = {"margin": 0, "illegal_action": False}


class _Layout(NamedTuple):
    observation_key: str
    mask_key: str
    mask_type: type

    def space(self, observations: Space, actions: Any) -> Dict:
        return Dict({self.observation_key: observations, self.mask_key: Box(0, 1, (int(actions.n),), self.mask_type)})

    def joined(self, observation: Any, mask: np.ndarray) -> Info:
        return {self.observation_key: observation, self.mask_key: mask.astype(self.mask_type)}


_LAYOUTS = {
    "pettingzoo": _Layout("observation", "action_mask", np.int8),
    "rllib": _Layout("observations", "action_mask", np.float32),
    "tianshou": _Layout("obs", "mask", np.bool_),
    "torchrl": _Layout("observation", "action_mask", np.bool_),
}


class MaskInObservation(gymnasium.Wrapper, gymnasium.utils.RecordConstructorArgs):
    """Observations become a dict of the inner observation and the mask, under the keys that `library` reads.

    "pettingzoo": "observation" and "action_mask" (int8). "rllib": "observations" and "action_mask" (float32).
    "tianshou": "obs" and "mask" (bool). "torchrl": "observation" and "action_mask" (bool).

    Apply it after the wrappers that change observations.
    """

    def __init__(self, env: gymnasium.Env, library: str = "pettingzoo") -> None:
        if not isinstance(env, gymnasium.Env):
            raise InputError(f"{quoted(env)} is no gymnasium.Env. A vector environment needs VectorMaskInObservation.")
        gymnasium.utils.RecordConstructorArgs.__init__(self, library=library)
        gymnasium.Wrapper.__init__(self, env)
        self._layout = _LAYOUTS[one_of("library", library, _LAYOUTS)]
        self.observation_space = self._layout.space(env.observation_space, env.action_space)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Info, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        return self._layout.joined(observation, info["action_mask"]), info

    def step(self, action: Any) -> tuple[Info, SupportsFloat, bool, bool, Info]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return self._layout.joined(observation, info["action_mask"]), reward, terminated, truncated, info


class VectorMaskInObservation(VectorWrapper):
    """`MaskInObservation` for a vector environment. In same-step mode, `info["final_obs"]` holds such dicts too."""

    def __init__(self, env: VectorEnv, library: str = "pettingzoo") -> None:
        if not isinstance(env, VectorEnv):
            raise InputError(f"{quoted(env)} is no vector environment. A single one needs MaskInObservation.")
        super().__init__(env)
        self.autoreset_mode = env.metadata.get("autoreset_mode")  # TorchRL reads it from the outermost wrapper
        self._layout = _LAYOUTS[one_of("library", library, _LAYOUTS)]
        self.single_observation_space = self._layout.space(env.single_observation_space, env.single_action_space)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def reset(self, *, seed: Any = None, options: Info | None = None) -> tuple[Info, Info]:
        observations, info = self.env.reset(seed=seed, options=options)
        return self._layout.joined(observations, info["action_mask"]), info

    def step(self, actions: Any) -> tuple[Info, Any, Any, Any, Info]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        for game in np.flatnonzero(info.get("_final_obs", ())):
            final, mask = info["final_obs"][game], info["final_info"]["action_mask"][game]
            info["final_obs"][game] = self._layout.joined(final, mask)
        return self._layout.joined(observations, info["action_mask"]), rewards, terminated, truncated, info


class SameInfoKeys(gymnasium.Wrapper, gymnasium.utils.RecordConstructorArgs):
    """Every `info` gets the keys of a game's last one, as Minari's `record_infos=True` needs.

    Until the game ends, "margin" is 0 and "illegal_action" is false.
    """

    def __init__(self, env: gymnasium.Env) -> None:
        if not isinstance(env, gymnasium.Env):
            raise InputError(f"{quoted(env)} is no gymnasium.Env. SameInfoKeys wraps a single environment.")
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        gymnasium.Wrapper.__init__(self, env)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        return observation, _UNFINISHED | info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, Info]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return observation, reward, terminated, truncated, _UNFINISHED | info
