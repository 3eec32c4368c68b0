"""The rows network's gradients, and Adam's steps for its rows, in compiled code.

Work on the rows goes by blocks of 16 units. One block of all the rows fits in a core's cache, and no block needs
another. Work on the dense layers goes by examples. So threads can share both, and always add in the same order.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rj_env.compiled.jit import compiled, inlined
from rj_env.compiled.machine import LANES, broadcast, load, load_repeated, maximum, multiply_add, store
from rj_env.compiled.matrices import add_gradient, backward, forward
from rj_env.compiled.optimisers import Rates, adam_step, muon_step
from rj_env.game.arrays import Ints
from rj_env.game.observation import Floats
from rj_env.networks.rows_compiled import MARGIN_UNIT, PICKS
from rj_env.networks.rows_games import Examples, Picks

AT_ONCE = 32  # examples that pass through the dense layers together


class Links(NamedTuple):
    """How parts make rows: in this order, each target gains its source times its factor."""

    targets: NDArray[np.uint16]
    sources: NDArray[np.uint16]
    factors: Floats


class Dense(NamedTuple):
    """The dense layers, end to end."""

    state: Floats  # [3, size]: the layers as `matrices` has them, and the optimiser's two averages
    transposed: Floats  # each one's weights, where `state` has that layer
    widths: Ints  # padded; the rows' comes first
    muon_sizes: Floats  # the size of each one's steps, in Muon's rate; 0 if its weights take Adam's
    for_win: bool


@inlined
def _add_linked(table: Floats, target: int, source: int, factors: Floats, link: int) -> None:
    total = multiply_add(load_repeated(factors, link), load(table, source * LANES), load(table, target * LANES))
    store(table, target * LANES, total)


@compiled
def build_rows(table: Floats, links: Links) -> None:
    """Turn one block of the parts into one whose first parts are the whole rows."""
    for link in range(len(links.factors)):
        _add_linked(table, links.targets[link], links.sources[link], links.factors, link)


@compiled
def sum_rows(table: Floats, picks: Picks, sums: Floats) -> None:
    """One block of each example's first layer."""
    for example in range(len(picks)):
        total = broadcast(0)
        for pick in range(PICKS):
            total = total + load(table, picks[example, pick] * LANES)
        store(sums, example * LANES, total)


@compiled
def parts_gradient(errors: Floats, picks: Picks, links: Links, table: Floats) -> None:
    """`sum_rows` and `build_rows` backwards: from the gradient of one block of the sums, that of the parts."""
    for at in range(0, len(table), LANES):
        store(table, at, broadcast(0))
    for example in range(len(picks)):
        error = load(errors, example * LANES)
        for pick in range(PICKS):
            at = picks[example, pick] * LANES
            store(table, at, load(table, at) + error)
    for link in range(len(links.factors) - 1, -1, -1):
        _add_linked(table, links.sources[link], links.targets[link], links.factors, link)


@compiled
def update_block(block: Floats, sums: Floats, links: Links, rates: Rates, picks: Picks, next_picks: Picks) -> None:
    """Learn from the gradient in one block of `sums`, and replace it by the next batch's sums.

    `block` is [4, parts × 16]: the parts, Adam's two averages, and the table that `build_rows` makes.
    """
    table = block[3]
    parts_gradient(sums, picks, links, table)
    adam_step(table, block[0], block[1], block[2], rates)
    build_rows(table, links)
    sum_rows(table, next_picks, sums)


@compiled
def dense_gradient(
    net: Dense, sums: Floats, batch: Examples, start: int, stop: int, units: Floats, gradient: Floats
) -> float:
    """The share of the examples from `start` to `stop` in a batch's mean squared error.

    Its gradient replaces their `sums`, which are [blocks, examples × 16], and fills `gradient`, which is laid out as
    the layers are. `units` is scratch space: `AT_ONCE` rows for each of the widths, end to end.
    """
    for at in range(0, len(gradient), LANES):
        store(gradient, at, broadcast(0))
    loss, width, zero = 0.0, net.widths[0], broadcast(0)
    for first in range(start, stop, AT_ONCE):
        count = min(AT_ONCE, stop - first)
        for block in range(len(sums)):
            for row in range(count):
                store(units, row * width + block * LANES, maximum(load(sums[block], (first + row) * LANES), zero))
        _forward(net, units, count)
        for row in range(count):
            outputs = units[len(units) - (AT_ONCE - row) * net.widths[-1] :]
            lead = batch.margins[first + row] / MARGIN_UNIT
            value = np.tanh(outputs[0] + outputs[1] * lead) if net.for_win else outputs[0]
            error = value - batch.targets[first + row]
            loss += error * error
            outputs[0] = 2 * error / len(batch.targets) * (1 - value * value if net.for_win else 1)
            outputs[1] = outputs[0] * lead if net.for_win else 0
        _backward(net, units, count, gradient)
        for block in range(len(sums)):
            for row in range(count):
                store(sums[block], (first + row) * LANES, load(units, row * width + block * LANES))
    return loss / len(batch.targets)


@inlined
def _forward(net: Dense, units: Floats, count: int) -> None:
    """From the first of the layers in `units`, fill the others."""
    layers, source = net.state[0], units
    for layer in range(1, len(net.widths)):
        inputs, outputs = net.widths[layer - 1], net.widths[layer]
        weights, biases = layers[: inputs * outputs], layers[inputs * outputs : (inputs + 1) * outputs]
        target = source[inputs * AT_ONCE :]
        forward(source, weights, biases, target, count, 0.0 if layer + 1 < len(net.widths) else -np.inf)
        layers, source = layers[(inputs + 1) * outputs :], target


@inlined
def _backward(net: Dense, units: Floats, count: int, gradient: Floats) -> None:
    """The last of the layers in `units` now holds its gradient. Do the same for the others, and add to `gradient`."""
    stop, at = len(gradient), len(units) - net.widths[-1] * AT_ONCE
    for layer in range(len(net.widths) - 1, 0, -1):
        inputs, outputs = net.widths[layer - 1], net.widths[layer]
        start, source, errors = stop - (inputs + 1) * outputs, units[at - inputs * AT_ONCE :], units[at:]
        add_gradient(source, errors, gradient[start:stop], count, inputs)
        backward(errors, net.transposed[start : stop - outputs], source, count, inputs)
        stop, at = start, at - inputs * AT_ONCE


@compiled
def update_layers(net: Dense, gradients: Floats, rates: Rates, room: Floats) -> None:
    """Step along the sum of `gradients`, and use them up. `room` is as for `muon_step`."""
    total, start = gradients[0], 0
    for other in range(1, len(gradients)):
        for at in range(0, len(total), LANES):
            store(total, at, load(total, at) + load(gradients[other], at))
    weights, means, squares = net.state[0], net.state[1], net.state[2]
    for layer in range(len(net.muon_sizes)):
        inputs, outputs, size = net.widths[layer], net.widths[layer + 1], net.muon_sizes[layer]
        matrix, stop = slice(start, start + inputs * outputs), start + (inputs + 1) * outputs
        if size:
            muon_step(total[matrix], weights[matrix], means[matrix], outputs, size, rates, room)
        rest = slice(matrix.stop if size else start, stop)
        adam_step(total[rest], weights[rest], means[rest], squares[rest], rates)
        start = stop
    transpose(net)


@compiled
def transpose(net: Dense) -> None:
    start = 0
    for layer in range(len(net.muon_sizes)):
        inputs, outputs = net.widths[layer], net.widths[layer + 1]
        for column in range(outputs):
            for row in range(inputs):
                net.transposed[start + column * inputs + row] = net.state[0, start + row * outputs + column]
        start += (inputs + 1) * outputs
