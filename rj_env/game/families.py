"""Whatever `rules=` takes: the sets of rules of which each game draws one.

The named families are frozen, like levels: what they draw from a seed never changes.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rj_env.compiled.jit import compiled
from rj_env.errors import InputError, checked_seed, quoted, suggestion
from rj_env.game import rng
from rj_env.game.dice import Dice, DiceLike
from rj_env.game.rule_set import EXAMPLE, PUBLISHED, Rules, decoded
from rj_env.game.rules import FACES, FULL, LEAST_FULL, MAX_POINTS, RULES, PositionArray, encoded

Codes = NDArray[np.uint32]  # of sets of rules, as positions hold them

MAX_SETS = 4096

_HELD_OUT_V1 = """
    bonus20-height2-points171056  bonus16-height3-points130574
    bonus0-height4-points257020   bonus4-height2-points311476
    bonus27-height3-points803724  bonus7-height4-points444311
    bonus24-height2-points461070  bonus18-height3-points206934
    bonus5-height4-points256620   bonus22-height2-points241373
    bonus15-height3-points315312  bonus6-height4-points227731
    bonus25-height2-points200028  bonus11-height3-points247501
    bonus29-height4-points591101  bonus29-height2-points566402
"""
_PUBLISHED_NAME = "published"
_NAMED = {"family-v1": (), "held-out-v1": tuple(map(Rules.parse, _HELD_OUT_V1.split()))}
_HELD_OUT_CODES = np.array([each.code for each in _NAMED["held-out-v1"]], np.uint32)
GREATEST_BONUS, GREATEST_SUM = 30, 24  # of family-v1: its bonus, and the sum of its points
_WIDEST = Rules(GREATEST_BONUS, FULL, (9, 9, 6, 0, 0, 0))  # none of its sets has wider margins
_PURPOSE = 28  # for `derived_seed`


@dataclass(frozen=True)
class Family:
    """Each game draws one of `sets`, evenly. `family-v1` has too many to list, and so has none."""

    sets: tuple[Rules, ...] = (PUBLISHED,)
    name: str | None = None

    @classmethod
    def read(cls, rules: object, dice: DiceLike | Dice | None = None) -> "Family":
        """From None, a `Rules`, its text, "published", a family's name, or a list of those, also as text with commas.

        If `dice` are given, every set must have room for them.
        """
        family = rules if isinstance(rules, Family) else cls() if rules is None else cls._joined(_items(rules))
        if dice is not None:
            family.check(dice)
        return family

    @classmethod
    def _joined(cls, items: Sequence[object]) -> Self:
        parts = [cls._one(item) for item in items]
        if len(parts) == 1:
            return parts[0]
        if not all(part.sets for part in parts):
            raise InputError("family-v1 cannot be part of a list of rules. Give it alone.")
        sets = tuple(each for part in parts for each in part.sets)
        _check_count(len(sets))
        return cls(sets if len(set(sets)) > 1 else sets[:1])

    @classmethod
    def _one(cls, item: object) -> Self:
        if isinstance(item, Rules):
            return cls((item,))
        if isinstance(item, Mapping) and item.keys() <= vars(PUBLISHED).keys():  # as Gymnasium's specs store a `Rules`
            return cls((Rules(**item),))
        word = item.strip().lower() if isinstance(item, str) else ""
        if word == _PUBLISHED_NAME:
            return cls()
        for name, sets in _NAMED.items():
            if word in (name, name.removesuffix("-v1")):
                return cls(sets, name)
        if re.match("bonus|height|points", word):
            return cls((Rules.parse(word),))
        raise InputError(
            f"Unknown rules {quoted(item)}. Give a set such as {EXAMPLE}, a list of sets, or a family's name. "
            + suggestion(word, [_PUBLISHED_NAME, *_NAMED])
        )

    def __str__(self) -> str:
        return self.written or _PUBLISHED_NAME

    @property
    def is_published(self) -> bool:
        return self.sets == (PUBLISHED,)

    @property
    def written(self) -> str | None:
        """As settings and results hold it: None for the published rules, and otherwise text that `read` takes."""
        return None if self.is_published else self.name or ",".join(map(str, self.sets))

    @property
    def max_margin(self) -> int:
        """A bound on the size of a margin."""
        return max(each.max_margin for each in self.sets or [_WIDEST])

    def max_margin_with(self, dice: int) -> int:
        """The same, with at most so many dice on the board."""
        return max(min(each.max_margin, dice * max(each.points) + each.bonus) for each in self.sets or [_WIDEST])

    @property
    def max_dice(self) -> int:
        """The most dice a side for which every set has room."""
        return min((each.max_dice for each in self.sets), default=FACES * LEAST_FULL)

    @property
    def codes(self) -> Codes:
        """What `draw_code` takes."""
        return np.array([each.code for each in self.sets], np.uint32)

    def check(self, dice: DiceLike | Dice) -> None:
        """Refuse dice that could fill the board before a side is out."""
        if (most := Dice.read(dice).most) > self.max_dice:
            raise InputError(
                f"Under the rules {quoted(self.written)} a column may be full at height {self.max_dice // FACES}, so "
                f"a side has at most {self.max_dice} dice, not {most}. Use fewer dice, or a greater height."
            )

    def draw(self, count: int, seed: int) -> Codes:
        """The rules of `count` games. They are unrelated to the dice of that seed, and more games begin the same."""
        drawn = np.empty(count, np.uint32)
        _draw_codes(rng.streams(rng.derived_seed(checked_seed(seed), _PURPOSE), 1)[0], self.codes, drawn)
        return drawn


RulesLike = Rules | str | Sequence[Rules | str] | Family | None


def _items(rules: object) -> Sequence[object]:
    items = rules.tolist() if isinstance(rules, np.ndarray) else rules
    items = items.split(",") if isinstance(items, str) else items if isinstance(items, Sequence) else [items]
    _check_count(len(items))
    return items


def _check_count(count: int) -> None:
    if not 1 <= count <= MAX_SETS:
        raise InputError(f"A list of rules has 1 to {MAX_SETS:,} sets, not {count:,}.")


def codes_of(positions: PositionArray) -> Codes:
    """A view of each position's rules, [n]. It is 0 where they are the published ones."""
    return positions[:, RULES:].view(np.uint32)[:, 0]


def rules_among(positions: PositionArray) -> list[Rules]:
    """The different sets of rules that these positions are played by."""
    return [decoded(code) for code in np.unique(codes_of(np.ascontiguousarray(positions))).tolist()]


@compiled
def draw_code(stream: rng.Stream, codes: Codes) -> int:
    """One of `codes`, evenly, or if there are none a set of `family-v1`. A single set takes nothing from the stream."""
    if len(codes):
        return codes[rng.below(stream, len(codes)) if len(codes) > 1 else 0]
    while True:
        number, digits, total = rng.below(stream, (MAX_POINTS + 1) ** FACES), 0, 0
        for face in range(FACES):
            number, points = divmod(number, MAX_POINTS + 1)
            digits, total = digits | points << 4 * face, total + points
        if total <= GREATEST_SUM:
            bonus = rng.below(stream, GREATEST_BONUS + 1)
            code, is_held_out = encoded(bonus, LEAST_FULL + rng.below(stream, FULL - LEAST_FULL + 1), digits), False
            for held_out in _HELD_OUT_CODES:
                is_held_out |= code == held_out
            if not is_held_out:
                return code


@compiled
def _draw_codes(stream: rng.Stream, codes: Codes, out: Codes) -> None:
    for row in range(len(out)):
        out[row] = draw_code(stream, codes)
