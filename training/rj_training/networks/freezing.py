"""Any torch module as a bot."""

import functools
import math
from typing import TYPE_CHECKING, Any

import torch
from torch import nn

from rj_env.bots import PolicyBot
from rj_env.errors import InputError, one_of, quoted
from rj_env.game import arrays, observation
from rj_env.game.observation import Floats
from rj_env.game.rules import ACTIONS
from rj_env.networks.graph import GraphNetwork
from rj_env.networks.network import OBJECTIVES, ObservationNetwork, Stored
from rj_training.networks import copying
from rj_training.networks.tracing import traced
from rj_training.networks.weights import BadWeightsError, check_weights

if TYPE_CHECKING:
    from rj_env.networks.onnx_graph import Tensor
    from rj_env.networks.onnx_rules import Board

CONTRACT = f"A network takes observations [n, {observation.SIZE}] to scores [n, {ACTIONS}], or to (scores, values [n])"


def freeze(module: nn.Module, objective: str = "margin") -> PolicyBot:
    """A bot that plays the legal move which `module`, as it is now and in evaluation mode, scores highest.

    `module` takes observations [n, 112] to scores [n, 48], or to (scores, values [n]). Values are the mover's points
    still to come or, with `objective="win"`, P(win) − P(loss). It is left as it was.
    """
    if not isinstance(module, nn.Module):
        raise InputError(f"freeze takes a torch module, not {quoted(module)}. {CONTRACT}.")
    objective = one_of("objective", objective, OBJECTIVES)
    try:
        twin = copying.copied(module)
    except (TypeError, RuntimeError) as error:
        raise InputError(f"Cannot freeze {type(module).__name__}, as it cannot be copied: {error}") from error
    name = copying.name_of(twin)
    try:
        check_weights(*twin.parameters(), limit=math.inf)
    except BadWeightsError:
        raise BadWeightsError(f"{name} has NaN or infinite weights") from None
    has_values = outputs(twin, torch.from_numpy(arrays.observe(arrays.openings(3))))[1] is not None
    return PolicyBot(_ModuleNetwork(twin, objective if has_values else None)).named(name)


def outputs(module: nn.Module, observations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor | None]:
    """The module's scores and any values, checked against the contract."""
    count, name = len(observations), copying.name_of(module)
    try:
        with torch.no_grad():
            given = module(observations)
    except (RuntimeError, TypeError, IndexError, ValueError) as error:
        raise InputError(f"{CONTRACT}, but {name} fails: {error}") from error
    scores, values = given if isinstance(given, tuple | list) and len(given) == 2 else (given, None)
    if not (isinstance(scores, torch.Tensor) and isinstance(values, torch.Tensor | None)):
        raise InputError(f"{CONTRACT}, but {name} returns a {type(given).__name__} that is neither.")
    if scores.shape != (count, ACTIONS) or (values is not None and values.shape not in ((count,), (count, 1))):
        shapes = " and ".join(str(list(each.shape)) for each in (scores, values) if each is not None)
        raise InputError(f"{CONTRACT}, but for n = {count}, {name} gives {shapes}.")
    return scores.detach().float(), None if values is None else values.detach().float().reshape(count)


class _ModuleNetwork(ObservationNetwork):
    """Runs in torch, so that making one costs only a copy. It becomes a graph when it is first saved or exported."""

    rows_at_once = 16

    def __init__(self, module: nn.Module, objective: str | None) -> None:
        self._module, self.objective = module, objective

    def run(self, observations: Floats) -> tuple[Floats, Floats | None]:
        scores, values = outputs(self._module, torch.from_numpy(observations))
        return scores.numpy(), None if values is None else values.numpy()

    def stored(self) -> Stored:
        return self._graph.stored()

    def onnx_scores(self, board: "Board") -> "Tensor":
        return self._graph.onnx_scores(board)

    def onnx_bytes(self) -> bytes:
        return self._graph.onnx_bytes()

    @functools.cached_property
    def _graph(self) -> GraphNetwork:
        return traced(self._module, self)

    def __getstate__(self) -> dict[str, Any]:
        return {"module": copying.pickled(self._module), "objective": self.objective}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._module, self.objective = copying.unpickled(state["module"]), state["objective"]
