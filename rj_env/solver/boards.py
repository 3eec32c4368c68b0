"""Numbers the boards. A board is six pairs of columns, seen by one side, and its key has one digit for each face."""

import functools

import numpy as np
from numpy.typing import NDArray

from rj_env.game import column_pairs
from rj_env.game.arrays import Flags, Ints
from rj_env.game.rules import FACES


class Boards:
    """The rules for putting a die up, restated on pairs. Side 0 is the viewer, and points are the viewer's."""

    def __init__(self, numbering: column_pairs.Pairs) -> None:
        self._numbering, self.banked = numbering, numbering.banked
        every = numbering.all
        self._places = len(every) ** np.arange(FACES, dtype=np.int64)
        self.terms = self._places[:, None] * numbering.by_shapes  # of a key, by [face, `column_pairs.shapes`]
        self._worth = np.array([sum(map(_worth, pair)) for pair in every])
        self._swapped = np.array([numbering.number((_turned(others), _turned(own))) for own, others in every])
        # By [pair, side of the die, side of the square]: the next pair or -1, and the gain in dice.
        self._next = np.full((len(every), 2, 2), -1)
        self._gain = np.zeros_like(self._next)
        for number, side, square in np.ndindex(self._next.shape):
            columns = list(every[number])
            high = columns[square][0]
            if 0 < high < numbering.full or (high == 0 and side == square):
                columns[square] = (high + 1, side)
                self._next[number, side, square] = numbering.number((columns[0], columns[1]))
                self._gain[number, side, square] = sum(map(_worth, columns)) - self._worth[number]

    def digits(self, keys: Ints) -> Ints:
        return keys[..., None] // self._places % len(self._worth)

    def swapped(self, keys: Ints) -> Ints:
        """The same boards as the other side sees them."""
        return self._swapped[self.digits(keys)] @ self._places

    def margins(self, keys: Ints, points: Ints) -> Ints:
        """The margin on each board, given each face's `points`. Meaningless where full columns are banked."""
        return self._worth[self.digits(keys)] @ points

    def moves(self, keys: Ints, side: int) -> tuple[Flags, Ints, Ints, Ints]:
        """Where a die of `side` may go, by [board, face, square]: legal, next key, next key swapped, gain in dice."""
        digits = self.digits(keys)
        after, places = self._next[digits, side], self._places[:, None]
        children = keys[:, None, None] + (after - digits[..., None]) * places
        swapped = self.swapped(keys)[:, None, None] + (self._swapped[after] - self._swapped[digits][..., None]) * places
        return after >= 0, children, swapped, self._gain[digits, side]

    def count_ahead(self, key: int, most: int) -> NDArray[np.float64]:
        """How many boards follow from `key`, by [dice added, how many of them the viewer's], without listing them."""
        # Buried dice are forgotten, so a board fits a range of splits: count by [added, fewest, most].
        ways = np.zeros((most + 1,) * 3)
        ways[0, 0, 0] = 1
        for pair in self.digits(np.array(key)):
            before, ways = ways, np.zeros_like(ways)
            for added, low, high in self._futures(int(pair)):
                if added <= most:
                    ways[added:, low:, high:] += before[: most + 1 - added, : most + 1 - low, : most + 1 - high]
        own = np.arange(most + 1)
        return np.einsum("alh,lo,ho->ao", ways, own[:, None] <= own, own[:, None] >= own, optimize=most > 12)

    @functools.cache  # noqa: B019 - there are only six instances
    def _futures(self, pair: int) -> list[tuple[int, int, int]]:
        """For each pair that can follow: the dice added, and the fewest and the most of them that are the viewer's."""
        futures, reached = [], {(pair, 0)}
        for added in range(2 * self._numbering.full + 1):
            for each in {later for later, _ in reached}:
                splits = [own for later, own in reached if later == each]
                futures.append((added, min(splits), max(splits)))
            reached = {
                (int(later), own + (side == 0))
                for now, own in reached
                for side in range(2)
                for later in self._next[now, side]
                if later >= 0
            }
        return futures


def _worth(column: column_pairs.Column) -> int:
    high, other_on_top = column
    return -high if other_on_top else high


def _turned(column: column_pairs.Column) -> column_pairs.Column:
    return column[0], 1 - column[1]


@functools.cache
def boards_for(objective: str, full: int) -> Boards:
    """For the margin, a full column is only points in the bank. For the win, the bank matters too."""
    return Boards(column_pairs.Pairs(objective == "margin", full))
