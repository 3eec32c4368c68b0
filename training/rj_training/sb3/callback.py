"""Self-play for an SB3 model that the user trains with `learn`."""

from stable_baselines3.common.callbacks import BaseCallback

from rj_env.bots import Pool
from rj_env.errors import whole_number
from rj_training.sb3.models import as_bot


class SelfPlayCallback(BaseCallback):
    """Before each rollout, makes the model the newest member of `pool`, and every `keep_every` steps a past one too.

    It hands the pool to the environments through `set_opponent`, so it works in subprocesses too. There each works on
    a copy, so the pool's `focus` has no results to go by.
    """

    def __init__(self, pool: Pool | None = None, keep_every: int = 100_000) -> None:
        super().__init__()
        self.pool = Pool() if pool is None else pool
        self.keep_every = whole_number("keep_every", keep_every, 1, 10**12)
        self._next_kept = 0

    def _on_rollout_start(self) -> None:
        keep = self.model.num_timesteps >= self._next_kept
        if keep:
            self._next_kept = self.model.num_timesteps + self.keep_every
        self.pool.add(as_bot(self.model), keep=keep)
        self.training_env.env_method("set_opponent", self.pool)

    def _on_step(self) -> bool:
        return True
