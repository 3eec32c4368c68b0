"""The Nash mixture of a symmetric zero-sum game, and how far the noise in its payoffs can move it."""

from collections.abc import Hashable, Sequence

import numpy as np
import scipy

from rj_env.arena import intervals
from rj_env.arena.intervals import Values
from rj_env.errors import InputError

_RESAMPLES = 400  # each is a linear program


def payoff_matrix(margins: Values, count: int) -> Values:
    """[count, count], from the margins of a round robin in the order of `itertools.combinations`."""
    payoffs = np.zeros((count, count))
    payoffs[np.triu_indices(count, 1)] = margins
    return payoffs - payoffs.T


def nash_mixture(payoffs: Values) -> Values:
    """Weights that sum to 1, against which no row wins. Where several mixtures do that, this is one of them."""
    count = len(payoffs)
    if (unbeaten := payoffs.min(axis=1) >= 0).any():  # the usual case, which needs no solver
        return unbeaten / unbeaten.sum()
    # The last variable is the most that any row wins. It comes to 0, but demanding that leaves rounding no room.
    wins, total = np.column_stack([payoffs / payoffs.max(), -np.ones(count)]), [[1] * count + [0]]
    found = scipy.optimize.linprog([0] * count + [1], wins, np.zeros(count), total, [1])
    if not found.success:
        raise InputError(f"No Nash mixture was found for these payoffs ({found.message}). Try another seed.")
    weights = found.x[:count].clip(0)
    return weights / weights.sum()


def nash_noise(
    samples: Values, weights: Values, kinds: Sequence[Hashable], random: np.random.Generator
) -> tuple[Values, Values, float]:
    """From bootstrap resamples of the round robin's pairs of games, [pairs, matches]: each weight's 95% interval, and
    the 95th percentile of the most that any bot wins against the `weights`. Bots of equal `kinds` play alike.

    All matches have the same dice, so their noise ranks equal bots in one order or its reverse, and no resample puts
    a middle one first. So bots that play alike may split their weight in any way, and one that is not shown to lose
    any match may have it all.
    """
    margins = intervals.resampled_means(samples, random, _RESAMPLES)
    resampled = np.array([payoff_matrix(each, len(weights)) for each in margins])
    alike = np.array([[kind == other for other in kinds] for kind in kinds])
    low, high = intervals.percentiles(np.array(list(map(nash_mixture, resampled))) @ alike, len(samples))
    at_best = intervals.percentiles(resampled, len(samples))[1]
    unbeaten = alike @ ((at_best >= 0) | alike).all(axis=1)
    low[(alike.sum(axis=1) > 1) | (unbeaten.sum() > unbeaten)], high[unbeaten] = 0, 1
    gap = float(np.quantile((resampled @ weights).max(axis=1), 0.95))
    return np.minimum(low, weights), np.maximum(high, weights @ alike).clip(max=1), gap
