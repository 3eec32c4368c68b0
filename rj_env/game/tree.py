"""One level of the game tree below an array of positions: what search, solving and best responses all walk."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rj_env.game import arrays
from rj_env.game.arrays import Flags, Ints
from rj_env.game.rules import ACTIONS, FACES, FIRST_ROLL, Bytes


class Branches(NamedTuple):
    """One entry for each outcome of each move: one for a move onto the board, and six for a roll."""

    moves: Ints  # row * 48 + action
    chances: NDArray[np.float64]
    children: Bytes

    def averaged(self, values: NDArray[np.floating], count: int) -> NDArray[np.float64]:
        """Each move's mean of the children's `values`, [count, 48]; 0 for a move without a branch."""
        means = np.bincount(self.moves, self.chances * values, count * ACTIONS)
        return means.astype(np.float64, copy=False).reshape(count, ACTIONS)


def branches(positions: Bytes, chosen: Flags) -> Branches:
    """The outcomes of the legal moves that `chosen` [n, 48] marks."""
    outcomes = np.where(np.arange(ACTIONS) >= FIRST_ROLL, FACES, 1)
    marked = np.flatnonzero(chosen)
    which, rolled = np.nonzero(np.arange(FACES) < outcomes[marked % ACTIONS, None])
    rows, actions = np.divmod(marked[which], ACTIONS)
    return Branches(marked[which], 1 / outcomes[actions], arrays.play(positions[rows], actions, rolled + 1))
