"""A bot from any network's scores: a policy's logits, or Q-values."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rj_env.bots.bot import Chances, Scores
from rj_env.bots.network_bot import NetworkBot
from rj_env.errors import InputError
from rj_env.game import arrays
from rj_env.game.rules import PositionArray
from rj_env.networks.dense import DenseNetwork, Normalisation
from rj_env.networks.layers import Layer
from rj_env.networks.network import Network


class PolicyBot(NetworkBot):
    """Plays the best score or, with `sample`, draws by their softmax.

    `layers` are dense ones from the observation to 48 scores, or else another bot's `network`.
    """

    def __init__(
        self,
        layers: Sequence[Layer] | Network,
        activation: str = "relu",
        normalisation: Normalisation | None = None,
        *,
        sample: bool = False,
    ) -> None:
        self.network = layers if isinstance(layers, Network) else DenseNetwork(layers, activation, normalisation)
        self.sample, self.score_unit = sample, self.network.score_unit
        if not self.network.gives_scores:
            raise InputError("A PolicyBot needs a network that gives scores, and this one gives only values.")

    # As they were given, for a bot of dense layers.
    layers = property(lambda self: self.network.layers)
    activation = property(lambda self: self.network.activation)
    normalisation = property(lambda self: self.network.normalisation)

    @property
    def options(self) -> dict[str, Any]:
        return {"sample": True} if self.sample else {}

    @property
    def reads_rules(self) -> bool:
        return self.show_rules or type(self).scores is not PolicyBot.scores

    def scores(self, positions: PositionArray) -> Scores:
        return np.where(arrays.masks(positions), self.network.scores(positions), -np.inf)

    def probabilities(self, positions: PositionArray) -> Chances:
        if not self.sample:
            return super().probabilities(positions)
        scores = self.scores(positions)
        weights = np.exp(scores - scores.max(axis=1, keepdims=True))
        return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float64)

    def always_plays_its_best(self) -> bool:
        return not self.sample and type(self).probabilities is PolicyBot.probabilities
