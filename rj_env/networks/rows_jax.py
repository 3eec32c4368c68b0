"""The network of `rows.py` as a JAX function. It needs the extra `jax`, and only the Pgx environment imports it."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from rj_env.game import column_pairs
from rj_env.game.rules import FACES, MAX_DICE
from rj_env.networks.rows import RowsNetwork
from rj_env.networks.rows_compiled import FEW, FIRST_LOOSE_ROW, FIRST_TOTAL_ROW, MANY, PAIRS


def in_jax(network: RowsNetwork) -> Callable[[Array], Array]:
    """From live positions as `arrays.planes` has them, [..., 3, 2, 6], to the mover's points still to come, [...]."""
    rows = network.rows.astype(np.float32)

    def to_come(planes: Array) -> Array:
        units = sum(jnp.take(rows, pick, axis=0, mode="clip") for pick in jnp.unstack(_picks(planes), axis=-1))
        for weight, bias in network.layers:
            units = jnp.matmul(jax.nn.relu(units), weight.T, precision="highest") + bias
        return jnp.squeeze(units, axis=-1)

    return to_come


def _picks(planes: Array) -> Array:
    """The 13 rows that stand for each position, [..., 13]."""
    heights, other_on_top, loose = jnp.unstack(planes, axis=-3)
    face = np.arange(FACES)

    def both(numbers: Array, base: int) -> Array:
        own, others = jnp.unstack(jnp.minimum(numbers, base - 1), axis=-2)
        return own * base + others

    pair = jnp.take(column_pairs.BANKED.by_shapes, both(2 * heights + other_on_top, column_pairs.SHAPES), mode="clip")
    picks: list[ArrayLike] = [
        (face * PAIRS + pair) * FEW**2 + both(loose, FEW),
        FIRST_LOOSE_ROW + face * MANY**2 + both(loose, MANY),
        FIRST_TOTAL_ROW + both(loose.sum(axis=-1, keepdims=True) - 1, MAX_DICE),
    ]
    return jnp.concatenate(picks, axis=-1)
