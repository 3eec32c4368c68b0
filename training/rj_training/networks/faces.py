"""The six faces play alike but for their pips, so one small network serves them all, and they talk through their mean."""

from collections.abc import Sequence

import torch
from torch import nn

from rj_env.game.rules import ACTIONS, FACES
from rj_training.networks.observed import SLOTS

HIDDEN = [48, 96, 96]


class Network(nn.Module):
    """`hidden` gives the width of a face's state, and then that of each block's shared layer.

    States are [6, n, width]. With the faces first, summing them and adding to them runs over whole arrays.
    """

    def __init__(self, hidden: Sequence[int] = HIDDEN) -> None:
        super().__init__()
        width, *shared = hidden
        self.pips = nn.Buffer(torch.arange(1, FACES + 1).reshape(FACES, 1, 1) / 3.5, persistent=False)
        self.own, self.totals = nn.Linear(2 * SLOTS, width, bias=False), nn.Linear(SLOTS, width, bias=False)
        self.face = nn.Parameter(torch.randn(FACES, 1, width) * 0.1)
        self.blocks = nn.Sequential(*(Block(width, units) for units in shared))
        self.scores, self.value = nn.Linear(width, ACTIONS // FACES), nn.Linear(width, 1)
        for head in (self.scores, self.value):
            nn.init.normal_(head.weight, std=0.01)
            nn.init.zeros_(head.bias)

    def forward(self, observations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        slots = observations.reshape(-1, FACES + 1, SLOTS).transpose(0, 1)
        faces, totals = slots[:FACES], slots[FACES]
        plain, by_pips = (
            self.own.weight.T[:SLOTS],
            self.own.weight.T[SLOTS:],
        )  # of the slots, and of those times the pips
        states = (faces @ (plain + self.pips * by_pips)).add_(self.totals(totals)).add_(self.face)
        states = self.blocks(states.relu_())
        return self.scores(states).permute(1, 2, 0).flatten(1), self.value(states.sum(0) / FACES).squeeze(1)


class Block(nn.Module):
    """Each face hears a layer on the mean of all six, beside a linear map of its own state."""

    def __init__(self, width: int, units: int) -> None:
        super().__init__()
        self.own = nn.Linear(width, width, bias=False)
        self.shared = nn.Sequential(nn.Linear(width, units), nn.ReLU(), nn.Linear(units, width))

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        return states + (self.own(states) + self.shared(states.sum(0) / FACES)).relu_()
