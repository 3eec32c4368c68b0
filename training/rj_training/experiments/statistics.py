"""Estimates over seeds, with 95% intervals.

The interquartile mean, the chance of improvement and the stratified bootstrap follow Agarwal et al., "Deep
Reinforcement Learning at the Edge of the Statistical Precipice" (NeurIPS 2021). Scores are [tasks, seeds].
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

Scores = NDArray[np.float64]

RESAMPLES = 10_000
_AT_ONCE = 500  # resamples


class Estimate(NamedTuple):
    """One seed gives no interval."""

    value: float
    low: float | None = None
    high: float | None = None


def mean(samples: ArrayLike, least: float = -np.inf) -> Estimate:
    """With Student's interval, which is cut off at the `least` possible value."""
    samples = np.asarray(samples, float)
    value = float(samples.mean())
    if len(samples) < 2:
        return Estimate(value)
    half = float(stats.t.ppf(0.975, len(samples) - 1) * samples.std(ddof=1) / len(samples) ** 0.5)
    return Estimate(value, max(value - half, least), value + half)


def interquartile_mean(scores: Scores) -> Estimate:
    """The mean of the middle half of all runs, whatever their task."""
    return _bootstrapped(lambda *tasks, axis: stats.trim_mean(np.concatenate(tasks, axis), 0.25, axis), scores)


def chance_of_improvement(first: Scores, second: Scores) -> Estimate:
    """The chance that a run of `first` beats one of `second` on a task drawn evenly. A tie counts half."""

    def chance(*rows: Scores, axis: int) -> Scores:
        count, others = first.shape[1], second.shape[1]
        tasks = [np.concatenate(pair, axis) for pair in zip(rows[: len(first)], rows[len(first) :], strict=True)]
        wins = stats.rankdata(tasks, axis=axis)[..., :count].sum(axis) - count * (count + 1) / 2
        return wins.mean(axis=0) / (count * others)

    return _bootstrapped(chance, first, second)


def _bootstrapped(statistic: Callable[..., Scores], *tables: Scores) -> Estimate:
    """Each row, which is one algorithm's seeds on one task, is resampled by itself."""
    rows = [row for table in tables for row in table]
    value = float(statistic(*rows, axis=-1))
    if min(map(len, rows)) < 2:
        return Estimate(value)
    low, high = stats.bootstrap(
        rows, statistic, n_resamples=RESAMPLES, batch=_AT_ONCE, vectorized=True, method="percentile", random_state=0
    ).confidence_interval
    return Estimate(value, float(low), float(high))
