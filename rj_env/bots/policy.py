"""A bot from a network that scores the actions of an observation: a policy's logits, or Q-values."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rj_env.bots.bot import Bot, Chances, Scores
from rj_env.errors import InputError, one_of
from rj_env.game import arrays, observation
from rj_env.game.observation import Floats
from rj_env.game.rules import ACTIONS, Bytes
from rj_env.networks.layers import ROWS, Layer, apply_layer, checked_layers, packed, padded_widths, round_up

ACTIVATIONS = ("relu", "tanh")


class Normalisation(NamedTuple):
    """The network sees `(observation - mean) / deviation`, clipped to ±`limit`. Each is [112]."""

    mean: Floats
    deviation: Floats
    limit: Floats


class PolicyBot(Bot):
    """Dense `layers` from the observation to 48 scores. Plays the best or, with `sample`, draws by their softmax."""

    def __init__(
        self,
        layers: Sequence[Layer],
        activation: str = "relu",
        normalisation: Normalisation | None = None,
        *,
        sample: bool = False,
    ) -> None:
        self.layers = checked_layers(layers, observation.SIZE, ACTIONS)
        self.activation = one_of("activation", activation, ACTIVATIONS)
        self.normalisation = normalisation and _checked(normalisation)
        self.sample = sample
        self._inputs = [observation.SIZE, *padded_widths(self.layers)]
        self._packed = [packed(layer, inputs) for layer, inputs in zip(self.layers, self._inputs, strict=False)]

    def scores(self, positions: Bytes) -> Scores:
        count, units = len(positions), arrays.observe(positions)
        if self.normalisation:
            mean, deviation, limit = self.normalisation
            with np.errstate(over="ignore"):
                units = np.clip((units - mean) / deviation, -limit, limit)
        units = np.concatenate([units, np.zeros((round_up(count, ROWS) - count, observation.SIZE), np.float32)])
        for index, layer in enumerate(self._packed, 1):
            activation = self.activation if index < len(self._packed) else None
            source, units = units, np.empty((len(units), self._inputs[index]), np.float32)
            floor = 0.0 if activation == "relu" else -np.inf
            apply_layer(layer, source.ravel(), units.ravel(), count, source.shape[1], floor)
            if activation == "tanh":
                np.tanh(units, out=units)
        return np.where(arrays.masks(positions), units[:count, :ACTIONS], -np.inf)

    def probabilities(self, positions: Bytes) -> Chances:
        if not self.sample:
            return super().probabilities(positions)
        scores = self.scores(positions)
        weights = np.exp(scores - scores.max(axis=1, keepdims=True))
        return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float64)

    def _always_plays_its_best(self) -> bool:
        return not self.sample and type(self).probabilities is PolicyBot.probabilities


def _checked(normalisation: Normalisation) -> Normalisation:
    with np.errstate(over="ignore"):
        copy = Normalisation(*(np.array(part, np.float32) for part in normalisation))
    if not all(part.shape == (observation.SIZE,) and np.isfinite(part).all() for part in copy):
        raise InputError(f"The observation's mean, deviation and limit must each be {observation.SIZE} finite numbers.")
    if min(copy.deviation.min(), copy.limit.min()) <= 0:
        raise InputError("The observation's deviation and limit must be positive.")
    return copy
