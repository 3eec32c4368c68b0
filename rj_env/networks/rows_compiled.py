"""The rows network in compiled code: which rows a position picks, its value, and the look one move ahead."""

from typing import NamedTuple

import numpy as np

from rj_env.compiled.jit import compiled, inlined
from rj_env.compiled.machine import LANES, broadcast, load, maximum, store
from rj_env.game import column_pairs, rules
from rj_env.game.arrays import Ints
from rj_env.game.observation import Floats
from rj_env.game.rules import ACTIONS, FACES, FIRST_ROLL, LEFT, MAX_DICE, MOVER, PositionArray
from rj_env.networks.layers import apply_sparse_layer

PAIRS = len(column_pairs.BANKED.all)
FEW, MANY = 4, 8  # how many loose counts the two kinds of row tell apart
FIRST_LOOSE_ROW = FACES * PAIRS * FEW * FEW
FIRST_TOTAL_ROW = FIRST_LOOSE_ROW + FACES * MANY * MANY
ROW_COUNT = FIRST_TOTAL_ROW + MAX_DICE * MAX_DICE
PICKS = 2 * FACES + 1

_PAIR = column_pairs.BANKED.by_shapes
MARGIN_UNIT = 10  # points, for the slope of a value for the win
SLOTS = 100  # positions evaluated together: every outcome of every move fits


class Evaluator(NamedTuple):
    """A network laid out for compiled code, with scratch space for one thread."""

    rows: Floats
    layers: Floats  # the packed dense layers, end to end
    widths: Ints  # padded; the first layer's comes first
    child: PositionArray
    picks: Ints
    sums: Floats  # [15, width] of first-layer sums; the first stays zero
    slots: Ints  # where each action's outcomes begin
    front: Floats  # the dense layers go back and forth between these two
    back: Floats
    values: Floats  # the first output, by slot
    slopes: Floats  # the second
    for_win: bool


@inlined
def face_rows(position: PositionArray, viewer: int, face: int, own_more: int, others_more: int) -> tuple[int, int]:
    """A face's two rows, if each side had that many more loose dice showing it."""
    own = rules.loose(position, viewer, face) + own_more
    others = rules.loose(position, viewer ^ 1, face) + others_more
    pair = face * PAIRS + _PAIR[column_pairs.shapes(position, viewer, face)]
    return (
        (pair * FEW + min(own, FEW - 1)) * FEW + min(others, FEW - 1),
        FIRST_LOOSE_ROW + (face * MANY + min(own, MANY - 1)) * MANY + min(others, MANY - 1),
    )


@inlined
def total_row(position: PositionArray, viewer: int) -> int:
    return FIRST_TOTAL_ROW + (position[LEFT + viewer] - 1) * MAX_DICE + position[LEFT + (viewer ^ 1)] - 1


@inlined
def pick_rows(position: PositionArray, viewer: int, picks: Ints) -> None:
    """The 13 rows that stand for a live position with `viewer` to move."""
    for face in range(FACES):
        picks[face], picks[FACES + face] = face_rows(position, viewer, face, 0, 0)
    picks[-1] = total_row(position, viewer)


@compiled
def _sum_rows(net: Evaluator, position: PositionArray, viewer: int, out: Floats) -> None:
    pick_rows(position, viewer, net.picks)
    for unit in range(0, len(out), LANES):
        total = broadcast(0)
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
        store(net.front, slot * len(first) + unit, maximum(load(first, unit) + load(second, unit), broadcast(0)))


@compiled
def _finish(net: Evaluator, count: int) -> None:
    """Run the dense layers on the first `count` queued inputs, into `net.values`."""
    source, target, start, width = net.front, net.back, 0, net.widths[0]
    for layer in range(1, len(net.widths)):
        stop = start + (width + 1) * net.widths[layer]
        floor = 0.0 if stop < len(net.layers) else -np.inf
        apply_sparse_layer(net.layers[start:stop], source, target, count, width, floor)
        source, target, start, width = target, source, stop, net.widths[layer]
    for slot in range(count):
        net.values[slot], net.slopes[slot] = source[slot * width], source[slot * width + 1]


@inlined
def _estimate(net: Evaluator, slot: int, margin: int) -> float:
    """A queued position's points to come or, for the win, its value. `margin` is its mover's."""
    return np.tanh(net.values[slot] + net.slopes[slot] * margin / MARGIN_UNIT) if net.for_win else net.values[slot]


@compiled
def look_ahead(net: Evaluator, position: PositionArray, out: Floats) -> None:
    """Write each move's points to come, with the move's own gain, or its value for the win; -inf if illegal.

    A move changes one or two faces, so each next position's sum is this position's with a few rows exchanged.
    """
    moves, viewer = rules.legal_moves(position), position[MOVER] ^ 1
    zero, unchanged, changed, landed = net.sums[0], net.sums[1], net.sums[2], net.sums[3:]
    _sum_rows(net, position, viewer, unchanged)
    _queue(net, 0, unchanged, zero)  # for every roll that shows the same face again
    for die in range(2 * FACES):
        face, viewers = die % FACES, die // FACES
        old, new = face_rows(position, viewer, face, 0, 0), face_rows(position, viewer, face, viewers, 1 - viewers)
        _exchange(net, zero, old, new, landed[die])

    count = 1
    for action in range(ACTIONS):
        net.slots[action] = count
        if not moves >> action & 1:
            continue
        face, viewers = action % FACES, action // FACES & 1
        old = face_rows(position, viewer, face, 0, 0)
        if action >= FIRST_ROLL:
            _exchange(net, unchanged, old, face_rows(position, viewer, face, -viewers, viewers - 1), changed)
            for rolled in range(FACES):
                if rolled != face:
                    _queue(net, count, changed, landed[viewers * FACES + rolled])
                    count += 1
        else:
            rules.copy(position, net.child)
            rules.play(net.child, action, 0)
            if not rules.is_over(net.child):
                new = face_rows(net.child, viewer, face, 0, 0)
                totals = total_row(position, viewer), total_row(net.child, viewer)
                _exchange(net, unchanged, (old[0], old[1], totals[0]), (new[0], new[1], totals[1]), changed)
                _queue(net, count, changed, zero)
                count += 1
    net.slots[ACTIONS] = count
    _finish(net, count)

    margin = rules.margin(position, position[MOVER]) if net.for_win else 0
    for action in range(ACTIONS):
        if not moves >> action & 1:
            out[action] = -np.inf
            continue
        after, others = margin + rules.gain(position, action), 0.0
        for slot in range(net.slots[action], net.slots[action + 1]):
            others += _estimate(net, slot, -after)
        if action >= FIRST_ROLL:
            others = (others + _estimate(net, 0, -after)) / FACES
        if not net.for_win:
            out[action] = after - others
        else:
            out[action] = np.sign(after) if net.slots[action] == net.slots[action + 1] else -others


@compiled
def write_values(net: Evaluator, positions: PositionArray, out: Floats) -> None:
    for start in range(0, len(positions), SLOTS):
        block = positions[start : start + SLOTS]
        for slot in range(len(block)):
            if not rules.is_over(block[slot]):
                _sum_rows(net, block[slot], block[slot, MOVER], net.sums[1])
                _queue(net, slot, net.sums[1], net.sums[0])
        _finish(net, len(block))
        for slot in range(len(block)):
            margin = rules.margin(block[slot], block[slot, MOVER])
            if rules.is_over(block[slot]):
                out[start + slot] = np.sign(margin) if net.for_win else margin
            else:
                out[start + slot] = _estimate(net, slot, margin) + (0 if net.for_win else margin)


@compiled
def write_move_values(net: Evaluator, positions: PositionArray, out: Floats) -> None:
    for row in range(len(positions)):
        look_ahead(net, positions[row], out[row])
        margin = 0 if net.for_win else rules.margin(positions[row], positions[row, MOVER])
        for action in range(ACTIONS):
            out[row, action] += margin
