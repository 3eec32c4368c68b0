"""The three products of matrices that a dense layer needs: its outputs, and the gradients of its weights and inputs.

Matrices are flat and row by row. A layer has a row for each input, and then one of biases. Widths are multiples of
`COLUMNS`, and there is room for a multiple of `ROWS` examples.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rj_env.compiled.jit import compiled, inlined
from rj_env.compiled.machine import (
    LANES,
    as_floats,
    broadcast,
    load,
    load_repeated,
    maximum,
    multiply_add,
    store,
    where_positive,
    zero_lanes,
)

Floats = NDArray[np.float32]
Numbers = Floats | NDArray[np.int32]  # as `multiply_add` takes them

ROWS, COLUMNS = 4, 2 * LANES  # the tile of a product that stays in registers


@inlined
def _tile(left: Numbers, down: int, across: int, right: Numbers, width: int, depth: int) -> tuple[Any, ...]:
    """The first tile of left @ right, in eight halves of rows. `down` and `across` are the strides of `left`."""
    a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = zero_lanes(right)
    for k in range(depth):
        low, high = load(right, k * width), load(right, k * width + LANES)
        x = load_repeated(left, k * across)
        a0, a1 = multiply_add(x, low, a0), multiply_add(x, high, a1)
        x = load_repeated(left, k * across + down)
        b0, b1 = multiply_add(x, low, b0), multiply_add(x, high, b1)
        x = load_repeated(left, k * across + 2 * down)
        c0, c1 = multiply_add(x, low, c0), multiply_add(x, high, c1)
        x = load_repeated(left, k * across + 3 * down)
        d0, d1 = multiply_add(x, low, d0), multiply_add(x, high, d1)
    return a0, a1, b0, b1, c0, c1, d0, d1


@compiled
def forward(source: Numbers, weights: Numbers, biases: Floats, target: Floats, count: int, floor: float) -> None:
    """target = max(source @ weights + biases, floor), for `count` examples."""
    outputs = len(biases)
    inputs = len(weights) // outputs
    for column in range(0, outputs, COLUMNS):
        for row in range(0, count, ROWS):
            tile = _tile(source[row * inputs :], inputs, 1, weights[column:], outputs, inputs)
            for half in range(2 * ROWS):
                unit = column + half % 2 * LANES
                total = as_floats(tile[half]) + load(biases, unit)
                store(target, (row + half // 2) * outputs + unit, maximum(broadcast(floor), total))


@compiled
def add_gradient(source: Floats, errors: Floats, gradient: Floats, count: int, inputs: int) -> None:
    """Add to a layer's `gradient`, from its inputs and the gradient of its outputs."""
    outputs = len(gradient) // (inputs + 1)
    for column in range(0, outputs, COLUMNS):
        for row in range(0, inputs, ROWS):
            tile = _tile(source[row:], 1, inputs, errors[column:], outputs, count)
            for half in range(2 * ROWS):
                at = (row + half // 2) * outputs + column + half % 2 * LANES
                store(gradient, at, load(gradient, at) + tile[half])
    for unit in range(0, outputs, LANES):
        total = load(gradient, inputs * outputs + unit)
        for row in range(count):
            total = total + load(errors, row * outputs + unit)
        store(gradient, inputs * outputs + unit, total)


@compiled
def backward(errors: Floats, transposed: Floats, source: Floats, count: int, inputs: int) -> None:
    """Replace a layer's inputs, which came through a ReLU, by the gradient before that ReLU."""
    outputs = len(transposed) // inputs
    for column in range(0, inputs, COLUMNS):
        for row in range(0, count, ROWS):
            tile = _tile(errors[row * outputs :], outputs, 1, transposed[column:], inputs, outputs)
            for half in range(2 * ROWS):
                at = (row + half // 2) * inputs + column + half % 2 * LANES
                store(source, at, where_positive(load(source, at), tile[half]))
