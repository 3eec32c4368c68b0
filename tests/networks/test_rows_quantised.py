"""The quick look-ahead of `td`'s games, against the exact one of its bot."""

import itertools

import numpy as np
import pytest

from rj_env.bots.ladder import expert_network
from rj_env.game import arrays
from rj_env.game.rules import FIRST_ROLL
from rj_env.networks.rows import RowsNetwork
from rj_env.networks.rows_compiled import ROW_COUNT
from rj_env.networks.rows_quantised import look_ahead, quantised, scratch_for
from tests.positions import played

POSITIONS = np.concatenate([played(dice, 12) for dice in (2, 12, 24)])
POSITIONS = POSITIONS[arrays.masks(POSITIONS).any(axis=1)]


def quick(network):
    rows = np.pad(network.rows.astype(np.float32), [(0, 0), (0, -network.rows.shape[1] % 32)])
    return quantised(rows.reshape(ROW_COUNT, -1, 16).swapaxes(0, 1), network.layers, network.unit.estimated)


def looked_ahead(network):
    """As the network's `move_values` and `values`."""
    net, moves, values = quick(network), np.full((len(POSITIONS), 48), -np.inf), np.empty(len(POSITIONS))
    work = scratch_for(net)
    for row, position in enumerate(POSITIONS):
        count, values[row] = look_ahead(net, work, position)
        moves[row, work.actions[:count]] = work.values[:count]
    margins = arrays.margins(POSITIONS) * (network.objective == "margin")
    return moves + margins[:, None], values + margins


def random_network(hidden, objective, rows=None):
    generator, sizes = np.random.default_rng(0), [*hidden, 2 if objective == "win" else 1]
    layers = [
        (generator.normal(size=(outputs, inputs)) / inputs**0.5, generator.normal(size=outputs) / 4)
        for inputs, outputs in itertools.pairwise(sizes)
    ]
    return RowsNetwork(generator.normal(size=(ROW_COUNT, hidden[0])) / 8 if rows is None else rows, layers, objective)


@pytest.mark.parametrize(
    ("network", "error"),
    [
        (expert_network, 0.1),
        (lambda: random_network([5], "margin"), 0.01),
        (lambda: random_network([7], "win"), 0.02),
        (lambda: random_network([70, 40, 9, 33], "win"), 0.02),
    ],
)
def test_it_values_positions_and_all_moves_but_rolls_as_the_bot_does(network, error):
    network = network()
    (moves, values), exact = looked_ahead(network), network.move_values(POSITIONS)
    assert np.array_equal(np.isfinite(moves), arrays.masks(POSITIONS))
    assert np.allclose(moves[:, :FIRST_ROLL], exact[:, :FIRST_ROLL], rtol=0, atol=error)
    assert np.allclose(values, network.values(POSITIONS), rtol=0, atol=error)


def test_the_best_move_keeps_nearly_all_of_its_value():
    (moves, _), exact = looked_ahead(expert_network()), expert_network().move_values(POSITIONS)
    chosen = exact[np.arange(len(exact)), moves.argmax(axis=1)]
    assert (exact.argmax(axis=1) >= FIRST_ROLL).mean() > 0.1
    assert np.abs(moves.max(axis=1) - chosen).mean() < 0.02
    assert (exact.max(axis=1) - chosen).mean() < 0.02


def test_a_roll_is_valued_at_the_mean_of_its_outcomes():
    """With rows that are all positive and one dense layer, the network is linear, so that mean is exact."""
    network = random_network([8], "margin", rows=np.random.default_rng(1).random((ROW_COUNT, 8)))
    assert np.allclose(looked_ahead(network)[0], network.move_values(POSITIONS), rtol=0, atol=0.02)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_largest_sums_do_not_overflow(sign):
    layers = [(np.full((2, 512), sign), np.full(2, 2e4)), (np.ones((1, 2)), np.zeros(1))]
    network = RowsNetwork(np.full((ROW_COUNT, 512), 3), layers)
    assert np.allclose(looked_ahead(network)[1], network.values(POSITIONS), rtol=0, atol=100)
