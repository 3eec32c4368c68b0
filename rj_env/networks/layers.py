"""Dense layers without torch."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from rj_env.compiled.jit import compiled, inlined
from rj_env.compiled.machine import LANES, broadcast, load, lowest_bit, maximum, multiply_add, nonzero, store
from rj_env.errors import InputError, quoted
from rj_env.game.observation import Floats

Layer = tuple[Floats, Floats]  # weight [outputs, inputs] and bias [outputs], as torch keeps them

COLUMNS = 2 * LANES  # outputs that are packed together
_WORD = 64  # bits
MAX_WIDTH = 8192
MAX_LAYERS = 32
MAX_WEIGHT = 1e18  # one flipped bit can make a weight so large that every score overflows


def round_up(count: int, unit: int) -> int:
    return -(-count // unit) * unit


def checked_layers(layers: Sequence[Layer], inputs: int, outputs: int) -> list[Layer]:
    """Copies of `layers`, if they lead from `inputs` numbers to `outputs` and every weight is finite."""
    if not 1 <= len(layers) <= MAX_LAYERS:
        raise InputError(f"The network has {len(layers)} layers, and needs 1 to {MAX_LAYERS}.")
    copies = [(np.array(weight, np.float32), np.array(bias, np.float32)) for weight, bias in layers]
    for index, (weight, bias) in enumerate(copies):
        if bias.ndim != 1 or weight.shape != (len(bias), inputs) or not 1 <= len(bias) <= MAX_WIDTH:
            raise InputError(
                f"The network has the wrong shape: layer {index} must take {inputs} inputs to at most {MAX_WIDTH:,} "
                f"units, but its weight is {weight.shape} and its bias {bias.shape}."
            )
        if not (np.isfinite(weight).all() and np.isfinite(bias).all()):
            raise InputError(f"The network's layer {index} has NaN or infinite weights.")
        inputs = len(bias)
    if inputs != outputs:
        raise InputError(f"The network has the wrong shape: it gives {inputs} outputs, and must give {outputs}.")
    return copies


def layer_tensors(layers: Sequence[Layer]) -> dict[str, np.ndarray]:
    """The layers by the names that they have in a bot file."""
    tensors: dict[str, np.ndarray] = {}
    for index, (weight, bias) in enumerate(layers):
        tensors |= {f"layers.{index}.weight": weight, f"layers.{index}.bias": bias}
    return tensors


def take_layers(tensors: dict[str, np.ndarray]) -> list[Layer]:
    """Remove the layers from a bot file's tensors."""
    indices = itertools.takewhile(lambda index: f"layers.{index}.weight" in tensors, itertools.count())
    return [(take(tensors, f"layers.{index}.weight"), take(tensors, f"layers.{index}.bias")) for index in indices]


def take(tensors: dict[str, np.ndarray], name: str) -> np.ndarray:
    """Remove one array of weights from a bot file's tensors."""
    if name not in tensors:
        raise InputError(f"The network has the wrong shape: the tensor {name!r} is missing.")
    tensor = tensors.pop(name)
    if tensor.dtype.kind != "f":
        raise InputError("Its weights must be floating-point numbers.")
    if MAX_WEIGHT < float(np.abs(tensor).max(initial=0)) < math.inf:
        raise InputError(f"Its tensor {quoted(name)} has weights beyond {MAX_WEIGHT:g}: it is damaged or diverged.")
    return tensor


def padded_widths(layers: Sequence[Layer]) -> list[int]:
    """How many outputs each layer has once it is packed."""
    return [round_up(len(bias), COLUMNS) for _, bias in layers]


def aligned_zeros(count: int) -> Floats:
    """Zeros that start on a cache line, so that no load of 16 floats straddles two."""
    spare = np.zeros(count + LANES, np.float32)
    skip = -spare.ctypes.data // 4 % LANES
    return spare[skip : skip + count]


def packed(layer: Layer, inputs: int) -> Floats:
    """A layer as `apply_sparse_layer` reads it: for each 32 outputs, a row for each input and then the bias."""
    weight, bias = layer
    matrix = np.zeros((inputs + 1, round_up(len(bias), COLUMNS)), np.float32)
    matrix[: weight.shape[1], : len(bias)] = weight.T
    matrix[-1, : len(bias)] = bias
    flat = aligned_zeros(matrix.size)
    flat[:] = matrix.reshape(inputs + 1, -1, COLUMNS).transpose(1, 0, 2).ravel()
    return flat


@inlined
def _nonzeros(source: Floats, start: int, count: int) -> int:
    """A word whose bit i says whether `source[start + i]` is other than zero."""
    word = 0
    for part in range(0, count, LANES):
        word |= nonzero(load(source, start + part)) << part
    return word


@compiled
def apply_sparse_layer(layer: Floats, source: Floats, target: Floats, count: int, inputs: int, floor: float) -> None:
    """target = max(source @ layer, floor), for `count` flat rows of mostly zeros. `inputs` is a multiple of 16.

    All rows pass through the weights from 64 inputs to 64 outputs while those are in the fastest cache.
    """
    outputs = len(layer) // (inputs + 1)
    for column in range(0, outputs, 2 * COLUMNS):
        both = column + COLUMNS < outputs  # the last 32 outputs may be alone
        left, right, second = column * (inputs + 1), (column + both * COLUMNS) * (inputs + 1), both * COLUMNS
        for first in range(0, inputs, _WORD):
            least = broadcast(floor if first + _WORD >= inputs else -np.inf)
            for row in range(count):
                at = row * outputs + column
                if first:
                    a, b = load(target, at), load(target, at + LANES)
                    c, d = load(target, at + second), load(target, at + second + LANES)
                else:
                    a, b = load(layer, left + inputs * COLUMNS), load(layer, left + inputs * COLUMNS + LANES)
                    c, d = load(layer, right + inputs * COLUMNS), load(layer, right + inputs * COLUMNS + LANES)
                word = _nonzeros(source, row * inputs + first, min(inputs - first, _WORD))
                while word:
                    k, word = first + lowest_bit(word), word & word - 1
                    x = broadcast(source[np.uint64(row * inputs + k)])
                    a = multiply_add(x, load(layer, left + k * COLUMNS), a)
                    b = multiply_add(x, load(layer, left + k * COLUMNS + LANES), b)
                    if both:
                        c = multiply_add(x, load(layer, right + k * COLUMNS), c)
                        d = multiply_add(x, load(layer, right + k * COLUMNS + LANES), d)
                store(target, at, maximum(least, a))
                store(target, at + LANES, maximum(least, b))
                if both:
                    store(target, at + COLUMNS, maximum(least, c))
                    store(target, at + COLUMNS + LANES, maximum(least, d))
