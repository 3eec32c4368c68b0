"""The rows network as it plays while it learns. This look-ahead is not quite that of its bot, and much quicker.

The rows and the first dense layer are in 16 bits. A roll is valued once, at the mean of its six outcomes' first layers,
and only the best roll is then valued outcome by outcome.
"""

import functools
import itertools
import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rj_env.compiled.jit import compiled, inlined
from rj_env.compiled.machine import (
    LANES,
    SHORT_LANES,
    bit_count,
    broadcast,
    divided,
    lane_sum,
    load,
    lowest_bit,
    maximum,
    multiply_add,
    prefetch,
    store,
    zero_lanes,
)
from rj_env.compiled.matrices import COLUMNS, forward
from rj_env.compiled.threads import MAX_THREADS
from rj_env.game import rules
from rj_env.game.arrays import Ints
from rj_env.game.observation import Floats
from rj_env.game.rules import ACTIONS, FACES, FIRST_ROLL, MOVER, PositionArray
from rj_env.networks.layers import Layer, aligned_zeros, round_up
from rj_env.networks.rows_compiled import MARGIN_UNIT, PICKS, ROW_COUNT, face_rows, pick_rows, total_row
from rj_env.units import WIN, Unit

Shorts = NDArray[np.int16]

_MOST_SHORT = 32_000  # under the 32,767 of 16 bits, with room for rounding
_MOST_WEIGHT = 64_000  # of one unit's weights together, so that its sum fits 32 bits
HOPELESS = 1  # points: a roll whose one value is so far behind another move is not looked at again
_SLOTS = ACTIONS + 4  # positions evaluated together


class Quantised(NamedTuple):
    """A network laid out for compiled code. Threads share it."""

    rows: Shorts
    first_weights: NDArray[np.int32]  # each is those of two inputs
    layers: Floats  # the first dense layer's biases, then the other hidden layers as `matrices` has them
    widths: Ints  # padded: the rows', and the hidden layers'
    outputs: Floats  # [2, width + 1]: weights and a bias for the value and, for the win, for its slope
    for_win: bool
    point: float  # what a point counts as


class Scratch(NamedTuple):
    """One thread's. A slot is a legal move's place in the list of them, where rolls come last."""

    actions: Ints  # by slot
    values: Floats  # by slot
    picks: Ints  # the position's rows
    child: PositionArray
    old: Ints  # the position's rows as the other side sees it
    new: (
        Ints  # [slots, 3]: what a move makes of its face's two rows, and of the totals' row. A rolled die is in the air
    )
    landing: Ints  # [12, 2]: a face's two rows, once a die of the mover's or of the other side's has landed on it
    sums: Shorts  # [17, width] of first-layer sums; the first stays zero
    queue: Shorts  # [slots, width]: the first layers of the positions to estimate
    queue_in_pairs: NDArray[np.int32]  # the same memory
    margins: Ints  # of their movers
    estimates: Floats  # of them
    front: Floats  # the dense layers go back and forth between these two
    back: Floats


def quantised(blocks: Floats, layers: Sequence[Layer], unit: Unit) -> Quantised:
    """From rows in blocks of 16 units, [width / 16, 5088, 16], and layers that lead from there to numbers in `unit`."""
    *hidden, (weight, bias) = layers
    if not hidden:  # x is ReLU(x) − ReLU(−x)
        hidden = [(np.vstack([weight, -weight]), np.hstack([bias, -bias]))]
        weight, bias = np.kron([1, -1], np.eye(len(bias))), np.zeros_like(bias)
    widths = [len(blocks) * LANES, *(round_up(len(each), COLUMNS) for _, each in hidden)]
    shapes = itertools.pairwise([*widths, 2])
    first, *others = (_padded(layer, *shape) for layer, shape in zip([*hidden, (weight, bias)], shapes, strict=True))

    row_scale = _MOST_SHORT / PICKS / max(blocks.max(), -blocks.min(), 1e-6)
    rows = _zeros(np.int16, ROW_COUNT, len(blocks), LANES)
    for index, block in enumerate(blocks):
        rows[:, index] = np.rint(block * row_scale)
    sizes = np.abs(first[:-1]) + 1e-9
    scales = np.minimum(_MOST_SHORT / sizes.max(axis=0), _MOST_WEIGHT / sizes.sum(axis=0))
    pairs = _zeros(np.int16, widths[0] // 2, widths[1], 2)
    pairs[:] = np.rint(first[:-1] * scales).reshape(-1, 2, widths[1]).transpose(0, 2, 1)
    others[0][:-1] /= (row_scale * scales)[:, None]  # ReLU lets a factor through, so the next layer can undo it

    parts = np.concatenate([first[-1] * row_scale * scales, *(each.ravel() for each in others[:-1])])
    flat = aligned_zeros(len(parts))
    flat[:] = parts
    outputs, in_pairs = np.ascontiguousarray(others[-1].T), pairs.ravel().view(np.int32)
    return Quantised(rows.ravel(), in_pairs, flat, np.array(widths), outputs, unit == WIN, float(unit.point))


def _padded(layer: Layer, inputs: int, outputs: int) -> Floats:
    """A layer as `matrices` has it, [inputs + 1, outputs]."""
    weight, bias = layer
    matrix = np.zeros((inputs + 1, outputs), np.float32)
    matrix[: weight.shape[1], : len(bias)], matrix[-1, : len(bias)] = weight.T, bias
    return matrix


def scratch_for(net: Quantised) -> Scratch:
    return _scratch(threading.get_ident(), int(net.widths[0]), int(net.widths[1:].max()))


@functools.lru_cache(maxsize=MAX_THREADS)
def _scratch(thread: int, width: int, widest: int) -> Scratch:
    queue = _zeros(np.int16, _SLOTS, width)
    return Scratch(
        actions=np.empty(_SLOTS, np.int64),
        values=np.empty(_SLOTS, np.float32),
        picks=np.empty(PICKS, np.int64),
        child=np.empty(rules.SIZE, np.int8),
        old=np.empty(PICKS, np.int64),
        new=np.empty((_SLOTS, 3), np.int64),
        landing=np.empty((2 * FACES, 2), np.int64),
        sums=_zeros(np.int16, 5 + 2 * FACES, width),
        queue=queue,
        queue_in_pairs=queue.ravel().view(np.int32),
        margins=np.zeros(_SLOTS, np.int64),
        estimates=np.empty(_SLOTS, np.float32),
        front=aligned_zeros(_SLOTS * widest),
        back=aligned_zeros(_SLOTS * widest),
    )


def _zeros(kind: type, *shape: int) -> np.ndarray:
    return aligned_zeros(int(np.prod(shape)) * np.dtype(kind).itemsize // 4).view(kind).reshape(shape)


@inlined
def look_ahead(net: Quantised, work: Scratch, position: PositionArray) -> tuple[int, float]:
    """Fill `work.actions`, `.values` and `.picks`. Give the number of moves, and the estimate of `position` itself.

    Values are the mover's points to come, with the move's own gain, or for the win.
    """
    margin = rules.margin(position, position[MOVER]) if net.for_win else 0
    first_roll, count = _list_moves(net, work, position, margin)
    _queue_moves(net, work, first_roll, count)
    _sum_rows(net, work.picks, work.queue[count])
    work.margins[count] = margin
    _estimate(net, work, count + 1)
    own_estimate, best_other, best_roll = work.estimates[count], -np.inf, first_roll

    for slot in range(first_roll):
        after, others, ends = -work.margins[slot], work.estimates[slot], work.new[slot, 2] == work.old[-1]
        work.values[slot] = (np.sign(after) if ends else -others) if net.for_win else after - (0 if ends else others)
        best_other = max(best_other, work.values[slot])
    for slot in range(first_roll, count):
        work.values[slot] = -work.estimates[slot]
        best_roll = slot if work.values[slot] > work.values[best_roll] else best_roll
    if work.values[best_roll] > best_other - HOPELESS * net.point:
        correction = _value_of_roll(net, work, best_roll) - work.values[best_roll]
        for slot in range(first_roll, count):  # the other rolls keep their distance
            work.values[slot] += correction
    return count, own_estimate


@inlined
def _list_moves(net: Quantised, work: Scratch, position: PositionArray, margin: int) -> tuple[int, int]:
    """Find every row that the look-ahead needs, and send for it. Give the first roll's slot, and the slots' number.

    A move that ends the game keeps the totals' row, as a roll does.
    """
    moves, mover, count = rules.legal_moves(position), position[MOVER] & 1, 0
    pick_rows(position, mover, work.picks)
    pick_rows(position, mover ^ 1, work.old)
    for face in range(FACES):
        _send_for(net, work.old[face])
    for die in range(2 * FACES):
        work.landing[die, 0], work.landing[die, 1] = face_rows(
            position, mover ^ 1, die % FACES, die // FACES, 1 - die // FACES
        )
        _send_for(net, work.landing[die, 0])
    first_roll = bit_count(moves & (1 << FIRST_ROLL) - 1)
    while moves:
        action, moves = lowest_bit(moves), moves & moves - 1
        face, viewers = action % FACES, action // FACES & 1
        if action < FIRST_ROLL:
            rules.copy(position, work.child)
            rules.play(work.child, action, 0)
            work.new[count, 0], work.new[count, 1] = face_rows(work.child, mover ^ 1, face, 0, 0)
            work.new[count, 2] = work.old[-1] if rules.is_over(work.child) else total_row(work.child, mover ^ 1)
        else:
            work.new[count, 0], work.new[count, 1] = face_rows(position, mover ^ 1, face, -viewers, viewers - 1)
        _send_for(net, work.new[count, 0])
        work.actions[count], work.margins[count] = action, -margin - rules.gain(position, action)
        count += 1
    return first_roll, count


@inlined
def _queue_moves(net: Quantised, work: Scratch, first_roll: int, count: int) -> None:
    """Each next position's first layer is this one's, as the other side sees it, with a few rows exchanged."""
    zero, unchanged, lifted, drifted, landed = work.sums[0], work.sums[1], work.sums[2], work.sums[3:5], work.sums[5:]
    old, new = work.old, work.new
    _sum_rows(net, old, unchanged)
    for die in range(2 * FACES):
        face = die % FACES
        _exchange(net, zero, (old[face], old[FACES + face]), (work.landing[die, 0], work.landing[die, 1]), landed[die])
    for slot in range(first_roll):
        face = work.actions[slot] % FACES
        before, after = (old[face], old[FACES + face], old[-1]), (new[slot, 0], new[slot, 1], new[slot, 2])
        _exchange(net, unchanged, before, after, work.queue[slot])

    for side in range(2):  # with a sixth of one more die on each face
        for unit in range(0, len(zero), SHORT_LANES):
            total = load(unchanged, unit)
            for face in range(FACES):
                total = total + divided(load(landed[side * FACES + face], unit), FACES)
            store(drifted[side], unit, total)
    for slot in range(first_roll, count):
        die = work.actions[slot] - FIRST_ROLL
        _lift(net, work, slot, zero, lifted)
        for unit in range(0, len(zero), SHORT_LANES):  # landing on its own face only undoes the lift
            undone = divided(load(lifted, unit) + load(landed[die], unit), FACES)
            store(work.queue[slot], unit, load(drifted[die // FACES], unit) + load(lifted, unit) - undone)


@inlined
def _value_of_roll(net: Quantised, work: Scratch, slot: int) -> float:
    unchanged, lifted, landed, die = work.sums[1], work.sums[2], work.sums[5:], work.actions[slot] - FIRST_ROLL
    _lift(net, work, slot, unchanged, lifted)
    for face in range(FACES):
        outcome = die - die % FACES + face
        for unit in range(0, len(lifted), SHORT_LANES):
            total = load(unchanged, unit) if outcome == die else load(lifted, unit) + load(landed[outcome], unit)
            store(work.queue[face], unit, total)
        work.margins[face] = work.margins[slot]
    _estimate(net, work, FACES)
    value = 0.0
    for face in range(FACES):
        value -= work.estimates[face] / FACES
    return value


@inlined
def _lift(net: Quantised, work: Scratch, slot: int, source: Shorts, out: Shorts) -> None:
    """Take a roll's die off its face."""
    face = work.actions[slot] % FACES
    _exchange(net, source, (work.old[face], work.old[FACES + face]), (work.new[slot, 0], work.new[slot, 1]), out)


@inlined
def _send_for(net: Quantised, row: int) -> None:
    for unit in range(0, net.widths[0], SHORT_LANES):
        prefetch(net.rows, row * net.widths[0] + unit)


@inlined
def _sum_rows(net: Quantised, picks: Ints, out: Shorts) -> None:
    for unit in range(0, len(out), SHORT_LANES):
        total = zero_lanes(out)
        for pick in range(PICKS):
            total = total + load(net.rows, picks[pick] * len(out) + unit)
        store(out, unit, total)


@inlined
def _exchange(net: Quantised, source: Shorts, old: tuple[int, ...], new: tuple[int, ...], out: Shorts) -> None:
    """out = source, less the `old` rows, plus the `new` ones."""
    for unit in range(0, len(out), SHORT_LANES):
        total = load(source, unit)
        for pick in range(len(old)):
            total = total + (load(net.rows, new[pick] * len(out) + unit) - load(net.rows, old[pick] * len(out) + unit))
        store(out, unit, total)


@compiled
def _estimate(net: Quantised, work: Scratch, count: int) -> None:
    """Write the points to come, or the values for the win, of the first `count` queued positions."""
    for unit in range(0, count * net.widths[0], SHORT_LANES):
        store(work.queue, unit, maximum(load(work.queue, unit), zero_lanes(work.queue)))
    source, target, start, width = work.front, work.back, net.widths[1], net.widths[1]
    forward(work.queue_in_pairs, net.first_weights, net.layers[:start], source, count, 0.0)
    for layer in range(2, len(net.widths)):
        biases, stop = start + width * net.widths[layer], start + (width + 1) * net.widths[layer]
        forward(source, net.layers[start:biases], net.layers[biases:stop], target, count, 0.0)
        source, target, start, width = target, source, stop, net.widths[layer]
    for slot in range(count):
        value = _output(net.outputs[0], source[slot * width :])
        if net.for_win:
            value = np.tanh(value + _output(net.outputs[1], source[slot * width :]) * work.margins[slot] / MARGIN_UNIT)
        work.estimates[slot] = value


@inlined
def _output(weights: Floats, inputs: Floats) -> float:
    total = broadcast(0)
    for unit in range(0, len(weights) - 1, LANES):
        total = multiply_add(load(weights, unit), load(inputs, unit), total)
    return lane_sum(total) + weights[-1]
