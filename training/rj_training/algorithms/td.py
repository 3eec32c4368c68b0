"""TD(λ): learn each position's value by self-play, and move by looking one move ahead.

Each round, the network plays both sides in compiled code and torch fits it to the targets from those games. A step is
one move by either side. Choosing that move evaluates every outcome of every legal move with the rules.
"""

import itertools
from collections.abc import Iterator
from typing import Annotated

import torch
from pydantic import Field
from torch import nn

from rj_env.bots import ValueBot
from rj_env.game.chance import derived_seed
from rj_env.game.rules import FACES, MAX_DICE
from rj_env.networks.rows import FEW, MANY, PAIRS, ValueNetwork
from rj_env.networks.rows_games import self_play
from rj_training import runs
from rj_training.runs import Progress, State
from rj_training.runs.settings import BatchSize, Positive, Real, Share, Whole, Widths
from rj_training.runs.weights import dense_layers, finite_array

POINTS = 10  # the unit in which the network predicts


class Settings(runs.Settings):
    hidden: Widths = Field(default=[192, 64, 32])  # the summed rows, then the dense layers
    round_steps: BatchSize = 16_384
    batch_size: BatchSize = 1024
    epochs: Annotated[Whole, Field(ge=1, le=100)] = 1
    learning_rate: Positive = 3e-3  # falls in a line to zero
    trace: Share = 0.7  # λ
    random_moves: Share = 0.05
    temperature: Annotated[Real, Field(ge=0)] = 0.5  # in points; the other moves are drawn by softmax
    other_sizes: Share = 0.0  # the share of games with 1 to 24 dice instead of `dice`


class Network(nn.Module):
    """The trainable form of a `ValueNetwork`.

    A row is the sum of a part of its own and of parts that it shares with related rows, above all the same situation
    on other faces. So a rare row starts from what its relatives have learned.
    """

    def __init__(self, hidden: list[int]) -> None:
        super().__init__()

        def part(*shape: int, spread: float = 0.03) -> nn.Parameter:
            return nn.Parameter(torch.randn(*shape, hidden[0]) * spread)

        self.joint, self.joint_shared = part(FACES, PAIRS, FEW * FEW, spread=0), part(2, PAIRS * FEW * FEW)
        self.pair, self.pair_shared = part(FACES, PAIRS, 1), part(2, PAIRS)
        self.loose, self.loose_shared = part(FACES, MANY * MANY, spread=0), part(2, MANY * MANY)
        self.totals, self.own_total = part(MAX_DICE, MAX_DICE, spread=0), part(MAX_DICE, 1)
        self.others_total = part(1, MAX_DICE)
        # A shared part has two terms: one alike for all faces, and one that grows with the pips.
        self.by_face = nn.Buffer(torch.stack([torch.ones(FACES) / 2, torch.arange(1, FACES + 1) / 3.5], dim=1))
        layers = [(nn.ReLU(), nn.Linear(*sizes)) for sizes in itertools.pairwise([*hidden, 1])]
        self.head = nn.Sequential(*itertools.chain(*layers))

    def rows(self) -> torch.Tensor:
        def with_shared(own: torch.Tensor, shared: torch.Tensor) -> torch.Tensor:
            return torch.addmm(own.flatten(1), self.by_face, shared.flatten(1)).view_as(own)

        joint = with_shared(self.joint, self.joint_shared) + with_shared(self.pair, self.pair_shared)
        parts = joint, with_shared(self.loose, self.loose_shared), self.totals + self.own_total + self.others_total
        return torch.cat([part.flatten(0, -2) for part in parts])

    def forward(self, picks: torch.Tensor) -> torch.Tensor:
        return self.head(nn.functional.embedding_bag(picks, self.rows(), mode="sum")).squeeze(1)

    def frozen(self) -> ValueNetwork:
        *layers, (weight, bias) = dense_layers(self.head)
        return ValueNetwork(finite_array(self.rows().half()), [*layers, (weight * POINTS, bias * POINTS)])


def train(settings: Settings, state: State | None) -> Iterator[Progress]:
    network = Network(settings.hidden).to(settings.device)
    optimiser = torch.optim.Adam(network.parameters(), betas=(0.9, 0.99), fused=True)
    steps = 0
    curves: dict[str, float] = {}
    if state:
        steps = state["steps"]
        network.load_state_dict(state["network"])
        optimiser.load_state_dict(state["optimiser"])

    def save() -> State:
        return {"steps": steps, "network": network.state_dict(), "optimiser": optimiser.state_dict()}

    while True:
        frozen = network.frozen()
        yield Progress(steps, ValueBot(frozen), curves, save)

        # All of a round's randomness comes from the seed and the step count, so resuming needs no more.
        seed = derived_seed(settings.seed, steps)
        count = min(settings.round_steps, settings.steps - steps)
        playing = settings.model_dump(include={"dice", "other_sizes", "trace", "random_moves", "temperature"})
        picks, targets = (torch.from_numpy(x).to(settings.device) for x in self_play(frozen, count, seed, **playing))

        optimiser.param_groups[0]["lr"] = settings.learning_rate * (1 - steps / settings.steps)
        shuffler, losses = torch.Generator().manual_seed(seed), []
        for _ in range(settings.epochs):
            for batch in torch.randperm(count, generator=shuffler).split(settings.batch_size):
                loss = nn.functional.mse_loss(network(picks[batch]), targets[batch] / POINTS)
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                losses.append(loss.item())
        steps += count
        curves = {"train/error_points": POINTS * (sum(losses) / len(losses)) ** 0.5}
