"""What the SB3 algorithms share: games against a pool of past selves, and a state that resumes exactly."""

import copy
import weakref
from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from stable_baselines3.common.logger import Logger
from torch import nn

from rj_env.bots import Bot, Pool
from rj_env.bots.pool import MAX_SIZE, Member
from rj_env.engine.batch import MARGIN_CHANGES
from rj_env.units import Unit
from rj_training.config.values import Count, Games, Names, Positive, Real, Section, Share, Whole
from rj_training.networks import Agent, freeze
from rj_training.networks.copying import deep_copy
from rj_training.runs import Progress, State
from rj_training.runs.learners import AnyNetworkSettings
from rj_training.sb3.callback import varying
from rj_training.sb3.internals import last_step, restore_last_step
from rj_training.sb3.vec_env import RoughJusticeVecEnv


class PoolSettings(Section):
    """See `rj_env.Pool`."""

    size: Annotated[Whole, Field(ge=0, le=MAX_SIZE)] = 8
    newest: Share = 0.5
    focus: Annotated[Real, Field(ge=0, le=10)] = 0
    fixed: Names = Field(default=[])
    keep_every: Count = 100_000  # steps between two past selves
    sample: bool = True  # whether the selves vary their moves


class SelfPlaySettings(AnyNetworkSettings):
    step_meaning: ClassVar[str] = "one move by the learner"
    bot_keys: ClassVar[tuple[str, ...]] = (*AnyNetworkSettings.bot_keys, "pool.fixed")

    network: str = "mlp"
    optimiser: str = "adam"
    parallel_games: Games = 512
    reward_scale: Positive  # by default, that of the other learners
    gamma: Share = 1.0  # the game is finite, and scored at its end
    learning_rate: Positive = 1.5e-3  # decays linearly to zero
    keep_values: bool = True  # in the bot. The dense reward then leaves out an opponent's opening move
    pool: PoolSettings = PoolSettings()

    @classmethod
    def dependent_defaults(cls, chosen: Mapping[str, str]) -> dict[str, Any]:
        defaults = super().dependent_defaults(chosen) | {"pool": {"sample": not cls.is_basic(chosen)}}
        return defaults | {"reward_scale": Unit.of_returns(chosen["reward"]).scale}

    @property
    def unit(self) -> Unit:
        return Unit.of_returns(self.reward, self.reward_scale)

    @property
    def has_values(self) -> bool:
        """Whether the bot keeps them. With a discount they are no expected result."""
        return self.keep_values and self.gamma == 1

    @staticmethod
    def is_basic(chosen: Mapping[str, str]) -> bool:
        """An mlp with Adam learns points too slowly to find endless rolling, so it needs no guard against that."""
        return (chosen["network"], chosen["optimiser"]) == ("mlp", "adam") and chosen["reward"] != "win"


class LearnersPool(Pool):
    """Its state holds a self as torch's weights. So none is exported, and each comes back exactly as it was."""

    def __init__(self, settings: SelfPlaySettings, network: nn.Module, *, q: bool) -> None:
        """The `network` gives logits or, with `q`, Q-values."""
        options = settings.pool
        super().__init__(
            settings.load_bots("pool.fixed"), size=options.size, newest=options.newest, focus=options.focus
        )
        self._settings, self._network, self.q = settings, network, q
        self._weights: weakref.WeakKeyDictionary[Bot, State] = weakref.WeakKeyDictionary()

    def add_learner(self, keep: bool = True) -> None:
        """Make the network as it is now the newest self."""
        self.add(self._frozen(self._network), keep=keep)

    def member_state(self, member: Member) -> State:
        return {"wins": member.wins, "weights": self._weights[member.bot]}

    def restored_member(self, saved: Mapping[str, Any]) -> Member:
        network = deep_copy(self._network)
        network.load_state_dict({key: torch.as_tensor(each) for key, each in saved["weights"].items()})
        return Member(self._frozen(network), saved["wins"])

    def _frozen(self, network: nn.Module) -> Bot:
        """A self, whose weights are kept for as long as it plays."""
        bot = freeze(Agent(network, self._settings.unit, q=self.q, values=False))
        bot = varying(bot, scores_are_logits=not self.q) if self._settings.pool.sample else bot
        self._weights[bot] = copy.deepcopy(network.state_dict())
        return bot


def training_games(settings: SelfPlaySettings, pool: Pool) -> RoughJusticeVecEnv:
    """An episode is one game whatever the `series`: a value is of one game, and these learners have no memory."""
    options = settings.model_dump(include={"dice", "rules", "show_rules", "reward_scale"})
    reward = MARGIN_CHANGES if settings.has_values and settings.unit.to_come else settings.reward
    return RoughJusticeVecEnv(settings.parallel_games, pool, reward=reward, illegal="raise", **options)


def self_play(
    model: Any,
    network: nn.Module,
    pool: LearnersPool,
    settings: SelfPlaySettings,
    state: State | None,
    round_steps: int,
    more_state: Callable[[], State] = dict,
) -> Iterator[Progress]:
    """Let `model` train `network` a round at a time, each against a pool that holds its latest self."""
    env, optimiser = model.env.unwrapped, model.policy.optimizer
    model.set_logger(Logger(None, []))
    pool.add_learner()
    env.seed(settings.games_seed // 2)
    model.learn(0)  # resets the games
    if state:
        model.num_timesteps = state["steps"]
        restore_last_step(model, state)
        env.restore(state["env"])

    def save() -> State:
        return more_state() | {
            "steps": model.num_timesteps,
            "network": network.state_dict(),
            "optimiser": optimiser.state_dict(),
            **last_step(model),
            "env": env.state(),
        }

    while True:
        steps, logged = model.num_timesteps, model.logger.name_to_value
        # The explained variance is NaN whenever the returns do not vary, which is no fault.
        curves = {key: float(value) for key, value in logged.items() if "explained" not in key or np.isfinite(value)}
        curves.pop("train/n_updates", None)  # SB3 counts these from the last start
        yield Progress(steps, Agent(network, settings.unit, q=pool.q, values=settings.has_values), curves, save)

        settings.begin_round(steps, optimiser)
        np.random.seed(settings.round_seed(steps) % 2**32)  # noqa: NPY002 - SB3 draws from this one too
        model.lr_schedule = lambda _: optimiser.param_groups[0]["lr"]
        model.learn(min(round_steps, settings.steps - steps), reset_num_timesteps=False, log_interval=None)
        every = settings.pool.keep_every
        pool.add_learner(keep=model.num_timesteps // every > steps // every)
