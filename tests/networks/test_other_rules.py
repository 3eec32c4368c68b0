"""Networks on positions of any rules, whether or not they are shown them."""

import pickle

import numpy as np
import pytest
import torch
from torch import nn

from rj_env import InputError, load_bot
from rj_env.bots.bot_file import from_bytes, to_bytes
from rj_env.game import arrays, observation
from rj_env.networks.agreement import sample_positions
from rj_env.networks.network import Network
from rj_env.units import Unit
from rj_training.networks import MLP, Agent, Faces, freeze, q_values
from rj_training.networks.agent import margins_of, masks_of

POSITIONS = sample_positions(other_rules=True)[:200]
SEEN, LEGAL = torch.from_numpy(arrays.observe(POSITIONS, show_rules=True)), arrays.masks(POSITIONS)
FINISHED = arrays.pack(["-,-,w,-,-,-/-,-,-,-,-,- -/1 b bonus3-height2-points005961"])


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_the_mask_and_the_margin_follow_from_the_observation():
    assert SEEN[:, observation.HEIGHT_SLOT :].any(0).sum() == 3
    assert np.array_equal(masks_of(SEEN), LEGAL)
    assert np.array_equal(margins_of(SEEN), arrays.margins(POSITIONS))


@pytest.mark.parametrize("kind", [Faces, MLP])
def test_a_bot_that_is_shown_the_rules_keeps_its_q_values(kind):
    network = kind([16, 16], show_rules=True)
    bot = freeze(Agent(network, Unit.of_returns("dense"), q=True))
    expected = np.where(LEGAL, 20 * q_values(network, SEEN).detach().numpy(), -np.inf)
    for each in (bot, pickle.loads(pickle.dumps(bot)), from_bytes(to_bytes(bot))):
        assert each.network.show_rules and each.scores(POSITIONS) == pytest.approx(expected, abs=1e-4)
        assert each.values(POSITIONS) == pytest.approx(expected.max(axis=1) + arrays.margins(POSITIONS), abs=1e-4)
        assert each.values(FINISHED).tolist() == [-8]


def test_freeze_finds_the_size_unless_it_is_told():
    either = nn.Sequential(nn.Unflatten(1, (1, -1)), nn.AdaptiveAvgPool1d(48), nn.Flatten())
    modules = nn.Linear(112, 48), nn.Linear(128, 48), either
    assert [load_bot(module).network.show_rules for module in modules] == [False, True, False]
    assert freeze(either, show_rules=True).network.show_rules
    either.show_rules = True
    assert load_bot(either).network.show_rules
    with pytest.raises(InputError, match=r"with show_rules.*fails"):
        freeze(modules[0], show_rules=True)
    with pytest.raises(InputError, match=r"gives \[3, 47\]"):
        freeze(nn.Linear(128, 47))


def test_a_file_knows_whether_its_network_is_shown_the_rules():
    bots = [freeze(nn.Linear(size, 48)) for size in (112, 128)]
    loaded = [from_bytes(to_bytes(bot, {"show_rules": "a note"})) for bot in bots]
    assert [bot.network.show_rules for bot in loaded] == [False, True]
    assert loaded[1].scores(POSITIONS) == pytest.approx(bots[1].scores(POSITIONS), abs=1e-5)


def test_the_rows_network_looks_ahead_by_the_positions_rules():
    network = load_bot("expert").network
    assert network.move_values(POSITIONS) == pytest.approx(Network.move_values(network, POSITIONS), abs=1e-3)
    assert np.array_equal(np.isfinite(network.move_values(POSITIONS)), LEGAL)
    assert network.values(FINISHED).tolist() == [-8]


def test_faces_that_is_shown_the_rules_treats_faces_alike_but_for_their_points():
    network, order = Faces([16, 16], show_rules=True), [3, 0, 5, 1, 2, 4]
    for table in (network.situation, network.situation_by_points):
        nn.init.normal_(table)
    swapped = SEEN.clone()
    swapped[:, :96] = SEEN[:, :96].unflatten(1, (6, 16))[:, order].flatten(1)
    assert not torch.allclose(network.features(swapped), network.features(SEEN)[:, order], atol=1e-3)
    swapped[:, 112:118] = SEEN[:, 112:118][:, order]
    assert torch.allclose(network.features(swapped), network.features(SEEN)[:, order], atol=1e-5)
