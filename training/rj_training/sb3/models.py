"""An SB3 model as a bot."""

import copy
import inspect
import os
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.save_util import load_from_zip_file
from torch import nn

from rj_env.bots import Bot, RecurrentBot, load_bot
from rj_env.bots.bot import Scores
from rj_env.bots.foreign import PredictingBot
from rj_env.errors import InputError, quoted
from rj_env.files import PathLike
from rj_env.game import arrays
from rj_env.game.arrays import Flags
from rj_env.game.observation import Floats
from rj_env.game.rules import PositionArray
from rj_training.networks import copying, freeze
from rj_training.networks.outputs import BadWeightsError, checked_outputs, checked_turn
from rj_training.sb3.internals import is_sb3s, predicts_as_sb3, without_environment
from rj_training.sb3.normalisers import NormaliserLike, Statistics, statistics_of
from rj_training.sb3.policy_network import RecurrentPolicyNetwork, is_shown_rules, network_of, observation_keys


def as_bot(model: BaseAlgorithm | PathLike, normaliser: NormaliserLike = None) -> Bot:
    """A snapshot of an SB3 model, or of its `.zip`. Loading a `.zip` or a `.pkl` unpickles it, which can run code.

    The bot plays the model's best legal move in evaluation mode, and can be saved and exported. RecurrentPPO gives
    a `RecurrentBot`. The bot knows the dice and rules of the model's environment, which a `.zip` does not hold.

    A model trained behind `VecNormalize` needs its statistics: from its own environment, from `normaliser`, or from a
    file near the `.zip` that fits the last observation in it. `normaliser=False` says that there were none.

    - `NAME.zip` gets `vecnormalize.pkl` beside it, or `NAME/vecnormalize.pkl`, as RL Zoo writes it.
    - A checkpoint `rl_model_500_steps.zip` gets `rl_model_vecnormalize_500_steps.pkl`, never the final statistics.
    - A model that was loaded into a new environment, and is a DQN or was behind `VecNormalize`, cannot show whether it
      had a normaliser, so you must say.
    - One that had only its rewards normalised gets raw observations, as in training.
    - One that was saved without its statistics, or saw stacked frames or `NormalizeObservation`, is refused.
    """
    if isinstance(model, BaseAlgorithm):
        observation_keys(model)  # refuses a model of another game, before its observations are taken for normalised
        return _snapshot(model, statistics_of(vars(model), normaliser), type(model).__name__)
    if not isinstance(model, str | os.PathLike):
        raise InputError(f"as_bot takes an SB3 model or the path of its .zip, not {quoted(model)}.")
    policy, attributes = _load(path := Path(model).expanduser())
    observation_keys(policy)
    return _snapshot(policy, statistics_of(attributes, normaliser, path), os.fspath(model))


def follow(model: BaseAlgorithm) -> Bot:
    """A bot that plays with the model's weights as they change. `load_bot` makes these."""
    network = network_of(model.policy, {})  # refuses what cannot play
    statistics = statistics_of(vars(model), None)
    bot: Bot
    if isinstance(network, RecurrentPolicyNetwork):
        bot = _FollowingRecurrent(model, statistics, network.first_state)
    else:
        bot = (_OwnChoice if _chooses_in_its_own_way(model) else _Following)(model, statistics)
    return _knowing_its_game(bot, model)


def _snapshot(player: Any, statistics: dict[str, Statistics], name: str) -> Bot:
    """Of a model, or of the policy that a `.zip` holds."""
    try:
        if _chooses_in_its_own_way(player):
            bot = _OwnChoice(player, statistics)._snapshot()
        else:
            bot = freeze(network_of(getattr(player, "policy", player), statistics))
    except BadWeightsError:
        raise InputError(f"Cannot use {name}: a weight turned NaN or blew up. Use an earlier checkpoint.") from None
    return _knowing_its_game(bot, player).named(name)


def _knowing_its_game(bot: Bot, player: Any) -> Bot:
    """The dice and rules of the model's environments, if it still has them and they all agree."""
    env = getattr(player, "env", None)
    if env is None or getattr(env.unwrapped, "closed", False) or not (env.has_attr("dice") and env.has_attr("rules")):
        return bot
    games = set(zip(env.get_attr("dice"), env.get_attr("rules"), strict=True))
    return bot.with_learned(*games.pop()) if len(games) == 1 else bot


class _Following(Bot):
    def __init__(self, model: BaseAlgorithm, statistics: dict[str, Statistics]) -> None:
        self.model, self.statistics, self.name = model, statistics, type(model).__name__
        self.show_rules = is_shown_rules(model)

    @property
    def reads_rules(self) -> bool:
        return self.show_rules

    def scores(self, positions: PositionArray) -> Scores:
        scores, _ = self._run(checked_outputs, arrays.observe(positions, self.show_rules))
        return np.where(arrays.masks(positions), scores.cpu().numpy(), -np.inf)

    def _run(self, outputs: Callable[..., Any], *inputs: np.ndarray) -> Any:
        """The `outputs` of today's network in evaluation mode. The model is left in the mode that it was in."""
        network = network_of(self.model.policy, self.statistics)
        modes = [(part, part.training) for part in network.modules()]
        try:
            return outputs(network.eval(), *(torch.as_tensor(each).float().to(self.model.device) for each in inputs))
        finally:
            for part, training in modes:
                part.training = training

    def _snapshot(self) -> Bot:
        return _snapshot(self.model, self.statistics, self.name).named(self.name, self.seed)

    def __reduce__(self) -> Any:
        """A deep copy, here or in another process, would otherwise drag the model's environment along."""
        return load_bot, (self._snapshot(),)

    def __copy__(self) -> Bot:
        clone = object.__new__(type(self))
        vars(clone).update(vars(self))
        return clone


class _FollowingRecurrent(RecurrentBot, _Following):
    def __init__(self, model: BaseAlgorithm, statistics: dict[str, Statistics], first_state: Floats) -> None:
        RecurrentBot.__init__(self, self._step, first_state)
        _Following.__init__(self, model, statistics)

    def _step(self, observations: Floats, masks: Flags, *others: np.ndarray) -> tuple[np.ndarray, Floats]:
        scores, states = (part.cpu().numpy() for part in self._run(checked_turn, observations, *others))
        return np.where(masks, scores, -np.inf).argmax(axis=1), states


class _OwnChoice(PredictingBot):
    """A model or a policy that has a `predict` of the user's own, so that no network says how it plays."""

    def __init__(self, player: Any, statistics: dict[str, Statistics]) -> None:
        super().__init__(player, is_shown_rules(player))
        self.keys, self.statistics = observation_keys(player), statistics

    def _answer(self, observations: Floats, masks: Flags) -> Any:
        seen: Any = dict(zip(self.keys, (observations, masks), strict=False))
        seen |= {key: statistics.normalised(seen[key]) for key, statistics in self.statistics.items()}
        return super()._answer(seen.get("", seen), masks)

    def _snapshot(self) -> Bot:
        clone = self.named(self.name)
        clone.statistics = copy.deepcopy(self.statistics)
        if isinstance(self.model, nn.Module):
            clone.model = copying.copied(self.model)
        else:
            clone.model = without_environment(self.model)
            clone.model.policy = copying.copied(self.model.policy)
        return clone


def _chooses_in_its_own_way(player: Any) -> bool:
    takes_masks = "action_masks" in inspect.signature(player.predict).parameters
    return takes_masks and not (is_sb3s(player.predict) and predicts_as_sb3(getattr(player, "policy", player)))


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
