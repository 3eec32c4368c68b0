"""An exported graph as C, by emx-onnx-cgen. What that lacks or gets wrong is first written in other operators."""

import functools
import math
import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from rj_env.errors import InputError, needs_extra
from rj_env.networks.onnx_session import opened
from rj_training.export.steps.operators import aligned

_RECURRENT = ("RNN", "GRU", "LSTM")
_BUFFER = re.compile(r"^    ((\w+) tmp\w+((?:\[\d+\])*);)$", re.MULTILINE)
_HEXADECIMAL = re.compile(r"\b(0x[0-9a-f.]+p[+-]?\d+)(f?)")  # floats that C++ has had only since 2017
_BYTES = {"bool": 1, "float": 4, "int32_t": 4}  # the others take at most 8


def graph_words(content: bytes) -> tuple[dict[str, str], int]:
    """What the template c/graph.c.in leaves open, and the bytes of buffers that a call needs."""
    code = _generated(content)
    sizes = (
        _BYTES.get(kind, 8) * math.prod(map(int, re.findall(r"\d+", shape))) for _, kind, shape in _BUFFER.findall(code)
    )
    return {"graph": _BUFFER.sub(r"    RJ_BUFFER \1", code)}, sum(sizes)


def _generated(content: bytes) -> str:
    """The function `graph(position, scores[, value])` for one position, with no name that other files can see."""
    with needs_extra("c", "C for this bot"):
        from emx_onnx_cgen.compiler import Compiler, CompilerOptions

    model = _for_one_position(content)
    options = CompilerOptions(
        model_name="graph", restrict_arrays=False, large_temp_threshold_bytes=0, large_weight_threshold=0
    )
    try:
        code = Compiler(options).compile(model)
    except Exception as error:  # its errors have no common base
        cause = " ".join(str(error).split())[:300]
        raise InputError(f"emx-onnx-cgen cannot turn its graph into C ({cause}). Export it as ONNX.") from None
    code = re.sub(r"^extern const .*\n|^_Bool graph_load\(.*\n(.+\n)*?}\n", "", code, flags=re.MULTILINE)
    return _HEXADECIMAL.sub(_decimal, re.sub(r"^(?=const |void graph\()", "static ", code, flags=re.MULTILINE))


def _decimal(found: re.Match[str]) -> str:
    number = float.fromhex(found[1])
    return f"{np.float32(number)!s}f" if found[2] else repr(number)


def _for_one_position(content: bytes) -> onnx.ModelProto:
    """With every shape and constant worked out."""
    model = onnx.shape_inference.infer_shapes(_simplified(content), data_prop=True)
    _Rewriter(model.graph).rewrite()
    model = _simplified(model.SerializeToString())
    for node in model.graph.node:
        if node.op_type in _RECURRENT:  # all go forward by now, and the generator misreads that word
            node.attribute.remove(next(each for each in node.attribute if each.name == "direction"))
    del model.metadata_props[:]
    return model


def _simplified(content: bytes) -> onnx.ModelProto:
    with tempfile.TemporaryDirectory() as folder:
        opened(content, simplified=Path(folder, "graph.onnx"))
        model = onnx.load(Path(folder, "graph.onnx"))
    for unused in [each for each in model.opset_import if each.domain]:
        model.opset_import.remove(unused)
    return model


class _Rewriter:
    """Each operator's method gives the values that take the place of its outputs, or None to leave it."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self._graph, self._nodes = graph, list[onnx.NodeProto]()
        self._constants = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
        self._shapes = {name: constant.shape for name, constant in self._constants.items()} | {
            each.name: tuple(axis.dim_value for axis in each.type.tensor_type.shape.dim) for each in graph.value_info
        }

    def rewrite(self) -> None:
        methods: dict[str, Any] = {"Einsum": self._einsum, "Pad": self._pad, "Slice": self._slice}
        methods["ReduceLogSumExp"] = self._log_sum_exp
        methods |= {kind: functools.partial(self._recurrent, kind) for kind in _RECURRENT}
        for node in self._graph.node:
            method = methods.get(node.op_type)
            attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
            if results := method and method(*node.input, **attributes):
                ends = zip(results, node.output, strict=False)
                self._nodes += [helper.make_node("Identity", [new], [old]) for new, old in ends if old]
            else:
                self._nodes.append(node)
        del self._graph.node[:]
        self._graph.node.extend(self._nodes)

    def _einsum(self, *inputs: str, equation: bytes) -> list[str]:
        """The generator knows only a few equations."""
        places = [np.arange(math.prod(self._shapes[name])).reshape(self._shapes[name]) for name in inputs]
        places, summed = aligned(equation.decode(), places)
        factors = [self._op("Gather", self._op("Reshape", x, [-1]), at) for x, at in zip(inputs, places, strict=True)]
        product = functools.reduce(functools.partial(self._op, "Mul"), factors)
        return [self._op("ReduceSum", product, range(-summed, 0), keepdims=0) if summed else product]

    def _log_sum_exp(self, x: str, *axes: str, **attributes: Any) -> list[str]:
        """The generator does not take the largest number out first, and overflows."""

        def largest(**changed: int) -> str:
            top, limit = self._op("ReduceMax", x, *axes, **attributes | changed), np.finfo(np.float32).max
            return self._op("Clip", top, *(self._op("CastLike", each, top) for each in (-limit, limit)))  # ∞ − ∞ is NaN

        rest = self._op("ReduceLogSumExp", self._op("Sub", x, largest(keepdims=1)), *axes, **attributes)
        return [self._op("Add", rest, largest())]

    def _pad(self, x: str, pads: str, *others: str, **attributes: Any) -> list[str] | None:
        """A negative pad cuts."""
        if pads not in self._constants or self._constants[pads].min() >= 0 or len(others) > 1:
            return None
        before, after = np.minimum(self._constants[pads], 0).reshape(2, -1)
        cut = self._op("Slice", x, -before, self._shapes[x] + after)
        return [self._op("Pad", cut, np.maximum(self._constants[pads], 0), *others, **attributes)]

    def _slice(self, x: str, *inputs: str) -> list[str] | None:
        """The generator takes no negative step."""
        if len(inputs) < 4 or not set(inputs) <= self._constants.keys() or self._constants[inputs[3]].min() > 0:
            return None
        shape = self._shapes[x]
        for start, end, axis, step in zip(*(self._constants[name].tolist() for name in inputs), strict=True):
            x = self._op("Gather", x, range(shape[axis])[start:end:step], axis=axis)
        return [x]

    def _recurrent(self, kind: str, x: str, *others: str, direction: bytes, **attributes: Any) -> list[str] | None:
        """Both directions become two that go forward, since the generator gives a backward one's steps reversed."""
        if direction != b"bidirectional":
            return None
        if "activations" in attributes:  # torch gives both directions the same
            del attributes["activations"][len(attributes["activations"]) // 2 :]
        steps, halves = np.arange(self._shapes[x][0]), []
        for side, order in enumerate((steps, steps[::-1])):
            own = [name and self._op("Gather", name, [side]) for name in others]
            sequence = self._op(kind, self._op("Gather", x, order), *own, **attributes)
            states = [f"{sequence}/hidden", f"{sequence}/cell"][: 1 + (kind == "LSTM")]
            self._nodes[-1].output.extend(states)
            halves.append([self._op("Gather", sequence, order), *states])
        return [self._op("Concat", *both, axis=-3) for both in zip(*halves, strict=True)]

    def _op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """An input is a value's name, or else a float32 or integers."""
        output = f"c/{kind}{len(self._nodes)}"
        names = [value if isinstance(value, str) else f"{output}/{index}" for index, value in enumerate(inputs)]
        for name, value in zip(names, inputs, strict=True):
            if not isinstance(value, str):
                constant = np.asarray(value, np.float32 if isinstance(value, np.float32) else np.int64)
                self._graph.initializer.append(numpy_helper.from_array(constant, name))
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output
