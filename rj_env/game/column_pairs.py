"""The two columns of one face, reduced to what still matters. The solver and the value network both index by these.

Buried dice never matter, and two started columns are interchangeable. When only the points still to come are asked
for, the colour on top of a full column does not matter either. Under the published rules that leaves 43
pairs, and otherwise 53.
"""

import numpy as np

from rj_env.compiled.jit import inlined
from rj_env.game.rules import FULL, PositionArray, column_at, height, top

Column = tuple[int, int]  # its height, and 1 if the other side is on top
Pair = tuple[Column, Column]  # on the viewer's square, and on the other side's

SHAPES = 2 * (FULL + 1)


class Pairs:
    """The numbering of the pairs. With `banked`, a full column is the same whoever has it."""

    def __init__(self, banked: bool, full: int = FULL) -> None:
        self.banked, self.full = banked, full
        columns = [(min(high, full), other) for high in range(FULL + 1) for other in range(2)]
        every = [self._reduced((own, others)) for own in columns for others in columns]
        self.all = sorted(set(every))
        self.by_shapes = np.array([self.all.index(pair) for pair in every], np.int64)

    def number(self, pair: Pair) -> int:
        """The index in `all` of the pair that stands for this one."""
        return self.all.index(self._reduced(pair))

    def _reduced(self, pair: Pair) -> Pair:
        own, others = ((high, 0 if high == 0 or (high == self.full and self.banked) else other) for high, other in pair)
        return (others, own) if (1, 0) <= others < own else (own, others)


BANKED = Pairs(banked=True)
UNBANKED = Pairs(banked=False)


@inlined
def shapes(position: PositionArray, viewer: int, face: int) -> int:
    """The index into `Pairs.by_shapes` of a face's two columns, as `viewer` sees them."""
    own, others = column_at(position, viewer, face), column_at(position, viewer ^ 1, face)
    return (2 * height(own) + (top(own) ^ viewer)) * SHAPES + 2 * height(others) + (top(others) ^ viewer)
