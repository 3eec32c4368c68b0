"""The trainable form of `td`'s network, which `rj_env.networks.rows` describes. `RowsTrainer` computes with it."""

import itertools
from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from rj_env.bots import Bot
from rj_env.errors import InputError
from rj_env.game.arrays import Ints
from rj_env.game.observation import Floats
from rj_env.game.rules import FACES, MAX_DICE
from rj_env.networks.rows import RowsNetwork
from rj_env.networks.rows_compiled import FEW, MANY, PAIRS
from rj_env.networks.rows_training import Links
from rj_env.units import WIN, Unit

_POINTS_TO_COME = Unit(to_come=True, scale=1 / 10)
_FIRST_SLOPE = 0.5  # for the win: it starts out believing that a lead helps


class Rows(nn.Module):
    """A row is the sum of a part of its own and of parts that it shares with related rows.

    Above all it shares with the same situation on other faces. So a rare row starts from what its relatives learned.
    """

    def __init__(self, hidden: Sequence[int], objective: str = "margin") -> None:
        super().__init__()
        for_win = self.for_win = Unit(objective) == WIN
        self.unit = WIN if for_win else _POINTS_TO_COME
        self.output_scale = 1 / self.unit.scale  # from its outputs to points or wins

        def part(*shape: int, spread: float = 0.03) -> nn.Parameter:
            return nn.Parameter(torch.randn(*shape, hidden[0]) * spread)

        self.joint, self.joint_shared = part(FACES, PAIRS, FEW * FEW, spread=0), part(2, PAIRS * FEW * FEW)
        self.pair, self.pair_shared = part(FACES, PAIRS, 1), part(2, PAIRS)
        self.loose, self.loose_shared = part(FACES, MANY * MANY, spread=0), part(2, MANY * MANY)
        self.totals, self.own_total = part(MAX_DICE, MAX_DICE, spread=0), part(MAX_DICE, 1)
        self.others_total = part(1, MAX_DICE)
        # A shared part has two terms: one alike for all faces, and one that grows with the pips.
        self.by_face = nn.Buffer(torch.stack([torch.ones(FACES) / 2, torch.arange(1, FACES + 1) / 3.5], dim=1))
        layers = [(nn.ReLU(), nn.Linear(*sizes)) for sizes in itertools.pairwise([*hidden, 2 if for_win else 1])]
        self.head = nn.Sequential(*itertools.chain(*layers))
        if for_win:
            nn.init.constant_(layers[-1][1].bias[1], _FIRST_SLOPE)

    def parts(self) -> list[nn.Parameter]:
        """The rows' own parts, in the order of the rows, and then the shared ones."""
        shared = self.joint_shared, self.loose_shared, self.pair, self.pair_shared, self.own_total, self.others_total
        return [self.joint, self.loose, self.totals, *shared]

    def links(self) -> Links:
        """What is added to what, by their numbers among all the `parts` end to end."""
        shapes = [part.shape[:-1] for part in self.parts()]
        counter = itertools.count()
        numbers = (np.fromiter(counter, np.int64, shape.numel()).reshape(shape) for shape in shapes)
        joint, loose, totals, joint_shared, loose_shared, pair, pair_shared, own_total, others_total = numbers

        def sharing(own: Ints, shared: Ints) -> tuple[Ints, Ints, Floats]:
            return own.reshape(FACES, -1).T[..., None], shared.T[:, None], self.by_face.numpy(force=True)

        sums: list[tuple[Ints, Ints, Floats | int]] = [
            sharing(pair, pair_shared),
            sharing(joint, joint_shared),
            (joint, pair, 1),
            sharing(loose, loose_shared),
            (totals, own_total, 1),
            (totals, others_total, 1),
        ]
        targets, sources, factors = np.hstack([np.reshape(np.broadcast_arrays(*each), (3, -1)) for each in sums])
        return Links(targets.astype(np.uint16), sources.astype(np.uint16), factors.astype(np.float32))

    def linears(self) -> list[nn.Linear]:
        return [each for each in self.head if isinstance(each, nn.Linear)]

    @torch.no_grad()
    def grow_from(self, bot: Bot) -> None:
        """Take on the values of a bot whose network of this kind fits inside this one.

        The added units keep their random inputs, and nothing reads them yet. An added layer passes its inputs on.
        """
        old, linears = getattr(bot, "network", None), self.linears()
        if not isinstance(old, RowsNetwork):
            raise InputError(f"grow_from must name a bot with td's network, such as expert-v1, not {bot.name}.")
        if old.objective != self.unit.objective:
            raise InputError(f"grow_from={bot.name} plays for the {old.objective}. Set reward={old.objective}.")
        *layers, (weight, bias) = old.layers
        sizes = [each.shape[1] for each, _ in old.layers]
        layers += [(np.eye(sizes[-1], dtype=np.float32), np.zeros(sizes[-1], np.float32))] * (len(linears) - len(sizes))
        layers.append((weight / np.float32(self.output_scale), bias / np.float32(self.output_scale)))
        too_wide = (each.shape[1] > new.in_features for (each, _), new in zip(layers, linears, strict=True))
        if len(layers) > len(linears) or any(too_wide):
            raise InputError(
                f"grow_from={bot.name} has hidden={','.join(map(str, sizes))}. "
                f"Give at least those sizes, and at least {sizes[-1]} for each further layer."
            )

        for (weight, bias), new in zip(layers, linears, strict=True):
            new.weight[: len(bias)] = 0
            new.weight[: len(bias), : weight.shape[1]] = torch.from_numpy(weight)
            new.bias[: len(bias)] = torch.from_numpy(bias)
        for part in self.parameters(recurse=False):
            part[..., : sizes[0]] = 0
        own = [part.view(-1, part.shape[-1])[:, : sizes[0]] for part in (self.joint, self.loose, self.totals)]
        for table, rows in zip(own, torch.from_numpy(old.rows).split(list(map(len, own))), strict=True):
            table.copy_(rows)
