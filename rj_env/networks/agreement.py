"""The positions on which a network's new form must agree with the old one, before it is written anywhere."""

import functools

import numpy as np

from rj_env.errors import InputError
from rj_env.game import Position, arrays
from rj_env.game.rules import ACTIONS, FACES, MAX_DICE, PositionArray

SAMPLE_SIZE = 1000
_TOLERANCE = 1e-4  # of the largest output: float32 sums differ with their order
_MASKED = 1e9  # a number of this size stands for an illegal move


def sample_positions(other_rules: bool = False) -> PositionArray:
    """Live positions from every stage of random games, with every number of dice or else under drawn rules."""
    return _played(other_rules)


@functools.cache  # by the argument as it is written, hence no default here
def _played(other_rules: bool) -> PositionArray:
    dice, rules = ("1..12", "family-v1") if other_rules else (f"1..{MAX_DICE}", None)
    random, positions = np.random.default_rng(0), arrays.openings(SAMPLE_SIZE, dice, rules=rules)
    moves = random.integers(2 * arrays.loose_dice(positions))  # about as many as a random game has
    for move in range(moves.max()):
        actions = (arrays.masks(positions) * random.uniform(1, 2, (SAMPLE_SIZE, ACTIONS))).argmax(axis=1)
        after = arrays.play(positions, actions, random.integers(1, FACES + 1, SAMPLE_SIZE))
        positions = np.where(((move < moves) & ~arrays.is_over(after))[:, None], after, positions)
    return positions


def check_agreement(found: np.ndarray, expected: np.ndarray, positions: PositionArray, fault: str, advice: str) -> None:
    """Both have a row for each of the `positions`. Infinities and NaN must stand in the same places."""
    sizes = np.abs(expected)
    slack = _TOLERANCE * sizes.max(initial=0.01, where=sizes < _MASKED)
    wrong = ~np.isclose(found, expected, 1e-6, slack, equal_nan=True).reshape(len(found), -1).all(axis=1)
    if wrong.any():
        example = str(Position(positions[wrong.argmax()]))
        raise InputError(f"{fault} in {wrong.sum():,} of {len(wrong):,} positions, such as {example!r}. {advice}")
