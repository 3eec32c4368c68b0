"""The numbers of `rj_env.game.observation`, from a board and back.

Every slot is the same few operations with constants of its own. XLA makes that one vector loop, three times as fast as
copying rows from tables.
"""

from collections.abc import Iterable

import jax.numpy as jnp
import numpy as np
from jax import Array

from rj_env.envs.pgx import rules
from rj_env.envs.pgx.rules import PackedBoard, Side
from rj_env.game.observation import BLOCK, BONUS_UNIT, MARGIN_SLOT, MARGIN_UNIT, POINTS_UNIT, SIZE
from rj_env.game.rules import FACES, FULL, LEAST_FULL, MAX_DICE, WHITE

_OWN_COLUMNS, _OTHER_COLUMNS, _OWN_LOOSE, _OTHER_LOOSE, _LEFT = range(5)  # the words that slots read
_LEAD_SLOT = MARGIN_SLOT + 1
_COUNTS = range(MAX_DICE + 1)


def _slot(ones: Iterable[int] = (), minus_ones: Iterable[int] = (), past: int = 0, slope: float = 0) -> list[float]:
    """A slot that is 1 for some numbers and -1 for others, or that rises by `slope` for each one `past` a number."""
    return [sum(1 << number for number in ones), sum(1 << number for number in minus_ones), past, slope]


# A column's number is twice its height, plus 1 if the other side is on top. A full one counts as four high.
_COLUMN = [_slot((2, 4, 6), minus_ones=(3, 5, 7)), _slot((4, 5)), _slot((6, 7)), _slot((8, 9))]
_LOOSE = [_slot(_COUNTS[1:]), _slot(_COUNTS[2:]), _slot(_COUNTS[3:]), _slot(past=3, slope=1 / 4)]
_TOTAL = [_slot(slope=1 / 8), *(_slot(_COUNTS[: few + 1]) for few in (1, 2, 3, 4, 6)), _slot(_COUNTS[1::2])]
_FACE = {_OWN_COLUMNS: _COLUMN, _OTHER_COLUMNS: _COLUMN, _OWN_LOOSE: _LOOSE, _OTHER_LOOSE: _LOOSE}
_SLOTS = np.array(
    [
        *([word, face, *slot] for face in range(FACES) for word, slots in _FACE.items() for slot in slots),
        *([_LEFT, side, *slot] for side in range(2) for slot in _TOTAL),
        *[[_LEFT, 0, *_slot()]] * 2,  # the margin and the lead are written over these
    ]
)
_WORD, _FIELD, _ONES, _MINUS_ONES, _PAST = _SLOTS[:, :-1].T.astype(np.int32)
_SLOPE = _SLOTS[:, -1].astype(np.float32)


def observe(board: PackedBoard, show_rules: bool) -> Array:
    """What the mover sees, float32 [..., 112], or [..., 128] with the rules."""
    return jnp.concatenate([_game(board), _rules(board)], axis=-1) if show_rules else _game(board)


def _rules(board: PackedBoard) -> Array:
    numbers = [rules.points(board, face) / POINTS_UNIT for face in range(FACES)]
    numbers.append(rules.bonus_points(board) / BONUS_UNIT)
    numbers += [rules.full_height(board) == height for height in range(LEAST_FULL, FULL + 1)]
    numbers += [jnp.zeros_like(board.mover)] * (BLOCK - len(numbers))
    return jnp.stack(numbers, axis=-1, dtype=jnp.float32)


def _game(board: PackedBoard) -> Array:
    own_left, other_left, full = rules.left(board.own), rules.left(board.other), rules.full_height(board)
    columns = [
        2 * (side.heights + rules.at_least(side.heights, full) * (FULL - full)) + rules.other_on_top(side, board.mover)
        for side in (board.own, board.other)
    ]
    read = (own_left | other_left << rules.FIELD)[..., None]
    for index, word in enumerate([*columns, board.own.loose, board.other.loose]):
        read = jnp.where(index == _WORD, word[..., None], read)
    number = rules.at(read, _FIELD)
    slots = (_ONES >> number & 1) - (_MINUS_ONES >> number & 1) + jnp.maximum(number - _PAST, 0) * _SLOPE
    slots = jnp.where(np.arange(SIZE) == MARGIN_SLOT, rules.board_margin(board)[..., None] / MARGIN_UNIT, slots)
    return jnp.where(np.arange(SIZE) == _LEAD_SLOT, (other_left - own_left)[..., None] / 4, slots)


def read_board(observations: Array) -> tuple[PackedBoard, Array]:
    """A board with the published rules that plays like the one observed, White to move, and the mover's margin.

    The board lacks what the observation leaves out: buried dice, and the tops of full columns, count as White.
    """
    observations = observations.astype(jnp.float32)
    quarters = observations[..., : FACES * BLOCK].reshape(*observations.shape[:-1], FACES, 4, 4)

    def side(column: Array, loose: Array) -> Side:
        heights = jnp.abs(column[..., 0]) + column[..., 1] + 2 * column[..., 2] + FULL * column[..., 3]
        counts = loose[..., :3].sum(axis=-1) + 4 * loose[..., 3]
        return Side(rules.packed(heights), rules.packed(column[..., 0] < 0), rules.packed(counts))

    own, other = (side(quarters[..., colour, :], quarters[..., 2 + colour, :]) for colour in range(2))
    board = PackedBoard(own, other, jnp.full_like(own.loose, WHITE), jnp.zeros_like(own.loose, jnp.uint32))
    return board, observations[..., MARGIN_SLOT] * MARGIN_UNIT + rules.bonus(board)
