"""How the games of a batch start: from given positions, or dealt with given dice and rules, and from which seeds."""

import secrets
from collections.abc import Sequence
from typing import Any

import numpy as np

from rj_env.engine.stepping import CALLERS_TURN, TO_BEGIN, Records
from rj_env.errors import InputError, checked_seed
from rj_env.game import arrays, rng
from rj_env.game.arrays import Flags, Ints
from rj_env.game.dice import Dice, DiceLike
from rj_env.game.families import Codes, Family, RulesLike, codes_of
from rj_env.game.position import Position, as_position, live_position
from rj_env.game.rule_set import decoded
from rj_env.game.rules import MAX_DICE, PositionArray

# One for all games, or one for each. None stands for the usual: a fresh throw, and the batch's own dice and rules.
PositionOption = Position | str | PositionArray | Sequence[Position | str | None] | None
DiceOption = DiceLike | Sequence[DiceLike | None] | None
RulesOption = RulesLike | Sequence[RulesLike]


def streams(seed: Any, count: int, present: rng.Stream | None) -> rng.Stream:
    """Each game's stream: that of `seed + i`, or of `seed[i]`. In a list, None keeps a `present` one."""
    if not _is_many(seed):
        return rng.streams(checked_seed(seed), count)
    if len(seed) != count:
        raise InputError(f"seed must be one number, or one for each of the {count:,} games.")
    found = rng.streams(secrets.randbits(64), count) if present is None else present.copy()
    for index, each in enumerate(seed):
        if each is not None:
            found[index] = rng.streams(checked_seed(each), 1)[0]
    return found


def dice_for(seat: str, dice: object) -> Dice:
    """The `Dice` that `dice` names, if that seat can play with them."""
    read = Dice.read(dice)
    if read.can_end_at_once and seat == "second":
        raise InputError("When a side has one die, the second seat may never get to move. Use another seat.")
    return read


def each_games_dice(dice: Any, count: int, seat: str, usual: Dice) -> PositionArray:
    """Each game's `Dice`, [count, 3]."""
    if not _is_many(dice) or isinstance(dice, Dice):
        return np.full((count, 3), usual if dice is None else dice_for(seat, dice), np.int8)
    _check_length("dice", dice, count)
    return np.array([usual if each is None else dice_for(seat, each) for each in dice], np.int8)


def assign_families(
    games: Records, present: list[Family], chosen: Flags | slice, rules: Any, usual: Family
) -> list[Family]:
    """Give the `chosen` games these `rules`. Returns the families in use, by which all games are numbered anew."""
    if not _is_many(rules):
        named, numbers = [usual if rules is None else Family.read(rules)], np.zeros(len(games), int)
    else:
        _check_length(
            "value of rules", rules, len(games), " For all to draw from several sets, join those with commas."
        )
        is_given = np.array([each is not None for each in rules])
        named = [usual, *(Family.read(each) for each in rules if each is not None)]
        numbers = np.cumsum(is_given) * is_given
    games["family"][chosen] = len(present) + numbers[chosen]
    every, (used, places) = present + named, np.unique(games["family"], return_inverse=True)
    distinct: dict[Family, int] = {}
    games["family"] = np.array([distinct.setdefault(every[number], len(distinct)) for number in used])[places]
    return list(distinct)


def packed(families: list[Family]) -> Codes:
    """As `stepping.advance` takes them: where each family's codes begin, where the last ones end, and the codes."""
    bounds = np.cumsum([len(families) + 1, *(len(family.sets) for family in families)])
    return np.concatenate([bounds.astype(np.uint32), *(family.codes for family in families)])


def check_room(games: Records, families: list[Family], series: int) -> None:
    """Refuse dice that could fill the board: under a game's family, or under the rules that its series has already."""
    room = [family.max_dice for family in families]
    if series == 1 and min(room) == MAX_DICE:
        return
    most = games["dice"][:, :2].max(axis=1) + games["dice"][:, 2]
    for game in np.flatnonzero(most > np.array(room)[games["family"]]):
        families[games["family"][game]].check(int(most[game]))
    if series > 1:
        begun = np.isin(games["phase"], (CALLERS_TURN, TO_BEGIN))
        for code, dice in {*zip(codes_of(games["position"][begun]).tolist(), most[begun].tolist(), strict=True)}:
            Family.read(decoded(code), dice)


def positions(starts: Any, count: int, chosen: Flags | slice) -> tuple[Ints, PositionArray]:
    """Which of the `chosen` games are given a position, and those positions."""
    given = np.arange(count)[chosen]
    if isinstance(starts, np.ndarray) and starts.dtype.kind not in "UO":
        rows = np.tile(starts, (count, 1)) if starts.ndim == 1 else starts
        _check_length("position", arrays.checked(rows), count)
        rows = rows[given]
    elif _is_many(starts):
        _check_length("position", starts, count)
        listed = {index: starts[index] for index in given.tolist() if starts[index] is not None}
        given = np.array(list(listed), np.int64)
        rows = arrays.pack(Position(each) if isinstance(each, np.ndarray) else each for each in listed.values())
    else:
        rows = np.tile(as_position(starts).array, (len(given), 1))
    for row in rows[arrays.is_over(rows)][:1]:
        live_position(Position(row))
    return given, rows


def _is_many(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, Sequence) and not isinstance(value, str | bytes)


def _check_length(name: str, values: Any, count: int, advice: str = "") -> None:
    if len(values) != count:
        raise InputError(
            f"Give one {name} for all games, or one for each of the {count:,}, not {len(values):,}.{advice}"
        )
