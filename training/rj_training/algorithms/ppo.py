"""PPO with action masks (sb3-contrib's MaskablePPO), by self-play. A step is one move by the learner."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Self

import torch
from pydantic import Field, model_validator
from sb3_contrib import MaskablePPO

from rj_training.config.values import BatchSize, Positive, Real, Share, Whole
from rj_training.runs import Progress, State
from rj_training.sb3.internals import ActorCriticPolicy
from rj_training.sb3.self_play import LearnersPool, SelfPlaySettings, self_play, training_games

_BYTES_A_STEP = 1400  # in SB3's rollout buffer, which holds it twice while it shuffles


class Settings(SelfPlaySettings):
    learning_rate: Positive = 3e-3
    rollout_steps: Annotated[Whole, Field(ge=2)] = 16  # in each game, between two updates
    batch_size: BatchSize = 1024
    epochs: Annotated[Whole, Field(ge=1, le=100)] = 2
    gae_lambda: Share = 0.6
    clip_range: Positive = 0.2
    entropy: Annotated[Real, Field(ge=0)] = 0.01

    @classmethod
    def dependent_defaults(cls, chosen: Mapping[str, str]) -> dict[str, Any]:
        return super().dependent_defaults(chosen) | ({} if cls.is_basic(chosen) else {"epochs": 1, "entropy": 0.03})

    def memory_needs(self) -> dict[str, float]:
        rollout = self.parallel_games * self.rollout_steps * _BYTES_A_STEP
        return super().memory_needs() | {"parallel_games and rollout_steps": rollout}

    @model_validator(mode="after")
    def _minibatches_fit(self) -> Self:
        if self.parallel_games * self.rollout_steps % self.batch_size == 1:
            raise ValueError("batch_size leaves a last minibatch of one step, which PPO cannot normalise")
        return self


def train(settings: Settings, state: State | None) -> Iterator[Progress]:
    torch.distributions.Distribution.set_default_validate_args(False)  # the run checks for NaN once a round instead
    network = settings.new_network(state)
    optimiser = settings.new_optimiser(network, state, eps=1e-5)

    pool = LearnersPool(settings, network, q=False)
    rollout = settings.parallel_games * settings.rollout_steps
    model = MaskablePPO(
        ActorCriticPolicy,
        training_games(settings, pool),
        n_steps=settings.rollout_steps,
        batch_size=min(settings.batch_size, rollout),
        n_epochs=settings.epochs,
        gamma=settings.gamma,
        gae_lambda=settings.gae_lambda,
        clip_range=settings.clip_range,
        ent_coef=settings.entropy,
        policy_kwargs={"network": network, "optimiser": optimiser},
        device=settings.device,
    )
    yield from self_play(model, network, pool, settings, state, rollout)
