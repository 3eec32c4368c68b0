"""Running ONNX that anyone may have written. It may hold standard operators and weights, and nothing from outside."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError, Message

from rj_env.errors import InputError, quoted

_STANDARD_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")


def floats(name: str, *shape: int) -> onnx.ValueInfoProto:
    """An input or output with this shape after the batch."""
    return onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", *shape])


class Session:
    """A model with just these inputs and outputs, checked and opened in onnxruntime on one thread."""

    def __init__(
        self,
        content: bytes,
        inputs: Sequence[onnx.ValueInfoProto],
        outputs: Sequence[onnx.ValueInfoProto],
        max_nodes: int | None = None,
    ) -> None:
        model = _self_contained(content, max_nodes)
        self.content, self._inputs, self._outputs = content, inputs, outputs
        for what, found, wanted in (("input", fed_inputs(model), inputs), ("output", model.graph.output, outputs)):
            if signature(found) != signature(wanted):
                raise InputError(
                    f"It has the wrong shape: its {what} must be {signature(wanted)}, not {quoted(signature(found))}."
                )
        self._names = [value.name for value in inputs]
        self._shapes = {value.name: [axis.dim_value for axis in axes(value)[1:]] for value in outputs}
        self._session = opened(content)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.content, self._inputs, self._outputs)  # onnxruntime's cannot be pickled or copied

    def run(self, *batch: np.ndarray) -> list[np.ndarray]:
        count = len(batch[0])
        try:
            answers = self._session.run(list(self._shapes), dict(zip(self._names, batch, strict=True)))
        except Exception as error:
            raise InputError(f"Its graph fails on {count} positions ({_one_line(error)}).") from None
        for answer, (name, shape) in zip(answers, self._shapes.items(), strict=True):
            if answer.shape != (count, *shape):
                raise InputError(f"Its {name} have the wrong shape: {answer.shape}, not {(count, *shape)}.")
        return answers


def parts(message: Message) -> Iterator[Message]:
    """Every message inside `message`. Going by no list of fields, it misses no subgraph, function or attribute."""
    for field, value in message.ListFields():
        if field.message_type:
            for part in [value] if isinstance(value, Message) else value:
                yield part
                yield from parts(part)


def fed_inputs(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    weights = {tensor.name for tensor in model.graph.initializer}  # some writers list these as inputs too
    return [value for value in model.graph.input if value.name not in weights]


def parsed(content: bytes) -> onnx.ModelProto:
    try:
        model = onnx.ModelProto.FromString(content)
    except DecodeError:
        model = onnx.ModelProto()
    if not (model.HasField("graph") and model.opset_import):
        raise InputError("It is cut short, damaged, or not ONNX. Copy or export it again.")
    return model


def _self_contained(content: bytes, max_nodes: int | None) -> onnx.ModelProto:
    model, nodes = parsed(content), 0
    for part in parts(model):
        if isinstance(part, onnx.TensorProto) and (part.external_data or part.data_location == part.EXTERNAL):
            raise InputError("It refers to external data, and a bot may not read other files. Save it as one file.")
        if isinstance(part, onnx.NodeProto) and part.domain not in _STANDARD_DOMAINS:
            raise InputError(f"It uses the custom operator domain {quoted(part.domain)}. Use standard operators only.")
        nodes += isinstance(part, onnx.NodeProto)
        if max_nodes and nodes > max_nodes:
            raise InputError(f"Its graph has more than the limit of {max_nodes:,} operations.")
    return model


def opened(content: bytes, simplified: os.PathLike[str] | None = None) -> Any:
    """onnxruntime's own session, for a model that has been checked.

    It writes to `simplified` the model for a batch of one, in standard operators and with its constants folded.
    """
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read on import; otherwise it reports to its makers
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # its errors reach the user once, as ours
    options.add_session_config_entry("session.load_model_format", "ONNX")  # the format that was checked
    if simplified:
        options.add_free_dimension_override_by_name("batch", 1)
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = os.fspath(simplified)
    try:
        return onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"], enable_fallback=0)
    except Exception as error:  # onnxruntime's errors have no narrower base
        try:
            onnx.checker.check_model(content)
        except (onnx.checker.ValidationError, ValueError):
            raise InputError(f"It is damaged, or too new for this onnxruntime ({_one_line(error)}).") from None
        raise InputError(f"onnxruntime {onnxruntime.__version__} cannot run its graph ({_one_line(error)}).") from None


def axes(value: onnx.ValueInfoProto) -> Sequence[Any]:
    return value.type.tensor_type.shape.dim


def signature(values: Sequence[onnx.ValueInfoProto]) -> str:
    """Such as "scores float[n, 48]", with n for a free axis."""
    kinds = {number: name.lower() for name, number in onnx.TensorProto.DataType.items()}

    def described(value: onnx.ValueInfoProto) -> str:
        sizes = ", ".join(str(axis.dim_value) if axis.dim_value > 0 else "n" for axis in axes(value))
        return f"{value.name} {kinds.get(value.type.tensor_type.elem_type, 'unknown')}[{sizes}]"

    return ", ".join(map(described, values))


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())[:400]
