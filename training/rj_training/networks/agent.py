"""A learner trains in a unit of its own. Its bot gives points still to come, or P(win) − P(loss)."""

import torch
from torch import nn

from rj_env.game.observation import BLOCK, MARGIN_SLOT, MARGIN_UNIT
from rj_env.game.rules import FACES
from rj_env.units import WIN, Unit
from rj_training.networks.copying import name_of
from rj_training.networks.outputs import q_values, scores_and_values

_BELOW_ANY_Q = -1e4


class Agent(nn.Module):
    """A learner's live `network`, whose values or Q-values are in `unit`, in the form that `freeze` takes.

    Its scores are logits or, with `q`, its `q_values`. The bot's scores are then in points, or about that for the win,
    so that it samples at a temperature of one point. Give `values=False` if what it learns is no expected result, as
    with a discount.
    """

    def __init__(self, network: nn.Module, unit: Unit, *, q: bool = False, values: bool = True) -> None:
        super().__init__()
        self.network, self.unit, self.q, self.has_values = network, unit, q, values
        self.original_name, self.show_rules = name_of(network), getattr(network, "show_rules", None)
        self._point = Unit(unit.objective).point
        self.score_unit = unit._replace(scale=1 / self._point) if q and values else None

    def forward(self, observations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor | None]:
        if self.q:
            q = q_values(self.network, observations) / self.unit.scale
            values = q.masked_fill(~masks_of(observations), _BELOW_ANY_Q).amax(dim=1) if self.has_values else None
            scores, unit = q if self._point == 1 else q / self._point, self.unit.unscaled
        else:
            (scores, values), unit = scores_and_values(self.network, observations), self.unit
        if values is None or not self.has_values:
            return scores, None
        values = unit.estimated.converted(values, margins_of(observations), unit)
        return scores, values.clamp(-1, 1) if unit.estimated == WIN else values


def margins_of(observations: torch.Tensor) -> torch.Tensor:
    """The mover's margin as the board stands, [n]."""
    return observations[:, MARGIN_SLOT] * MARGIN_UNIT


def masks_of(observations: torch.Tensor) -> torch.Tensor:
    """Which actions are legal, bool [n, 48]. They follow from the observation, so a graph needs no other input."""
    quarters = observations[:, : FACES * BLOCK].reshape(-1, FACES, 4, 4).transpose(1, 2)  # 2 columns, 2 loose counts
    stackable, full, loose = quarters[:, :2, :, 0].abs(), quarters[:, :2, :, 3], quarters[:, 2:, :, 0]
    moves = loose * (1 - stackable - full), loose * stackable[:, :1], loose * stackable[:, 1:], loose
    return torch.cat(moves, dim=1).flatten(1) > 0.5
