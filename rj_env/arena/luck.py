"""Takes the luck of the dice out of results.

A roll's luck is `expert`'s value of the position after it, less the mean of that over the six faces. Its expectation is
zero whatever the network believes, so subtracting any multiple of it leaves the mean margin unbiased, provided that the
multiple does not depend on the same games. So it is unbiased under other rules too, where the values are wrong.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rj_env.arena.intervals import Values
from rj_env.arena.pairs import PlayedGames
from rj_env.bots.ladder import expert_network
from rj_env.game import arrays
from rj_env.game.rules import FACES, FIRST_ROLL, PositionArray

# With few pairs the fit leans to this factor, with about the weight of five pairs, in squared points.
_PRIOR_FACTOR, _PRIOR_WEIGHT = 0.5, 1000.0


def luck_of(games: PlayedGames, judge: Callable[[PositionArray], NDArray[np.floating]] | None = None) -> Values:
    """What the rolls of each game were worth to the first bot, in points, by `expert`'s values or a `judge`'s."""
    moves, judge = games.moves, judge or expert_network().values
    rolls = np.flatnonzero(moves.actions >= FIRST_ROLL)
    positions, actions = moves.positions[rolls], moves.actions[rolls]
    outcomes = [arrays.play(positions, actions, np.full(len(rolls), pips)) for pips in range(1, FACES + 1)]
    values = -judge(np.concatenate(outcomes)).reshape(FACES, -1).T.astype(np.float64, order="C")
    for_roller = values[np.arange(len(rolls)), moves.rolled[rolls] - 1] - values.mean(axis=1)
    for_first = np.where(moves.by_first[rolls], for_roller, -for_roller)
    return np.bincount(moves.games[rolls], for_first, len(games.margins)).astype(np.float64)


def factors(margins: Values, luck: Values) -> Values:
    """For each pair, the share of its luck to subtract: the slope of margin on luck in all the other pairs.

    Both are [pairs, series]. The games of a series may depend on each other, so they are left out together.
    """
    others = max(margins.size - margins.shape[1], 1)

    def among_others(a: Values, b: Values) -> Values:
        products = a.ravel() @ b.ravel() - (a * b).sum(axis=1)
        return products - (a.sum() - a.sum(axis=1)) * (b.sum() - b.sum(axis=1)) / others

    slope = (among_others(luck, margins) + _PRIOR_FACTOR * _PRIOR_WEIGHT) / (among_others(luck, luck) + _PRIOR_WEIGHT)
    return np.clip(slope, 0, 1.25)
