"""What `td` has of its own: the dice of its games, and growing from a bot."""

import numpy as np
import pytest

from rj_env import InputError, load_bot
from rj_env.bots import save_bot
from rj_env.bots.ladder import expert_network
from rj_env.game.rules import MAX_DICE
from rj_env.networks.rows_compiled import FIRST_TOTAL_ROW
from rj_env.networks.rows_games import self_play
from rj_training.algorithms import train
from tests.algorithms.test_learners import TINY
from tests.positions import played
from tests.small_runs import stop_at

POSITIONS = played(3, 12)

pytestmark = pytest.mark.filterwarnings("ignore::rj_training.runs.RunWarning")


def test_each_of_the_other_dice_gets_an_equal_part_of_their_share():
    exploring = {"trace": 0.7, "random_moves": 0, "temperature": 0.5}
    picks, *_ = self_play(expert_network(), 8000, 0, dice=3, other_sizes=0.6, other_dice=[2, "4v2"], **exploring)
    loose = np.sum(np.divmod(picks[:, -1] - FIRST_TOTAL_ROW, MAX_DICE), axis=0) + 2
    openings = picks[1:, -1][np.diff(loose) > 0] - FIRST_TOTAL_ROW
    most, counts = np.unique(np.max(np.divmod(openings, MAX_DICE), axis=0) + 1, return_counts=True)
    assert most.tolist() == [2, 3, 4]
    assert counts / counts.sum() == pytest.approx([0.3, 0.4, 0.3], abs=0.06)


@pytest.mark.parametrize("hidden", ["192,64,32", "200,70,40,33,50"])
def test_a_grown_network_begins_with_the_bots_values(hidden, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        train(TINY["td"], tmp_path, ["grow_from=expert-v1", f"hidden={hidden}"], watch=stop_at(0))
    assert load_bot(tmp_path).values(POSITIONS) == pytest.approx(load_bot("expert").values(POSITIONS), abs=1e-3)


def test_a_bot_for_the_win_grows_too_and_the_added_units_learn(tmp_path):
    small = train(TINY["td"], tmp_path / "small", ["reward=win"])
    save_bot(small, tmp_path / "small.safetensors")
    overrides = ["reward=win", f"grow_from={tmp_path / 'small.safetensors'}", "hidden=12,10", "checkpoint_seconds=0"]
    with pytest.raises(KeyboardInterrupt):
        train(TINY["td"], tmp_path / "grown", overrides, watch=stop_at(0))
    before = load_bot(tmp_path / "grown")
    assert before.values(POSITIONS) == pytest.approx(small.values(POSITIONS), abs=1e-5)
    after = train(TINY["td"], tmp_path / "grown", overrides, resume=True)
    assert not before.network.layers[-1][0][:, 8:].any() and after.network.layers[-1][0][:, 8:].any()


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        (["grow_from=greedy"], "td's network"),
        (["grow_from=expert", "hidden=192,64"], "hidden=192,64,32"),
        (["grow_from=expert", "hidden=192,32,32"], "hidden=192,64,32"),
        (["grow_from=expert", "hidden=192,64,32,16"], "at least 32 for each further layer"),
        (["grow_from=expert", "reward=win"], "reward=margin"),
        (["grow_from=expert", "start_from=elsewhere"], "not both"),
        (["other_dice=4,25"], "dice"),
    ],
)
def test_an_unfit_beginning_is_refused_and_blocks_no_corrected_command(overrides, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        train(TINY["td"], tmp_path, overrides)
    assert not list(tmp_path.glob("[!.]*"))
