"""Stable-Baselines3 on this game: a `VecEnv` over the batch, self-play, and a model as a bot."""

from rj_training.install import needs_everything

with needs_everything():
    from rj_training.sb3.callback import SelfPlayCallback
    from rj_training.sb3.models import as_bot
    from rj_training.sb3.vec_env import RoughJusticeVecEnv

__all__ = ["RoughJusticeVecEnv", "SelfPlayCallback", "as_bot"]
