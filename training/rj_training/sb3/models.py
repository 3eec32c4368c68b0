"""An SB3 model as a bot."""

import copy
import inspect
import os
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

from rj_env.bots import Bot, load_bot
from rj_env.bots.bot import Scores
from rj_env.bots.foreign import PredictingBot
from rj_env.errors import InputError, quoted
from rj_env.files import PathLike
from rj_env.game import arrays
from rj_env.game.arrays import Flags
from rj_env.game.observation import Floats
from rj_env.game.rules import PositionArray
from rj_training.networks import copying, freeze
from rj_training.networks.outputs import BadWeightsError, checked_outputs
from rj_training.sb3.internals import is_sb3s, predicts_as_sb3, without_environment
from rj_training.sb3.normalisers import NormaliserLike, normaliser_of
from rj_training.sb3.policy_network import PolicyNetwork, is_shown_rules, observation_keys


def as_bot(model: BaseAlgorithm | PathLike, normaliser: NormaliserLike = None) -> Bot:
    """A snapshot of an SB3 model, or of its `.zip`. Loading a `.zip` or a `.pkl` unpickles it, which can run code.

    The bot plays the model's best legal move in evaluation mode, and can be saved and exported. A model trained behind
    `VecNormalize` needs its statistics: from its own environment, from `normaliser`, or from the file that was saved
    with the `.zip`. `normaliser=False` says that there were none.

    - `NAME.zip` gets `NAME/vecnormalize.pkl`, as RL Zoo writes it, or `vecnormalize.pkl` beside it.
    - A checkpoint `rl_model_500_steps.zip` gets `rl_model_vecnormalize_500_steps.pkl`, never the final statistics.
    - A model that was loaded into a new environment, and is a DQN or was behind `VecNormalize`, cannot show whether it
      had a normaliser, so you must say.
    - One that had only its rewards normalised gets raw observations, as in training.
    - One that was saved without its statistics, or saw stacked frames or `NormalizeObservation`, is refused.
    """
    if isinstance(model, str | os.PathLike):
        name, path = os.fspath(model), Path(model).expanduser()
        policy, attributes = _load(path)
        player = policy
    elif isinstance(model, BaseAlgorithm):
        name, path, policy, attributes, player = type(model).__name__, None, model.policy, vars(model), model
    else:
        raise InputError(f"as_bot takes an SB3 model or the path of its .zip, not {quoted(model)}.")
    observation_keys(policy)
    statistics = normaliser_of(attributes, normaliser, path)
    if _chooses_in_its_own_way(player, policy):
        return _OwnChoice(player, statistics)._snapshot().named(name)
    try:
        return freeze(PolicyNetwork(policy, statistics)).named(name)
    except BadWeightsError:
        raise InputError(f"Cannot use {name}: a weight turned NaN or blew up. Use an earlier checkpoint.") from None


def follow(model: BaseAlgorithm) -> Bot:
    """A bot that plays with the model's weights as they change. `load_bot` makes these."""
    PolicyNetwork(model.policy, None)  # refuses what cannot play
    statistics = normaliser_of(vars(model), None)
    return (_OwnChoice if _chooses_in_its_own_way(model, model.policy) else _Following)(model, statistics)


class _Following(Bot):
    def __init__(self, model: BaseAlgorithm, normaliser: VecNormalize | None) -> None:
        self.model, self.normaliser, self.name = model, normaliser, type(model).__name__

    def scores(self, positions: PositionArray) -> Scores:
        network = PolicyNetwork(self.model.policy, self.normaliser)
        modes = [(part, part.training) for part in network.modules()]
        try:
            scores, _ = checked_outputs(
                network.eval(), torch.as_tensor(arrays.observe(positions, network.show_rules), device=self.model.device)
            )
        finally:
            for part, training in modes:
                part.training = training
        return np.where(arrays.masks(positions), scores.cpu().numpy(), -np.inf)

    def _snapshot(self) -> Bot:
        return as_bot(self.model, self.normaliser or False).named(self.name, self.seed)

    def __reduce__(self) -> Any:
        """A deep copy, here or in another process, would otherwise drag the model's environment along."""
        return load_bot, (self._snapshot(),)

    def __copy__(self) -> Bot:
        return _Following(self.model, self.normaliser)


class _OwnChoice(PredictingBot):
    """A model or a policy that has a `predict` of the user's own, so that no network says how it plays."""

    def __init__(self, player: Any, normaliser: VecNormalize | None) -> None:
        super().__init__(player)
        if is_shown_rules(player):
            raise InputError(
                f"{self.name} has a predict of its own, and such a model cannot yet be a bot with show_rules. "
                "Write a Bot whose scores call it on arrays.observe(positions, show_rules=True)."
            )
        self.normaliser = normaliser

    def _answer(self, observations: Floats, masks: Flags) -> Any:
        keys = observation_keys(self.model)
        seen: Any = observations if keys == [""] else dict(zip(keys, (observations, masks), strict=False))
        seen = self.normaliser.normalize_obs(seen) if self.normaliser else seen
        return super()._answer(seen, masks)

    def _snapshot(self) -> Bot:
        if isinstance(self.model, nn.Module):
            clone: Any = copying.copied(self.model)
        else:
            clone = without_environment(self.model)
            clone.policy = copying.copied(clone.policy)
        return _OwnChoice(clone, copy.deepcopy(self.normaliser)).named(self.name)


def _chooses_in_its_own_way(player: Any, policy: Any) -> bool:
    takes_masks = "action_masks" in inspect.signature(player.predict).parameters
    return takes_masks and not (is_sb3s(player.predict) and predicts_as_sb3(policy))


def _load(path: Path) -> tuple[Any, dict[str, Any]]:
    """The policy, and the model's attributes. A `.zip` does not name its algorithm, and playing needs none."""
    if not (path.is_file() and zipfile.is_zipfile(path)):
        raise InputError(f"Cannot load {path}: it is missing, cut short, or not a .zip that SB3 saved.")
    try:
        with copying.classes_untouched(), torch.random.fork_rng(devices=[]):
            attributes: Any
            attributes, weights, _ = load_from_zip_file(path, device="cpu")
            schedule = [lambda _: 0.0] if "policy.optimizer" in weights else []  # a policy builds its optimiser
            spaces = attributes["observation_space"], attributes["action_space"]
            policy = attributes["policy_class"](*spaces, *schedule, **attributes["policy_kwargs"])
        policy.load_state_dict(weights["policy"])
    except Exception as error:  # unpickling can raise anything
        raise InputError(f"Cannot load {path} as an SB3 model: {error!r}.") from None
    return policy, attributes
