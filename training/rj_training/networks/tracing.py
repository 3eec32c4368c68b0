"""From a torch module to an ONNX graph that is shown to compute the same."""

import contextlib
import io
import logging
import threading
import warnings
from collections.abc import Iterator

import numpy as np
import onnx
import torch
from torch import nn

from rj_env.errors import InputError
from rj_env.game import arrays
from rj_env.game.rules import ACTIONS, PositionArray
from rj_env.networks.agreement import check_agreement, sample_positions
from rj_env.networks.graph import INPUT, SCORES, VALUES, GraphNetwork
from rj_env.networks.network import Network
from rj_env.networks.onnx_graph import IR_VERSION
from rj_env.networks.onnx_session import floats, parts
from rj_training.networks import quick_export
from rj_training.networks.copying import deep_copy, name_of, on_cpu
from rj_training.networks.outputs import in_float32, scores_and_values

_SAMPLE_SIZE = 250  # a run keeps its bot every half minute, so this must be quick
_OPSET = 18  # the oldest that the current exporter writes
_LOCK = threading.Lock()  # both exporters keep their state in globals


def traced(module: nn.Module, original: Network) -> GraphNetwork:
    """The graph of `module`, which is what `original` runs. The same weights give the same bytes."""
    positions, name = sample_positions(original.show_rules)[:_SAMPLE_SIZE], name_of(module)
    expected = _numbers(original, positions)
    if not np.isfinite(expected).all():
        raise InputError("Its scores of legal moves must be finite. Check its weights for NaN.")
    outputs, reasons = [floats(SCORES, ACTIONS), floats(VALUES)][: 2 if original.unit else 1], []
    example = torch.from_numpy(arrays.observe(arrays.openings(3), original.show_rules))
    scripted = quick_export.is_scripted(module)
    for export in (quick_export.export, _export)[: 1 if scripted else 2]:
        try:
            with _LOCK, on_cpu(), warnings.catch_warnings(action="ignore"):  # of faults that are tested below
                model = export(_Outputs(module), example, [output.name for output in outputs])
            graph = GraphNetwork(_cleaned(model, outputs), original.objective, original.score_unit, original.show_rules)
            _compare(graph, positions, expected, "Its graph disagrees with the module")
            return graph
        except Exception as error:  # the exporters raise errors of every kind
            reasons.append(_first_cause(error))
        advice = "It must use no randomness in evaluation mode, and treat the rows of a batch apart."
        _compare(original, positions, expected, f"{name} disagrees with itself", advice)
    remedy = "Freeze the module as it was before scripting" if scripted else "Replace that step"
    raise InputError(
        f"torch cannot write {name} as ONNX. {' Its other exporter: '.join(dict.fromkeys(reasons))} {remedy}. "
        "Write x.shape[0] for len(x) and torch.where for an `if` on a tensor, and keep autocast outside the module."
    )


def _export(module: nn.Module, example: torch.Tensor, outputs: list[str]) -> onnx.ModelProto:
    """By torch's current exporter."""
    with _quiet():
        program = torch.export.export(module, (example,), dynamic_shapes=[{0: torch.export.Dim.DYNAMIC}], strict=False)
        exported = torch.onnx.export(
            program, input_names=[INPUT], output_names=outputs, opset_version=_OPSET, dynamo=True, verbose=False
        )
    assert exported is not None
    return exported.model_proto


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """The current exporter logs which libraries it misses, and prints its graph when it fails."""
    usual = logging.root.manager.disable
    logging.disable()
    try:
        with contextlib.redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(usual)


def _first_cause(error: BaseException) -> str:
    while error.__cause__:
        error = error.__cause__
    return (str(error).strip().partition("\n")[0][:300] or type(error).__name__).rstrip(". ") + "."


class _Outputs(nn.Module):
    """Of a copy, since an exporter leaves its own kind of tensor in a module that keeps an activation."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module, self.training = deep_copy(module), False

    def forward(self, observations: torch.Tensor) -> tuple[torch.Tensor, ...]:
        with in_float32():
            return tuple(each.float() for each in scores_and_values(self.module, observations) if each is not None)


def _cleaned(model: onnx.ModelProto, outputs: list[onnx.ValueInfoProto]) -> bytes:
    """Without torch's names and notes, which tell of the user's files and classes, and of earlier exports."""
    for field in ("output", "value_info"):
        model.graph.ClearField(field)
    model.graph.output.extend(outputs)
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"
    model.ir_version = IR_VERSION
    names = {name: name for name in ("", INPUT, *(output.name for output in outputs))}

    def renamed(name: str) -> str:
        return names.setdefault(name, f"t{len(names)}")

    for part in (model, *parts(model)):
        if isinstance(part, onnx.NodeProto):
            part.input[:], part.output[:] = list(map(renamed, part.input)), list(map(renamed, part.output))
            part.name = part.output[0]
        elif isinstance(part, onnx.TensorProto | onnx.ValueInfoProto | onnx.GraphProto):
            part.name = renamed(part.name)
        for field in {"doc_string", "metadata_props"}.intersection(part.DESCRIPTOR.fields_by_name):
            part.ClearField(field)
    return model.SerializeToString()


def _numbers(network: Network, positions: PositionArray) -> np.ndarray:
    """The legal moves' scores, and then any value."""
    scores, values = network.evaluate(positions)
    assert scores is not None
    return np.column_stack([np.where(arrays.masks(positions), scores, 0), *([] if values is None else [values])])


def _compare(network: Network, positions: PositionArray, expected: np.ndarray, fault: str, advice: str = "") -> None:
    found = np.concatenate([_numbers(network, positions[:1]), _numbers(network, positions[1:])])  # two sizes of batch
    for columns in (slice(ACTIONS), slice(ACTIONS, None)):  # scores and values have scales of their own
        check_agreement(found[:, columns], expected[:, columns], positions, fault, advice)
