"""An ONNX file as a bot. The file may hold standard operators and their weights, and nothing that reaches outside."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError, Message

from rj_env.bots.bot import Bot, Scores
from rj_env.errors import InputError, check_version, quoted
from rj_env.files import PathLike, read_bytes
from rj_env.game import arrays
from rj_env.game.rules import ACTIONS, FACES, Bytes

FORMAT = "rj-onnx"
FORMAT_VERSION = 1
MAX_BYTES = 256 * 10**6
INPUT = onnx.helper.make_tensor_value_info("position", onnx.TensorProto.INT64, ["batch", 3, 2, FACES])
OUTPUT = onnx.helper.make_tensor_value_info("scores", onnx.TensorProto.FLOAT, ["batch", ACTIONS])
ILLEGAL = -1e9  # no illegal move scores more

_STANDARD_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
_CHUNK = 64  # positions run at once; a value bot's look-ahead takes about 0.3 MB for each


class OnnxBot(Bot):
    """Plays the move that a file from `rj export` scores highest, on one thread."""

    def __init__(self, path: PathLike) -> None:
        content = read_bytes(path, "ONNX file", MAX_BYTES)
        self.name = str(path)
        try:
            self._model = OnnxModel(content)
        except InputError as error:
            raise InputError(f"Cannot load the ONNX file {path}. {error}") from None
        self.scores_are_margins = self._model.metadata.get("scores") == "margin"

    def scores(self, positions: Bytes) -> Scores:
        legal = arrays.masks(positions)
        try:
            return np.where(legal, self._model.run(positions), -np.inf)
        except InputError as error:
            raise InputError(f"Cannot play the ONNX file {self.name}. {error}") from None


class OnnxModel:
    """The content of an ONNX file, checked and opened in onnxruntime."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self.metadata = _checked_metadata(content)
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read on import; otherwise it reports to its makers
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4  # its errors reach the user once, as ours
        options.add_session_config_entry("session.load_model_format", "ONNX")  # the format that was checked
        try:
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"], enable_fallback=0)
        except Exception as error:  # onnxruntime's errors have no narrower base
            raise InputError(f"It is damaged, or too new for this onnxruntime ({_one_line(error)}).") from None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._content,)  # a session cannot be pickled or copied

    def run(self, positions: Bytes) -> Scores:
        """The file's output as it stands, float32 [n, 48]."""
        planes = arrays.planes(positions)
        scores = np.empty((len(planes), ACTIONS), np.float32)
        for start in range(0, len(planes), _CHUNK):
            chunk = planes[start : start + _CHUNK]
            try:
                [answer] = self._session.run([OUTPUT.name], {INPUT.name: chunk})
            except Exception as error:
                raise InputError(f"Its graph fails on {len(chunk)} positions ({_one_line(error)}).") from None
            if answer.shape != (len(chunk), ACTIONS):
                raise InputError(f"Its scores have the wrong shape: {answer.shape}, not ({len(chunk)}, {ACTIONS}).")
            scores[start : start + _CHUNK] = answer
        if np.isnan(scores).any() or np.isinf(scores[arrays.masks(positions)]).any():
            raise InputError("Its scores are NaN or infinite. Check the network's weights.")
        return scores


def _checked_metadata(content: bytes) -> dict[str, str]:
    try:
        model = onnx.ModelProto.FromString(content)
    except DecodeError:
        model = onnx.ModelProto()
    if not (model.HasField("graph") and model.opset_import):
        raise InputError("It is cut short, damaged, or not ONNX. Copy or export it again.")
    for part in _parts(model):
        if isinstance(part, onnx.TensorProto) and (part.external_data or part.data_location == part.EXTERNAL):
            raise InputError("It refers to external data, and a bot may not read other files. Save it as one file.")
        if isinstance(part, onnx.NodeProto) and part.domain not in _STANDARD_DOMAINS:
            raise InputError(f"It uses the custom operator domain {quoted(part.domain)}. Use standard operators only.")

    metadata = {entry.key: entry.value for entry in model.metadata_props}
    if metadata.get("format") != FORMAT:
        raise InputError("Its metadata does not mark it as a Rough Justice bot. `rj export` writes those.")
    check_version("format", metadata.get("format_version"), FORMAT_VERSION)

    weights = {tensor.name for tensor in model.graph.initializer}  # some writers list these as inputs too
    inputs = [value for value in model.graph.input if value.name not in weights]
    for what, values, wanted in (("input", inputs, INPUT), ("output", model.graph.output, OUTPUT)):
        if (found := ", ".join(map(_signature, values))) != _signature(wanted):
            raise InputError(f"It has the wrong shape: its {what} must be {_signature(wanted)}, not {quoted(found)}.")
    return metadata


def _parts(message: Message) -> Iterator[Message]:
    """Every message inside `message`. Going by no list of fields, it misses no subgraph, function or attribute."""
    for field, value in message.ListFields():
        if field.message_type:
            for part in [value] if isinstance(value, Message) else value:
                yield part
                yield from _parts(part)


def _signature(value: onnx.ValueInfoProto) -> str:
    """Such as "scores float[n, 48]", with n for a free axis."""
    tensor = value.type.tensor_type
    kinds = {number: name.lower() for name, number in onnx.TensorProto.DataType.items()}
    axes = ", ".join(str(axis.dim_value) if axis.dim_value > 0 else "n" for axis in tensor.shape.dim)
    return f"{value.name} {kinds.get(tensor.elem_type, 'unknown')}[{axes}]"


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())[:400]
