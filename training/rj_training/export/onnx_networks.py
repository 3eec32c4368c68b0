"""The package's two kinds of network as ONNX: a policy, and a value network with its look one move ahead."""

import numpy as np
from numpy.typing import NDArray

from rj_env.bots.policy import PolicyBot
from rj_env.game.pairs import BANKED, SHAPES
from rj_env.game.rules import ACTIONS, FACES, FIRST_ROLL, MAX_DICE
from rj_env.networks.rows import FEW, FIRST_LOOSE_ROW, FIRST_TOTAL_ROW, MANY, PAIRS, ValueNetwork
from rj_training.export.onnx_graph import Tensor
from rj_training.export.onnx_rules import FACE, ONTO_BOARD, OWNER, SIDE, SQUARES, Board

_ROLLS = np.arange(FIRST_ROLL, ACTIONS)
# The pair that the other side sees, by the shapes on its square and on the mover's as the mover sees them.
_FLIPPED = np.arange(SHAPES) ^ 1
_PAIR = BANKED.by_shapes.reshape(SHAPES, SHAPES)[np.ix_(_FLIPPED, _FLIPPED)].ravel()


def policy_scores(board: Board, bot: PolicyBot) -> Tensor:
    """The network's 48 outputs, before masking."""
    units = board.observations()
    if bot.normalisation:
        mean, deviation, limit = bot.normalisation
        units = ((units - mean) / deviation).op("Min", limit).op("Max", -limit)
    return units.through(bot.layers, bot.activation.title())


def value_scores(board: Board, network: ValueNetwork) -> Tensor:
    """The mover's expected final margin after each move, [n, 48], before masking.

    The network judges each next position for the other side, which moves there. As in `look_ahead`, that position's
    first layer is this one's with a few rows exchanged. A graph cannot skip illegal moves, so their counts are clipped.
    """
    graph, width = board.graph, network.rows.shape[1]
    rows = graph.constant(network.rows).cast(np.float32)

    def face_rows(faces: NDArray[np.integer], shapes: list[Tensor], loose: list[Tensor]) -> Tensor:
        """The sum of each face's two rows, [n, faces, width]. Each list has the mover's, then the other side's."""
        pair = (shapes[1] * SHAPES + shapes[0]).look_up(_PAIR) + faces * PAIRS
        few, many = ([count.op("Clip", 0, kinds - 1) for count in loose] for kinds in (FEW, MANY))
        by_pair = (pair * FEW + few[1]) * FEW + few[0]
        by_loose = (many[1] + faces * MANY) * MANY + many[0] + FIRST_LOOSE_ROW
        return by_pair.look_up(rows) + by_loose.look_up(rows)

    def both(squares: Tensor, faces: NDArray[np.integer]) -> list[Tensor]:
        return [squares.take(side * FACES + faces) for side in range(2)]

    def loose_with(actions: NDArray[np.integer], more: int) -> list[Tensor]:
        """The loose dice of each action's face, with `more` of the die that it moves."""
        loose = both(board.loose, FACE[actions])
        return [count + more * (OWNER[actions] == side) for side, count in enumerate(loose)]

    def to_come(sums: Tensor) -> Tensor:
        return sums.op("Relu").through(network.layers, "Relu")

    faces, actions = np.arange(FACES), np.arange(ACTIONS)
    now = face_rows(faces, both(board.shapes, faces), both(board.loose, faces))
    left = [(board.left.take([side]) - 1 * (ONTO_BOARD & (side == OWNER))).op("Clip", 1, MAX_DICE) for side in range(2)]
    totals = ((left[1] - 1) * MAX_DICE + left[0] + (FIRST_TOTAL_ROW - 1)).look_up(rows)
    unchanged = now.sum(1).shaped(1, width) + totals  # [n, 48, width]: only the totals have moved

    after = board.shapes_after()
    shapes = [graph.op("Where", side == SIDE, after, shape) for side, shape in enumerate(both(board.shapes, FACE))]
    # Here a rolled die has left its face, and has yet to land.
    moved = unchanged + (face_rows(FACE, shapes, loose_with(actions, -1)) - now.take(FACE))
    placed = to_come(moved.take(np.arange(FIRST_ROLL))).shaped(FIRST_ROLL)

    landed = face_rows(FACE[_ROLLS], both(board.shapes, FACE[_ROLLS]), loose_with(_ROLLS, 1)) - now.take(FACE[_ROLLS])
    landings = [[die - die % FACES + face for face in faces if face != die % FACES] for die in range(SQUARES)]
    other_faces = to_come(moved.take(_ROLLS[:, None]) + landed.take(landings)).sum(2).shaped(SQUARES)
    same_face = to_come(unchanged.take(FIRST_ROLL))
    rolled = (other_faces + same_face) / float(FACES)

    return board.margins_after() - board.ends_game.op("Where", 0.0, graph.op("Concat", placed, rolled, axis=1))
