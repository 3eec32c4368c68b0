"""Networks on positions of any rules, whether or not they are shown them."""

import pickle

import numpy as np
import pytest
import safetensors.numpy
import torch
from torch import nn

from rj_env import InputError, load_bot
from rj_env.bots import PolicyBot
from rj_env.bots.bot_file import from_bytes, to_bytes
from rj_env.game import arrays, observation
from rj_env.networks import file
from rj_env.networks.agreement import sample_positions
from rj_env.networks.network import Network
from rj_env.units import Unit
from rj_training.networks import MLP, Agent, Faces, freeze, observed, q_values
from rj_training.networks.weights import dense_layers

POSITIONS = sample_positions(other_rules=True)[:200]
SEEN, LEGAL = torch.from_numpy(arrays.observe(POSITIONS, show_rules=True)), arrays.masks(POSITIONS)
FINISHED = arrays.pack(["-,-,w,-,-,-/-,-,-,-,-,- -/1 b bonus3-height2-points005961"])


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_the_mask_and_the_margin_follow_from_the_observation():
    assert SEEN[:, observation.HEIGHT_SLOT :].any(0).sum() == 3
    assert np.array_equal(observed.masks(SEEN), LEGAL)
    assert np.array_equal(observed.margins(SEEN), arrays.margins(POSITIONS))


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


def test_only_a_file_that_needs_the_rules_has_the_version_that_older_releases_refuse(monkeypatch):
    layers = [nn.Linear(size, 48) for size in (112, 128)]
    bots = [bot for layer in layers for bot in (PolicyBot(dense_layers(layer)), freeze(layer))]
    files = [to_bytes(bot, {"show_rules": "a note"}) for bot in bots]
    assert [from_bytes(content).network.show_rules for content in files] == [False, False, True, True]
    assert from_bytes(files[2]).scores(POSITIONS) == pytest.approx(bots[3].scores(POSITIONS), abs=1e-5)
    unmarked = {"format": "rj-bot", "format_version": "1", "observation_version": "0", "kind": "policy"}
    with pytest.raises(InputError, match="must take 112 inputs"):
        from_bytes(safetensors.numpy.save(safetensors.numpy.load(files[2]), unmarked | {"activation": "relu"}))
    monkeypatch.setattr(file, "FORMAT_VERSION", 2)
    assert all(map(from_bytes, files[:2]))
    for content in files[2:]:
        with pytest.raises(InputError, match="newer"):
            from_bytes(content)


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
