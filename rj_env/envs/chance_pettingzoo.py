"""Any game of chance as a PettingZoo environment. Importing this registers `rj_env/Buck-v0` and the other four."""

from typing import Any

import numpy as np
import pettingzoo
from gymnasium import spaces
from pettingzoo.utils import wrappers

from rj_env.chance_games import GAMES, new_game
from rj_env.envs import chance
from rj_env.envs.options import read_options
from rj_env.errors import checked_seed

__all__ = ["ChanceAECEnv", "env"]


class ChanceAECEnv(pettingzoo.AECEnv):
    """Every seat at a game of chance, a throw a step. An episode is a game, or a whole series.

    Arguments: those of `rj_env.chance_games.new_game`. The agents are `seat_0`, `seat_1`, ... in turn order.

    Action: 0, which throws the dice. Observation: `{"observation", "action_mask"}`, the first as in `ChanceEnv`.

    Reward: 0 until the end, when all agents are paid and terminated together. The means are `game.odds().rewards`.
    """

    def __init__(
        self,
        game: str,
        players: int | None = None,
        *,
        dice: int | None = None,
        series: int = 1,
        variant: bool = False,
        render_mode: str | None = None,
    ) -> None:
        super().__init__()
        self.game = new_game(game, players, dice=dice, series=series, variant=variant)
        self.render_mode = chance.checked_render_mode(render_mode)
        name = f"{self.game.name.replace('-', '_')}_v0"
        self.metadata = {**chance.ChanceEnv.metadata, "name": name, "is_parallelizable": False}
        self.possible_agents = [f"seat_{seat}" for seat in range(self.game.players)]
        self.action_spaces = {agent: spaces.Discrete(1) for agent in self.possible_agents}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=chance.observation_box(self.game), action_mask=spaces.Box(0, 1, (1,), np.int8)
            )
            for agent in self.possible_agents
        }
        self._rng = np.random.default_rng()

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        read_options(options)
        if seed is not None:
            self._rng = np.random.default_rng(checked_seed(seed))
        self.game.restart()
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict] = {agent: {} for agent in self.agents}
        self.agent_selection = self.agents[self.game.thrower]

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        seen = chance.observation(self.game, self.possible_agents.index(agent))
        return {"observation": seen, "action_mask": np.ones(1, dtype=np.int8)}

    def step(self, action: int | None) -> None:
        if self.game.is_over:
            self._was_dead_step(action)
            return
        chance.check_action(action)
        chance.throw_dice(self.game, self._rng)
        self.agent_selection = self.agents[self.game.thrower]
        if self.game.is_over:
            self.rewards = dict(zip(self.agents, self.game.rewards, strict=True))
            self.terminations = dict.fromkeys(self.agents, True)
            self._accumulate_rewards()
        if self.render_mode == "human":
            self.render()

    def render(self) -> str | None:
        return chance.render(self.game, self.render_mode)

    def close(self) -> None:
        """There is nothing to release, but PettingZoo asks every environment that renders for this method."""


def env(game: str, players: int | None = None, **options: Any) -> pettingzoo.AECEnv:
    """A `ChanceAECEnv` that refuses to be stepped before it is reset."""
    return wrappers.OrderEnforcingWrapper(ChanceAECEnv(game, players, **options))


for _game in GAMES:
    pettingzoo.register("aec", f"rj_env/{_game.title().replace('-', '')}-v0", env, kwargs={"game": _game})
