"""The rules as pure JAX functions. They take one game or a batch of any shape, and check nothing.

A face is 0 to 5. A number for each face is kept in one 32-bit word, five bits each, so that a game is a few scalars
and XLA steps a whole vector of games with each instruction.
"""

import contextlib
import functools
from collections.abc import Iterator
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from rj_env.game import rules as compiled
from rj_env.game.rules import ACTIONS, FACES, PLACE, ROLL, STACK_ON_OTHER, STACK_ON_OWN

FIELD = 5  # bits for each face
EVERY_FACE = np.arange(FACES, dtype=np.int32)
_FIELD_MASK = (1 << FIELD) - 1
_ONES = sum(1 << FIELD * face for face in range(FACES))


class Side(NamedTuple):
    """A colour's six squares and its loose dice. Each is a word with a number for each face."""

    heights: Array
    colours: Array  # a bit for each die of the column, 1 for Black, with the top die in the lowest bit
    loose: Array


class PackedBoard(NamedTuple):
    own: Side  # the mover's
    other: Side
    mover: Array
    code: Array  # of the game's rules, uint32, as a position holds it


@contextlib.contextmanager
def usual_promotion() -> Iterator[None]:
    """Around whatever traces these functions, which broadcast and mix types even if the caller's code may not."""
    with jax.numpy_rank_promotion("allow"), jax.numpy_dtype_promotion("standard"):
        yield


def points(board: PackedBoard, face: ArrayLike) -> Array:
    return jnp.int32(compiled.points.py_func(board.code, face))  # type: ignore[attr-defined]


def bonus_points(board: PackedBoard) -> Array:
    return jnp.int32(compiled.bonus.py_func(board.code))  # type: ignore[attr-defined]


def full_height(board: PackedBoard) -> Array:
    return jnp.int32(compiled.full_height.py_func(board.code))  # type: ignore[attr-defined]


def at(word: Array, face: ArrayLike) -> Array:
    return word >> FIELD * face & _FIELD_MASK


def at_least(word: Array, number: Array | int) -> Array:
    """A word with a 1 for each face that has at least `number`, 1 to 16. The sum carries into a field's top bit."""
    return (word | (word & 15 * _ONES) + (16 - number) * _ONES) >> 4 & _ONES


def by_face(word: Array) -> Array:
    """The six numbers of a word, [..., 6]."""
    return at(word[..., None], EVERY_FACE)


def packed(numbers: Array) -> Array:
    """The word that holds six numbers."""
    return (numbers.astype(jnp.int32) << FIELD * EVERY_FACE).sum(axis=-1, dtype=jnp.int32)


def either(condition: Array, first: PackedBoard, second: PackedBoard) -> PackedBoard:
    return jax.tree.map(functools.partial(jnp.where, condition), first, second)


def seen_by(board: PackedBoard, colour: Array | int) -> PackedBoard:
    """The same dice, with `colour` to move."""
    return either(board.mover == colour, board, PackedBoard(board.other, board.own, board.mover ^ 1, board.code))


def left(side: Side) -> Array:
    """How many of a colour's dice are loose. The product sums all six fields into the last."""
    return at(side.loose * _ONES, FACES - 1)


def other_on_top(side: Side, viewer: Array) -> Array:
    """A word with a 1 for each of these squares whose top die is not `viewer`'s. An empty one may have either."""
    return side.colours & _ONES ^ viewer * _ONES


def is_over(board: PackedBoard) -> Array:
    return (board.own.loose == 0) | (board.other.loose == 0)


def board_margin(board: PackedBoard) -> Array:
    """The mover's margin without the bonus: points times height, for the colour on top."""
    worths = [
        points(board, face) * at(side.heights, face) * (1 - 2 * at(other_on_top(side, board.mover), face))
        for side in (board.own, board.other)
        for face in range(FACES)
    ]
    return sum(worths[1:], worths[0])


def bonus(board: PackedBoard) -> Array:
    """What the bonus adds to the mover's margin. It goes to the colour that is out."""
    return bonus_points(board) * (jnp.int32(board.own.loose == 0) - jnp.int32(board.other.loose == 0))


def margin(board: PackedBoard) -> Array:
    return board_margin(board) + bonus(board)


def parts(action: Array) -> tuple[Array, Array, Array]:
    """An action's kind, whether its die is the other side's, and its face."""
    return action // (2 * FACES), action // FACES % 2 == 1, action % FACES


def is_legal(board: PackedBoard, action: Array) -> Array:
    """Whether any integer is a legal action, in a game that is not over."""
    full = full_height(board)
    own_open, other_open = (at_least(side.heights, 1) & ~at_least(side.heights, full) for side in board[:2])

    def kinds(side: Side) -> Array:
        """For each face, a bit for each kind of move that a die of this colour can make."""
        empty = _ONES & ~at_least(side.heights, 1)
        fitting = empty << PLACE | own_open << STACK_ON_OWN | other_open << STACK_ON_OTHER | _ONES << ROLL
        return fitting & at_least(side.loose, 1) * _FIELD_MASK

    kind, others_die, face = parts(action)
    allowed = at(jnp.where(others_die, kinds(board.other), kinds(board.own)), face) >> kind & 1
    return (action >= 0) & (action < ACTIONS) & (allowed == 1)


def legal_moves(board: PackedBoard) -> Array:
    """[..., 48], in a game that is not over."""
    widened = jax.tree.map(lambda word: word[..., None], board)
    return is_legal(widened, jnp.asarray(np.arange(ACTIONS, dtype=np.int32)))


def play(board: PackedBoard, action: Array, rolled: Array) -> PackedBoard:
    """The board after a legal move. `rolled` is the face that comes up, if the move is a roll."""
    kind, others_die, face = parts(action)
    others_square = jnp.where(kind == PLACE, others_die, kind == STACK_ON_OTHER)
    one = jnp.int32(1) << FIELD * face
    loose = jnp.where(kind == ROLL, jnp.int32(1) << FIELD * rolled, 0) - one

    def after(side: Side, has_die: Array, has_square: Array) -> Side:
        lands = jnp.where(has_square & (kind != ROLL), one, 0)
        pushed = at(side.colours, face) + (board.mover ^ others_die)  # doubles the column's bits, and adds the die's
        return Side(side.heights + lands, side.colours + lands * pushed, side.loose + jnp.where(has_die, loose, 0))

    own, other = after(board.own, ~others_die, ~others_square), after(board.other, others_die, others_square)
    return PackedBoard(other, own, *(jnp.broadcast_to(each, own.loose.shape) for each in (board.mover ^ 1, board.code)))
