"""From a torch module to an ONNX graph that is shown to compute the same."""

import contextlib
import io
import logging
import threading
import warnings
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
import onnx
import torch
from torch import nn

from rj_env.errors import InputError
from rj_env.game import arrays
from rj_env.game.observation import Floats
from rj_env.game.rules import ACTIONS, PositionArray
from rj_env.networks import onnx_import
from rj_env.networks.agreement import check_agreement, sample_positions
from rj_env.networks.graph import GraphNetwork
from rj_env.networks.network import Network
from rj_env.networks.recurrent import RecurrentNetwork
from rj_training.networks import quick_export
from rj_training.networks.copying import deep_copy, name_of, on_cpu
from rj_training.networks.outputs import checked_turn, in_float32, scores_and_values

_SAMPLE_SIZE = 250  # a run keeps its bot every half minute, so this must be quick
_TURNS = 3
_OPSET = 18  # the oldest that the current exporter writes
_LOCK = threading.Lock()  # both exporters keep their state in globals
_DISAGREES = "Its graph disagrees with the module"
_ROWS_APART = "It must use no randomness in evaluation mode, and treat the rows of a batch apart."
_Graph = TypeVar("_Graph")


def traced(module: nn.Module, original: Network) -> GraphNetwork:
    """The graph of `module`, which is what `original` runs. The same weights give the same bytes."""
    positions = sample_positions(original.show_rules)[:_SAMPLE_SIZE]
    expected = _numbers(original, positions)
    if not np.isfinite(expected).all():
        raise InputError("Its scores of legal moves must be finite. Check its weights for NaN.")
    _compare(original, positions, expected, f"{name_of(module)} disagrees with itself", _ROWS_APART)

    def checked(model: onnx.ModelProto) -> GraphNetwork:
        graph = onnx_import.graph_network(model, original.objective)
        graph.score_unit = original.score_unit
        _compare(graph, positions, expected, _DISAGREES)
        return graph

    example = torch.from_numpy(arrays.observe(arrays.openings(3), original.show_rules))
    return _exported(module, _Outputs, (example,), checked)


def traced_turn(module: nn.Module, first_state: Floats, reward: str, show_rules: bool) -> RecurrentNetwork:
    """The graph of a recurrent `module`. It is tried on a few turns, so that its states are compared in use."""
    positions, random = sample_positions(show_rules)[:_SAMPLE_SIZE], np.random.default_rng(0)
    states, turns = np.repeat(first_state[None], len(positions), axis=0), []
    for turn in range(_TURNS):
        positions = random.permutation(positions)
        rewards, new_games = random.integers(-9, 10, len(positions)), random.random(len(positions)) < 0.5**turn
        told = [part.astype(np.float32) for part in (arrays.observe(positions, show_rules), rewards, new_games, states)]
        scores, states = (part.numpy() for part in checked_turn(module, *map(torch.tensor, told)))
        turns.append((positions, told, scores, states))

    def checked(model: onnx.ModelProto) -> RecurrentNetwork:
        graph = onnx_import.recurrent_network(model, first_state, reward)
        for positions, told, *expected in turns:
            for found, wanted in zip(graph.session.run(*told), expected, strict=True):
                check_agreement(found, wanted, positions, _DISAGREES, _ROWS_APART)
        return graph

    return _exported(module, _Turn, tuple(torch.tensor(part[:3]) for part in told), checked)


def _exported(
    module: nn.Module,
    wrapper: type["_Outputs"],
    examples: tuple[torch.Tensor, ...],
    checked: Callable[[onnx.ModelProto], _Graph],
) -> _Graph:
    """What the first exporter writes that can be `checked`."""
    scripted, name, reasons = quick_export.is_scripted(module), name_of(module), []
    for export in (quick_export.export, _export)[: 1 if scripted else 2]:
        try:
            with _LOCK, on_cpu(), warnings.catch_warnings(action="ignore"):  # of faults that are checked for
                model = export(wrapper(module), examples)
            return checked(model)
        except Exception as error:  # the exporters raise errors of every kind
            reasons.append(_first_cause(error))
    remedy = "Freeze the module as it was before scripting" if scripted else "Replace that step"
    raise InputError(
        f"torch cannot write {name} as ONNX. {' Its other exporter: '.join(dict.fromkeys(reasons))} {remedy}. "
        "Write x.shape[0] for len(x) and torch.where for an `if` on a tensor, and keep autocast outside the module."
    )


def _export(module: nn.Module, examples: tuple[torch.Tensor, ...]) -> onnx.ModelProto:
    """By torch's current exporter."""
    with _quiet():
        shapes = [{0: torch.export.Dim.DYNAMIC}] * len(examples)
        program = torch.export.export(module, examples, dynamic_shapes=shapes, strict=False)
        exported = torch.onnx.export(program, opset_version=_OPSET, dynamo=True, verbose=False)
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
            scores, values = scores_and_values(self.module, observations)
            scores = scores.reshape(-1, ACTIONS)  # a bare `squeeze` would drop a batch of one
            return tuple(each.float() for each in (scores, values) if each is not None)


class _Turn(_Outputs):
    def forward(  # type: ignore[override]
        self, observations: torch.Tensor, rewards: torch.Tensor, new_games: torch.Tensor, states: torch.Tensor
    ) -> tuple[torch.Tensor, ...]:
        with in_float32():
            scores, states = self.module(observations, rewards, new_games, states)
            unused = 0 * (rewards + new_games)[:, None]  # an exporter drops an input that nothing reads
            return scores.float() + unused, states.float()


def _numbers(network: Network, positions: PositionArray) -> np.ndarray:
    """The legal moves' scores, and then any value."""
    scores, values = network.evaluate(positions)
    assert scores is not None
    return np.column_stack([np.where(arrays.masks(positions), scores, 0), *([] if values is None else [values])])


def _compare(network: Network, positions: PositionArray, expected: np.ndarray, fault: str, advice: str = "") -> None:
    found = np.concatenate([_numbers(network, positions[:1]), _numbers(network, positions[1:])])  # two sizes of batch
    for columns in (slice(ACTIONS), slice(ACTIONS, None)):  # scores and values have scales of their own
        check_agreement(found[:, columns], expected[:, columns], positions, fault, advice)
