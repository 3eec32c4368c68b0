"""Machine operations that Numba lacks: between bytes and bits, and arithmetic on 64 bytes of numbers at once.

LLVM turns a `Lanes` value into whatever vector registers the processor has. Unlike a BLAS library it starts no threads
and always adds in the order written, so a bot's play does not depend on the size of the batch.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from rj_env.compiled.jit import inlined

LANES = 16  # of 32 bits
SHORT_LANES = 32  # of 16 bits
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_SHORTS = ir.VectorType(ir.IntType(16), SHORT_LANES)

# What this decorates is called without its first argument, and with values in place of their types.
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic


class Lanes(types.Type):
    """Numba's type for numbers in registers: 16 of float32 or int32, or 32 of int16."""


_lanes, _int_lanes, _short_lanes = Lanes("Lanes"), Lanes("IntLanes"), Lanes("ShortLanes")
_LANES_OF = {types.float32: _lanes, types.int32: _int_lanes, types.int16: _short_lanes}
_VECTORS = {_lanes: _VECTOR, _int_lanes: ir.VectorType(ir.IntType(32), LANES), _short_lanes: _SHORTS}
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTORS[kind]))


def _operation(signature: Any, build: Callable[..., Any]) -> Any:
    return signature, lambda context, builder, _, arguments: build(builder, *arguments)


def _address(context: Any, builder: Any, kind: Any, arguments: Any, vector: Any) -> Any:
    """Of the number at an offset in an array, which are the first two `arguments`."""
    array, offset = arguments[:2]
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())


def _holds(array: Any, kind: Any) -> bool:
    return array.dtype == kind and array.layout == "C"


def _lanes_of(array: Any) -> Lanes:
    if array.layout != "C":
        raise TypeError("Lanes come only from a C-contiguous array.")
    return _LANES_OF[array.dtype]


def _picked(builder: Any, a: Any, b: Any, indices: Iterable[int]) -> Any:
    """Lanes of `a` and `b`, which are numbered end to end."""
    chosen = list(indices)
    return builder.shuffle_vector(a, b, ir.VectorType(ir.IntType(32), len(chosen))(chosen))


def _repeated(builder: Any, value: Any, vector: Any = _VECTOR) -> Any:
    first = builder.insert_element(vector(ir.Undefined), value, ir.IntType(32)(0))
    return _picked(builder, first, first, [0] * vector.count)


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """The numbers from `offset` on, counted along the flattened C-contiguous array."""
    kind = _lanes_of(array)

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, arguments, _VECTORS[kind]), align=2)

    return kind(array, types.intp), generate


@intrinsic
def load_repeated(_: Any, array: Any, offset: Any) -> Any:
    """The one number at `offset`, in every lane."""
    kind = _lanes_of(array)

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        number = builder.load(_address(context, builder, array, arguments, _VECTORS[kind].element))
        return _repeated(builder, number, _VECTORS[kind])

    return kind(array, types.intp), generate


@intrinsic
def load_quarters(_: Any, array: Any, rows: Any) -> Any:
    """Four rows of a C-contiguous table [n, 4], side by side. `rows` is a tuple."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        def joined(a: Any, b: Any) -> Any:
            return _picked(builder, a, b, range(2 * a.type.count))

        quarter = ir.VectorType(ir.FloatType(), LANES // 4)
        first = _address(context, builder, array, (arguments[0], ir.IntType(64)(0)), quarter)
        picked = cgutils.unpack_tuple(builder, arguments[1])
        a, b, c, d = (builder.load(builder.gep(first, [row]), align=4) for row in picked)
        return joined(joined(a, b), joined(c, d))

    return (_lanes(array, types.UniTuple(types.intp, 4)), generate) if _holds(array, types.float32) else None


@intrinsic
def store(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """The reverse of `load`."""
    kind = _lanes_of(array)

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, array, arguments, _VECTORS[kind]), align=2)

    return types.void(array, types.intp, kind), generate


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Begin to bring what `load` would read into the fastest cache."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        address, word = _address(context, builder, array, arguments, ir.IntType(8)), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        to_read, near, data = word(0), word(3), word(1)
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, to_read, near, data]
        )

    return types.void(array, types.intp), generate


@intrinsic
def broadcast(_: Any, number: Any) -> Any:
    """`number` as a float in every lane."""
    return _operation(_lanes(types.float32), _repeated)


@intrinsic
def zero_lanes(_: Any, array: Any) -> Any:
    """Zeros of the kind that `load` takes from `array`."""
    kind = _lanes_of(array)
    return _operation(kind(array), lambda builder, _: _VECTORS[kind](None))


@intrinsic
def as_floats(_: Any, lanes: Any) -> Any:
    """16 lanes of either kind, as floats."""
    return _operation(_lanes(lanes), lambda builder, x: x if lanes == _lanes else builder.sitofp(x, _VECTOR))


def _greater(builder: Any, x: Any, y: Any) -> Any:
    return (builder.fcmp_ordered if x.type == _VECTOR else builder.icmp_signed)(">", x, y)


@intrinsic
def maximum(_: Any, a: Any, b: Any) -> Any:
    """The larger, lane by lane."""
    return _operation(a(a, a), lambda builder, x, y: builder.select(_greater(builder, x, y), x, y))


@intrinsic
def where_positive(_: Any, test: Any, lanes: Any) -> Any:
    """`lanes`, with zeros where `test` is not positive."""
    zero = _VECTOR(None)
    return _operation(_lanes(test, lanes), lambda builder, x, y: builder.select(_greater(builder, x, zero), y, zero))


@intrinsic
def nonzero(_: Any, lanes: Any) -> Any:
    """A word whose bit i says whether lane i is other than zero."""

    def build(builder: Any, values: Any) -> Any:
        flags = builder.fcmp_unordered("!=", values, _VECTOR([0] * LANES))
        return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))

    return _operation(types.int64(lanes), build)


@intrinsic
def lane_sum(_: Any, lanes: Any) -> Any:
    """The sum of 16 floats, half onto half."""

    def build(builder: Any, x: Any) -> Any:
        while half := x.type.count // 2:
            x = builder.fadd(_picked(builder, x, x, range(half)), _picked(builder, x, x, range(half, 2 * half)))
        return builder.extract_element(x, ir.IntType(32)(0))

    return _operation(types.float32(lanes), build)


@intrinsic
def divided(_: Any, lanes: Any, divisor: Any) -> Any:
    """Lanes of int16 over a constant, rounded towards zero."""

    def build(builder: Any, x: Any, y: Any) -> Any:
        return builder.sdiv(x, _repeated(builder, y, _SHORTS))

    return _operation(_short_lanes(lanes, types.int16), build)


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a × b + c, in one instruction where the processor has it.

    An int32 of `a` or `b` stands for two int16, and both their products are added. That does twice the work of floats.
    """

    def of_floats(builder: Any, *operands: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{LANES}f32"), operands)

    def of_pairs(builder: Any, x: Any, y: Any, total: Any) -> Any:
        wide = ir.VectorType(ir.IntType(32), SHORT_LANES)
        products = builder.mul(*(builder.sext(builder.bitcast(each, _SHORTS), wide) for each in (x, y)))
        halves = (_picked(builder, products, products, range(first, SHORT_LANES, 2)) for first in range(2))
        return builder.add(total, builder.add(*halves))

    return _operation(a(a, a, a), {_lanes: of_floats, _int_lanes: of_pairs}[a])


def _define(python_operator: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        name = f"f{instruction}" if a == _lanes else instruction
        return _operation(a(a, b), lambda builder, x, y: getattr(builder, name)(x, y))

    @overload(python_operator)
    def choose(a, b):  # type: ignore[no-untyped-def]  # Numba wants the same signature as the lambda's
        return (lambda a, b: apply(a, b)) if a == b and isinstance(a, Lanes) else None


_define(operator.add, "add")
_define(operator.sub, "sub")
_define(operator.mul, "mul")


@inlined
def largest(values: Any) -> float:
    """`values.max()`, which Numba cannot compile without reference counts."""
    most = values[0]
    for index in range(1, len(values)):
        most = max(most, values[index])
    return most


@intrinsic
def at_least(_: Any, array: Any, least: Any) -> Any:
    """A word whose bit i says whether `array[i] >= least`, for 32 contiguous bytes."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), 32)
        values = builder.load(_address(context, builder, array, (arguments[0], ir.IntType(64)(0)), vector), align=1)
        flags = builder.icmp_signed(">=", values, _repeated(builder, arguments[1], vector))
        return builder.zext(builder.bitcast(flags, ir.IntType(32)), ir.IntType(64))

    return (types.int64(array, types.int8), generate) if _holds(array, types.int8) else None


@intrinsic
def load_word(_: Any, array: Any, offset: Any) -> Any:
    """The four bytes from `offset` on, as one unsigned number."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        word = builder.load(_address(context, builder, array, arguments, ir.IntType(32)), align=1)
        return builder.zext(word, ir.IntType(64))

    return (types.int64(array, types.intp), generate) if _holds(array, types.int8) else None


@intrinsic
def store_bits(_: Any, array: Any, offset: Any, word: Any) -> Any:
    """Write the low 16 bits of `word` as 16 bytes, from `offset` on."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), 16)
        flags = builder.bitcast(builder.trunc(arguments[2], ir.IntType(16)), ir.VectorType(ir.IntType(1), 16))
        address = _address(context, builder, array, arguments, vector)
        builder.store(builder.zext(flags, vector), address, align=1)

    return (types.void(array, types.intp, types.int64), generate) if _holds(array, types.int8) else None


@intrinsic
def bit_count(_: Any, word: Any) -> Any:
    """How many bits of `word` are set."""
    return _operation(types.int64(types.int64), lambda builder, x: builder.ctpop(x))


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The index of the lowest set bit of `word`."""
    return _operation(types.int64(types.int64), lambda builder, x: builder.cttz(x, ir.IntType(1)(0)))
