"""What our learners share, as methods of their settings: the network, the optimiser, the games and the rounds."""

import itertools
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self, TypeVar

import numpy as np
import torch
from numpy.typing import ArrayLike
from pydantic import Field, field_validator, model_validator
from torch import nn

from rj_env.bots import Pool
from rj_env.bots.pool import checked_weights
from rj_env.engine.batch import MAX_SERIES, count_steps
from rj_env.errors import InputError, one_of, quoted
from rj_env.game import arrays, observation
from rj_env.game.families import Family
from rj_env.game.rng import derived_seed
from rj_env.game.rules import PositionArray
from rj_env.plugins import is_reference, reference_to, resolve, takes
from rj_env.units import Unit
from rj_training.config import merged
from rj_training.config.values import NameOrNone, Names, Positive, Real, Reward, Rules, Several, Whole, Widths
from rj_training.networks import MLP, Faces, Muon, copying
from rj_training.networks.outputs import CONTRACT, checked_outputs
from rj_training.runs.checkpoint import start_from
from rj_training.runs.games import LearnerGames, RecurrentGames
from rj_training.runs.settings import Settings, State

NETWORKS: dict[str, type[MLP | Faces]] = {"mlp": MLP, "faces": Faces}
OPTIMISERS = ("adam", "muon", "radam")
_BYTES_A_WEIGHT = 4 * 8  # itself, its gradient, the optimiser's two, and the copies in a bot and a checkpoint
_GAMES, _ROUNDS = 1, 2  # what a seed is derived for
_Games = TypeVar("_Games", bound=LearnerGames)


class LearnerSettings(Settings):
    """For a learner that trains a torch module of its own kind."""

    reward: Reward = "dense"
    hidden: Widths
    optimiser: str = "muon"
    start_from: NameOrNone = None
    learning_rate: Positive = 1e-3

    @classmethod
    def dependent_defaults(cls, chosen: Mapping[str, str]) -> dict[str, Any]:
        """The defaults that go with the `chosen` network, optimiser and reward."""
        return {}

    @model_validator(mode="before")
    @classmethod
    def _with_dependent_defaults(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        keys = cls.model_fields.keys() & {"network", "optimiser", "reward"}
        chosen = {key: str(values.get(key, cls.model_fields[key].default)).strip().lower() for key in keys}
        return merged(cls.dependent_defaults(chosen), values)

    @field_validator("optimiser")
    @classmethod
    def _known_optimiser(cls, name: str) -> str:
        return one_of("optimiser", name, OPTIMISERS)

    @property
    def unit(self) -> Unit:
        """Of the network's values. A reward times its `scale` is in that unit."""
        return Unit.of_returns(self.reward)

    @property
    def observation_size(self) -> int:
        return observation.size(self._shows_rules)

    @property
    def _shows_rules(self) -> bool:
        return False

    def memory_needs(self) -> dict[str, float]:
        weights = sum(a * b for a, b in itertools.pairwise([self.observation_size, *self.hidden]))
        return super().memory_needs() | {"hidden": weights * _BYTES_A_WEIGHT}

    def build_network(self) -> nn.Module:
        """The module that these settings name, with weights from torch's generator."""
        raise NotImplementedError

    def new_network(self, state: State | None = None) -> nn.Module:
        """`build_network` on the device, with the weights of `state["network"]`, or else those of `start_from`."""
        network = self.build_network().to(self.device)
        if state:
            copying.load_weights(network, state["network"])
        elif self.start_from:
            start_from(network, self.start_from)
        return network

    def new_optimiser(
        self, network: nn.Module, state: State | None = None, momentum: float = 0.95, **options: Any
    ) -> torch.optim.Optimizer:
        """With the state of `state["optimiser"]`. `momentum` is Muon's, and the other `options` are Adam's."""
        optimiser: torch.optim.Optimizer
        options.setdefault("lr", self.learning_rate)
        fused: dict[str, Any] = {"fused": True} | options
        if self.optimiser == "muon":
            optimiser = Muon(network, momentum, **fused)
        elif self.optimiser == "adam":
            optimiser = torch.optim.Adam(network.parameters(), **fused)
        else:
            optimiser = torch.optim.RAdam(network.parameters(), **options)
        if state:
            optimiser.load_state_dict(state["optimiser"])
        return optimiser

    def begin_round(self, steps: int, optimiser: torch.optim.Optimizer) -> np.random.Generator:
        """Decay the learning rate linearly, seed torch, and give a generator for the round that follows `steps`.

        All of a round's randomness then comes from the seed and the step count, so resuming needs no more.
        """
        for group in optimiser.param_groups:
            group["lr"] = self.learning_rate * (1 - steps / self.steps)
        torch.manual_seed(self.round_seed(steps))
        return np.random.default_rng(self.round_seed(steps))

    def round_seed(self, steps: int) -> int:
        return derived_seed(self.seed, _ROUNDS, steps)

    @property
    def games_seed(self) -> int:
        return derived_seed(self.seed, _GAMES)


class AnyNetworkSettings(LearnerSettings):
    """For a learner that takes any network and any rules. `hidden` sizes our networks; a user's own ignores it."""

    code_keys: ClassVar[tuple[str, ...]] = (*Settings.code_keys, "network")

    network: str = "faces"
    hidden: Widths = Field(default=[128, 128])
    rules: Rules = None  # without any, the published ones
    show_rules: bool = False
    series: Whole = Field(1, ge=1, le=MAX_SERIES)  # games under the same drawn rules

    @model_validator(mode="after")
    def _dice_fit_the_rules(self) -> Self:
        Family.read(self.rules, self.dice)
        return self

    @field_validator("network", mode="before")
    @classmethod
    def _known_network(cls, given: Any) -> str:
        name = reference_to(given) if callable(given) else str(given).strip()
        if name.lower() in NETWORKS:
            return name.lower()
        if not is_reference(name):
            raise ValueError(f"must be {', '.join(NETWORKS)}, or your own as module:callable")
        return name

    @classmethod
    def dependent_defaults(cls, chosen: Mapping[str, str]) -> dict[str, Any]:
        return {"hidden": list(NETWORKS[chosen["network"]].HIDDEN)} if chosen["network"] in NETWORKS else {}

    @property
    def _shows_rules(self) -> bool:
        return self.show_rules

    def match_options(self) -> dict[str, Any]:
        return {"dice": self.dice, "rules": self.rules, "series": self.series}

    def build_network(self) -> nn.Module:
        """A module from observations to (scores [n, 48], values [n]), and whatever else it gives."""
        if self.network in NETWORKS:
            return NETWORKS[self.network](self.hidden, self.show_rules)
        return _own_network(self.network, self.show_rules)


class NetworkSettings(AnyNetworkSettings):
    """The settings of a learner that takes any network, and plays itself or fixed opponents in a batch of games."""

    bot_keys: ClassVar[tuple[str, ...]] = (*Settings.bot_keys, "opponents")

    opponents: Names = Field(default=[])  # without any, it plays itself
    opponent_weights: Annotated[list[Real], Several] = Field(default=[])  # without any, all alike

    @model_validator(mode="after")
    def _a_weight_for_each_opponent(self) -> Self:
        if self.opponent_weights:
            if len(self.opponent_weights) != len(self.opponents):
                raise ValueError(
                    f"opponent_weights must have one number for each of the {len(self.opponents)} opponents, "
                    f"not {len(self.opponent_weights)}"
                )
            checked_weights(self.opponent_weights, self.opponents)
        return self

    def games(self, count: int, state: State | None = None) -> LearnerGames:
        """The batch of so many games that these settings ask for: seeded, or restored from `state["games"]`."""
        return self._games(LearnerGames, count, state)

    def recurrent_games(self, count: int, state: State | None = None) -> RecurrentGames:
        """`games` that also tell each seat what a `RecurrentBot` is told."""
        return self._games(RecurrentGames, count, state)

    def openings(self, count: int, seed: int | None = None) -> PositionArray:
        """The run's opening positions, [count, 32], for a learner that plays by `rj_env.game.arrays`."""
        return arrays.openings(count, self.dice, seed=self.games_seed if seed is None else seed, rules=self.rules)

    def play(self, positions: PositionArray, actions: ArrayLike, rolled: ArrayLike) -> PositionArray:
        """`arrays.play` for the moves that such a learner plays for real. These count as steps; a search's do not."""
        count_steps(len(positions))
        return arrays.play(positions, actions, rolled)

    def _games(self, kind: type[_Games], count: int, state: State | None) -> _Games:
        pool = Pool(self.load_bots("opponents"), weights=self.opponent_weights or None) if self.opponents else None
        options: dict[str, Any] = self.match_options() | {"reward": self.reward, "show_rules": self.show_rules}
        return kind(count, pool, self.games_seed, state["games"] if state else None, **options)


def _own_network(reference: str, show_rules: bool) -> nn.Module:
    """The module that `network=module:callable` names, checked before it is trained."""
    make = resolve(reference)
    if isinstance(make, nn.Module) or not takes(make, 0):
        raise InputError(f"network={reference} must name a class or a function that is called without arguments.")
    network = make()
    if not isinstance(network, nn.Module):
        raise InputError(f"network={reference} must give a torch module, not {quoted(network)}.")
    examples = torch.from_numpy(arrays.observe(arrays.openings(3), show_rules))
    if any(map(nn.parameter.is_lazy, network.parameters())):
        checked_outputs(network, examples)
    if checked_outputs(copying.copied(network), examples)[1] is None:
        raise InputError(f"{CONTRACT}. To learn it needs both, and {reference} gives no values.")
    vars(network)["show_rules"] = show_rules  # for `freeze`, since a module may accept both observations
    network.float()
    return network
