"""Rough Justice as a Pgx environment in pure JAX, with the shipped network inside `jit` and JAX policies as bots."""

try:
    from rj_env.envs.pgx.baseline import make_baseline_model
    from rj_env.envs.pgx.bot import as_bot
    from rj_env.envs.pgx.environment import RoughJustice
    from rj_env.envs.pgx.state import State
except ModuleNotFoundError as error:
    if error.name not in ("jax", "pgx"):
        raise
    raise ModuleNotFoundError(
        'rj_env.envs.pgx needs JAX and Pgx. In the project\'s folder, run: pip install ".[jax]", '
        'or to go without torch: pip install "./tools/light[jax]"',
        name=error.name,
    ) from error

__all__ = ["RoughJustice", "State", "as_bot", "make_baseline_model"]
