"""The rows network's value and its look one move ahead, as ONNX."""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rj_env.game.column_pairs import BANKED, SHAPES
from rj_env.game.rules import ACTIONS, FACES, FIRST_ROLL, MAX_DICE
from rj_env.networks.layers import Layer
from rj_env.networks.onnx_graph import Tensor
from rj_env.networks.onnx_rules import FACE, ONTO_BOARD, OWNER, SIDE, SQUARES, Board
from rj_env.networks.rows_compiled import FEW, FIRST_LOOSE_ROW, FIRST_TOTAL_ROW, MANY, MARGIN_UNIT, PAIRS
from rj_env.units import WIN, Unit

_ROLLS = np.arange(FIRST_ROLL, ACTIONS)
# The pair that the other side sees, by the shapes on its square and on the mover's as the mover sees them.
_FLIPPED = np.arange(SHAPES) ^ 1
_PAIR = BANKED.by_shapes.reshape(SHAPES, SHAPES)[np.ix_(_FLIPPED, _FLIPPED)].ravel()


def move_values(board: Board, weights: np.ndarray, layers: Sequence[Layer], for_win: bool) -> Tensor:
    """The mover's value after each move, [n, 48], before masking.

    The network judges each next position for the other side, which moves there. As in `look_ahead`, that position's
    first layer is this one's with a few rows exchanged. A graph cannot skip illegal moves, so their counts are clipped.
    """
    graph, width = board.graph, weights.shape[1]
    rows = graph.table(weights)
    margins = board.margins_after()

    face_rows = functools.partial(_face_rows, rows, _PAIR)

    def loose_with(actions: NDArray[np.integer], more: int) -> list[Tensor]:
        """The loose dice of each action's face, with `more` of the die that it moves."""
        loose = _both(board.loose, FACE[actions])
        return [count + more * (OWNER[actions] == side) for side, count in enumerate(loose)]

    def estimates(sums: Tensor, actions: ArrayLike) -> Tensor:
        """For the other side, after `actions`, whose shape is that of `sums` between the batch and the units."""
        outputs = sums.op("Relu").through(layers, "Relu")
        return _for_the_win(outputs, margins.take(np.expand_dims(actions, -1)) * -1.0) if for_win else outputs

    faces, actions = np.arange(FACES), np.arange(ACTIONS)
    now = face_rows(faces, _both(board.shapes, faces), _both(board.loose, faces))
    left = [(board.left.take([side]) - 1 * (ONTO_BOARD & (side == OWNER))).op("Clip", 1, MAX_DICE) for side in range(2)]
    totals = ((left[1] - 1) * MAX_DICE + left[0] + (FIRST_TOTAL_ROW - 1)).look_up(rows)
    unchanged = now.sum(1).shaped(1, width) + totals  # [n, 48, width]: only the totals have moved

    after = board.shapes_after()
    shapes = [graph.op("Where", side == SIDE, after, shape) for side, shape in enumerate(_both(board.shapes, FACE))]
    # Here a rolled die has left its face, and has yet to land.
    moved = unchanged + (face_rows(FACE, shapes, loose_with(actions, -1)) - now.take(FACE))
    placed = estimates(moved.take(actions[:FIRST_ROLL]), actions[:FIRST_ROLL]).shaped(FIRST_ROLL)

    landed = face_rows(FACE[_ROLLS], _both(board.shapes, FACE[_ROLLS]), loose_with(_ROLLS, 1)) - now.take(FACE[_ROLLS])
    landings = [[die - die % FACES + face for face in faces if face != die % FACES] for die in range(SQUARES)]
    other_faces = estimates(moved.take(_ROLLS[:, None]) + landed.take(landings), _ROLLS[:, None]).sum(2).shaped(SQUARES)
    same_face = estimates(unchanged.take(FIRST_ROLL), FIRST_ROLL)
    rolled = (other_faces + same_face) / float(FACES)

    others = graph.op("Concat", placed, rolled, axis=1)
    if for_win:
        return board.ends_game.op("Where", margins.op("Sign"), others * -1.0)
    return margins - board.ends_game.op("Where", 0.0, others)


def values(board: Board, weights: np.ndarray, layers: Sequence[Layer], unit: Unit) -> Tensor:
    """The mover's value, [n]."""
    rows, faces = board.graph.table(weights), np.arange(FACES)
    shapes, loose = (_both(squares, faces)[::-1] for squares in (board.shapes, board.loose))
    by_face = _face_rows(rows, BANKED.by_shapes, faces, shapes, loose)
    own, others = (board.left.take(side).op("Clip", 1, MAX_DICE) for side in range(2))
    sums = by_face.sum(1) + ((own - 1) * MAX_DICE + others + (FIRST_TOTAL_ROW - 1)).look_up(rows)
    outputs = sums.op("Relu").through(layers, "Relu")
    return board.values(
        lambda margins: (_for_the_win(outputs, margins.shaped(1)) if unit == WIN else outputs).shaped(), unit
    )


def _face_rows(
    rows: Tensor, pairs: ArrayLike, faces: NDArray[np.integer], shapes: list[Tensor], loose: list[Tensor]
) -> Tensor:
    """The sum of each face's two rows, [n, faces, width]. Each list has one side's, and then that of the viewer."""
    pair = (shapes[1] * SHAPES + shapes[0]).look_up(pairs) + faces * PAIRS
    few, many = ([count.op("Clip", 0, kinds - 1) for count in loose] for kinds in (FEW, MANY))
    by_pair = (pair * FEW + few[1]) * FEW + few[0]
    by_loose = (many[1] + faces * MANY) * MANY + many[0] + FIRST_LOOSE_ROW
    return by_pair.look_up(rows) + by_loose.look_up(rows)


def _both(squares: Tensor, faces: NDArray[np.integer]) -> list[Tensor]:
    return [squares.take(side * FACES + faces) for side in range(2)]


def _for_the_win(outputs: Tensor, margins: Tensor) -> Tensor:
    a, b = (outputs.op("Gather", [index], axis=-1) for index in range(2))
    return (a + b * margins / float(MARGIN_UNIT)).op("Tanh")
