"""From the ONNX model that any framework wrote to a network of ours."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import external_data_helper, helper, inliner, numpy_helper, version_converter

from rj_env.errors import InputError, quoted
from rj_env.files import PathLike, read_bytes
from rj_env.game import arrays, observation
from rj_env.game.rules import ACTIONS
from rj_env.networks.agreement import check_agreement, sample_positions
from rj_env.networks.file import MAX_BYTES
from rj_env.networks.graph import INPUT, SCORES, VALUES, GraphNetwork
from rj_env.networks.onnx_graph import IR_VERSION, OPSET
from rj_env.networks.onnx_session import axes, fed_inputs, parsed, parts, signature
from rj_env.networks.recurrent import INPUTS, OUTPUTS, RecurrentNetwork

ModelLike = onnx.ModelProto | bytes | PathLike

_OPSETS = (OPSET, OPSET + 1)  # those that all the exports take
_SAMPLE_SIZE = 64  # positions
_ANY_BATCH = (
    "It must treat the rows of a batch of any size apart. Export it in evaluation mode with a free first axis: in "
    'torch dynamic_shapes=[{0: "batch"}], and in jax2onnx the shape ("batch", 112).'
)


def graph_network(source: ModelLike, objective: str | None) -> GraphNetwork:
    """Its second output is the values if there is an `objective`, and is otherwise left out."""
    model = _model(source)
    if objective and len(model.graph.output) < 2:
        raise InputError("It has no second output, for the values. Leave out the objective.")
    show_rules = _standardise(model, [INPUT], [SCORES, VALUES] if objective else [SCORES])
    network = GraphNetwork(model.SerializeToString(), objective, show_rules=show_rules)
    _check_rows_apart(network)
    return network


def recurrent_network(source: ModelLike, first_state: ArrayLike, reward: str) -> RecurrentNetwork:
    model = _model(source)
    show_rules = _standardise(model, INPUTS, OUTPUTS)
    network = RecurrentNetwork(model.SerializeToString(), first_state, reward, show_rules)
    random, first = np.random.default_rng(0), network.first_state
    rewards, new_games = random.integers(-1, 2, _SAMPLE_SIZE), random.random(_SAMPLE_SIZE) < 0.5
    _check_rows_apart(network, rewards, new_games, np.repeat(first[None], _SAMPLE_SIZE, axis=0))
    return network


def _model(source: ModelLike) -> onnx.ModelProto:
    """A copy, in one piece and in one of our opsets."""
    if isinstance(source, onnx.ModelProto | bytes):
        model = parsed(source if isinstance(source, bytes) else source.SerializeToString())
    elif isinstance(source, str | os.PathLike):
        model = parsed(read_bytes(path := Path(source).expanduser(), "ONNX file", MAX_BYTES))
        _read_companion(model, path)
    else:
        raise InputError(f"Give the path of an ONNX file, its bytes or an onnx.ModelProto, not {quoted(source)}.")
    # A model that cannot be converted may still play. If not, onnxruntime says why.
    with contextlib.suppress(RuntimeError, version_converter.ConvertError, onnx.checker.ValidationError):
        onnx.checker.check_model(model)
        model = inliner.inline_local_functions(model) if model.functions else model
        if _opset(model) not in _OPSETS:
            newer = {("", node.op_type) for node in model.graph.node if not onnx.defs.has(node.op_type, _OPSETS[-1])}
            spelled_out = inliner.inline_selected_functions(model, list(newer), inline_schema_functions=True)
            model = version_converter.convert_version(spelled_out, _OPSETS[-1])
    domains = {"", "ai.onnx", *(part.domain for part in parts(model) if isinstance(part, onnx.NodeProto))}
    for unused in [each for each in model.opset_import if each.domain not in domains]:
        model.opset_import.remove(unused)
    if _opset(model) in _OPSETS:
        model.ir_version = IR_VERSION
    return model


def _opset(model: onnx.ModelProto) -> int:
    return next((each.version for each in model.opset_import if each.domain in ("", "ai.onnx")), 0)


def _read_companion(model: onnx.ModelProto, path: Path) -> None:
    """torch and jax2onnx put the weights of NAME.onnx in NAME.onnx.data. A model may name no other file."""
    companion = path.with_name(f"{path.name}.data")
    tensors = (part for part in parts(model) if isinstance(part, onnx.TensorProto))
    for tensor in list(filter(external_data_helper.uses_external_data, tensors)):
        if [each.value for each in tensor.external_data if each.key == "location"] != [companion.name]:
            raise InputError(f"Its external data may lie only in {companion.name}. Save it as one file.")
        try:
            if companion.stat().st_size > MAX_BYTES:
                raise ValueError(f"It is larger than the limit of {MAX_BYTES / 1e6:g} MB.")
            external_data_helper.load_external_data_for_tensor(tensor, str(path.parent))
        except (OSError, ValueError, onnx.checker.ValidationError) as error:
            raise InputError(f"Cannot read its weights from {companion}: {error}") from None
        tensor.ClearField("data_location")
        tensor.ClearField("external_data")


def _standardise(model: onnx.ModelProto, inputs: Sequence[str], outputs: Sequence[str]) -> bool:
    """Give the ends our names and a free batch axis, and say whether it is shown the rules."""
    graph, fed = model.graph, fed_inputs(model)
    if len(fed) != len(inputs) or len(graph.output) < len(outputs) or not all(map(axes, fed)):
        raise InputError(
            f"It must lead from a batch of {', '.join(inputs)} to {', '.join(outputs)}, in that order, "
            f"but leads from {quoted(signature(fed))} to {quoted(signature(graph.output))}."
        )
    given = [output.name for output in graph.output[: len(outputs)]]
    names = _anonymised(model, dict(zip((each.name for each in fed), inputs, strict=True)))
    if size := axes(fed[0])[0].dim_value:
        _free_reshapes(graph, size)
    for each in fed:
        axes(each)[0].dim_param = "batch"
    ends = list(graph.output[: len(outputs)])
    for field in ("input", "output", "value_info"):
        graph.ClearField(field)
    graph.input.extend(fed)
    for end, old, name in zip(ends, given, outputs, strict=True):
        if name == VALUES:  # often [n, 1]
            graph.initializer.append(numpy_helper.from_array(np.array([-1]), "flat"))
        kind, others = ("Reshape", ["flat"]) if name == VALUES else ("Identity", [])
        graph.node.append(helper.make_node(kind, [names[old], *others], [name], name))
        shape = [axis.dim_value for axis in axes(end)[1:]]
        if name == VALUES or not (axes(end) and all(shape)):  # exporters may leave it open
            shape = {SCORES: [ACTIONS], VALUES: []}.get(name, [axis.dim_value for axis in axes(fed[-1])[1:]])
        graph.output.append(helper.make_tensor_value_info(name, end.type.tensor_type.elem_type, ["batch", *shape]))
    return axes(fed[0])[-1].dim_value == observation.SIZE_WITH_RULES


def _free_reshapes(graph: onnx.GraphProto, size: int) -> None:
    """A graph for batches of one `size` has that number in its shapes. In its place, −1 means the same there."""
    constants = {each.name: each for each in graph.initializer}
    constants |= {node.output[0]: node.attribute[0].t for node in graph.node if node.op_type == "Constant"}
    for node in graph.node:
        if node.op_type == "Reshape" and node.input[-1] in constants and constants[node.input[-1]].dims:
            first, *others = numpy_helper.to_array(constants[node.input[-1]]).tolist() or [None]
            if first == size and -1 not in others:
                node.input[-1] = f"{node.name}/shape"
                graph.initializer.append(numpy_helper.from_array(np.array([-1, *others]), node.input[-1]))


def _anonymised(model: onnx.ModelProto, kept: dict[str, str]) -> dict[str, str]:
    """Remove the writer's names and notes, which tell of the user's files and classes. Gives each name's new one."""
    names = {"": ""} | kept

    def renamed(name: str) -> str:
        return names.setdefault(name, f"t{len(names)}")

    for part in (model, *parts(model)):
        if isinstance(part, onnx.NodeProto):
            part.input[:], part.output[:] = list(map(renamed, part.input)), list(map(renamed, part.output))
            part.name = max(part.output, default="")
        elif isinstance(part, onnx.TensorProto | onnx.ValueInfoProto | onnx.GraphProto):
            part.name = renamed(part.name)
        for field in {"doc_string", "metadata_props"}.intersection(part.DESCRIPTOR.fields_by_name):
            part.ClearField(field)
    return names


def _check_rows_apart(network: GraphNetwork | RecurrentNetwork, *others: np.ndarray) -> None:
    positions = sample_positions(network.show_rules)[:_SAMPLE_SIZE]
    batch = [each.astype(np.float32) for each in (arrays.observe(positions, network.show_rules), *others)]
    try:
        whole = network.session.run(*batch)
        split = [network.session.run(*(each[rows] for each in batch)) for rows in (slice(1), slice(1, None))]
    except InputError as error:
        raise InputError(f"{_ANY_BATCH} {error}") from None
    for expected, *found in zip(whole, *split, strict=True):
        check_agreement(np.concatenate(found), expected, positions, "It disagrees with itself", _ANY_BATCH)
