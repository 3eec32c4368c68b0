"""The rules on arrays of positions, int8 [n, 32], for bots and for people who write their own search.

Every function checks its input, and returns new arrays. `Position(row)` and `pack` convert either way.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rj_env.compiled.jit import compiled
from rj_env.errors import InputError
from rj_env.game import observation, rules
from rj_env.game.observation import Floats
from rj_env.game.opening import openings
from rj_env.game.position import Position, as_position, why_illegal
from rj_env.game.rules import ACTIONS, COLUMNS, FACES, FIRST_ROLL, LEFT, LOOSE, MOVER, SIZE, PositionArray
from rj_env.game.validity import first_invalid

__all__ = [
    "gains",
    "is_over",
    "loose_dice",
    "margins",
    "masks",
    "movers",
    "observe",
    "openings",
    "pack",
    "planes",
    "play",
    "successors",
]

Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]


class Successors(NamedTuple):
    """An entry for each outcome of each move: one for a move onto the board, and six for a roll, from 1 to 6."""

    rows: Ints  # of the position that the move is made in
    actions: Ints
    chances: NDArray[np.float64]  # of this outcome, once the move is chosen
    children: PositionArray  # the other side is to move in these


def pack(positions: Iterable[Position | str]) -> PositionArray:
    """An array of the given positions, or notations: int8 [n, 32]."""
    return np.array([as_position(position).array for position in positions], np.int8).reshape(-1, SIZE)


def movers(positions: PositionArray) -> Ints:
    """The colour to move, [n]: 0 for White and 1 for Black."""
    return checked(positions)[:, MOVER].astype(np.int64)


def is_over(positions: PositionArray) -> Flags:
    """Whether each game has ended, [n]."""
    return checked(positions)[:, LEFT : LEFT + 2].min(axis=1) == 0


def loose_dice(positions: PositionArray) -> Ints:
    """How many dice are loose, both colours together, [n]."""
    return checked(positions)[:, LEFT : LEFT + 2].sum(axis=1, dtype=np.int64)


def margins(positions: PositionArray) -> Ints:
    """The mover's margin as the board stands, with the bonus if the game is over, [n]."""
    positions = checked(positions)
    out = np.empty(len(positions), np.int64)
    _margins(positions, out)
    return out


def masks(positions: PositionArray) -> Flags:
    """Which actions are legal, bool [n, 48]. A finished game has none."""
    positions = checked(positions)
    out = np.empty(len(positions) * ACTIONS, np.int8)
    _masks(positions, out)
    return out.view(np.bool_).reshape(-1, ACTIONS)


def gains(positions: PositionArray) -> Floats:
    """How much each move changes the mover's margin at once, bonus included; -inf if illegal. [n, 48]."""
    positions = checked(positions)
    out = np.empty((len(positions), ACTIONS), np.float32)
    _gains(positions, out)
    return out


def observe(positions: PositionArray, show_rules: bool = False) -> Floats:
    """The mover's observation, float32 [n, 112], or [n, 128] with `show_rules`."""
    positions = checked(positions)
    out = np.empty((len(positions), observation.size(show_rules)), np.float32)
    _observe(positions, out)
    return out


def planes(positions: PositionArray) -> Ints:
    """The input of an exported bot, [n, 3, 2, 6]: heights, other side on top, loose dice; the mover's colour first."""
    positions = checked(positions)
    mover = positions[:, MOVER, None, None]
    columns, loose = (positions[:, start : start + 2 * FACES].reshape(-1, 2, FACES) for start in (COLUMNS, LOOSE))
    white_first = np.stack([columns >> 4, (columns > 0) & (columns & 1 != mover), loose], axis=1)
    return np.where(mover[..., None], white_first[:, :, ::-1], white_first).astype(np.int64)


def play(positions: PositionArray, actions: ArrayLike, rolled: ArrayLike | None = None) -> PositionArray:
    """The positions after one legal action each. `rolled` [n] is 1 to 6 where the action is a roll, else unread."""
    after = checked(positions).copy()
    actions = checked_actions(after, actions)
    rolled = integers("rolled", np.zeros_like(actions) if rolled is None else rolled, len(after))
    if np.any((actions >= FIRST_ROLL) & ((rolled < 1) | (rolled > FACES))):
        raise InputError("Each roll needs its outcome in rolled, from 1 to 6.")
    _play(after, actions, rolled)
    return after


def successors(positions: PositionArray, only: Flags | None = None) -> Successors:
    """Every outcome of every legal move, or of those that `only` [n, 48] marks, in the order of rows and actions.

    Returns `rows`, `actions` and `chances`, each [m], and the `children` [m, 32], in which the other side is to move. A
    roll has six outcomes, in the order of the faces.
    """
    positions, chosen = checked(positions), masks(positions)
    if only is not None:
        if not (isinstance(only, np.ndarray) and only.dtype == np.bool_ and only.shape == chosen.shape):
            raise InputError(f"only must be a bool array of shape {chosen.shape}, such as arrays.masks gives.")
        chosen &= only
    count = np.count_nonzero(chosen) + (FACES - 1) * np.count_nonzero(chosen[:, FIRST_ROLL:])
    rows, actions = np.empty((2, count), np.int64)
    found = Successors(rows, actions, np.empty(count), np.empty((count, SIZE), np.int8))
    _successors(positions, chosen, *found)
    return found


def checked(positions: PositionArray) -> PositionArray:
    """`positions` in the form that compiled code can trust."""
    if not (isinstance(positions, np.ndarray) and positions.dtype == np.int8 and positions.shape[1:] == (SIZE,)):
        raise InputError(f"Positions must be an int8 array [n, {SIZE}]. Make one with rj_env.game.arrays.pack.")
    positions = np.require(positions, requirements=["C", "W", "E"])
    if (row := first_invalid(positions)) >= 0:
        raise InputError(f"Row {row} of the array is not a position. Make positions with rj_env.game.arrays.pack.")
    return positions


def integers(name: str, values: ArrayLike, count: int) -> Ints:
    """`values` as int64 [count], in the form that compiled code can trust."""
    try:
        array = np.asarray(values)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{name} must be {count:,} integers, but it is not an array: {error}") from None
    if array.shape != (count,) or (array.dtype.kind not in "iu" and count):
        raise InputError(f"{name} must be integers of shape ({count},), not {array.dtype} of shape {array.shape}.")
    return np.require(array, np.int64, ["C", "A", "W"])


def checked_actions(positions: PositionArray, actions: ArrayLike) -> Ints:
    """`actions` as int64 [n], if each is legal in its position."""
    actions = integers("actions", actions, len(positions))
    legal = (masks(positions) & (actions[:, None] == np.arange(ACTIONS))).any(axis=1)
    if not legal.all():
        row = legal.argmin()
        raise InputError(why_illegal(Position(positions[row]), int(actions[row])))
    return actions


@compiled
def _margins(positions: PositionArray, out: Ints) -> None:
    for row in range(len(positions)):
        out[row] = rules.margin(positions[row], positions[row, MOVER])


@compiled
def _masks(positions: PositionArray, out: PositionArray) -> None:
    for row in range(len(positions)):
        observation.write_mask(rules.legal_moves(positions[row]), out, row * ACTIONS)


@compiled
def _gains(positions: PositionArray, out: Floats) -> None:
    for row in range(len(positions)):
        moves = rules.legal_moves(positions[row])
        for action in range(ACTIONS):
            out[row, action] = rules.gain(positions[row], action) if moves >> action & 1 else -np.inf


@compiled
def _observe(positions: PositionArray, out: Floats) -> None:
    for row in range(len(positions)):
        observation.fill(positions[row], positions[row, MOVER], out[row])


@compiled
def _play(positions: PositionArray, actions: Ints, rolled: Ints) -> None:
    for row in range(len(positions)):
        rules.play(positions[row], actions[row], rolled[row] - 1 if actions[row] >= FIRST_ROLL else 0)


@compiled
def _successors(
    positions: PositionArray,
    chosen: Flags,
    rows: Ints,
    actions: Ints,
    chances: NDArray[np.float64],
    children: PositionArray,
) -> None:
    entry = 0
    for row in range(len(positions)):
        for action in range(ACTIONS):
            outcomes = 0 if not chosen[row, action] else FACES if action >= FIRST_ROLL else 1
            for rolled in range(outcomes):
                rows[entry], actions[entry], chances[entry] = row, action, 1 / outcomes
                rules.copy(positions[row], children[entry])
                rules.play(children[entry], action, rolled)
                entry += 1


class Branches(NamedTuple):
    """`successors`, in the form in which values are backed up."""

    moves: Ints  # row * 48 + action
    chances: NDArray[np.float64]
    children: PositionArray

    def averaged(self, values: NDArray[np.floating], count: int) -> NDArray[np.float64]:
        """Each move's mean of the children's `values`, [count, 48]; 0 for a move without a branch."""
        means = np.bincount(self.moves, self.chances * values, count * ACTIONS)
        return means.astype(np.float64, copy=False).reshape(count, ACTIONS)


def branches(positions: PositionArray, chosen: Flags) -> Branches:
    """The outcomes of the legal moves that `chosen` [n, 48] marks."""
    rows, actions, chances, children = successors(positions, chosen)
    return Branches(rows * ACTIONS + actions, chances, children)
