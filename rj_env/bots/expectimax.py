"""A bot from any network's values: expectimax over the best few moves, and exact values once few dice are loose."""

from typing import Any

import numpy as np

from rj_env.bots.bot import Scores
from rj_env.bots.network_bot import NetworkBot
from rj_env.errors import InputError, quoted, whole_number
from rj_env.game import arrays
from rj_env.game.arrays import Ints
from rj_env.game.numbering import Numbering
from rj_env.game.rules import ACTIONS, PositionArray
from rj_env.networks.network import Network
from rj_env.solver import solutions
from rj_env.units import Unit

MAX_DEPTH = 12
MAX_EXACT = 10
DEFAULT_EXACT = 6

Breadths = tuple[tuple[int, float], ...]

# How many moves are searched further, and within how many points of the best: at the root, and at each level below.
_BREADTHS = (4, 1.5), (3, 0.8), (2, 0.5)
# The network alone can rank the best move below those. So a wider and shallower search ranks the root's first.
_SCREENING, _SCREENING_GAP = ((8, 3.0), *_BREADTHS[1:]), 4
_ROLL_COST = 2  # in depth: a roll has six outcomes to search, and the network's errors in them partly cancel
_TIE = 5e-5  # exact values that are this close differ only by rounding
_CHUNK = 2048  # positions expanded at once, which bounds memory


class ValueBot(NetworkBot):
    """Looks up to `depth` moves ahead with `network`, and plays exactly with up to `exact` loose dice.

    By default, one move ahead is the network alone, and deeper search is exact from 6 loose dice.

    It searches the most promising moves: at most four at the root, three at the next level and two below that. From
    depth 6, a search that is 4 shallower first ranks up to eight at the root. Putting a die up uses 1 of the depth, and
    a roll uses 2. A move that was not searched keeps its distance from the best.
    """

    looks_ahead = True
    score_unit: Unit

    def __init__(self, network: Network, depth: int = 1, exact: int | None = None) -> None:
        if not (isinstance(network, Network) and network.unit):
            raise InputError(f"{quoted(network)} is no value network. To add search, use load_bot(bot, depth=3).")
        self.network = network
        self.score_unit = network.unit
        self.depth = whole_number("The search depth", depth, 1, MAX_DEPTH)
        self.chosen_exact = None if exact is None else whole_number("exact", exact, 0, MAX_EXACT)
        self.exact = DEFAULT_EXACT * (self.depth > 1) if self.chosen_exact is None else self.chosen_exact

    @property
    def options(self) -> dict[str, Any]:
        bare = self.depth == 1 and not self.exact and not self.network.gives_scores
        return {} if bare else {"depth": self.depth, "exact": self.chosen_exact}

    def scores(self, positions: PositionArray) -> Scores:
        positions = arrays.checked(positions)
        scores, solved = self._shallow(positions), arrays.loose_dice(positions) <= self.exact
        if solved.any():
            scores[solved] = exact_scores(positions[solved], objective=self.score_unit.objective)
        for depth, breadths in ((self.depth - _SCREENING_GAP, _SCREENING), (self.depth, _BREADTHS)):
            if depth > 1:
                self._search(scores, positions, np.where(solved, 1, depth), breadths)
        return scores

    def _shallow(self, positions: PositionArray) -> Scores:
        return self.network.move_values(positions).astype(np.float64)

    def _search(self, scores: Scores, positions: PositionArray, depths: Ints, breadths: Breadths) -> Scores:
        """Improve `scores` in place, wherever the depth is more than 1."""
        deeper = np.flatnonzero((depths > 1) & ~arrays.is_over(positions))
        for start in range(0, len(deeper), _CHUNK):
            rows = deeper[start : start + _CHUNK]
            scores[rows] = self._deepened(scores[rows], positions[rows], depths[rows], breadths)
        return scores

    def _deepened(self, shallow: Scores, positions: PositionArray, depths: Ints, breadths: Breadths) -> Scores:
        (most, window), below = breadths[0], breadths[1:] or breadths
        ranked = -np.sort(-shallow, axis=1)
        kept = shallow >= np.maximum(ranked[:, most - 1 : most], ranked[:, :1] - window * self.score_unit.point)

        branches = arrays.branches(positions, kept)
        depths = np.maximum(depths[branches.moves // ACTIONS] - np.where(branches.chances < 1, _ROLL_COST, 1), 1)
        # Different orders of moves often meet. Each position is searched once for each depth that it has left.
        transpositions = Numbering().add(branches.children) * MAX_DEPTH + depths
        _, firsts, which = np.unique(transpositions, return_index=True, return_inverse=True)
        children = branches.children[firsts]
        replies = self._search(self._shallow(children), children, depths[firsts], below).max(axis=1)
        values = np.where(arrays.is_over(children), self.score_unit.at_end(arrays.margins(children)), replies)
        deep = np.where(kept, branches.averaged(-values[which], len(positions)), -np.inf)

        # A move that was not searched keeps its distance from the best, so it is never preferred to it.
        return np.where(kept, deep, shallow + deep.max(axis=1, keepdims=True) - ranked[:, :1])


def exact_scores(
    positions: PositionArray, memory_gb: float = solutions.DEFAULT_MEMORY_GB, objective: str = "margin"
) -> Scores:
    """Exact move values, with the best ones made equal. So the first is played, and a roll only if it is better."""
    values = solutions.move_values(positions, objective, memory_gb)
    best = values.max(axis=1, keepdims=True)
    return np.where(values >= best - _TIE, best, values)
