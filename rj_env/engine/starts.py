"""How the games of a batch start: from given positions, or dealt with given dice."""

from collections.abc import Sequence

import numpy as np

from rj_env.errors import InputError
from rj_env.game import arrays
from rj_env.game.arrays import Flags, Ints
from rj_env.game.dice import Dice, DiceLike
from rj_env.game.families import Family
from rj_env.game.position import Position, as_position, live_position
from rj_env.game.rules import SIZE, PositionArray

# One for all games, or one for each. None stands for the usual: a fresh throw, and the batch's own dice.
Starts = Position | str | PositionArray | Sequence[Position | str | None] | None
Deals = DiceLike | Sequence[DiceLike | None] | None

_NONE_GIVEN = np.empty(0, np.int64), np.empty((0, SIZE), np.int8)


def dice_for(seat: str, family: Family, dice: object) -> Dice:
    """The `Dice` that `dice` names, if that seat can play with them under those rules."""
    read = Dice.read(dice)
    family.check(read)
    if read.can_end_at_once and seat == "second":
        raise InputError("When a side has one die, the second seat may never get to move. Use another seat.")
    return read


def deals(dice: Deals, count: int, seat: str, family: Family, usual: Dice) -> PositionArray:
    """Each game's `Dice`, [count, 3]."""
    if not _is_many(dice) or isinstance(dice, Dice):
        return np.full((count, 3), usual if dice is None else dice_for(seat, family, dice), np.int8)
    _check_length("dice", dice, count)
    return np.array([usual if each is None else dice_for(seat, family, each) for each in dice], np.int8)  # type: ignore[union-attr]


def positions(starts: Starts, count: int, chosen: Flags | slice) -> tuple[Ints, PositionArray]:
    """Which of the `chosen` games are given a position, and those positions."""
    if starts is None:
        return _NONE_GIVEN
    given = np.arange(count)[chosen]
    if isinstance(starts, np.ndarray) and starts.dtype.kind not in "UO":
        rows = np.tile(starts, (count, 1)) if starts.ndim == 1 else starts
        _check_length("position", arrays.checked(rows), count)
        rows = rows[given]
    elif _is_many(starts):
        _check_length("position", starts, count)
        listed = {index: starts[index] for index in given.tolist() if starts[index] is not None}  # type: ignore[index]
        given = np.array(list(listed), np.int64)
        rows = arrays.pack(Position(each) if isinstance(each, np.ndarray) else each for each in listed.values())
    else:
        rows = np.tile(as_position(starts).array, (len(given), 1))  # type: ignore[arg-type]
    for row in rows[arrays.is_over(rows)][:1]:
        live_position(Position(row))
    return given, rows


def _is_many(value: object) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _check_length(name: str, values: object, count: int) -> None:
    if (length := len(values)) != count:  # type: ignore[arg-type]
        raise InputError(f"Give one {name} for all games, or one for each of the {count:,}, not {length:,}.")
