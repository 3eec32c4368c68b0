"""Rough Justice as a PettingZoo environment. Importing this registers `rj_env/RoughJustice-v0`."""

from collections.abc import Iterator
from typing import Any, SupportsIndex

import numpy as np
import pettingzoo
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box, Dict, Discrete, Space

from rj_env.engine.batch import DEFAULT_MAX_ROLLS, Batch, refuse_series
from rj_env.engine.stepping import FORFEITED, OVER, TRUNCATED, last_mask
from rj_env.envs import conventions, rendering
from rj_env.envs.options import read_options
from rj_env.errors import InputError, checked_seed, quoted
from rj_env.game import Position, observation
from rj_env.game.dice import DiceLike
from rj_env.game.families import Family, RulesLike
from rj_env.game.rules import ACTIONS, DEFAULT_DICE

__all__ = ["RoughJusticeAECEnv", "env"]

AGENTS = ("white", "black")
_OTHER = {"white": "black", "black": "white"}


class _Actions(Discrete):
    """Draws the same actions as `Discrete`, whose checks of a mask take several times as long as a move does."""

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        if probability is None and isinstance(mask, np.ndarray) and mask.dtype == np.int8 and mask.shape == (ACTIONS,):
            (marked,) = mask.nonzero()
            if 0 < len(marked) == mask.tobytes().count(1):
                return marked[self.np_random.integers(len(marked))]
        return super().sample(mask, probability)


class RoughJusticeAECEnv(pettingzoo.AECEnv):
    """Both sides of Rough Justice, a move a step. The agents are "white" and "black", and either may start.

    Observation: `{"observation", "action_mask"}`, from the agent's side, as in `RoughJusticeEnv`. The mask is empty
    for an agent that waits for its turn, and never for the selected one.

    Actions, options and the options of `reset` are those of `RoughJusticeEnv`, but a `series` is refused. A handicap
    gives White's dice first.

    Reward: what one agent gets, the other loses, after a forfeit too. Both end together, and then each one's info
    has its own "margin", and "illegal_action", which is true for the agent that forfeited.

    It checks the order of calls itself, since PettingZoo's wrappers for that cost more than the game does.
    """

    metadata = {  # noqa: RUF012
        "name": "rough_justice_v0",
        **conventions.METADATA,
        "is_parallelizable": False,
    }

    def __init__(
        self,
        dice: DiceLike = DEFAULT_DICE,
        reward: str = "margin",
        illegal: str = "forfeit",
        max_rolls: int = DEFAULT_MAX_ROLLS,
        render_mode: str | None = None,
        rules: RulesLike = None,
        show_rules: bool = False,
        series: int = 1,
    ) -> None:
        super().__init__()
        refuse_series(series, "PettingZoo's environment")
        self.render_mode = conventions.checked_render_mode(render_mode)
        self.possible_agents = list(AGENTS)
        self.action_spaces = {agent: _Actions(ACTIONS) for agent in AGENTS}
        self.observation_spaces = {
            agent: Dict(
                observation=conventions.observation_space(observation.size(show_rules)),
                action_mask=Box(0, 1, (ACTIONS,), np.int8),
            )
            for agent in AGENTS
        }
        self._batch = Batch(
            1,
            None,
            same_step=False,
            seat="first",
            dice=dice,
            reward=reward,
            illegal=illegal,
            max_rolls=max_rolls,
            rules=rules,
            show_rules=show_rules,
        )
        self._mover: str | None = None  # while a game is being played

    def observation_space(self, agent: str) -> Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        position, dice, rules = read_options(options, *conventions.RESET_OPTIONS)
        seed = None if seed is None else checked_seed(seed)
        family = None if rules is None else Family.read(rules)
        self._observed, self._mask, _ = self._batch.reset(seed, position, dice, family)
        self.agents = list(AGENTS)
        self.agent_selection = self._mover = AGENTS[self._batch.games["seat"][0]]
        self.rewards = dict.fromkeys(AGENTS, 0.0)
        self._cumulative_rewards = dict.fromkeys(AGENTS, 0.0)
        self.terminations = dict.fromkeys(AGENTS, False)
        self.truncations = dict.fromkeys(AGENTS, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in AGENTS}
        if self.render_mode == "human":
            self.render()

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        self._batch.check_ready()
        while self.agents and max_iter > 0:
            max_iter -= 1
            yield self.agent_selection

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        if agent == self._mover:
            return {"observation": self._observed.copy(), "action_mask": self._mask.copy()}
        if agent not in AGENTS:
            raise InputError(f"Unknown agent {quoted(agent)}. The agents are 'white' and 'black'.")
        position, colour = self._batch.positions()[0], AGENTS.index(agent)
        observed, mask = np.empty(self._batch.observation_size, np.float32), np.empty(ACTIONS, np.int8)
        observation.fill(position, colour, observed)
        observation.write_mask(0 if self._mover else last_mask(position, colour), mask, 0)
        return {"observation": observed, "action_mask": mask}

    def step(self, action: SupportsIndex | None) -> None:
        batch, mover = self._batch, self._mover
        if mover is None:
            if not (batch.ready and self.agents):
                raise ResetNeeded("Call reset: no game is being played.")
            self._was_dead_step(action)
            return
        self._observed, self._mask, reward, ending, margin = batch.step_one(action)  # type: ignore[arg-type]

        self.agent_selection = self._mover = other = _OTHER[mover]
        self.rewards[mover] = self._cumulative_rewards[mover] = float(reward)
        self.rewards[other] = float(-reward)
        self._cumulative_rewards[other] -= reward
        if ending:
            self._mover = None
            self.terminations = dict.fromkeys(AGENTS, ending >= OVER)
            self.truncations = dict.fromkeys(AGENTS, ending == TRUNCATED)
            self.infos[mover] = {"margin": margin, "illegal_action": ending == FORFEITED}
            self.infos[other] = {"margin": -margin, "illegal_action": False}
        if self.render_mode == "human":
            self.render()

    @property
    def position(self) -> Position:
        return Position(self._batch.positions()[0])

    def render(self) -> Any:
        return rendering.render(self.position, self.render_mode)

    def close(self) -> None:
        """There is nothing to release, but PettingZoo asks every environment that renders for this method."""


env = RoughJusticeAECEnv
"""The environment's class, under the name that PettingZoo's users expect."""

pettingzoo.register("aec", "rj_env/RoughJustice-v0", env)
