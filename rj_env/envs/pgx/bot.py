"""A JAX policy as a bot, for matches, tournaments and every other measure."""

import functools
from collections.abc import Callable
from typing import Any, Self

import jax
import jax.extend
import jax.numpy as jnp
import numpy as np
from jax import Array

from rj_env.bots.bot import Bot, Scores
from rj_env.envs.pgx.state import State, from_positions
from rj_env.errors import InputError, quoted, whole_number
from rj_env.game import arrays
from rj_env.game.rules import ACTIONS, SIZE, PositionArray
from rj_env.plugins import takes

MAX_BATCH = 1 << 20


class JaxBot(Bot):
    """Holds a trace of the policy with the weights in it, and never the policy, which might later read others."""

    def __init__(self, policy: Callable[[State], Array], name: str, batch: int, show_rules: bool) -> None:
        self.name, self._batch, self._show_rules = name, whole_number("batch", batch, 1, MAX_BATCH), show_rules
        # JAX keeps a trace for each function, so this is a new one.
        trace, answer = jax.make_jaxpr(lambda states: policy(states), return_shape=True)(self._states())
        if getattr(answer, "shape", None) != (self._batch, ACTIONS):
            raise InputError(
                f"The policy {self.name} must return one array of scores [n, {ACTIONS}], "
                f"not {quoted(jax.tree.map(np.shape, answer))}. For actions, return jax.nn.one_hot(actions, 48)."
            )
        self._policy = jax.jit(jax.extend.core.jaxpr_as_fun(trace))
        self.scores(arrays.openings(1))

    @property
    def reads_rules(self) -> bool:
        return self._show_rules

    def __getstate__(self) -> dict[str, Any]:
        exported = jax.export.export(self._policy)(*jax.tree.leaves(self._states()))
        return vars(self) | {"_policy": exported.serialize()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _policy=jax.jit(jax.export.deserialize(state["_policy"]).call))

    def __copy__(self) -> Self:
        clone = object.__new__(type(self))
        vars(clone).update(vars(self))
        return clone

    def scores(self, positions: PositionArray) -> Scores:
        scores = np.empty((len(positions), ACTIONS), np.float32)
        for start in range(0, len(positions), self._batch):
            rows = slice(start, start + self._batch)
            [answer] = self._policy(*jax.tree.leaves(self._states(positions[rows])))
            scores[rows] = np.asarray(answer)[: len(scores[rows])]
        return np.where(arrays.masks(positions), scores, -np.inf)

    def _states(self, positions: PositionArray | None = None) -> State:
        """A whole batch, of these positions repeated or else of any."""
        positions = arrays.openings(1) if positions is None else positions
        return from_positions(np.resize(positions, (self._batch, SIZE)), self._show_rules)


def as_bot(policy: Callable[..., Array], weights: Any = None, *, batch: int = 256, show_rules: bool = False) -> Bot:
    """The bot that plays the legal move which `policy(weights, states) -> scores [n, 48]` puts highest.

    The bot keeps a copy of `weights`, any tree of arrays. The policy is jitted, and always gets exactly `batch`
    states, so that it compiles once: lower that for a costly one. With `show_rules` it observes 128 numbers.

    Without `weights` the policy takes only the states, and the bot keeps whatever it reads now. For that JAX's caches
    are cleared, so your other jitted functions will compile again.
    """
    arguments = ("states",) if weights is None else ("weights", "states")
    if not takes(policy, len(arguments)):
        raise InputError(f"{quoted(policy)} is no policy. Give a function from {' and '.join(arguments)} to scores.")
    name = getattr(policy, "__name__", type(policy).__name__)
    if weights is None:
        jax.clear_caches()  # or a jitted function inside the policy would keep the weights of its first call
    else:
        policy = functools.partial(policy, jax.tree.map(jnp.array, weights))
    return JaxBot(policy, name, batch, show_rules)
