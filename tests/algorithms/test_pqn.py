import numpy as np
import pytest
from scipy import special

from rj_env import load_bot
from rj_env.arena import measure_regret
from rj_env.game import arrays
from rj_env.solver import solve_opening
from rj_training.algorithms import pqn, train
from rj_training.algorithms.pqn import Rollout, explore, lambda_returns


@pytest.mark.parametrize(("sign", "expected"), [(-1, [1 - 2, 2, 4 - 10]), (1, [1 + 2, 2, 4 + 10])])
def test_a_full_trace_sums_the_rewards_of_one_game_from_the_movers_side(sign, expected):
    q, rewards, dones = np.full((3, 1), 7.0), np.array([[1.0], [2], [4]]), np.array([[False], [True], [False]])
    assert (
        lambda_returns(Rollout(None, None, q, q, rewards, dones), np.array([10.0]), sign, np.ones(3))[:, 0].tolist()
        == expected
    )


def test_an_exploring_move_does_not_count_against_the_move_before_it():
    best, chosen = np.array([[0.0], [5]]), np.array([[0.0], [-20]])
    rollout = Rollout(None, None, best, chosen, np.array([[1.0], [-20]]), np.array([[False], [True]]))
    assert lambda_returns(rollout, np.zeros(1), -1, np.full(2, 0.75))[0, 0] == 1 - 5


def test_moves_are_drawn_by_the_softmax_with_a_share_at_random():
    q = np.tile(np.array([1, 0, -np.inf, -9], np.float32), (20_000, 1))
    drawn = np.bincount(explore(q, q > -np.inf, 0.5, 0.3, np.random.default_rng(0))) / len(q)
    assert drawn == pytest.approx(0.7 * special.softmax(q[0] / 0.5) + [0.1, 0.1, 0, 0.1], abs=0.01) and drawn[2] == 0


def test_each_epoch_passes_over_the_rollout_once():
    rounds = pqn.train(pqn.Settings(parallel_games=8, batch_size=32, epochs=3, optimiser="adam", hidden=[8]), None)
    next(rounds)
    assert next(rounds).state()["optimiser"]["state"][0]["step"] == 3 * 2


def test_it_learns_the_exact_values_of_a_small_game(tmp_path):
    config = {"algorithm": "pqn", "dice": 2, "steps": 100_000, "hidden": [32, 32], "curves": {"opponents": []}}
    train(config, tmp_path)
    assert load_bot(tmp_path).values(arrays.openings(2000, 2)).mean() == pytest.approx(solve_opening(2), abs=0.5)
    assert measure_regret(tmp_path, 400, 2).regret < 0.1
