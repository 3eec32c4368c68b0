"""Writing an ONNX graph that leads to the scores, such as an exported bot's, as arithmetic on tensors."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike
from onnx import compose, helper, numpy_helper

from rj_env.game.rules import ACTIONS, FACES
from rj_env.networks.layers import Layer
from rj_env.networks.onnx_session import floats
from rj_env.version import __version__

INPUT = helper.make_tensor_value_info("position", onnx.TensorProto.INT64, ["batch", 3, 2, FACES])
OUTPUTS = [floats("scores", ACTIONS), floats("value")]
ILLEGAL = -1e9  # no illegal move scores more
OPSET = 17
IR_VERSION = 8  # the oldest that has this opset and the next, so that the most runtimes accept it


class Graph:
    """The nodes and weights so far. `input` is the position, unless another `source` is given."""

    def __init__(self, source: onnx.ValueInfoProto = INPUT) -> None:
        self._source = source
        self._nodes: list[onnx.NodeProto] = []
        self._weights: list[onnx.TensorProto] = []
        self._opset = OPSET  # or 18 with an included model of it; write only what means the same in both
        self._tables: dict[int, tuple[np.ndarray, Tensor]] = {}
        self._included: dict[tuple[bytes, str], list[Tensor]] = {}
        self.input = Tensor(self, source.name)

    def constant(self, values: ArrayLike) -> Tensor:
        """Integers become int64 and doubles float32, since ONNX never mixes types."""
        array = np.asarray(values)
        array = array.astype(np.int64 if array.dtype.kind == "i" else "f4" if array.dtype == "f8" else array.dtype)
        self._weights.append(numpy_helper.from_array(array, f"rj/constant{len(self._weights)}"))
        return Tensor(self, self._weights[-1].name)

    def table(self, halves: np.ndarray) -> Tensor:
        """Weights that the file holds at half precision, and only once."""
        if id(halves) not in self._tables:
            self._tables[id(halves)] = halves, self.constant(halves).cast(np.float32)
        return self._tables[id(halves)][1]

    def op(self, kind: str, *inputs: Operand, **attributes: Any) -> Tensor:
        """The result of one ONNX operator."""
        names = [(value if isinstance(value, Tensor) else self.constant(value)).name for value in inputs]
        output = f"rj/{kind}{len(self._nodes)}"
        # Older runtimes name a fused node after its parts, and refuse the clash if those have no names.
        self._nodes.append(helper.make_node(kind, names, [output], output, **attributes))
        return Tensor(self, output)

    def include(self, content: bytes, source: Tensor) -> list[Tensor]:
        """The outputs of another model, with `source` as its input. Asked again, it gives the same ones."""
        if (content, source.name) not in self._included:
            model = onnx.ModelProto.FromString(content)
            self._opset = max(OPSET, *(each.version for each in model.opset_import if not each.domain))
            other = compose.add_prefix_graph(model.graph, f"network{len(self._included) or ''}/")
            self._nodes += [helper.make_node("Identity", [source.name], [other.input[0].name]), *other.node]
            self._weights += other.initializer
            self._included[content, source.name] = [Tensor(self, output.name) for output in other.output]
        return self._included[content, source.name]

    def to_bytes(self, outputs: Sequence[Tensor], metadata: Mapping[str, str] | None = None) -> bytes:
        """The finished file, with the scores and maybe the value."""
        named = OUTPUTS[: len(outputs)]
        ends = [helper.make_node("Identity", [each.name], [to.name]) for each, to in zip(outputs, named, strict=True)]
        model = helper.make_model(
            helper.make_graph([*self._nodes, *ends], "rough_justice", [self._source], named, self._weights),
            opset_imports=[helper.make_opsetid("", self._opset)],
            ir_version=IR_VERSION,
        )
        if metadata:  # only an export has any: in a bot file, the same weights give the same bytes
            model.producer_name, model.producer_version = "rj-env", __version__
            helper.set_model_props(model, dict(metadata))
        return model.SerializeToString()


@dataclass(frozen=True)
class Tensor:
    """A value in a graph. Operators broadcast as in NumPy, and axis 0 is the batch."""

    graph: Graph
    name: str

    def op(self, kind: str, *others: Operand, **attributes: Any) -> Tensor:
        return self.graph.op(kind, self, *others, **attributes)

    def __add__(self, other: Operand) -> Tensor:
        return self.op("Add", other)

    def __sub__(self, other: Operand) -> Tensor:
        return self.op("Sub", other)

    def __mul__(self, other: Operand) -> Tensor:
        return self.op("Mul", other)

    def __truediv__(self, other: Operand) -> Tensor:
        return self.op("Div", other)

    def __gt__(self, other: Operand) -> Tensor:
        return self.op("Greater", other)

    def __and__(self, other: Operand) -> Tensor:
        return self.op("And", other)

    def cast(self, dtype: DTypeLike) -> Tensor:
        return self.op("Cast", to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def shaped(self, *shape: int) -> Tensor:
        """With this shape after the batch."""
        return self.op("Reshape", [0, *shape])

    def sum(self, axis: int) -> Tensor:
        return self.op("ReduceSum", [axis], keepdims=0)

    def take(self, indices: Operand) -> Tensor:
        """`self[:, indices]`."""
        return self.op("Gather", indices, axis=1)

    def look_up(self, table: Operand) -> Tensor:
        """`table[self]`."""
        return self.graph.op("Gather", table, self)

    def through(self, layers: Sequence[Layer], activation: str) -> Tensor:
        """Dense layers on the last axis, with the operator `activation` between them."""
        units = self
        for index, (weight, bias) in enumerate(layers):
            units = (units.op(activation) if index else units).op("MatMul", weight.T) + bias
        return units


Operand = Tensor | ArrayLike
