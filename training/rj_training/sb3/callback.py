"""Self-play for an SB3 model that the user trains with `learn`."""

from dataclasses import replace

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback

from rj_env.bots import Bot, PolicyBot, Pool, load_bot
from rj_env.bots.bot import Chances, Scores, evenly
from rj_env.bots.ladder import RandomBot
from rj_env.errors import whole_number
from rj_env.game import arrays
from rj_env.game.rules import PositionArray
from rj_training.sb3.models import as_bot

_EPSILON = 0.05


class SelfPlayCallback(BaseCallback):
    """Before each rollout, makes the model the newest member of `pool`, and every `keep_every` steps a past one too.

    The pool is by default the environment's own, or else a new one. The environment's opponents stay in it as fixed
    ones, but for a lone `random`, which is the default. With `sample` the selves vary their moves, which keeps
    self-play from stalling in endless rolls.

    It hands the pool to the environments through `set_opponent`, so it works in subprocesses too. There each works on
    a copy, so the pool's `focus` has no results to go by.
    """

    def __init__(self, pool: Pool | None = None, keep_every: int = 100_000, sample: bool = True) -> None:
        super().__init__()
        self._unused_pool = Pool()
        self.pool = self._unused_pool if pool is None else pool
        self.keep_every, self.sample = whole_number("keep_every", keep_every, 1, 10**12), sample
        self._kept_at: int | None = None  # in calls, which SB3 does not restart for another `learn`

    def _on_training_start(self) -> None:
        for opponent in self.training_env.env_method("get_opponent"):
            if isinstance(opponent, Pool) and self.pool is self._unused_pool and not self.pool.members:
                self.pool = opponent
            elif not isinstance(opponent, RandomBot):
                theirs = opponent if isinstance(opponent, Pool) else Pool([opponent])
                known = {member.bot.name for member in self.pool.fixed}
                self.pool.fixed += [replace(member) for member in theirs.fixed if member.bot.name not in known]

    def _on_rollout_start(self) -> None:
        keep = self._kept_at is None or (self.n_calls - self._kept_at) * self.training_env.num_envs >= self.keep_every
        if keep:
            self._kept_at = self.n_calls
        bot = as_bot(self.model)
        bot.check_no_memory("SelfPlayCallback")
        self.pool.add(varying(bot, hasattr(self.model.policy, "get_distribution")) if self.sample else bot, keep=keep)
        self.training_env.env_method("set_opponent", self.pool)

    def _on_step(self) -> bool:
        return True


def varying(bot: Bot, scores_are_logits: bool) -> Bot:
    """A past self that varies its moves. Once the best move of both sides is a roll, games would otherwise never end.

    A policy draws its moves. The unit of other scores is unknown, so their bot is ε-greedy.
    """
    return load_bot(bot, sample=True) if scores_are_logits and isinstance(bot, PolicyBot) else _EpsilonGreedy(bot)


class _EpsilonGreedy(Bot):
    def __init__(self, bot: Bot) -> None:
        self.bot, self.name = bot, bot.name

    def scores(self, positions: PositionArray) -> Scores:
        return self.bot.scores(positions)

    def probabilities(self, positions: PositionArray) -> Chances:
        return np.float64(1 - _EPSILON) * self.bot.probabilities(positions) + _EPSILON * evenly(arrays.masks(positions))
