"""The rules and the observation inside an ONNX graph, as tables that are filled by asking the engine.

The tables take White as the mover. A column's shape is twice its height, plus 1 if the other side is on top. Squares
and loose dice are numbered 0 to 11: the mover's six faces, then the other side's.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from rj_env.game import observation, rules
from rj_env.game.column_pairs import SHAPES
from rj_env.game.observation import Floats
from rj_env.game.rules import ACTIONS, BONUS, COLUMNS, FACES, FIRST_ROLL, LEFT, LOOSE, MAX_DICE, WHITE
from rj_env.networks.onnx_graph import ILLEGAL, Graph, Tensor
from rj_env.units import WIN, Unit

SQUARES = 2 * FACES
# By action: whose die it moves, the die's face, and whose square it goes to.
OWNER, FACE, SIDE = np.array([rules.parts(WHITE, action) for action in range(ACTIONS)]).T
ONTO_BOARD = np.arange(ACTIONS) < FIRST_ROLL

# Every outcome of every action: one for a die that goes up, and for a roll each face on which it may land.
_ACTION, _LANDING = np.array([(a, face) for a in range(ACTIONS) for face in range(1 if a < FIRST_ROLL else FACES)]).T
_COLUMN = [shape // 2 << 4 | shape % 2 for shape in range(SHAPES)]  # the engine's byte for each shape


class Board:
    """What follows from a graph's input, or from other `planes`. A part enters the graph when it is first used."""

    def __init__(self, graph: Graph, planes: Tensor | None = None) -> None:
        self.graph = graph
        heights, others_on_top, loose = ((planes or graph.input).take(plane) for plane in range(3))
        self.shapes = (heights * 2 + others_on_top).shaped(SQUARES)
        self.loose = loose.shaped(SQUARES)
        self.left = loose.sum(2)  # [n, 2]
        self._allowed, self._gain, self._after = _move_tables()
        self._moves = self.shapes.take(SIDE * FACES + FACE) * ACTIONS + np.arange(ACTIONS)  # an index into those

    @cached_property
    def legal(self) -> Tensor:
        live = (self.left.take([0]) > 0) & (self.left.take([1]) > 0)
        return live & (self.loose.take(OWNER * FACES + FACE) > 0) & self._moves.look_up(self._allowed)

    def masked(self, scores: Tensor) -> Tensor:
        """`scores` [n, 48], with -1e9 for each illegal move."""
        return self.legal.op("Where", scores, ILLEGAL)

    @cached_property
    def ends_game(self) -> Tensor:
        """Whether each move puts up the last die of a colour, [n, 48]."""
        return self.left.take(OWNER).op("Equal", 1) & ONTO_BOARD

    def shapes_after(self) -> Tensor:
        """The shape that each move leaves on the square that it goes to, [n, 48]."""
        return self._moves.look_up(self._after)

    def _margin(self) -> Tensor:
        """The mover's, without any bonus, [n]."""
        worth = [
            (square % FACES + 1.0) * rules.signed_height(column, WHITE)
            for square in range(SQUARES)
            for column in _COLUMN
        ]
        return (self.shapes + np.arange(SQUARES) * SHAPES).look_up(worth).sum(1)

    def margins_after(self) -> Tensor:
        """The mover's margin right after each move, bonus included, [n, 48]."""
        margin = self._margin().shaped(1)
        bonus = self.ends_game.op("Where", np.where(OWNER == WHITE, 1.0, -1.0) * BONUS, 0.0)
        return margin + self._moves.look_up(self._gain) + bonus

    def values(self, estimate: Callable[[Tensor], Tensor], unit: Unit) -> Tensor:
        """The mover's value, [n], from `estimate(margins)` in `unit.estimated`. It is exact at the end."""
        own_out, other_out = (self.left.take(side).op("Equal", 0) for side in range(2))
        margins = self._margin() + (own_out.cast(np.float32) - other_out.cast(np.float32)) * float(BONUS)
        over, estimates = own_out.op("Or", other_out), estimate(margins)
        if unit == WIN:
            return over.op("Where", margins.op("Sign"), estimates)
        return margins + over.op("Where", 0.0, estimates)

    def move_values(self, values: Callable[["Board"], Tensor]) -> Tensor:
        """The mover's value after each move, [n, 48], from the `values` of all the next positions; not masked."""
        square = (SIDE * FACES + FACE)[_ACTION, None] == np.arange(SQUARES)
        after = self.shapes_after().take(_ACTION).shaped(len(_ACTION), 1)
        shapes = self.graph.op("Where", square & ONTO_BOARD[_ACTION, None], after, self.shapes.shaped(1, SQUARES))
        dice = np.eye(SQUARES, dtype=np.int64)
        change = dice[OWNER[_ACTION] * FACES + _LANDING] * ~ONTO_BOARD[_ACTION, None]
        change -= dice[(OWNER * FACES + FACE)[_ACTION]]
        moves = self.legal.cast(np.int64).take(_ACTION).shaped(len(_ACTION), 1)  # a graph cannot skip the others
        loose = self.loose.shaped(1, SQUARES) + moves * change
        heights, shape = np.divmod(np.arange(SHAPES), 2)
        planes = shapes.look_up(heights), shapes.look_up((1 - shape) * (heights > 0)), loose
        children = (
            self.graph.op("Concat", *planes, axis=2).op("Reshape", [-1, 3, 2, FACES]).op("Gather", [1, 0], axis=2)
        )
        outcomes = values(Board(self.graph, children)).op("Reshape", [-1, len(_ACTION)]) * -1.0
        rolled = outcomes.take(np.arange(FIRST_ROLL, len(_ACTION)).reshape(-1, FACES)).sum(2) / float(FACES)
        return self.graph.op("Concat", outcomes.take(np.arange(FIRST_ROLL)), rolled, axis=1)

    @cached_property
    def observations(self) -> Tensor:
        """The mover's observation, [n, 112]. Each column, loose count and total adds a row to it, whatever the rest."""
        counts = list(range(MAX_DICE + 1))
        slots = {COLUMNS + square: _COLUMN for square in range(SQUARES)}
        slots |= dict.fromkeys([*range(LOOSE, LOOSE + SQUARES), LEFT, LEFT + 1], counts)
        blank = _observe_one_byte(COLUMNS, rules.EMPTY)
        rows = [_observe_one_byte(slot, value) - blank for slot, values in slots.items() for value in values]
        table = self.graph.constant(np.array(rows, np.float16)).cast(np.float32)  # exact: multiples of 1/32
        starts = np.cumsum([0, *map(len, slots.values())])[:-1]
        numbers = self.graph.op("Concat", self.shapes, self.loose, self.left, axis=1)
        return (numbers + starts).look_up(table).sum(1) + blank


def _move_tables() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By `shape * 48 + action`: whether the move may go to such a column, what it gains, and the shape it leaves."""
    allowed, gain, after = (np.zeros((SHAPES, ACTIONS), dtype) for dtype in (bool, np.float32, np.int64))
    position = np.zeros(rules.SIZE, np.int8)
    position[LOOSE : LOOSE + SQUARES], position[LEFT : LEFT + 2] = 1, FACES
    for shape, column in enumerate(_COLUMN):
        position[COLUMNS : COLUMNS + SQUARES] = column
        for action in range(ACTIONS):
            if rules.legal_moves(position) >> action & 1:
                child = position.copy()
                rules.play(child, action, 0)
                grown = int(child[COLUMNS + SIDE[action] * FACES + FACE[action]])
                allowed[shape, action], gain[shape, action] = True, rules.gain(position, action)
                after[shape, action] = 2 * rules.height(grown) + rules.top(grown)
    return allowed.ravel(), gain.ravel(), after.ravel()


def _observe_one_byte(slot: int, value: int) -> Floats:
    position, seen = np.zeros(rules.SIZE, np.int8), np.empty(observation.SIZE, np.float32)
    position[slot] = value
    observation.write_observation(position, WHITE, seen, 0)
    return seen
