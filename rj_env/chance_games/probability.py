"""Exact distributions that more than one game needs."""

import itertools
from collections.abc import Iterator

import numpy as np

NEGLIGIBLE = 1e-20  # A race has no last turn. What is left of it below this chance is lost in rounding anyway.


def throws(dice: int) -> Iterator[tuple[tuple[int, ...], float]]:
    """Every throw of `dice` dice, with its chance."""
    return ((faces, 6.0**-dice) for faces in itertools.product(range(1, 7), repeat=dice))


def sum_of_dice(dice: int) -> np.ndarray:
    """The chance of each sum of `dice` dice, indexed by the sum."""
    chances, die = np.ones(1), np.array([0, 1, 1, 1, 1, 1, 1]) / 6
    for _ in range(dice):
        chances = np.convolve(chances, die)
    return chances / chances.sum()


def shared_lead(chances: np.ndarray, players: int) -> float:
    """The chance that the highest of independent totals is shared. `chances` is indexed by one player's total."""
    below = np.cumsum(chances) - chances
    return float(1 - players * chances @ below ** (players - 1))


def race(turn: np.ndarray, players: int, *, last: bool = False) -> np.ndarray:
    """Each seat's chance of being the first (or the `last`) home, when all start from 0 and none affects another.

    `turn[a, b]` is the chance that a turn takes a score from a to b; what a row lacks of 1 is the chance to get home.
    """
    scores, away = np.eye(len(turn))[0], [1.0]
    while away[-1] > NEGLIGIBLE:
        scores = scores @ turn
        away.append(scores.sum())
    # Seat s gets home on its turn t, when the earlier seats have had t turns and the later ones t - 1.
    others = 1 - np.array(away) if last else np.array(away)
    seat = np.arange(players)[:, None]
    return (others[1:] ** seat * others[:-1] ** (players - 1 - seat)) @ -np.diff(away)
