"""Freshly thrown games."""

import numpy as np

from rj_env.compiled.jit import compiled
from rj_env.errors import checked_seed, whole_number
from rj_env.game import rng
from rj_env.game.dice import Dice, DiceLike
from rj_env.game.families import Family, RulesLike, codes_of
from rj_env.game.rules import DEFAULT_DICE, SIZE, PositionArray

MAX_OPENINGS = 1 << 22


def openings(count: int, dice: DiceLike = DEFAULT_DICE, seed: int = 0, rules: RulesLike = None) -> PositionArray:
    """`count` freshly thrown games, int8 [count, 32], each of which draws one of the `rules`.

    A handicap gives White's dice first. A seed throws the same dice under any rules, and a larger `count` begins with
    the same games.
    """
    positions = np.empty((whole_number("count", count, 0, MAX_OPENINGS), SIZE), np.int8)
    seed, family = checked_seed(seed), Family.read(rules, dice)
    _deal(positions, rng.streams(seed, 1)[0], *Dice.read(dice))
    if not family.is_published:
        codes_of(positions)[:] = family.draw(len(positions), seed)
    return positions


@compiled
def _deal(positions: PositionArray, stream: rng.Stream, white: int, black: int, spread: int) -> None:
    for row in range(len(positions)):
        rng.deal(positions[row], stream, white, black, spread)
