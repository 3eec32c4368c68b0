"""Means over seeds and their differences, with 95% intervals.

Scores come as a dict from seed to score for each task, and an estimate is the mean of the tasks' means.
"""

import collections
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

ScoresByTask = Sequence[Mapping[int, float]]

FEWEST_SEEDS = 3  # for a verdict
BETTER, WORSE, NOT_SHOWN = "better", "worse", "not shown"


class Estimate(NamedTuple):
    """Too few seeds give no interval."""

    value: float
    low: float | None = None
    high: float | None = None


def mean(samples: Iterable[float], least: float = -np.inf, most: float = np.inf) -> Estimate:
    return mean_over_tasks([dict(enumerate(samples))], least, most)


def mean_over_tasks(scores: ScoresByTask, least: float = -np.inf, most: float = np.inf) -> Estimate:
    """With Student's interval, which is cut to what is possible."""
    value, seeds = _mean(scores), _seeds(scores)
    if seeds < 2:
        return Estimate(value)
    half = float(stdtrit(seeds - 1, 0.975) * _variance(scores) ** 0.5)
    return Estimate(value, max(value - half, least), min(value + half, most))


def difference(first: ScoresByTask, second: ScoresByTask, comparisons: int = 1, noise: float = 0) -> Estimate:
    """With Welch's interval, widened so that those of so many `comparisons` all hold together (Bonferroni).

    `noise` is the standard error of scoring. Runs share their scoring dice, so more seeds may not lessen it.
    """
    value, seeds = _mean(first) - _mean(second), np.array([_seeds(first), _seeds(second)])
    if seeds.min() < FEWEST_SEEDS:
        return Estimate(value)
    variances = np.array([_variance(first), _variance(second)])
    freedom = variances.sum() ** 2 / (variances**2 / (seeds - 1)).sum() if variances.any() else seeds.min() - 1
    half = float(stdtrit(freedom, 1 - 0.025 / comparisons) * (variances.sum() + noise**2) ** 0.5)
    return Estimate(value, value - half, value + half)


def verdict(found: Estimate) -> str:
    """On a `difference`."""
    if found.low is None or found.high is None:
        return NOT_SHOWN
    return BETTER if found.low > 0 else WORSE if found.high < 0 else NOT_SHOWN


def _mean(scores: ScoresByTask) -> float:
    return float(np.mean([np.mean(list(by_seed.values())) for by_seed in scores]))


def _seeds(scores: ScoresByTask) -> int:
    return min(map(len, scores))


def _variance(scores: ScoresByTask) -> float:
    """Of `_mean`. A seed's runs begin alike on every task, so their deviations are added before they are squared."""
    deviations: dict[int, float] = collections.defaultdict(float)
    for by_seed in scores:
        centre, count = _mean([by_seed]), len(by_seed)
        for seed, score in by_seed.items():
            deviations[seed] += (score - centre) / (count * (count - 1)) ** 0.5 / len(scores)
    return sum(deviation**2 for deviation in deviations.values())
