"""Other people's players as bots: a plain function, or a model with SB3's `predict`."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from rj_env.bots.bot import Bot, Scores, certain
from rj_env.errors import InputError
from rj_env.game import arrays, observation
from rj_env.game.arrays import Flags
from rj_env.game.observation import Floats
from rj_env.game.rules import Bytes

Policy = Callable[[Floats, Flags], Any]


class FunctionBot(Bot):
    """`function(observations, masks) -> actions`, on float32 [n, 112] and bool [n, 48]. Its choice scores 1."""

    def __init__(self, function: Policy) -> None:
        self.function = function
        self.name = getattr(function, "__name__", type(function).__name__)

    def scores(self, positions: Bytes) -> Scores:
        answer = self.function(arrays.observe(positions), arrays.masks(positions))
        try:
            actions = arrays.legal_actions(positions, answer)
        except InputError as error:
            raise InputError(f"The policy {self.name} returned a bad move. {error}") from None
        return np.where(arrays.masks(positions), certain(actions), -np.inf)


class ModelPolicy:
    """An SB3 model as a function. It follows the model's weights as they change."""

    def __init__(self, model: Any, sample: bool) -> None:
        self.model, self.sample, self.__name__ = model, sample, type(model).__name__
        self.normaliser = normaliser_of(model)
        self.takes_masks = "action_masks" in inspect.signature(model.predict).parameters
        if getattr(getattr(model, "observation_space", None), "shape", (observation.SIZE,)) != (observation.SIZE,):
            raise InputError(
                f"The model observes {model.observation_space}, not this game's {observation.SIZE} floats."
            )
        if not (self.takes_masks or hasattr(model, "policy")):
            raise InputError(f"{self.__name__}.predict takes no action_masks. Pass a function (observations, masks).")

    def __call__(self, observations: Floats, masks: Flags) -> Any:
        if self.normaliser:
            observations = self.normaliser.normalize_obs(observations)
        if self.takes_masks:
            return self.model.predict(observations, action_masks=masks, deterministic=not self.sample)[0]
        # A model that knows no masks plays its best legal move.
        policy = self.model.policy
        tensor = policy.obs_to_tensor(observations)[0]
        scores = (
            policy.q_net(tensor) if hasattr(policy, "q_net") else policy.get_distribution(tensor).distribution.logits
        )
        return np.where(masks, scores.detach().cpu().numpy(), -np.inf).argmax(axis=1)


def normaliser_of(model: Any, given: Any = None) -> Any:
    """The `VecNormalize` whose observations an SB3 model was trained on, or None if it saw raw ones."""
    normaliser = given or getattr(model, "_vec_normalize_env", None)
    if normaliser is None and getattr(model, "_last_original_obs", None) is not None:
        last, original = model._last_obs, model._last_original_obs  # a saved model keeps both
        if last is None or not np.array_equal(last, original):
            raise InputError(
                "This model was trained behind VecNormalize, and its statistics are missing. "
                "Pass them with rj_training.sb3.as_bot(model, normaliser), or put vecnormalize.pkl beside the .zip."
            )
    return normaliser if normaliser is not None and normaliser.norm_obs else None
