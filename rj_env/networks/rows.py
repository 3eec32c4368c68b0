"""The network of `td` and of the ladder. It gives values alone, and looks one move ahead very quickly.

Its first layer sums 13 learned rows. Each face picks two: one by its pair of columns together with each side's loose
dice (counted up to 3), and one by the loose dice alone (up to 7). The last is picked by both sides' loose totals.
ReLU follows that sum and every dense layer but the last.

For the margin, its one output is the points still to come. The rows do not tell the margin now, so for the win it has
two outputs, a and b, and the value is tanh(a + b × margin / 10).
"""

import functools
import threading
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from rj_env.compiled.machine import LANES
from rj_env.errors import InputError
from rj_env.game import arrays, rules
from rj_env.game.families import Family
from rj_env.game.observation import Floats
from rj_env.game.rules import ACTIONS, FACES, PositionArray
from rj_env.networks.layers import (
    MAX_WIDTH,
    Layer,
    aligned_zeros,
    checked_layers,
    layer_tensors,
    packed,
    padded_widths,
    round_up,
    take,
    take_layers,
)
from rj_env.networks.network import Learned, Network, Outputs, Stored
from rj_env.networks.rows_compiled import PICKS, ROW_COUNT, SLOTS, Evaluator, write_move_values, write_values
from rj_env.units import WIN, Unit

if TYPE_CHECKING:
    from rj_env.networks.onnx_graph import Tensor
    from rj_env.networks.onnx_rules import Board


class RowsNetwork(Network):
    """`rows` is [5088, width], kept at half precision as files keep it. `layers` lead from there to the outputs."""

    KIND = "value"
    gives_scores = False
    learned = Learned(rules=Family())
    unit: Unit

    def __init__(self, rows: Floats, layers: Sequence[Layer], objective: str = "margin") -> None:
        if rows.ndim != 2 or len(rows) != ROW_COUNT or not 1 <= rows.shape[1] <= MAX_WIDTH:
            raise InputError(f"The network has the wrong shape: rows must be ({ROW_COUNT}, width), not {rows.shape}.")
        if not np.abs(rows).max() <= np.finfo(np.float16).max:
            raise InputError("The network's rows have NaN or infinite weights.")
        self._given_rows = rows.copy()
        self.unit = Unit.of(objective)
        self._for_win = self.unit == WIN
        self.layers = checked_layers(layers, rows.shape[1], 2 if self._for_win else 1)

        widths = [round_up(rows.shape[1], LANES), *padded_widths(self.layers)]
        self._widths = np.array(widths, np.int64)
        flat = np.concatenate([packed(layer, inputs) for layer, inputs in zip(self.layers, widths, strict=False)])
        self._layers = aligned_zeros(len(flat))
        self._layers[:] = flat

    @functools.cached_property
    def rows(self) -> NDArray[np.float16]:
        """Rounded only when they are needed, since `td` makes a network every round, and seldom plays it."""
        return self._given_rows.astype(np.float16, copy=False)

    @functools.cached_property
    def _rows(self) -> Floats:
        """As compiled code reads them."""
        flat = aligned_zeros(ROW_COUNT * int(self._widths[0]))
        flat.reshape(ROW_COUNT, -1)[:, : self.rows.shape[1]] = self.rows
        return flat

    def scaled(self, factor: float) -> "RowsNetwork":
        """The network that predicts `factor` times as many points to come."""
        weight, bias = self.layers[-1]
        return RowsNetwork(self.rows, [*self.layers[:-1], (weight * factor, bias * factor)])  # type: ignore[arg-type]

    def evaluator(self) -> Evaluator:
        scratch = _scratch(threading.get_ident(), int(self._widths[0]), int(self._widths.max()))
        return Evaluator(self._rows, self._layers, self._widths, **scratch, for_win=self._for_win)

    def evaluate(self, positions: PositionArray) -> Outputs:
        positions = arrays.checked(positions)
        out = np.empty(len(positions), np.float32)
        write_values(self.evaluator(), positions, out)
        return Outputs(None, out)

    def move_values(self, positions: PositionArray) -> Floats:
        positions = arrays.checked(positions)
        out = np.empty((len(positions), ACTIONS), np.float32)
        write_move_values(self.evaluator(), positions, out)
        return out

    def onnx_scores(self, board: "Board") -> "Tensor":
        from rj_env.networks.rows_onnx import move_values  # onnx is slow to import

        return move_values(board, self.rows, self.layers, self._for_win)

    def onnx_values(self, board: "Board") -> "Tensor":
        from rj_env.networks.rows_onnx import values

        return values(board, self.rows, self.layers, self.unit)

    def stored(self) -> Stored:
        return Stored(self.KIND, {}, {"rows": self.rows} | layer_tensors(self.layers))

    @classmethod
    def from_stored(cls, words: Mapping[str, str], tensors: dict[str, np.ndarray]) -> Self:
        return cls(take(tensors, "rows"), take_layers(tensors), words["objective"])


@functools.lru_cache(maxsize=32)
def _scratch(thread: int, first_width: int, widest: int) -> dict[str, np.ndarray]:
    """Kept for each thread, since making it takes longer than looking ahead from one position."""
    return {
        "child": np.empty(rules.SIZE, np.int8),
        "picks": np.empty(PICKS, np.int64),
        "sums": aligned_zeros((3 + 2 * FACES) * first_width).reshape(3 + 2 * FACES, -1),
        "slots": np.empty(ACTIONS + 1, np.int64),
        "front": aligned_zeros(SLOTS * widest),
        "back": aligned_zeros(SLOTS * widest),
        "values": np.empty(SLOTS, np.float32),
        "slopes": np.empty(SLOTS, np.float32),
    }
