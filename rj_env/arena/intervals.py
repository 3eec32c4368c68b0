"""95% intervals."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri, stdtrit

from rj_env.game.rules import MAX_MARGIN

Z = float(ndtri(0.975))
RESAMPLES = 2000


def mean_margin(samples: NDArray[np.float64]) -> tuple[float, float, float]:
    """The mean of independent margins, with Student's interval. One sample says nothing: any margin is possible."""
    count, mean = len(samples), float(samples.mean())
    half = float(stdtrit(count - 1, 0.975) * samples.std(ddof=1) / count**0.5) if count > 1 else np.inf
    return mean, max(mean - half, -MAX_MARGIN), min(mean + half, MAX_MARGIN)


def share_in_pairs(events: NDArray[np.bool_]) -> tuple[float, float, float]:
    """The share of games, [pairs, 2], in which something happened, with Wilson's interval.

    A pair counts as between one and two independent games, by how much the pairs' shares vary.
    """
    shares, share = events.mean(axis=1), float(events.mean())
    games_a_pair = np.clip(share * (1 - share) / shares.var(), 1, 2) if shares.var() > 0 else 1
    weight = Z**2 / (len(events) * float(games_a_pair))
    middle, half = share + weight / 2, (weight * share * (1 - share) + weight**2 / 4) ** 0.5
    return share, max(0, min(share, (middle - half) / (1 + weight))), min(1, max(share, (middle + half) / (1 + weight)))


def resampled_means(samples: NDArray[np.float64], random: np.random.Generator) -> NDArray[np.float64]:
    """The column means of bootstrap resamples of the rows of `samples` [n, k], as [2000, k]."""
    count = len(samples)
    return (
        np.array([np.bincount(random.integers(count, size=count), minlength=count) @ samples for _ in range(RESAMPLES)])
        / count
    )


def percentiles(estimates: NDArray[np.float64], count: int) -> NDArray[np.float64]:
    """The low and the high end along the first axis, widened for `count` samples as Student's interval is."""
    tail = float(ndtr(stdtrit(count - 1, 0.025) * (count / (count - 1)) ** 0.5))
    return np.quantile(estimates, [tail, 1 - tail], axis=0)
