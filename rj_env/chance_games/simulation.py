"""Playing a game many times by its rules, to set beside its exact odds."""

import copy
import itertools
from collections.abc import Callable
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from rj_env.chance_games.table import ChanceGame
from rj_env.errors import checked_seed, whole_number

Z = NormalDist().inv_cdf(0.975)


class Estimate(NamedTuple):
    """A sample's mean, and a 95% interval for the true one."""

    mean: float
    low: float
    high: float


class Simulation(NamedTuple):
    """Estimates of what `Odds` gives exactly."""

    rewards: tuple[Estimate, ...]
    tie: Estimate


def simulate(
    game: ChanceGame, episodes: int, seed: int = 0, *, progress: Callable[[float], None] | None = None
) -> Simulation:
    """Play `episodes` whole games, or whole series, on a copy of `game`. `progress` is told the share done.

    An interval is the normal one after adding about two results at each end of the reward's range (Agresti and Coull's,
    for a chance). So it has a width even if a seat never won, and is wider than it need be for a few long series.
    """
    episodes = whole_number("The number of games to simulate", episodes, 1)
    rng = np.random.default_rng(checked_seed(seed))
    faces = itertools.chain.from_iterable(rng.integers(1, 7, 4096).tolist() for _ in itertools.count())
    game = copy.deepcopy(game)
    sums, squares, ties = np.zeros(game.players), np.zeros(game.players), 0
    for episode in range(episodes):
        if progress and episode % 100 == 0:
            progress(episode / episodes)
        game.restart()
        while not game.is_over:
            game.throw(list(itertools.islice(faces, game.dice)))
        rewards = np.array(game.rewards)
        sums += rewards
        squares += rewards * rewards
        ties += game.tie
    extreme = game.stake * game.games
    by_seat = zip(sums.tolist(), squares.tolist(), strict=True)
    return Simulation(
        tuple(_estimate(total, square, episodes, extreme) for total, square in by_seat),
        _estimate(ties, ties, episodes, 1),
    )


def _estimate(total: float, squares: float, count: int, extreme: int) -> Estimate:
    """From the sum and the sum of squares of `count` values that lie between 0 and `extreme`."""
    added = Z**2 / 2
    size = count + 2 * added
    centre = (total + added * extreme) / size
    variance = (squares + added * extreme**2) / size - centre**2
    half = Z * (variance / size) ** 0.5
    floor, ceiling = sorted((0.0, float(extreme)))
    return Estimate(total / count, max(floor, centre - half), min(ceiling, centre + half))
