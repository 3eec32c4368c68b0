"""How many dice the sides have: the same number, a handicap, or a number drawn for each game."""

import re
from typing import NamedTuple

from rj_env.errors import InputError, quoted, whole_number
from rj_env.game.rules import MAX_DICE

DiceLike = int | str


class Dice(NamedTuple):
    """One side has `own` dice and the other has `others`. Each game adds the same 0 to `spread` more to both, evenly.

    `own` is the learner's or the first bot's. Where there are two seats and no learner, it is White's.
    """

    own: int
    others: int
    spread: int = 0

    @classmethod
    def read(cls, dice: object) -> "Dice":
        """From 12, from a handicap such as "10v12", or from a range such as "4..12"."""
        if isinstance(dice, Dice):
            return dice
        if not isinstance(dice, str):
            count = whole_number("dice", dice, 1, MAX_DICE)
            return cls(count, count)
        found = re.fullmatch(r"\s*(\d{1,9})(?:\s*(v|\.\.)\s*(\d{1,9}))?\s*", dice.lower())
        if not found:
            raise InputError(
                f"dice must be a whole number from 1 to {MAX_DICE}, a handicap such as 10v12, "
                f"or a range such as 4..12, not {quoted(dice)}."
            )
        first, second = (whole_number("dice", int(each), 1, MAX_DICE) for each in (found[1], found[3] or found[1]))
        if found[2] != "..":
            return cls(first, second)
        if second < first:
            raise InputError(f"A range of dice goes upward: write {second}..{first}, not {quoted(dice)}.")
        return cls(first, first, second - first)

    @property
    def is_handicap(self) -> bool:
        return self.own != self.others

    @property
    def can_end_at_once(self) -> bool:
        """Whether a side has one die in every game, so that the first move can always be the last."""
        return min(self.own, self.others) + self.spread == 1

    @property
    def most(self) -> int:
        """The most dice that a side can have."""
        return max(self.own, self.others) + self.spread

    @property
    def written(self) -> DiceLike:
        """As settings and results hold it. A plain number stays an integer."""
        if self.spread:
            return f"{self.own}..{self.own + self.spread}"
        return f"{self.own}v{self.others}" if self.is_handicap else self.own
