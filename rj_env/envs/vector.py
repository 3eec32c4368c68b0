"""The native Gymnasium vector environment."""

from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from rj_env.bots import BotLike, Pool
from rj_env.engine import stepping
from rj_env.engine.batch import DEFAULT_MAX_ROLLS, Batch
from rj_env.engine.saving import BatchState
from rj_env.envs import conventions, rendering
from rj_env.envs.conventions import RESET_OPTIONS, Seeded
from rj_env.envs.opponents import Opponents, WithOpponent
from rj_env.envs.options import read_options
from rj_env.errors import InputError, one_of
from rj_env.game import Position
from rj_env.game.arrays import Flags
from rj_env.game.dice import DiceLike
from rj_env.game.families import RulesLike
from rj_env.game.observation import Floats
from rj_env.game.rules import DEFAULT_DICE, PositionArray

Info = dict[str, Any]

_AUTORESET = {mode.value.lower(): mode for mode in AutoresetMode}


class RoughJusticeVectorEnv(Seeded, WithOpponent, VectorEnv):
    """`num_envs` games of `RoughJusticeEnv`, stepped in one compiled call. Game i plays as that does with `seed + i`.

    With `autoreset_mode="NextStep"`, the step after an episode's end ignores its action and starts the next. With
    "SameStep", the next starts at once, and `info["final_obs"]` and `info["final_info"]` tell of the one that ended.
    With "Disabled", the caller restarts it through `reset`'s "reset_mask".

    `threads` splits a large batch, and changes no result. `max_episode_steps` truncates, as it does in `gym.make`.
    """

    def __init__(
        self,
        num_envs: int = 1,
        opponent: BotLike | Pool = "random",
        dice: DiceLike = DEFAULT_DICE,
        reward: str = "margin",
        seat: str = "random",
        illegal: str = "forfeit",
        max_rolls: int = DEFAULT_MAX_ROLLS,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        threads: int = 1,
        max_episode_steps: int | None = None,
        rules: RulesLike = None,
        show_rules: bool = False,
        series: int = 1,
    ) -> None:
        name = str(getattr(autoreset_mode, "value", autoreset_mode)).replace("_", "").replace("-", "")
        self.autoreset_mode = mode = _AUTORESET[one_of("autoreset_mode", name, _AUTORESET)]
        self._same_step = mode is AutoresetMode.SAME_STEP
        self._opponents = Opponents(opponent)
        self._batch = Batch(
            num_envs,
            self._opponents,
            same_step=self._same_step,
            dice=dice,
            reward=reward,
            seat=seat,
            illegal=illegal,
            max_rolls=max_rolls,
            threads=threads,
            max_episode_steps=max_episode_steps,
            rules=rules,
            show_rules=show_rules,
            series=series,
        )
        self.num_envs = self._batch.count
        self.metadata = conventions.METADATA | {"autoreset_mode": mode}
        self.render_mode = conventions.checked_render_mode(render_mode)
        self.single_observation_space = conventions.observation_space(self._batch.observation_size)
        self.single_action_space = conventions.action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(self, *, seed: Any = None, options: Info | None = None) -> tuple[Floats, Info]:
        """`options` may hold a "position" for the first games, "dice" and "rules" for all until the next reset, and a
        "reset_mask" to restart only some. The first three are one for all games, or a list with one for each.
        """
        *starts, only = read_options(options, *RESET_OPTIONS, "reset_mask")
        if only is not None and (getattr(only, "dtype", None) != np.bool_ or only.shape != (self.num_envs,)):
            raise InputError(f"reset_mask must be a bool array of shape ({self.num_envs},).")
        observations, masks, _ = self._reset_batch(seed, *starts, only)
        return observations.reshape(self.num_envs, -1), self._info(masks)

    def step(self, actions: ArrayLike) -> tuple[Floats, Floats, Flags, Flags, Info]:
        if self.autoreset_mode is AutoresetMode.DISABLED and np.any(self._batch.games["phase"] == stepping.FINISHED):
            raise ResetNeeded(
                'A game has ended. Restart it with reset(options={"reset_mask": terminated | truncated}).'
            )
        observations, masks, (rewards, endings, margins) = self._batch.step(actions)
        info, ended = self._info(masks), endings != stepping.NOT_DONE
        if ended.any():
            results = {"margin": margins.astype(np.int64), "illegal_action": endings == stepping.FORFEITED}
            results |= {f"_{key}": ended.copy() for key in results}
            info |= self._final_info(ended, results) if self._same_step else results
        terminated, truncated = endings >= stepping.OVER, endings == stepping.TRUNCATED
        if self._batch.time_limit:
            truncated |= self._batch.time_limit.reached
        return observations.reshape(self.num_envs, -1), rewards.astype(np.float32), terminated, truncated, info

    def state(self) -> BatchState:
        """The games in mid-play and their opponents, as dicts and lists of new arrays, numbers and text."""
        return self._batch.state()

    def restore(self, state: BatchState) -> tuple[Floats, Info]:
        """Go on from the `state` of an environment with the same arguments. Returns what `reset` does."""
        observations, masks, _ = self._batch.restore(state)
        return observations.reshape(self.num_envs, -1), self._info(masks)

    def action_masks(self) -> Flags:
        """The legal actions, bool [n, 48]."""
        return self._batch.masks()

    @property
    def positions(self) -> PositionArray:
        """The current positions, [n, 32], as bots and `rj_env.game.arrays` take them."""
        return self._batch.positions()

    def render(self) -> Any:
        """A frame for each game."""
        return tuple(rendering.render(Position(row), self.render_mode) for row in self.positions)

    def close_extras(self, **_: Any) -> None:
        """End any program that plays as the opponent."""
        self._opponents.close()

    def _info(self, masks: NDArray[np.int8]) -> Info:
        if self.render_mode == "human":
            self.render()
        info: Info = {"action_mask": masks.reshape(self.num_envs, -1), "_action_mask": np.ones(self.num_envs, bool)}
        if self._batch.series > 1:
            info |= {"game": self._batch.games["game"].astype(np.int64), "_game": np.ones(self.num_envs, bool)}
        return info

    def _final_info(self, ended: Flags, results: Info) -> Info:
        """What Gymnasium's own vector environments report in same-step mode."""
        indices = np.flatnonzero(ended)
        observations, last_masks = self._batch.last_observations(indices)
        final = np.full(self.num_envs, None, object)
        final[indices] = np.fromiter(observations, object, len(indices))
        masks = np.zeros((self.num_envs, last_masks.shape[1]), np.int8)
        masks[indices] = last_masks
        results = results | {"action_mask": masks, "_action_mask": ended.copy()}
        if self._batch.series > 1:
            results |= {"game": self._batch.games["final_game"].astype(np.int64) * ended, "_game": ended.copy()}
        return {"final_obs": final, "_final_obs": ended.copy(), "final_info": results, "_final_info": ended}
