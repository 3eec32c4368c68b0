"""One level of the game tree below an array of positions: what search, solving and best responses all walk."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rj_env.game import arrays
from rj_env.game.arrays import Flags, Ints
from rj_env.game.rules import ACTIONS, Bytes


class Branches(NamedTuple):
    """`arrays.successors`, in the form in which values are backed up."""

    moves: Ints  # row * 48 + action
    chances: NDArray[np.float64]
    children: Bytes

    def averaged(self, values: NDArray[np.floating], count: int) -> NDArray[np.float64]:
        """Each move's mean of the children's `values`, [count, 48]; 0 for a move without a branch."""
        means = np.bincount(self.moves, self.chances * values, count * ACTIONS)
        return means.astype(np.float64, copy=False).reshape(count, ACTIONS)


def branches(positions: Bytes, chosen: Flags) -> Branches:
    """The outcomes of the legal moves that `chosen` [n, 48] marks."""
    rows, actions, chances, children = arrays.successors(positions, chosen)
    return Branches(rows * ACTIONS + actions, chances, children)
