"""Any torch module as a bot."""

import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import torch
from torch import nn

from rj_env.bots import PolicyBot
from rj_env.bots.recurrent import RecurrentNetworkBot
from rj_env.engine.stepping import REWARDS
from rj_env.errors import InputError, one_of, quoted
from rj_env.game import arrays
from rj_env.game.observation import Floats
from rj_env.networks.graph import GraphNetwork
from rj_env.networks.network import ObservationNetwork, Stored
from rj_env.units import Unit
from rj_training.networks import copying
from rj_training.networks.agent import Agent
from rj_training.networks.outputs import CONTRACT, BadWeightsError, check_network, checked_outputs, checked_turn

if TYPE_CHECKING:
    from rj_env.networks.onnx_graph import Tensor
    from rj_env.networks.onnx_rules import Board


def freeze(module: nn.Module, objective: str | None = None, show_rules: bool | None = None) -> Any:
    """A bot that plays the legal move which `module`, as it is now and in evaluation mode, scores highest.

    `module` takes observations [n, 112] to scores [n, 48], or to (scores, values [n]). Values are the mover's points
    still to come or, with `objective="win"`, P(win) − P(loss). An `Agent` knows its objective. It is left as it was.

    With `show_rules` it takes [n, 128]. By default its own attribute of that name decides, or else whether it fails
    on 112 numbers.

    The copy is in float32 on the CPU, and runs in torch. Compiled, scripted and half-precision modules work too. Saving
    turns it into an ONNX graph, which must agree with it on 250 positions. The file holds no code and no path, and the
    same weights give the same bytes. torch's older exporter is tried first, since its current one takes seconds. Only
    the older one reads a scripted module, and not its attention layers, so freeze one before scripting it.

    A module with a `first_state` has a memory, and gives a `RecurrentBot`, without values. It takes one turn's
    observations, rewards [n], new_games [n] as 0 or 1, and states [n, ...] to (scores, states). Its attribute `reward`
    names the rewards that it is told, by default "dense".
    """
    if not isinstance(module, nn.Module):
        raise InputError(f"freeze takes a torch module, not {quoted(module)}. {CONTRACT}.")
    if any(map(nn.parameter.is_lazy, module.parameters())):
        raise InputError(
            f"{copying.name_of(module)} has lazy layers with no weights yet. Call it once, then freeze it."
        )
    unit, score_unit = Unit.of("margin" if objective is None else objective), None
    if isinstance(module, Agent):
        if objective is not None and unit.objective != module.unit.objective:
            raise InputError(f"This Agent learns for the {module.unit.objective}. Leave out objective={objective!r}.")
        check_network(module)
        unit, score_unit = Unit(module.unit.objective), module.score_unit
    try:
        clone = copying.copied(module)
    except (TypeError, RuntimeError) as error:
        raise InputError(f"Cannot freeze {copying.name_of(module)}, as it cannot be copied: {error}") from error
    name = copying.name_of(clone)
    try:
        check_network(clone, limit=math.inf)
    except BadWeightsError:
        raise BadWeightsError(f"{name} has NaN or infinite weights") from None
    show_rules = getattr(module, "show_rules", None) if show_rules is None else show_rules
    if hasattr(clone, "first_state"):
        return _recurrent_bot(clone, show_rules).named(name)
    with copying.ApartFrom(module), copying.on_cpu(), torch.inference_mode(False):
        show_rules, (_, values) = _probed(functools.partial(checked_outputs, clone), show_rules)
    return PolicyBot(_ModuleNetwork(clone, None if values is None else unit, score_unit, show_rules)).named(name)


def _recurrent_bot(module: Any, show_rules: bool | None) -> RecurrentNetworkBot:
    from rj_training.networks.tracing import traced_turn

    def first_turn(observations: torch.Tensor) -> Any:
        rewards = torch.zeros(len(observations), dtype=torch.float32)
        return checked_turn(module, observations, rewards, rewards + 1, torch.stack([first] * len(observations)))

    with copying.on_cpu(), torch.inference_mode(False):
        try:
            first = torch.as_tensor(module.first_state, dtype=torch.float32).detach()
        except (TypeError, ValueError, RuntimeError):
            raise InputError("first_state must be one tensor. Stack the two parts of an LSTM's state.") from None
        show_rules, _ = _probed(first_turn, show_rules)
        reward = one_of("reward", getattr(module, "reward", "dense"), REWARDS)
        return RecurrentNetworkBot(traced_turn(module, first.numpy(), reward, show_rules))


def _probed(outputs: Callable[[torch.Tensor], Any], show_rules: bool | None) -> tuple[bool, Any]:
    """Whether a module is shown the rules, and its `outputs` for a few observations."""
    errors = []
    for shown in (False, True) if show_rules is None else (show_rules,):
        observations = torch.from_numpy(arrays.observe(arrays.openings(3), shown))
        try:
            return bool(shown), outputs(observations)
        except InputError as error:
            errors.append(error)
    raise next((error for error in errors if not error.__cause__), errors[0])  # that of the size which it ran on


class _ModuleNetwork(ObservationNetwork):
    """Runs in torch, so that making one costs only a copy. It becomes a graph when it is first saved or exported."""

    rows_at_once = 16

    def __init__(self, module: nn.Module, unit: Unit | None, score_unit: Unit | None, show_rules: bool) -> None:
        self._module, self.unit, self.score_unit, self.show_rules = module, unit, score_unit, show_rules

    def run(self, observations: Floats) -> tuple[Floats, Floats | None]:
        with copying.on_cpu():
            scores, values = checked_outputs(self._module, torch.from_numpy(observations))
        return scores.numpy(), None if values is None else values.numpy()

    def stored(self) -> Stored:
        return self._graph.stored()

    def onnx_scores(self, board: "Board") -> "Tensor":
        return self._graph.onnx_scores(board)

    def onnx_values(self, board: "Board") -> "Tensor":
        return self._graph.onnx_values(board)

    def onnx_bytes(self) -> bytes:
        return self._graph.onnx_bytes()

    @functools.cached_property
    def _graph(self) -> GraphNetwork:
        from rj_training.networks.tracing import traced  # onnx takes most of a second to import

        return traced(self._module, self)

    def __getstate__(self) -> dict[str, Any]:
        state = {key: value for key, value in vars(self).items() if key != "_graph"}
        return state | {"_module": copying.pickled(self._module)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _module=copying.unpickled(state["_module"]))
