"""Other people's players as bots: a plain function, or a model with SB3's `predict`."""

import copy
import inspect
from collections.abc import Callable
from typing import Any

import cloudpickle
import numpy as np

from rj_env.bots.bot import Bot, Scores, certain
from rj_env.errors import InputError
from rj_env.game import arrays, observation
from rj_env.game.arrays import Flags
from rj_env.game.observation import Floats
from rj_env.game.rules import ACTIONS, Bytes

Policy = Callable[[Floats, Flags], Any]


class FunctionBot(Bot):
    """`function(observations, masks) -> actions`, on float32 [n, 112] and bool [n, 48]. Its choice scores 1."""

    def __init__(self, function: Policy) -> None:
        self.function = function
        self.name = getattr(function, "__name__", type(function).__name__)
        try:
            inspect.signature(function).bind(None, None)
        except TypeError:
            raise InputError(f"The policy {self.name} must take two arguments: observations and masks.") from None
        except ValueError:
            pass  # compiled code may have no signature

    def scores(self, positions: Bytes) -> Scores:
        answer = self.function(arrays.observe(positions), arrays.masks(positions))
        try:
            actions = arrays.checked_actions(positions, answer)
        except InputError as error:
            raise InputError(f"The policy {self.name} returned a bad move. {error}") from None
        return np.where(arrays.masks(positions), certain(actions), -np.inf)


class ModelPolicy:
    """An SB3 model as a function. It follows the model's weights as they change."""

    def __init__(self, model: Any, normaliser: Any = None) -> None:
        check_spaces(model)
        self.model, self.__name__ = model, type(model).__name__
        self.normaliser = normaliser_of(model, normaliser)
        self.takes_masks = "action_masks" in inspect.signature(model.predict).parameters
        if not (self.takes_masks or hasattr(model, "policy")):
            raise InputError(f"{self.__name__}.predict takes no action_masks. Pass a function (observations, masks).")

    def frozen(self) -> "ModelPolicy":
        """With copies of today's weights and statistics. They are pickled, since torch refuses to deep-copy some."""
        twin = copy.copy(self)
        twin.model, twin.normaliser = copy.copy(self.model), copy.deepcopy(self.normaliser)
        if hasattr(self.model, "policy"):
            twin.model.policy = cloudpickle.loads(cloudpickle.dumps(self.model.policy))
        else:
            twin.model = copy.deepcopy(self.model)
        return twin

    def __call__(self, observations: Floats, masks: Flags) -> Any:
        if self.normaliser:
            observations = self.normaliser.normalize_obs(observations)
        if self.takes_masks:
            return self.model.predict(observations, action_masks=masks, deterministic=True)[0]
        # A model that knows no masks plays its best legal move.
        policy = self.model.policy
        tensor = policy.obs_to_tensor(observations)[0]
        scores = (
            policy.q_net(tensor) if hasattr(policy, "q_net") else policy.get_distribution(tensor).distribution.logits
        )
        return np.where(masks, scores.detach().cpu().numpy(), -np.inf).argmax(axis=1)


def snapshot(bot: Bot) -> Bot:
    """`bot`, cut loose from an SB3 model that goes on learning."""
    if isinstance(bot, FunctionBot) and isinstance(bot.function, ModelPolicy):
        return FunctionBot(bot.function.frozen()).named(bot.name)
    return bot


def check_spaces(model: Any) -> None:
    """Refuse a model that was trained on other observations or actions, such as stacked frames."""
    observed, actions = getattr(model, "observation_space", None), getattr(model, "action_space", None)
    if getattr(observed, "shape", (observation.SIZE,)) != (observation.SIZE,) or (
        actions is not None and getattr(actions, "n", None) != ACTIONS
    ):
        raise InputError(
            f"The model has the observations {observed} and the actions {actions}, "
            f"but a bot gets {observation.SIZE} floats and has {ACTIONS} actions."
        )
    if np.isinf(getattr(observed, "low", 0)).any():
        raise InputError(
            "The model's observations are unbounded, as behind Gymnasium's NormalizeObservation, and a bot gets raw "
            "ones. Pass a function (observations, masks) that rescales them and calls the model."
        )


def saw_normalised(model: Any) -> bool:
    """Whether an SB3 model's last observation, which its `.zip` keeps too, was rescaled: raw ones are in 32nds."""
    last = getattr(model, "_last_obs", None)
    return last is not None and bool(np.any(last * 32 % 1))


def normaliser_of(model: Any, given: Any = None) -> Any:
    """The `VecNormalize` whose observations an SB3 model was trained on, or None if it saw raw ones."""
    normaliser: Any = getattr(model, "_vec_normalize_env", None) if given is None else given
    # A new environment wipes the model's last observation, but not the raw copy that it keeps behind VecNormalize.
    moved = getattr(model, "_last_original_obs", None) is not None and model._last_obs is None
    rescales = normaliser is not None and normaliser.norm_obs
    if rescales and not (moved and normaliser.obs_rms.count < 1):
        return normaliser
    if saw_normalised(model) or (moved and (rescales or normaliser is None)):
        raise InputError(
            "This model was trained behind a normaliser, and its statistics are missing. Pass its "
            "VecNormalize to rj_training.sb3.as_bot(model, normaliser), or put vecnormalize.pkl beside the .zip."
        )
    return None
