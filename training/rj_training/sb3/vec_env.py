"""SB3's `VecEnv` over the compiled batch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from rj_env.bots import BotLike, Pool
from rj_env.engine import stepping
from rj_env.engine.batch import Batch, Outputs
from rj_env.engine.saving import BatchState
from rj_env.envs import conventions, rendering
from rj_env.envs.opponents import Opponents, WithOpponent
from rj_env.envs.options import read_options
from rj_env.errors import InputError, real_number
from rj_env.game import Position
from rj_env.game.arrays import Flags
from rj_env.game.observation import Floats


class RoughJusticeVecEnv(WithOpponent, VecEnv):
    """`num_envs` games in one compiled call. `options` are those of `gym.make_vec`, but for `autoreset_mode`."""

    def __init__(
        self,
        num_envs: int,
        opponent: BotLike | Pool = "random",
        *,
        reward_scale: float = 1.0,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self._opponents = Opponents(opponent)
        self._batch = Batch(num_envs, self._opponents, same_step=True, **options)
        self._scale = np.float32(real_number("reward_scale", reward_scale, 1e-9, 1e9))
        self._actions: Any = None
        self.render_mode = conventions.checked_render_mode(render_mode)
        super().__init__(
            self._batch.count, conventions.observation_space(self._batch.observation_size), conventions.action_space()
        )
        self.metadata: dict[str, Any] = conventions.METADATA.copy()

    def reset(self) -> Floats:
        """`set_options` takes a "position", "dice" and "rules", in one dict or in one for each game."""
        each_game = [read_options(options, *conventions.RESET_OPTIONS) for options in self._options]
        positions, dice, rules = zip(*each_game, strict=True)
        return self._begun(self._batch.reset(self._seeds, positions, dice, rules))

    def state(self) -> BatchState:
        """The games in mid-play and their opponents, as dicts and lists of new arrays, numbers and text."""
        return self._batch.state()

    def restore(self, state: BatchState) -> Floats:
        """Go on from the `state` of an environment with the same arguments. Returns the observations."""
        return self._begun(self._batch.restore(state))

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, masks, (rewards, endings, margins) = self._batch.step(self._actions)
        infos, ended = self._infos(masks), np.flatnonzero(endings)
        for index, last, mask in zip(ended.tolist(), *self._batch.last_observations(ended), strict=True):
            self.reset_infos[index], ending = infos[index], int(endings[index])
            infos[index] = {
                "action_mask": mask,
                "terminal_observation": last,
                "TimeLimit.truncated": ending == stepping.TRUNCATED,
                "margin": int(margins[index]),
                "illegal_action": ending == stepping.FORFEITED,
            }
            if self._batch.series > 1:
                infos[index]["game"] = int(self._batch.games["final_game"][index])
        return observations.reshape(self.num_envs, -1), rewards * self._scale, endings != stepping.NOT_DONE, infos

    def action_masks(self) -> Flags:
        """The legal actions, bool [n, 48]."""
        return self._batch.masks()

    def env_method(self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **keywords: Any) -> Any:
        """The batch stands for all its games: a method is called once, and its result is shared out."""
        chosen = list(self._get_indices(indices))
        if method_name == "action_masks":
            return self.action_masks()[slice(None) if indices is None else chosen]
        if method_name == "render":
            positions = self._batch.positions()[chosen]
            return [rendering.render(Position(row), self.render_mode) for row in positions]
        if len(set(chosen)) != self.num_envs:
            raise InputError(f"{method_name} applies to the whole batch, so it takes no indices.")
        return [getattr(self, method_name)(*arguments, **keywords)] * self.num_envs

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise InputError(f"Setting {attr_name!r} would change nothing. To change opponents, call set_opponent.")

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[np.ndarray | None]:
        return self.env_method("render")

    def close(self) -> None:
        """End any program that plays as the opponent."""
        self._opponents.close()

    def _infos(self, masks: np.ndarray) -> list[dict[str, Any]]:
        masks = masks.reshape(self.num_envs, -1)
        if self._batch.series == 1:
            return [{"action_mask": mask} for mask in masks]
        games = self._batch.games["game"].tolist()
        return [{"action_mask": mask, "game": game} for mask, game in zip(masks, games, strict=True)]

    def _begun(self, outputs: Outputs) -> Floats:
        observations, masks, _ = outputs
        self._reset_seeds()
        self._reset_options()
        self.reset_infos = self._infos(masks)
        return observations.reshape(self.num_envs, -1)
