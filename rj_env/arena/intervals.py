"""95% intervals."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, ndtri, stdtrit

Values = NDArray[np.float64]

Z = float(ndtri(0.975))
RESAMPLES = 2000

_SKEW, _SKEW_OF_MEAN = 2, 0.3  # past both, about ten samples or fewer make up the variance, all on one side
BLUNDER = 10  # points: what one rare mistake may cost a pair of games


def student(samples: ArrayLike, least: float = -np.inf, most: float = np.inf) -> tuple[float, float, float]:
    """The mean of independent samples, with Student's interval cut to what is possible. One sample says nothing."""
    samples = np.asarray(samples, np.float64)
    count, mean = len(samples), float(samples.mean())
    half = float(stdtrit(count - 1, 0.975) * samples.std(ddof=1) / count**0.5) if count > 1 else np.inf
    return mean, max(mean - half, least), min(mean + half, most)


def may_be_too_narrow(points: Values, blunder: float = BLUNDER) -> bool:
    """Whether the mean of these samples, which are in points, may hang on events too rare to have been seen enough.

    Either a few samples on one side make up the variance, or all of it together is less than one `blunder`, so that
    a single one that did not happen to occur would move the mean by half of the interval's half-width.
    """
    count, deviations = len(points), points - points.mean()
    norm = float(np.linalg.norm(deviations))
    if norm < np.clip(count**0.5, BLUNDER / 2, blunder):  # with few samples, Student's factor makes up for some
        return count > 1
    skew_of_mean = abs(float((deviations**3).sum())) / norm**3
    return skew_of_mean > max(_SKEW_OF_MEAN, _SKEW / count**0.5)


def share_in_pairs(events: NDArray[np.bool_]) -> tuple[float, float, float]:
    """The share of games, [pairs, games of a pair], in which something happened, with Wilson's interval.

    A pair counts as at least one independent game and at most all of its games, by how much the pairs' shares vary.
    """
    shares, share = events.mean(axis=1), float(events.mean())
    games_a_pair = np.clip(share * (1 - share) / shares.var(), 1, events.shape[1]) if shares.var() > 0 else 1
    weight = Z**2 / (len(events) * float(games_a_pair))
    middle, half = share + weight / 2, (weight * share * (1 - share) + weight**2 / 4) ** 0.5
    return share, max(0, min(share, (middle - half) / (1 + weight))), min(1, max(share, (middle + half) / (1 + weight)))


def resampled_means(samples: Values, random: np.random.Generator, resamples: int = RESAMPLES) -> Values:
    """The column means of bootstrap resamples of the rows of `samples` [n, k], as [resamples, k]."""
    count = len(samples)
    sums = [np.bincount(random.integers(count, size=count), minlength=count) @ samples for _ in range(resamples)]
    return np.array(sums) / count


def percentiles(estimates: Values, count: int) -> Values:
    """The low and the high end along the first axis, widened for `count` samples as Student's interval is."""
    tail = float(ndtr(stdtrit(count - 1, 0.025) * (count / (count - 1)) ** 0.5))
    return np.quantile(estimates, [tail, 1 - tail], axis=0)
