"""The walk through an ONNX graph that turns it into a `Program`, and the program's two files."""

import functools
import inspect
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from rj_env.errors import InputError, quoted
from rj_env.game import observation
from rj_env.networks.graph import INPUT
from rj_env.networks.onnx_session import opened
from rj_training.export.steps.operators import COMPUTING, MOVERS, OPERATORS
from rj_training.export.steps.program import Program, Tensor, UnsupportedError, view

OPSETS = range(13, 19)  # in which the operators mean what operators.py takes them to

_FUNCTIONS = Path(__file__).parents[1] / "page" / "engine" / "functions.js"
_RANDOM = ("Random", "Bernoulli", "Multinomial", "Dropout")


def translated(content: bytes, output: str) -> tuple[bytes, bytes]:
    """The steps, as JSON, and the constants that lead from one observation to `output` of an ONNX model."""
    model = onnx.ModelProto.FromString(content)
    walk = _Walk(model)
    walk.through(model.graph, [output])
    result = walk.program.even(walk.tensor(output).ravel())
    runs, constants = walk.program.constants()
    listing = {
        "size": walk.program.size,
        "constants": runs,
        "input": int(walk.program.input[0, 0]),
        "output": {"shape": result.shape, "view": view(result)},
        "steps": walk.program.steps,
    }
    return json.dumps(listing, separators=(",", ":")).encode(), constants


@functools.cache
def page_functions() -> frozenset[str]:
    """The operators that work number by number, from the one place that lists them."""
    return frozenset(re.findall(r"^  ([A-Z]\w*): \(", _FUNCTIONS.read_text(encoding="utf-8"), re.MULTILINE))


class _Walk:
    """Each value in the graph is a constant, worked out here, or else a tensor of the program."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self.program = Program(observation.SIZE)
        self._opset = next((each.version for each in model.opset_import if each.domain in ("", "ai.onnx")), 0)
        if self._opset not in OPSETS:
            raise InputError(f"Its graph has opset {self._opset}. Save the module again with `freeze` and `save_bot`.")
        self._constants: dict[str, np.ndarray] = {}
        self._tensors: dict[str, Tensor] = {INPUT: self.program.input}
        self._whole: set[str] = set()  # the tensors of integers
        graph = onnx.shape_inference.infer_shapes(model).graph
        self._types = {each.name: each.type.tensor_type.elem_type for each in (*graph.input, *graph.value_info)}
        self._types |= {each.name: each.data_type for each in graph.initializer}

    def through(self, graph: onnx.GraphProto, outputs: Iterable[str]) -> None:
        self._constants |= {each.name: numpy_helper.to_array(each) for each in graph.initializer}
        nodes, wanted = _needed(graph, outputs)
        for node in nodes:
            try:
                self._take(node)
                if missing := wanted.intersection(node.output) - self._constants.keys() - self._tensors.keys():
                    raise UnsupportedError(f"with its output number {list(node.output).index(min(missing)) + 1}")
            except UnsupportedError as error:
                what = f"{quoted(node.op_type)} {error}".strip()
                raise InputError(
                    f"The page lacks the ONNX operator {what}. Replace that step of the network, or export it as ONNX."
                ) from None

    def tensor(self, name: str) -> Tensor:
        """A constant gets its place in the memory only once a step needs it."""
        if name not in self._tensors:
            self._tensors[name] = self.program.constant(self._constants[name])
        return self._tensors[name]

    def _take(self, node: onnx.NodeProto) -> None:
        operator, inputs = node.op_type, list(node.input)
        varying = {name for name in inputs if name and name not in self._constants}
        if node.domain not in ("", "ai.onnx") or operator.startswith(_RANDOM):
            raise UnsupportedError
        if operator == "If" and not varying:
            self._branch(node)
        elif operator == "CastLike" and inputs[1] in self._types:
            self._take(helper.make_node("Cast", inputs[:1], node.output, to=self._types[inputs[1]]))
        elif any(_subgraphs(node)):
            raise UnsupportedError
        elif operator == "Constant" and node.attribute[0].name == "value":  # there are many, and this is quicker
            self._constants[node.output[0]] = numpy_helper.to_array(node.attribute[0].t)
        elif not varying or operator in ("Shape", "Size"):
            self._constants |= self._run(node, {name: self._tensors[name] for name in varying})
        elif operator in MOVERS and varying.isdisjoint(np.delete(inputs, MOVERS[operator])):
            self._move(node)
        else:
            self._compute(node)

    def _branch(self, node: onnx.NodeProto) -> None:
        """torch asks about shapes in this way, as in `squeeze`."""
        branch = helper.get_node_attr_value(node, "then_branch" if self._constants[node.input[0]] else "else_branch")
        self.through(branch, [output.name for output in branch.output])
        for inner, outer in zip(branch.output, node.output, strict=True):
            self._take(helper.make_node("Identity", [inner.name], [outer]))

    def _move(self, node: onnx.NodeProto) -> None:
        given, _ = self._attributes(node)
        _refuse(given, given.keys() & COMPUTING.get(node.op_type, ()))
        moved = self._run(node, {name: self.tensor(name) for name in node.input[MOVERS[node.op_type]] if name})
        self._tensors |= {name: addresses.astype(np.int64) for name, addresses in moved.items()}
        if self._is_whole(node.input[0]):
            self._whole.update(moved)

    def _compute(self, node: onnx.NodeProto) -> None:
        operator, program = node.op_type, self.program
        if operator not in OPERATORS and operator not in page_functions():
            raise UnsupportedError("with a size or an index that depends on the position" if operator in MOVERS else "")
        given, every = self._attributes(node)
        operands: list[Any] = [self.tensor(name) if name else None for name in node.input]
        if operator == "Cast":
            program.whole = helper.tensor_dtype_to_np_dtype(given["to"]).kind in "iu"
        else:
            program.whole = self._is_whole(node.input[{"Where": 1, "OneHot": 2}.get(operator, 0)])
        if program.whole or operator in ("ArgMax", "ArgMin"):
            self._whole.add(node.output[0])

        if operator in OPERATORS:
            _refuse(given, given.keys() - inspect.signature(OPERATORS[operator]).parameters)
            result = OPERATORS[operator](program, *operands, **given)
        else:
            result = program.map(operator, *operands, *(float(every[name]) for name in sorted(every)))
        self._tensors[node.output[0]] = np.asarray(result)

    def _is_whole(self, name: str) -> bool:
        return self._constants[name].dtype.kind in "iu" if name in self._constants else name in self._whole

    def _attributes(self, node: onnx.NodeProto) -> tuple[dict[str, Any], dict[str, Any]]:
        """Those that differ from their defaults, and all."""

        def read(attributes: Iterable[onnx.AttributeProto]) -> dict[str, Any]:
            values = {each.name: helper.get_attribute_value(each) for each in attributes if each.name}
            return {name: value.decode() if isinstance(value, bytes) else value for name, value in values.items()}

        schema = onnx.defs.get_schema(node.op_type, self._opset)
        defaults, given = read(each.default_value for each in schema.attributes.values()), read(node.attribute)
        return {name: value for name, value in given.items() if value != defaults.get(name)}, defaults | given

    def _run(self, node: onnx.NodeProto, tensors: dict[str, Tensor]) -> dict[str, np.ndarray]:
        """One node in onnxruntime, on constants, and on the addresses of `tensors` as if they were their numbers."""
        feeds = {
            name: np.asarray(tensors[name], np.float32) if name in tensors else self._constants[name]
            for name in filter(None, node.input)
        }
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(feed.dtype), feed.shape)
            for name, feed in feeds.items()
        ]
        outputs = list(filter(None, node.output))
        graph = helper.make_graph([node], "node", inputs, list(map(helper.make_empty_tensor_value_info, outputs)))
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", self._opset)], ir_version=8)
        try:
            results = opened(model.SerializeToString()).run(outputs, feeds)
        except Exception as error:  # onnxruntime's errors have no narrower base
            raise UnsupportedError(f"as it is used here ({' '.join(str(error).split())[:200]})") from None
        if not all(isinstance(result, np.ndarray) for result in results):  # a sequence
            raise UnsupportedError
        return dict(zip(outputs, results, strict=True))


def _refuse(attributes: dict[str, Any], lacking: set[str]) -> None:
    if lacking:
        raise UnsupportedError("with " + ", ".join(f"{name}={quoted(attributes[name])}" for name in sorted(lacking)))


def _needed(graph: onnx.GraphProto, outputs: Iterable[str]) -> tuple[list[onnx.NodeProto], set[str]]:
    """The nodes that `outputs` depend on, in order, and the values."""
    nodes, wanted = [], set(outputs)
    for node in reversed(graph.node):
        if not wanted.isdisjoint(node.output):
            nodes.append(node)
            wanted.update(filter(None, node.input))
            for inner in _subgraphs(node):
                wanted |= _needed(inner, [output.name for output in inner.output])[1]
    return nodes[::-1], wanted


def _subgraphs(node: onnx.NodeProto) -> Iterator[onnx.GraphProto]:
    return (attribute.g for attribute in node.attribute if attribute.HasField("g"))
