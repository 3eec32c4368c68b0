"""A learner trains in a unit of its own. Its bot gives points still to come, or P(win) − P(loss)."""

import torch
from torch import nn

from rj_env.bots import PolicyBot
from rj_env.networks.network import WINS_A_POINT
from rj_training.networks import observed
from rj_training.networks.copying import name_of
from rj_training.networks.freezing import freeze
from rj_training.networks.weights import check_weights


def q_values(network: nn.Module, observations: torch.Tensor) -> torch.Tensor:
    """The position's value plus a part of each move's score, [n, 48]. Without a value, the scores alone."""
    given = network(observations)
    return given if isinstance(given, torch.Tensor) else _SCORE * given[0] + given[1].reshape(-1, 1)


_SCORE = 0.3  # moves differ by much less than positions do, so their part of Q learns better in a smaller unit


class InPoints(nn.Module):
    """A `network` that was trained on the environment's `reward` times `scale`, in the units that `freeze` takes.

    With `q`, it is read by `q_values`. The scores are then Q in points, or about that for the win, so
    that the bot samples at a temperature of one point. With `gamma` below 1 there are no values.
    """

    def __init__(self, network: nn.Module, reward: str, scale: float, *, q: bool = False, gamma: float = 1) -> None:
        super().__init__()
        self.network, self.reward, self.scale, self.q, self.has_values = network, reward, scale, q, gamma == 1
        self.original_name = name_of(network)

    def frozen(self) -> PolicyBot:
        check_weights(*self.parameters())
        return freeze(self, "win" if self.reward == "win" else "margin")

    def forward(self, observations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor | None]:
        if self.q:
            scores = q_values(self.network, observations) / self.scale
            values = scores.masked_fill(~observed.masks(observations), -1e4).amax(dim=1)
            scores = scores / WINS_A_POINT if self.reward == "win" else scores
        else:
            scores, values = self.network(observations)
            values = values.reshape(-1) / self.scale
        if not self.has_values:
            return scores, None
        if self.reward == "win":
            return scores, values.clamp(-1, 1)
        return scores, values - observed.margins(observations) if self.reward == "margin" else values
