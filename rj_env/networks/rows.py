"""A network that predicts the points still to come for the mover, and the look one move ahead with it.

Its first layer sums 13 learned rows. Each face picks two: one by its pair of columns together with each side's loose
dice (counted up to 3), and one by the loose dice alone (up to 7). The last is picked by both sides' loose totals.
ReLU follows that sum and every dense layer but the last.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rj_env.compiled.jit import compiled, inlined
from rj_env.compiled.machine import LANES, load, maximum, spread, store
from rj_env.errors import InputError
from rj_env.game import arrays, pairs, rules
from rj_env.game.arrays import Ints
from rj_env.game.observation import Floats
from rj_env.game.rules import ACTIONS, FACES, FIRST_ROLL, LEFT, MAX_DICE, MOVER, Bytes
from rj_env.networks.layers import (
    MAX_WIDTH,
    Layer,
    aligned_zeros,
    apply_layer,
    checked_layers,
    packed,
    padded_widths,
    round_up,
)

PAIRS = len(pairs.BANKED.all)
FEW, MANY = 4, 8  # how many loose counts the two kinds of row tell apart
FIRST_LOOSE_ROW = FACES * PAIRS * FEW * FEW
FIRST_TOTAL_ROW = FIRST_LOOSE_ROW + FACES * MANY * MANY
ROW_COUNT = FIRST_TOTAL_ROW + MAX_DICE * MAX_DICE
PICKS = 2 * FACES + 1

_PAIR = pairs.BANKED.by_shapes
_SLOTS = 100  # positions evaluated together: every outcome of every move fits


class Evaluator(NamedTuple):
    """A network laid out for compiled code, with scratch space for one thread."""

    rows: Floats
    layers: Floats  # the packed dense layers, end to end
    widths: Ints  # padded; the first layer's comes first
    child: Bytes
    picks: Ints
    sums: Floats  # [15, width] of first-layer sums; the first stays zero
    slots: Ints  # where each action's outcomes begin
    front: Floats  # the dense layers go back and forth between these two
    back: Floats
    values: Floats


class ValueNetwork:
    """`rows` is [5088, width], kept at half precision as files keep it. `layers` lead from there to one output."""

    def __init__(self, rows: Floats, layers: Sequence[Layer]) -> None:
        if rows.ndim != 2 or len(rows) != ROW_COUNT or not 1 <= rows.shape[1] <= MAX_WIDTH:
            raise InputError(f"The network has the wrong shape: rows must be ({ROW_COUNT}, width), not {rows.shape}.")
        with np.errstate(over="ignore"):
            self.rows = rows.astype(np.float16)
        if not np.isfinite(self.rows).all():
            raise InputError("The network's rows have NaN or infinite weights.")
        self.layers = checked_layers(layers, rows.shape[1], 1)

        widths = [round_up(rows.shape[1], LANES), *padded_widths(self.layers)]
        self._widths = np.array(widths, np.int64)
        self._rows = aligned_zeros(ROW_COUNT * widths[0])
        self._rows.reshape(ROW_COUNT, -1)[:, : rows.shape[1]] = self.rows
        flat = np.concatenate([packed(layer, inputs) for layer, inputs in zip(self.layers, widths, strict=False)])
        self._layers = aligned_zeros(len(flat))
        self._layers[:] = flat

    def scaled(self, factor: float) -> "ValueNetwork":
        """The network that predicts `factor` times as much."""
        weight, bias = self.layers[-1]
        return ValueNetwork(self.rows, [*self.layers[:-1], (weight * factor, bias * factor)])  # type: ignore[arg-type]

    def evaluator(self) -> Evaluator:
        room = _SLOTS * int(self._widths.max())
        return Evaluator(
            self._rows,
            self._layers,
            self._widths,
            child=np.empty(rules.SIZE, np.int8),
            picks=np.empty(PICKS, np.int64),
            sums=aligned_zeros((3 + 2 * FACES) * int(self._widths[0])).reshape(3 + 2 * FACES, -1),
            slots=np.empty(ACTIONS + 1, np.int64),
            front=aligned_zeros(room),
            back=aligned_zeros(room),
            values=np.empty(_SLOTS, np.float32),
        )

    def values(self, positions: Bytes) -> Floats:
        """The mover's expected final margin, [n]."""
        positions = arrays.checked(positions)
        out = np.empty(len(positions), np.float32)
        _values(self.evaluator(), positions, out)
        return out

    def move_values(self, positions: Bytes) -> Floats:
        """The mover's expected final margin after each move, a roll averaged over its outcomes; -inf if illegal."""
        positions = arrays.checked(positions)
        out = np.empty((len(positions), ACTIONS), np.float32)
        _move_values(self.evaluator(), positions, out)
        return out


@inlined
def _face_rows(position: Bytes, viewer: int, face: int, own_more: int, others_more: int) -> tuple[int, int]:
    """A face's two rows, if each side had that many more loose dice showing it."""
    own = rules.loose(position, viewer, face) + own_more
    others = rules.loose(position, viewer ^ 1, face) + others_more
    pair = face * PAIRS + _PAIR[pairs.shapes(position, viewer, face)]
    return (
        (pair * FEW + min(own, FEW - 1)) * FEW + min(others, FEW - 1),
        FIRST_LOOSE_ROW + (face * MANY + min(own, MANY - 1)) * MANY + min(others, MANY - 1),
    )


@inlined
def _total_row(position: Bytes, viewer: int) -> int:
    return FIRST_TOTAL_ROW + (position[LEFT + viewer] - 1) * MAX_DICE + position[LEFT + (viewer ^ 1)] - 1


@inlined
def pick_rows(position: Bytes, viewer: int, picks: Ints) -> None:
    """The 13 rows that stand for a live position with `viewer` to move."""
    for face in range(FACES):
        picks[face], picks[FACES + face] = _face_rows(position, viewer, face, 0, 0)
    picks[-1] = _total_row(position, viewer)


@compiled
def _sum_rows(net: Evaluator, position: Bytes, viewer: int, out: Floats) -> None:
    pick_rows(position, viewer, net.picks)
    for unit in range(0, len(out), LANES):
        total = spread(0)
        for pick in range(PICKS):
            total = total + load(net.rows, net.picks[pick] * len(out) + unit)
        store(out, unit, total)


@inlined
def _exchange(net: Evaluator, source: Floats, old: tuple[int, ...], new: tuple[int, ...], out: Floats) -> None:
    """out = source, less the `old` rows, plus the `new` ones."""
    for unit in range(0, len(out), LANES):
        total = load(source, unit)
        for pick in range(len(old)):
            total = total + (load(net.rows, new[pick] * len(out) + unit) - load(net.rows, old[pick] * len(out) + unit))
        store(out, unit, total)


@inlined
def _queue(net: Evaluator, slot: int, first: Floats, second: Floats) -> None:
    """Make the ReLU of `first + second` one input of the dense layers."""
    for unit in range(0, len(first), LANES):
        store(net.front, slot * len(first) + unit, maximum(load(first, unit) + load(second, unit), spread(0)))


@compiled
def _finish(net: Evaluator, count: int) -> None:
    """Run the dense layers on the first `count` queued inputs, into `net.values`."""
    source, target, start, width = net.front, net.back, 0, net.widths[0]
    for layer in range(1, len(net.widths)):
        stop = start + (width + 1) * net.widths[layer]
        apply_layer(net.layers[start:stop], source, target, count, width, 0.0 if stop < len(net.layers) else -np.inf)
        source, target, start, width = target, source, stop, net.widths[layer]
    for slot in range(count):
        net.values[slot] = source[slot * width]


@compiled
def look_ahead(net: Evaluator, position: Bytes, out: Floats) -> None:
    """Write each move's points to come for the mover, the move's own gain included; -inf if illegal.

    A move changes one or two faces, so each next position's sum is this position's with a few rows exchanged.
    """
    moves, viewer = rules.legal_moves(position), position[MOVER] ^ 1
    zero, unchanged, changed, landed = net.sums[0], net.sums[1], net.sums[2], net.sums[3:]
    _sum_rows(net, position, viewer, unchanged)
    _queue(net, 0, unchanged, zero)  # for every roll that shows the same face again
    for die in range(2 * FACES):
        face, viewers = die % FACES, die // FACES
        old, new = _face_rows(position, viewer, face, 0, 0), _face_rows(position, viewer, face, viewers, 1 - viewers)
        _exchange(net, zero, old, new, landed[die])

    count = 1
    for action in range(ACTIONS):
        net.slots[action] = count
        if not moves >> action & 1:
            continue
        face, viewers = action % FACES, action // FACES & 1
        old = _face_rows(position, viewer, face, 0, 0)
        if action >= FIRST_ROLL:
            _exchange(net, unchanged, old, _face_rows(position, viewer, face, -viewers, viewers - 1), changed)
            for rolled in range(FACES):
                if rolled != face:
                    _queue(net, count, changed, landed[viewers * FACES + rolled])
                    count += 1
        else:
            rules.copy(position, net.child)
            rules.play(net.child, action, 0)
            if not rules.is_over(net.child):
                new = _face_rows(net.child, viewer, face, 0, 0)
                totals = _total_row(position, viewer), _total_row(net.child, viewer)
                _exchange(net, unchanged, (old[0], old[1], totals[0]), (new[0], new[1], totals[1]), changed)
                _queue(net, count, changed, zero)
                count += 1
    net.slots[ACTIONS] = count
    _finish(net, count)

    for action in range(ACTIONS):
        others = 0.0
        for slot in range(net.slots[action], net.slots[action + 1]):
            others += net.values[slot]
        if action >= FIRST_ROLL:
            others = (others + net.values[0]) / FACES
        out[action] = rules.gain(position, action) - others if moves >> action & 1 else -np.inf


@compiled
def _values(net: Evaluator, positions: Bytes, out: Floats) -> None:
    for start in range(0, len(positions), _SLOTS):
        block = positions[start : start + _SLOTS]
        for slot in range(len(block)):
            if not rules.is_over(block[slot]):
                _sum_rows(net, block[slot], block[slot, MOVER], net.sums[1])
                _queue(net, slot, net.sums[1], net.sums[0])
        _finish(net, len(block))
        for slot in range(len(block)):
            to_come = 0.0 if rules.is_over(block[slot]) else net.values[slot]
            out[start + slot] = rules.margin(block[slot], block[slot, MOVER]) + to_come


@compiled
def _move_values(net: Evaluator, positions: Bytes, out: Floats) -> None:
    for row in range(len(positions)):
        look_ahead(net, positions[row], out[row])
        margin = rules.margin(positions[row], positions[row, MOVER])
        for action in range(ACTIONS):
            out[row, action] += margin
