"""New games in JAX: the opening throw, and the draw of a set of rules.

Under `vmap` a restart deals for every game on every step, so nothing here loops, and random words are used sparingly.
"""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from rj_env.envs.pgx.rules import FIELD, PackedBoard, Side, seen_by
from rj_env.game import rules as compiled
from rj_env.game.dice import Dice
from rj_env.game.families import GREATEST_BONUS, GREATEST_SUM, Family
from rj_env.game.rules import FACES, FULL, LEAST_FULL, MAX_POINTS, WHITE

_DICE_A_DRAW, _FRACTION = 6, 29  # 6**6 throws share 2**29 fractions, evenly to one part in 11,000


def deal(key: Array, dice: Dice, code: Array) -> PackedBoard:
    """A new game for each `code` of rules, with White's dice first in a handicap.

    The low bits of a random word are read as a fraction, whose first digits in base 6 throw several dice.
    """
    draws = -(-dice.most // _DICE_A_DRAW)
    words = jax.random.bits(key, (*code.shape, 2 * draws + (dice.spread > 0)), jnp.uint32)
    mover, more = jnp.int32(words[..., 0] >> 31), jnp.int32(words[..., -1] % (dice.spread + 1))
    numbers = np.arange(draws * _DICE_A_DRAW).reshape(draws, _DICE_A_DRAW)

    def thrown(count: Array, words: Array) -> Side:
        fractions = words[..., None] * np.uint32(FACES ** numbers[0]) & (1 << _FRACTION) - 1
        faces = jnp.int32(fractions * FACES >> _FRACTION)
        loose = (jnp.int32(numbers < count[..., None, None]) << FIELD * faces).sum(axis=(-2, -1), dtype=jnp.int32)
        return Side(jnp.zeros_like(loose), jnp.zeros_like(loose), loose)

    white = thrown(dice.own + more, words[..., :draws])
    black = thrown(dice.others + more, words[..., draws : 2 * draws])
    return seen_by(PackedBoard(white, black, jnp.full_like(mover, WHITE), code), mover)


def draw_code(key: Array, family: Family) -> Array:
    """The code of one of the family's sets, drawn evenly."""
    if len(family.sets) == 1:
        return jnp.uint32(family.sets[0].code)
    if family.sets:
        return jax.random.choice(key, family.codes)
    points, others, skips = _family_v1()
    number = jax.random.randint(key, (), 0, len(points) * len(others) - len(skips), jnp.int32)
    row, column = jnp.divmod(number + (number >= skips).sum(dtype=jnp.int32), len(others))
    return jnp.take(points, row, mode="clip") | jnp.take(others, column, mode="clip")


@functools.cache
def _family_v1() -> tuple[NDArray[np.uint32], NDArray[np.uint32], NDArray[np.int32]]:
    """Its codes as a table, with a row for each set of points and a column for each bonus and height.

    The sets are numbered along the rows. The third array has the numbers at which a held-out cell is passed over.
    """
    encoded = compiled.encoded.py_func  # type: ignore[attr-defined]
    every = np.indices([MAX_POINTS + 1] * FACES, np.int8).reshape(FACES, -1).T
    digits = every[every.sum(axis=1) <= GREATEST_SUM] @ 16 ** np.arange(FACES)
    low = 16**FACES - 1  # the bits that hold the points
    points = np.sort(encoded(0, FULL, digits) & low)
    others = np.sort(encoded(*np.mgrid[: GREATEST_BONUS + 1, LEAST_FULL : FULL + 1].reshape(2, -1), 0) & ~low)
    held_out = Family.read("held-out-v1").codes.astype(np.int64)
    cells = np.sort(points.searchsorted(held_out & low) * len(others) + others.searchsorted(held_out & ~low))
    return points.astype(np.uint32), others.astype(np.uint32), (cells - np.arange(len(cells))).astype(np.int32)
