"""Dense ReLU layers: one stack for the scores and another for the value, as SB3 builds and starts them."""

import itertools
from collections.abc import Sequence

import torch
from torch import nn

from rj_env.game import observation
from rj_env.game.rules import ACTIONS

HIDDEN = [128, 128]


class Network(nn.Module):
    """`hidden` gives the widths of each stack's layers."""

    def __init__(self, hidden: Sequence[int] = HIDDEN) -> None:
        super().__init__()
        self.scoring, self.valuing = stack(hidden), stack(hidden)
        self.scores, self.value = nn.Linear(hidden[-1], ACTIONS), nn.Linear(hidden[-1], 1)
        for layer in self.modules():
            if isinstance(layer, nn.Linear):
                nn.init.orthogonal_(
                    layer.weight, 0.01 if layer is self.scores else 1 if layer is self.value else 2**0.5
                )
                nn.init.zeros_(layer.bias)

    def forward(self, observations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return self.scores(self.scoring(observations)), self.value(self.valuing(observations)).squeeze(1)


def stack(hidden: Sequence[int]) -> nn.Sequential:
    """From the observation through these layers, each with its ReLU."""
    layers = [(nn.Linear(*sizes), nn.ReLU()) for sizes in itertools.pairwise([observation.SIZE, *hidden])]
    return nn.Sequential(*itertools.chain(*layers))
