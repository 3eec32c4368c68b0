"""A JAX policy as a bot, for matches, tournaments and every other measure."""

from collections.abc import Callable
from typing import Any, Self

import jax
import numpy as np
from jax import Array

from rj_env.bots.bot import Bot, Scores
from rj_env.envs.pgx.state import State, from_positions
from rj_env.errors import InputError, quoted, whole_number
from rj_env.game import arrays
from rj_env.game.rules import ACTIONS, SIZE, PositionArray

MAX_BATCH = 1 << 20


class JaxBot(Bot):
    def __init__(self, policy: Callable[[State], Array], batch: int) -> None:
        if not callable(policy):
            raise InputError(f"{quoted(policy)} is no policy. Give a function from a batch of states to their scores.")
        self.name = getattr(policy, "__name__", type(policy).__name__)
        self._batch = whole_number("batch", batch, 1, MAX_BATCH)
        structure = jax.tree.structure(_states(self._batch))
        # JAX keeps a trace, with the weights in it, for each function. So this is a new one, and is traced at once.
        self._policy = jax.jit(lambda leaves: policy(jax.tree.unflatten(structure, leaves)))
        self.scores(arrays.openings(1))

    def __getstate__(self) -> dict[str, Any]:
        """The trace, since the function would be traced again with later weights."""
        trace = jax.export.export(self._policy)(jax.tree.leaves(_states(self._batch)))
        return vars(self) | {"_policy": trace.serialize()}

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
            answer = self._policy(jax.tree.leaves(from_positions(np.resize(positions[rows], (self._batch, SIZE)))))
            if not isinstance(answer, Array) or answer.shape != (self._batch, ACTIONS):
                raise InputError(
                    f"The policy {self.name} must return one array of scores [n, {ACTIONS}], "
                    f"not {quoted(jax.tree.map(np.shape, answer))}. For actions, return jax.nn.one_hot(actions, 48)."
                )
            scores[rows] = np.asarray(answer)[: len(scores[rows])]
        return np.where(arrays.masks(positions), scores, -np.inf)


def _states(count: int) -> State:
    return from_positions(arrays.openings(count))


def as_bot(policy: Callable[[State], Array], batch: int = 256) -> Bot:
    """The bot that plays the legal move which `policy(states) -> scores [n, 48]` puts highest.

    The policy is jitted, and always gets exactly `batch` states, so that it compiles once. The bot keeps the weights
    that the policy reads now.

    Lower `batch` for a costly policy. One that you have jitted yourself keeps the weights of its first call, unless
    they are its arguments.
    """
    return JaxBot(policy, batch)
