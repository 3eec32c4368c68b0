"""The ONNX operators that the page runs, each in terms of a `Program`'s few kinds of step.

A function takes the operator's inputs in order, and its attributes by name: one that it does not name is refused.
Operators that work number by number are not here, but in the page's engine/functions.js.
"""

import functools
import math
import string
from collections.abc import Callable, Sequence

import numpy as np
import onnx

from rj_training.export.steps import windows
from rj_training.export.steps.program import Program, Tensor, view

Axes = Sequence[int] | None


def cast(program: Program, x: Tensor, *, to: int) -> Tensor:
    if to == onnx.TensorProto.BOOL:
        return program.map("Not", program.map("Not", x))
    return program.map("Mul", x, 1.0)  # the step rounds


def clip(program: Program, x: Tensor, low: Tensor | None = None, high: Tensor | None = None) -> Tensor:
    x = x if low is None else program.map("Max", x, low)
    return x if high is None else program.map("Min", x, high)


def chain(function: str, program: Program, *operands: Tensor) -> Tensor:
    return functools.reduce(functools.partial(program.map, function), operands)


def matrix_product(program: Program, left: Tensor, right: Tensor) -> Tensor:
    if right.ndim == 1:
        return program.dot(left, right)
    columns = right.swapaxes(-1, -2)
    return program.dot(left, columns) if left.ndim == 1 else program.dot(left[..., None, :], columns[..., None, :, :])


def linear(
    program: Program,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    transA: int = 0,
    transB: int = 0,
) -> Tensor:
    def times(factor: float, tensor: Tensor) -> Tensor:
        return tensor if factor == 1 else program.map("Mul", tensor, factor)

    product = times(alpha, matrix_product(program, x.T if transA else x, weight.T if transB else weight))
    return product if bias is None else program.map("Add", product, times(beta, bias))


def einsum(program: Program, *operands: Tensor, equation: str) -> Tensor:
    (*firsts, last), summed = aligned(equation, operands)
    return program.dot(chain("Mul", program, *firsts) if firsts else program.constant(1), last, summed)


def aligned(equation: str, operands: Sequence[Tensor]) -> tuple[list[Tensor], int]:
    """An einsum's operands, laid out so that it is their product, summed over that many last axes."""
    sources, arrow, target = equation.replace(" ", "").partition("->")
    terms = sources.split(",")
    dots = [tensor.ndim - len(term.replace("...", "")) for term, tensor in zip(terms, operands, strict=True)]
    spare = "".join(letter for letter in string.ascii_letters if letter not in equation)[: max(dots)]
    if not arrow:
        target = "..." + "".join(sorted(letter for letter in sources if letter.isalpha() and sources.count(letter) < 2))
    terms = [term.replace("...", spare[len(spare) - count :]) for term, count in zip(terms, dots, strict=True)]
    target = target.replace("...", spare)
    summed = "".join(sorted(set("".join(terms)) - set(target)))

    def laid_out(term: str, tensor: Tensor) -> Tensor:
        ordered = np.einsum(f"{term}->{''.join(letter for letter in target + summed if letter in term)}", tensor)
        return np.expand_dims(ordered, [axis for axis, letter in enumerate(target + summed) if letter not in term])

    return list(map(laid_out, terms, operands)), len(summed)


def total(program: Program, x: Tensor, axes: list[int]) -> Tensor:
    return program.fold("Add", x, axes)


def squares(program: Program, x: Tensor, axes: list[int]) -> Tensor:
    return total(program, program.map("Mul", x, x), axes)


def mean(program: Program, x: Tensor, axes: list[int]) -> Tensor:
    return program.map("Div", total(program, x, axes), float(math.prod(x.shape[axis] for axis in axes)))


def largest(program: Program, x: Tensor, axes: list[int]) -> Tensor:
    return program.fold("Max", x, axes)


def log_sum_exp(program: Program, x: Tensor, axes: list[int]) -> Tensor:
    top = largest(program, x, axes)
    top = program.map("Where", program.map("IsInf", top, 1.0, 1.0), 0.0, top)  # ∞ − ∞ would be NaN
    summed = total(program, program.map("Exp", program.map("Sub", x, top)), axes)
    return program.map("Add", program.map("Log", summed), top)


def reduction(join: Callable[[Program, Tensor, list[int]], Tensor]) -> Callable[..., Tensor]:
    """The operator that applies `join` along the axes that an input or an attribute gives, or else along all."""

    def operator(
        program: Program, x: Tensor, given: Tensor | None = None, *, axes: Axes = None, keepdims: int = 1
    ) -> Tensor:
        along = list((axes if given is None else program.known(given)) or range(x.ndim))
        joined = join(program, x, along)
        return joined if keepdims else joined.squeeze(tuple(along))

    return operator


def place_of(function: str, program: Program, x: Tensor, *, axis: int = 0, keepdims: int = 1) -> Tensor:
    """Where along `axis` the first of the largest or smallest numbers is. NaN counts as both."""
    is_extreme = program.map("Or", program.map("Equal", x, program.fold(function, x, [axis])), program.map("IsNaN", x))
    places = program.constant(np.indices(x.shape, sparse=True)[axis])
    first = program.fold("Min", program.map("Where", is_extreme, places, math.inf), [axis])
    return first if keepdims else first.squeeze(axis)


def running_total(program: Program, x: Tensor, axis: Tensor) -> Tensor:
    [along] = np.ravel(program.known(axis))
    earlier = np.tril(np.moveaxis(x, along, -1)[..., None, :].repeat(x.shape[along], -2))
    return np.moveaxis(total(program, earlier, [-1])[..., 0], -1, along)


def softmax(program: Program, x: Tensor, *, axis: int = -1) -> Tensor:
    weights = program.map("Exp", program.map("Sub", x, largest(program, x, [axis])))
    return program.map("Div", weights, total(program, weights, [axis]))


def log_softmax(program: Program, x: Tensor, *, axis: int = -1) -> Tensor:
    below = program.map("Sub", x, largest(program, x, [axis]))
    return program.map("Sub", below, program.map("Log", total(program, program.map("Exp", below), [axis])))


def _standardised(program: Program, x: Tensor, axes: list[int], epsilon: float) -> Tensor:
    centred = program.map("Sub", x, mean(program, x, axes))
    variance = mean(program, program.map("Mul", centred, centred), axes)
    return program.map("Div", centred, program.map("Sqrt", program.map("Add", variance, epsilon)))


def _scaled(program: Program, x: Tensor, scale: Tensor, bias: Tensor | None) -> Tensor:
    x = program.map("Mul", x, scale)
    return x if bias is None else program.map("Add", x, bias)


def layer_norm(
    program: Program, x: Tensor, scale: Tensor, bias: Tensor | None = None, *, axis: int = -1, epsilon: float = 1e-5
) -> Tensor:
    return _scaled(program, _standardised(program, x, list(range(x.ndim))[axis:], epsilon), scale, bias)


def instance_norm(program: Program, x: Tensor, scale: Tensor, bias: Tensor, *, epsilon: float = 1e-5) -> Tensor:
    standard = _standardised(program, x, list(range(2, x.ndim)), epsilon)
    return _scaled(program, standard, windows.by_channel(scale, x), windows.by_channel(bias, x))


def batch_norm(program: Program, x: Tensor, *statistics: Tensor, epsilon: float = 1e-5, momentum: float = 0) -> Tensor:
    scale, bias, centre, variance = (windows.by_channel(each, x) for each in statistics)
    deviation = program.map("Sqrt", program.map("Add", variance, epsilon))
    return _scaled(program, program.map("Div", program.map("Sub", x, centre), deviation), scale, bias)


def _looked_up(program: Program, table: Tensor, axis: int, firsts: Tensor, indices: Tensor) -> Tensor:
    """Go `indices` places along `axis` of an even `table`, from the addresses `firsts`."""
    length, stride = float(table.shape[axis]), float(view(table)[1:][axis])
    return program.load(program.map("Address", program.constant(firsts), indices, length, stride))


def gather(program: Program, table: Tensor, indices: Tensor, *, axis: int = 0) -> Tensor:
    table, axis = program.even(table), axis % table.ndim
    firsts = np.take(table, np.zeros([1] * indices.ndim, int), axis)
    return _looked_up(program, table, axis, firsts, indices[..., *[None] * (table.ndim - axis - 1)])


def gather_elements(program: Program, table: Tensor, indices: Tensor, *, axis: int = 0) -> Tensor:
    table = program.even(table)
    return _looked_up(program, table, axis, table.take([0], axis)[*map(slice, indices.shape)], indices)


def gather_nd(program: Program, table: Tensor, indices: Tensor) -> Tensor:
    table, count = program.even(table), indices.shape[-1]
    places = program.constant(table[(0,) * count])
    for axis, stride in enumerate(view(table)[1 : 1 + count]):
        index = indices[..., axis, *[None] * (table.ndim - count)]
        places = program.map("Address", places, index, float(table.shape[axis]), float(stride))
    return program.load(places)


def one_hot(program: Program, indices: Tensor, depth: Tensor, off_and_on: Tensor, *, axis: int = -1) -> Tensor:
    [count] = np.ravel(program.known(depth))
    places = program.map("Address", program.zero, indices[..., None], float(count), 1.0)
    is_hot = program.map("Equal", places, program.constant(np.arange(count)))
    return np.moveaxis(program.map("Where", is_hot, off_and_on[1:], off_and_on[:1]), -1, axis)


OPERATORS: dict[str, Callable[..., Tensor]] = {
    "ArgMax": functools.partial(place_of, "Max"),
    "ArgMin": functools.partial(place_of, "Min"),
    "AveragePool": windows.average_pool,
    "BatchNormalization": batch_norm,
    "Cast": cast,
    "Clip": clip,
    "Conv": windows.convolution,
    "ConvTranspose": windows.transposed_convolution,
    "CumSum": running_total,
    "Einsum": einsum,
    "Gather": gather,
    "GatherElements": gather_elements,
    "GatherND": gather_nd,
    "Gemm": linear,
    "GlobalAveragePool": lambda program, x: mean(program, x, list(range(2, x.ndim))),
    "GlobalMaxPool": lambda program, x: largest(program, x, list(range(2, x.ndim))),
    "InstanceNormalization": instance_norm,
    "LayerNormalization": layer_norm,
    "LogSoftmax": log_softmax,
    "MatMul": matrix_product,
    "Max": functools.partial(chain, "Max"),
    "MaxPool": windows.max_pool,
    "Min": functools.partial(chain, "Min"),
    "OneHot": one_hot,
    "ReduceL1": reduction(lambda program, x, axes: total(program, program.map("Abs", x), axes)),
    "ReduceL2": reduction(lambda program, x, axes: program.map("Sqrt", squares(program, x, axes))),
    "ReduceLogSumExp": reduction(log_sum_exp),
    "ReduceMax": reduction(largest),
    "ReduceMean": reduction(mean),
    "ReduceMin": reduction(lambda program, x, axes: program.fold("Min", x, axes)),
    "ReduceProd": reduction(lambda program, x, axes: program.fold("Mul", x, axes)),
    "ReduceSum": reduction(total),
    "ReduceSumSquare": reduction(squares),
    "Softmax": softmax,
    "Sum": functools.partial(chain, "Add"),
}

# These only move numbers about, so onnxruntime can run them on the addresses. Each names the inputs that it moves.
# The others say where to, and must be constant.
MOVERS: dict[str, slice] = {
    **dict.fromkeys(("DepthToSpace", "Expand", "Flatten", "Gather", "GatherElements", "GatherND"), slice(1)),
    **dict.fromkeys(("Identity", "Reshape", "Resize", "Slice", "SpaceToDepth", "Split", "Squeeze"), slice(1)),
    **dict.fromkeys(("Tile", "Transpose", "Trilu", "Unsqueeze"), slice(1)),
    **dict.fromkeys(("Pad", "ScatterElements", "ScatterND"), slice(0, 3, 2)),
    "Concat": slice(None),
}
# With any of these attributes off its default, a mover would compute too.
COMPUTING = {"Resize": ("mode", "extrapolation_value"), "ScatterElements": ("reduction",), "ScatterND": ("reduction",)}
