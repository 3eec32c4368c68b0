"""A torch module with a memory becomes a bot file."""

import numpy as np
import pytest
import torch
from torch import nn

from rj_env import InputError, load_bot
from rj_env.bots.bot_file import from_bytes, to_bytes
from rj_env.game import arrays
from rj_training.networks import freeze


class WithCell(nn.Module):
    """It reads neither the rewards nor the new games."""

    def __init__(self, inputs=112):
        super().__init__()
        self.cell, self.head, self.first_state = nn.GRUCell(inputs, 8), nn.Linear(8, 48), nn.Parameter(torch.randn(8))

    def forward(self, observations, rewards, new_games, states):
        states = self.cell(observations, states)
        return self.head(states), states


class WithLSTM(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm, self.head, self.first_state = nn.LSTM(114, 8), nn.Linear(8, 48), torch.zeros(2, 8)

    def forward(self, observations, rewards, new_games, states):
        told = torch.cat([observations, rewards[:, None], new_games[:, None]], dim=1)
        units, (hidden, cell) = self.lstm(told[None], (states[None, :, 0], states[None, :, 1]))
        return self.head(units[0]), torch.stack([hidden[0], cell[0]], dim=1)


@pytest.mark.parametrize(("make", "shown"), [(WithCell, False), (lambda: WithCell(128), True), (WithLSTM, False)])
def test_its_file_plays_as_the_module_does(make, shown):
    torch.manual_seed(0)
    module = make()
    bot = from_bytes(to_bytes(load_bot(module)))
    states = np.stack([bot.first_state] * 9)
    own = torch.stack([module.first_state] * 9)
    for turn in range(3):
        positions = arrays.openings(9, 4, seed=turn, rules="family")
        seen, masks, rewards = arrays.observe(positions, shown), arrays.masks(positions), np.arange(9, dtype=np.float32)
        actions, states = bot.step(seen, masks, rewards, rewards > 4, states)
        scores, own = module(torch.tensor(seen), torch.tensor(rewards), torch.tensor(rewards > 4).float(), own)
        assert actions.tolist() == np.where(masks, scores.detach(), -np.inf).argmax(axis=1).tolist()
        assert states == pytest.approx(own.detach().numpy(), abs=1e-5)
    assert bot.show_rules == shown


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"first_state": torch.zeros(5)}, "WithCell fails"),
        ({"first_state": (torch.zeros(8), torch.zeros(8))}, "Stack the two parts"),
        ({"forward": lambda observations, *_: observations[:, :48]}, r"gives \[\[3, 48\]\]"),
        ({"reward": "points"}, "dense"),
    ],
)
def test_an_unfit_module_is_refused(changes, cause):
    module = WithCell()
    vars(module).update(changes)
    with pytest.raises(InputError, match=cause):
        freeze(module)
