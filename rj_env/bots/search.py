"""A bot from a value network: expectimax over the best few moves, and exact values once few dice are loose."""

import numpy as np

from rj_env.bots.bot import Bot, Scores
from rj_env.bots.plain import exact_scores
from rj_env.bots.value_network import ValueNetwork
from rj_env.errors import whole_number
from rj_env.game import arrays, tree
from rj_env.game.numbering import Numbering
from rj_env.game.rules import ACTIONS, Bytes

MAX_DEPTH = 8
MAX_EXACT = 10
DEFAULT_EXACT = 6

# How many moves are searched further, and within how many points of the best: at the root, and below it.
_AT_ROOT = 5, 2.5
_BELOW = 3, 1.0
_CHUNK = 2048  # positions expanded at once, which bounds memory


class ValueBot(Bot):
    """Looks `depth` moves ahead with `network`, and plays exactly with up to `exact` loose dice.

    By default, one move ahead is the network alone, and deeper search is exact from 6 loose dice.
    """

    scores_are_margins = True

    def __init__(self, network: ValueNetwork, depth: int = 1, exact: int | None = None) -> None:
        self.network = network
        self.depth = whole_number("The search depth", depth, 1, MAX_DEPTH)
        exact = DEFAULT_EXACT * (self.depth > 1) if exact is None else exact
        self.exact = whole_number("exact", exact, 0, MAX_EXACT)

    def scores(self, positions: Bytes) -> Scores:
        positions = arrays.checked(positions)
        scores, solved = np.empty((len(positions), ACTIONS)), arrays.loose_dice(positions) <= self.exact
        if solved.any():
            scores[solved] = exact_scores(positions[solved])
        scores[~solved] = self._search(positions[~solved], self.depth, _AT_ROOT)
        return scores

    def _search(self, positions: Bytes, depth: int, breadth: tuple[int, float]) -> Scores:
        if depth == 1 or not len(positions):
            return self.network.move_values(positions)
        chunks = [positions[start : start + _CHUNK] for start in range(0, len(positions), _CHUNK)]
        return np.concatenate([self._deepen(chunk, depth, *breadth) for chunk in chunks])

    def _deepen(self, positions: Bytes, depth: int, most: int, window: float) -> Scores:
        shallow = self.network.move_values(positions)
        ranked = -np.sort(-shallow, axis=1)
        kept = (shallow >= np.maximum(ranked[:, most - 1 : most], ranked[:, :1] - window)) & (shallow > -np.inf)

        branches = tree.branches(positions, kept)
        seen = Numbering()  # different orders of moves often meet
        which, children = seen.add(branches.children), seen.positions
        values, live = arrays.margins(children).astype(np.float64), ~arrays.is_over(children)
        values[live] = self._search(children[live], depth - 1, _BELOW).max(axis=1)
        deep = np.where(kept, branches.averaged(-values[which], len(positions)), -np.inf)

        # A move that was not searched keeps its distance from the best, so it is never preferred to it.
        shift = np.nan_to_num(deep.max(axis=1, keepdims=True), neginf=0) - np.nan_to_num(ranked[:, :1], neginf=0)
        return np.where(kept, deep, shallow + shift)
