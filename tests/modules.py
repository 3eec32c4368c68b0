"""Networks of the kinds that researchers bring."""

import torch
from torch import nn


class Mine(nn.Module):
    """A convolution, attention, an embedding, both normalisations and dropout."""

    def __init__(self):
        super().__init__()
        self.place, self.convolution = nn.Embedding(7, 16), nn.Conv1d(16, 16, 3, padding=1)
        self.norm = nn.BatchNorm1d(16)
        self.encoder = nn.TransformerEncoderLayer(16, 2, 16, 0.1, "gelu", batch_first=True)
        self.scores, self.value = nn.Linear(112, 48), nn.Linear(112, 1)

    def forward(self, observations):
        blocks = observations.view(-1, 7, 16) + self.place(torch.arange(7, device=observations.device))
        blocks = self.norm(self.convolution(blocks.transpose(1, 2))).transpose(1, 2)
        units = self.encoder(blocks).flatten(1)
        return self.scores(units), self.value(units).squeeze(1)


class Small(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(112, 16), nn.BatchNorm1d(16), nn.Dropout(0.2), nn.SiLU())
        self.scores, self.value = nn.Linear(16, 48), nn.Linear(16, 1)

    def forward(self, observations):
        units = self.body(observations)
        return self.scores(units), self.value(units)


def scores_only():
    return nn.Linear(112, 48)
