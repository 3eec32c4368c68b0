import numpy as np
import pytest

from rj_env import InputError, Pool
from rj_env.game import arrays
from rj_training.algorithms import prepare
from rj_training.runs import NetworkSettings
from rj_training.sb3.self_play import training_games


def placing(masks):
    return masks.argmax(axis=1)


def test_against_opponents_dense_rewards_sum_to_what_was_still_to_come():
    """The environment's own also pay for the opening move of an opponent who starts."""
    dense, final = (NetworkSettings(dice=3, opponents="greedy", reward=each).games(64) for each in ("dense", "margin"))
    ppo = training_games(prepare({"algorithm": "ppo", "dice": 3, "parallel_games": 64})[0], Pool("greedy"))
    ppo.seed(0)
    first, on_board = ppo.reset()[:, 110] * 32, arrays.margins(dense.positions)
    assert on_board.any() and first.any()

    missing, ppos_missing, going, ppos_going = on_board.astype(float), first, True, np.ones(64, bool)
    for _ in range(6):
        step, last = dense.step(placing(dense.masks)), final.step(placing(final.masks))
        missing += going * (step.rewards - last.rewards)
        going &= ~step.terminated
        _, rewards, dones, infos = ppo.step(placing(ppo.action_masks()))
        ppos_missing += ppos_going * (rewards * 20 - [info.get("margin", 0) for info in infos])
        ppos_going &= ~dones
    assert not (going.any() or ppos_going.any() or missing.any())
    assert ppos_missing == pytest.approx(0, abs=1e-4)


def test_opponents_are_met_by_their_weights():
    def margin_after_the_opening(weights):
        settings = NetworkSettings(opponents=["random", "greedy"], opponent_weights=weights)
        return arrays.margins(settings.games(4000).positions).mean()

    random, mixed, greedy = map(margin_after_the_opening, ([1, 0], np.array([0.25, 0.75]), "0,3"))
    assert random - greedy > 2 and mixed == pytest.approx(0.25 * random + 0.75 * greedy, abs=0.2)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"opponent_weights": "1"}, "each of the 2 opponents, not 1"),
        ({"opponent_weights": "1,-1"}, "-1"),
        ({"opponent_weights": "0,0"}, "0"),
        ({"opponent_weights": "1,2", "opponents": []}, "each of the 0 opponents"),
        ({"algorithm": "alphazero"}, "moves for both sides"),
    ],
)
def test_bad_opponents_or_weights_are_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        prepare({"algorithm": "pqn", "opponents": "random,greedy"} | changes)
