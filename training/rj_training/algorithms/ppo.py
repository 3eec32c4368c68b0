"""PPO with action masks (sb3-contrib's MaskablePPO), by self-play. A step is one move by the learner."""

from collections.abc import Iterator
from typing import Annotated, Self

import torch
from pydantic import Field, model_validator
from sb3_contrib import MaskablePPO

from rj_env.bots import PolicyBot
from rj_training.runs import Progress, State
from rj_training.runs.settings import BatchSize, Positive, Real, Share, Whole
from rj_training.runs.weights import dense_layers
from rj_training.sb3.self_play import SelfPlayEnv, SelfPlaySettings, self_play

MAX_ROLLOUT = 1 << 22


class Settings(SelfPlaySettings):
    learning_rate: Positive = 3e-3
    rollout_steps: Annotated[Whole, Field(ge=2)] = 16  # in each game, between two updates
    batch_size: BatchSize = 1024
    epochs: Annotated[Whole, Field(ge=1, le=100)] = 2
    gae_lambda: Share = 0.6
    clip_range: Positive = 0.2
    entropy: Annotated[Real, Field(ge=0)] = 0.01

    @model_validator(mode="after")
    def _rollout_fits(self) -> Self:
        rollout = self.parallel_games * self.rollout_steps
        if rollout > MAX_ROLLOUT:
            raise ValueError(f"parallel_games × rollout_steps must be at most {MAX_ROLLOUT:,}")
        if rollout % self.batch_size == 1:
            raise ValueError("batch_size leaves a last minibatch of one step, which PPO cannot normalise")
        return self


def train(settings: Settings, state: State | None) -> Iterator[Progress]:
    torch.distributions.Distribution.set_default_validate_args(False)  # the run checks for NaN once a round instead
    env, rollout = SelfPlayEnv(settings), settings.parallel_games * settings.rollout_steps
    model = MaskablePPO(
        "MlpPolicy",
        env,
        n_steps=settings.rollout_steps,
        batch_size=min(settings.batch_size, rollout),
        n_epochs=settings.epochs,
        gamma=settings.gamma,
        gae_lambda=settings.gae_lambda,
        clip_range=settings.clip_range,
        ent_coef=settings.entropy,
        policy_kwargs={
            "net_arch": settings.hidden,
            "activation_fn": torch.nn.ReLU,
            "optimizer_kwargs": {"eps": 1e-5, "fused": True},
        },
        device=settings.device,
    )

    def snapshot() -> PolicyBot:
        return PolicyBot(dense_layers(model.policy.mlp_extractor.policy_net, model.policy.action_net))

    yield from self_play(model, env, settings, state, rollout, snapshot)
