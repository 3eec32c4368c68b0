"""Other people's players as bots: a function, or an object with `predict`."""

import copy
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from rj_env.bots.bot import Bot, Scores, certain
from rj_env.errors import InputError, prefixed
from rj_env.game import arrays
from rj_env.game.arrays import Flags
from rj_env.game.observation import Floats
from rj_env.game.rules import PositionArray
from rj_env.plugins import takes

Policy = Callable[[Floats, Flags], Any]


class FunctionBot(Bot):
    """`function(observations, masks) -> actions`, on float32 [n, 112 or 128] and bool [n, 48]. Its choice scores 1."""

    def __init__(self, function: Policy, show_rules: bool = False) -> None:
        self.function, self.show_rules = function, show_rules
        self.name = getattr(function, "__name__", type(function).__name__)
        if not takes(function, 2):
            raise InputError(f"The policy {self.name} must take two arguments: observations and masks.")

    @property
    def reads_rules(self) -> bool:
        return self.show_rules

    def scores(self, positions: PositionArray) -> Scores:
        answer = self._answer(arrays.observe(positions, self.show_rules), arrays.masks(positions))
        with prefixed(f"The policy {self.name} returned a bad move."):
            actions = arrays.checked_actions(positions, answer)
        return np.where(arrays.masks(positions), certain(actions), -np.inf)

    def _answer(self, observations: Floats, masks: Flags) -> Any:
        return self.function(observations, masks)


class PredictingBot(FunctionBot):
    """Any object with sb3-contrib's `predict(observations, action_masks, deterministic)`. It follows the object."""

    def __init__(self, model: Any, show_rules: bool = False) -> None:
        self.model, self.name, self.show_rules = model, type(model).__name__, show_rules
        if "action_masks" not in inspect.signature(model.predict).parameters:
            raise InputError(f"{self.name}.predict takes no action_masks. Pass a function (observations, masks).")

    def _answer(self, observations: Floats, masks: Flags) -> Any:
        return self.model.predict(observations, action_masks=masks, deterministic=True)[0]

    def _snapshot(self) -> Bot:
        return PredictingBot(copy.deepcopy(self.model), self.show_rules).named(self.name)
