"""TD(λ): learn each position's value by self-play, and move by looking one move ahead.

Each round, the network plays both sides in compiled code and torch fits it to the targets from those games. A step is
one move by either side. Choosing that move evaluates every outcome of every legal move with the rules.
"""

from collections.abc import Iterator
from typing import Annotated, ClassVar, Self, cast

import torch
from pydantic import Field, model_validator
from torch import nn

from rj_env.bots import ValueBot
from rj_env.engine.batch import count_steps
from rj_env.game.rng import derived_seed
from rj_env.networks.rows_compiled import ROW_COUNT
from rj_env.networks.rows_games import self_play
from rj_training.config.values import BatchSize, Dice, NameOrNone, Positive, Real, Several, Share, Whole, Widths
from rj_training.networks.rows import Rows
from rj_training.runs import Progress, State
from rj_training.runs.learners import LearnerSettings


class Settings(LearnerSettings):
    step_meaning: ClassVar[str] = "one move by either side, chosen by looking at every outcome of every legal move"
    uses_rules: ClassVar[bool] = True
    bot_keys: ClassVar[tuple[str, ...]] = (*LearnerSettings.bot_keys, "grow_from")

    hidden: Widths = Field(default=[192, 64, 32])  # the summed rows, then the dense layers
    round_steps: BatchSize = 16_384
    batch_size: BatchSize = 1024
    epochs: Annotated[Whole, Field(ge=1, le=100)] = 1
    learning_rate: Positive = 3e-3  # decays linearly to zero
    trace: Share = 0.7  # λ
    random_moves: Share = 0.05
    temperature: Annotated[Real, Field(ge=0)] = 0.5  # in points; the other moves are drawn by softmax
    other_sizes: Share = 0.0  # the share of games with any of `other_dice` instead of `dice`
    other_dice: Annotated[list[Dice], Field(min_length=1, max_length=32), Several] = Field(default=["1..24"])
    grow_from: NameOrNone = None  # a bot whose values the network begins with

    @model_validator(mode="after")
    def _one_beginning(self) -> Self:
        if self.grow_from and self.start_from:
            raise ValueError("give grow_from or start_from, not both")
        return self

    def memory_needs(self) -> dict[str, float]:
        return {"hidden": super().memory_needs()["hidden"] + ROW_COUNT * self.hidden[0] * 40}

    def build_network(self) -> Rows:
        network = Rows(self.hidden, self.unit.objective)
        for bot in self.load_bots("grow_from"):
            network.grow_from(bot)
        return network

    def round_seed(self, steps: int) -> int:
        """The seeds that made the shipped networks."""
        return derived_seed(self.seed, steps)


def train(settings: Settings, state: State | None) -> Iterator[Progress]:
    network = cast(Rows, settings.new_network(state))
    optimiser = settings.new_optimiser(network, state, betas=(0.9, 0.99))
    playing = settings.model_dump(include={"dice", "other_sizes", "other_dice", "trace", "random_moves", "temperature"})
    steps = state["steps"] if state else 0
    curves: dict[str, float] = {}
    self_play(network.frozen(), 2, 0, **playing)  # compiles, before the clock starts

    def save() -> State:
        return {"steps": steps, "network": network.state_dict(), "optimiser": optimiser.state_dict()}

    while True:
        frozen = network.frozen()
        yield Progress(steps, ValueBot(frozen), curves, save)

        settings.begin_round(steps, optimiser)
        count = min(settings.round_steps, settings.steps - steps)
        examples = self_play(frozen, count, settings.round_seed(steps), **playing)
        picks, margins, targets = (torch.from_numpy(part).to(settings.device) for part in examples)
        count_steps(len(targets))  # the compiled games are no batch

        losses = []
        for _ in range(settings.epochs):
            for batch in torch.randperm(count).split(settings.batch_size):
                values = network(picks[batch], margins[batch])
                loss = nn.functional.mse_loss(values, targets[batch] / network.output_scale)
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                losses.append(loss.item())
        steps += count
        curves = {f"train/error_{settings.unit.name}": network.output_scale * (sum(losses) / len(losses)) ** 0.5}
