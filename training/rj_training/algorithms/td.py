"""TD(λ): learn each position's value by self-play, and move by looking one move ahead.

Each round, the network plays both sides and is then fitted to the targets from those games, all in compiled code. A
step is one move by either side. Choosing that move uses the rules, to value what every legal move leads to.
"""

import math
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar, Self, cast

import torch
from pydantic import Field, model_validator

from rj_env.bots import ValueBot
from rj_env.engine.batch import count_steps
from rj_env.networks.rows_compiled import ROW_COUNT
from rj_env.networks.rows_games import self_play
from rj_training.config.values import BatchSize, Dice, NameOrNone, Positive, Real, Several, Share, Whole, Widths
from rj_training.networks.rows import Rows
from rj_training.networks.rows_trainer import RowsTrainer
from rj_training.runs import Progress, State
from rj_training.runs.learners import LearnerSettings

# With `ramp_up`, a batch has this many examples for each unit of the square root of the steps so far.
_BATCH_GROWTH = 1.5
_LEAST_BATCH = 256
_BATCHES_A_ROUND = 12


class Settings(LearnerSettings):
    step_meaning: ClassVar[str] = "one move by either side, chosen by looking at what every legal move leads to"
    uses_rules: ClassVar[bool] = True
    bot_keys: ClassVar[tuple[str, ...]] = (*LearnerSettings.bot_keys, "grow_from")

    hidden: Widths = Field(default=[128, 32, 32])  # the summed rows, then the dense layers
    round_steps: BatchSize = 131_072
    batch_size: BatchSize = 8192
    ramp_up: bool = True  # whether rounds and batches begin small, and only grow to those sizes
    epochs: Annotated[Whole, Field(ge=1, le=100)] = 2
    learning_rate: Positive = 2e-3  # decays linearly to zero
    trace: Share = 0.7  # λ
    random_moves: Share = 0.05
    temperature: Annotated[Real, Field(ge=0)] = 0.5  # in points; the other moves are drawn by softmax
    other_sizes: Share = 0.0  # the share of games with any of `other_dice` instead of `dice`
    other_dice: Annotated[list[Dice], Field(min_length=1, max_length=32), Several] = Field(default=["1..24"])
    grow_from: NameOrNone = None  # a bot whose values the network begins with

    @model_validator(mode="before")
    @classmethod
    def _room_for_expert(cls, values: Any) -> Any:
        grows = isinstance(values, Mapping) and values.get("grow_from")
        return {"hidden": [192, 64, 32], **values} if grows else values

    @model_validator(mode="after")
    def _one_beginning(self) -> Self:
        if self.grow_from and self.start_from:
            raise ValueError("give grow_from or start_from, not both")
        return self

    def memory_needs(self) -> dict[str, float]:
        layers, rows = 5 * super().memory_needs()["hidden"], 80 * ROW_COUNT * self.hidden[0]  # with all their copies
        return {"hidden": layers + rows, "batch_size": 4 * self.batch_size * self.hidden[0]}

    def build_network(self) -> Rows:
        network = Rows(self.hidden, self.unit.objective)
        for bot in self.load_bots("grow_from"):
            network.grow_from(bot)
        return network

    def sizes(self, steps: int) -> tuple[int, int]:
        """Of the round that follows `steps`, and of its batches. The better it plays, the noisier is a gradient."""
        count = min(self.round_steps, self.steps - steps)
        if not self.ramp_up:
            return count, self.batch_size
        batch_size = max(_LEAST_BATCH, int(_BATCH_GROWTH * math.sqrt(steps)))
        return min(count, _BATCHES_A_ROUND * batch_size), min(self.batch_size, batch_size)


def train(settings: Settings, state: State | None) -> Iterator[Progress]:
    torch.set_num_threads(1)  # its idle threads would spin, on the cores that ours need
    network = cast(Rows, settings.new_network(state))
    optimiser = settings.new_optimiser(network, state, betas=(0.9, 0.99))
    trainer = RowsTrainer(network, optimiser, settings.threads)
    playing = settings.model_dump(
        include={"dice", "other_sizes", "other_dice", "trace", "random_moves", "temperature", "threads"}
    )
    steps = state["steps"] if state else 0
    curves: dict[str, float] = {}
    # A trainer that is thrown away compiles everything, before the clock starts.
    RowsTrainer(network, optimiser).fit(self_play(trainer.quantised(), 2, 0, **playing), 2)

    def save() -> State:
        trainer.write_back()
        return {"steps": steps, "network": network.state_dict(), "optimiser": optimiser.state_dict()}

    while True:
        yield Progress(steps, ValueBot(trainer.frozen()), curves, save)

        generator = settings.begin_round(steps, optimiser)
        count, batch_size = settings.sizes(steps)
        examples = self_play(trainer.quantised(), count, settings.round_seed(steps), **playing)
        count_steps(count)  # the compiled games are no batch

        errors = [trainer.fit(examples.shuffled(generator), batch_size) for _ in range(settings.epochs)]
        steps += count
        curves = {f"train/error_{settings.unit.name}": math.sqrt(sum(errors) / len(errors))}
