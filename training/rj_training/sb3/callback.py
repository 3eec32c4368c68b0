"""Self-play for an SB3 model that the user trains with `learn`."""

import warnings

from stable_baselines3.common.callbacks import BaseCallback

from rj_env.bots import Pool
from rj_env.errors import whole_number
from rj_training.sb3.models import as_bot
from rj_training.sb3.past_selves import varying


class SelfPlayCallback(BaseCallback):
    """Before each rollout, makes the model the newest member of `pool`, and every `keep_every` steps a past one too.

    The pool is by default the environment's own or, if that has a single opponent, a new one. With `sample` the selves
    vary their moves, which keeps self-play from stalling in endless rolls.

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
        if self.pool.latest is not None and self._kept_at is not None:
            return
        theirs = self.training_env.env_method("get_opponent")[0]
        if not isinstance(theirs, Pool) or theirs is self.pool:
            return
        if self.pool is self._unused_pool and not self.pool.members:
            self.pool = theirs
        elif _names(theirs) - _names(self.pool):
            warnings.warn(
                "SelfPlayCallback's pool replaces the environment's pool, which has other opponents.", stacklevel=1
            )

    def _on_rollout_start(self) -> None:
        keep = self._kept_at is None or (self.n_calls - self._kept_at) * self.training_env.num_envs >= self.keep_every
        if keep:
            self._kept_at = self.n_calls
        bot = as_bot(self.model)
        self.pool.add(varying(bot, hasattr(self.model.policy, "get_distribution")) if self.sample else bot, keep=keep)
        self.training_env.env_method("set_opponent", self.pool)

    def _on_step(self) -> bool:
        return True


def _names(pool: Pool) -> set[str]:
    return {member.bot.name for member in pool.members}
