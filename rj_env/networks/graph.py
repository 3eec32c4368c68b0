"""Any architecture, as an ONNX graph from the observation to scores and maybe values. onnxruntime runs it."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Self

import numpy as np

from rj_env.errors import InputError, one_of
from rj_env.game import observation
from rj_env.game.observation import Floats
from rj_env.game.rules import ACTIONS
from rj_env.networks.layers import Layer, checked_layers
from rj_env.networks.network import ObservationNetwork, Stored
from rj_env.units import Unit

if TYPE_CHECKING:
    from rj_env.networks.onnx_graph import Tensor
    from rj_env.networks.onnx_rules import Board

INPUT, SCORES, VALUES = "observations", "scores", "values"
MAX_NODES = 20_000

_ACTIVATIONS = ("relu", "tanh")


class GraphNetwork(ObservationNetwork):
    """`content` is an ONNX model. It has the output "values" if, and only if, there is an `objective`."""

    KIND = "graph"
    rows_at_once = 4

    def __init__(
        self, content: bytes, objective: str | None, score_unit: Unit | None = None, show_rules: bool = False
    ) -> None:
        from rj_env.networks.onnx_session import Session, floats  # onnx is slow to import, and the ladder needs none

        self.unit = Unit.of(objective) if objective else None
        self.score_unit, self.show_rules = score_unit, show_rules
        outputs = [floats(SCORES, ACTIONS), *([floats(VALUES)] if self.objective else [])]
        self.session = Session(content, [floats(INPUT, observation.size(show_rules))], outputs, MAX_NODES)

    def run(self, observations: Floats) -> tuple[Floats, Floats | None]:
        scores, *values = self.session.run(observations)
        return scores, values[0] if values else None

    def onnx_scores(self, board: "Board") -> "Tensor":
        return self._included(board)[0]

    def onnx_values(self, board: "Board") -> "Tensor":
        assert self.unit
        return board.values(lambda _: self._included(board)[1], self.unit)

    def _included(self, board: "Board") -> list["Tensor"]:
        return board.graph.include(self.session.content, board.observations)

    def onnx_bytes(self) -> bytes:
        return self.session.content

    def stored(self) -> Stored:
        return Stored(self.KIND, {}, {"graph": np.frombuffer(self.session.content, np.uint8)})

    @classmethod
    def from_stored(cls, words: Mapping[str, str], tensors: dict[str, np.ndarray]) -> Self:
        return cls(take_graph(tensors), words["objective"] or None, show_rules=words["show_rules"] == "true")


def dense_network(layers: Sequence[Layer], activation: str) -> GraphNetwork:
    """Dense layers from the observation, with or without the rules, to 48 scores."""
    from rj_env.networks.onnx_graph import Graph  # onnx is slow to import
    from rj_env.networks.onnx_session import floats

    show_rules = len(layers) > 0 and np.shape(layers[0][0])[1:] == (observation.SIZE_WITH_RULES,)
    size, operator = observation.size(show_rules), one_of("activation", activation, _ACTIVATIONS).title()
    graph = Graph(floats(INPUT, size))
    scores = graph.input.through(checked_layers(layers, size, ACTIONS), operator)
    return GraphNetwork(graph.to_bytes([scores]), None, show_rules=show_rules)


def take_graph(tensors: dict[str, np.ndarray]) -> bytes:
    """Remove the ONNX model from a bot file's tensors."""
    if "graph" not in tensors:
        raise InputError("The network has the wrong shape: the tensor 'graph' is missing.")
    return tensors.pop("graph").tobytes()
