"""What `td` has of its own: its games and their targets, its threads, and growing from a bot."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from rj_env import InputError, load_bot
from rj_env.bots import save_bot
from rj_env.bots.ladder import expert_network
from rj_env.game import rng
from rj_env.game.rules import MAX_DICE
from rj_env.networks.rows_compiled import FIRST_TOTAL_ROW
from rj_env.networks.rows_games import self_play, softmax_choice
from rj_training.algorithms import td, train
from tests.algorithms.test_learners import TINY
from tests.networks.test_rows_quantised import quick
from tests.positions import played
from tests.small_runs import stop_at

POSITIONS = played(3, 12)

pytestmark = pytest.mark.filterwarnings("ignore::rj_training.runs.RunWarning")


def test_each_of_the_other_dice_gets_an_equal_part_of_their_share():
    exploring = {"trace": 0.7, "random_moves": 0, "temperature": 0.5}
    picks, *_ = self_play(quick(expert_network()), 8000, 0, dice=3, other_sizes=0.6, other_dice=[2, "4v2"], **exploring)
    totals = picks[:, -1].astype(int) - FIRST_TOTAL_ROW
    openings = totals[1:][np.diff(np.sum(np.divmod(totals, MAX_DICE), axis=0)) > 0]
    most, counts = np.unique(np.max(np.divmod(openings, MAX_DICE), axis=0) + 1, return_counts=True)
    assert most.tolist() == [2, 3, 4]
    assert counts / counts.sum() == pytest.approx([0.3, 0.4, 0.3], abs=0.06)


def test_a_target_adds_the_next_positions_surprise_and_stops_at_the_games_end():
    network, alike = (
        expert_network(),
        {"dice": 5, "other_sizes": 0, "other_dice": [], "random_moves": 0, "temperature": 0},
    )
    (picks, _, ahead), (same, _, returns) = (
        self_play(quick(network), 500, 0, trace=each, **alike) for each in (0, 0.5)
    )
    estimates = network.rows.astype(np.float32)[picks].sum(axis=1)
    for weight, bias in network.layers:
        estimates = np.maximum(estimates, 0) @ weight.T + bias
    loose = np.sum(np.divmod(picks[:, -1].astype(int) - FIRST_TOTAL_ROW, MAX_DICE), axis=0)
    goes_on = np.diff(loose) <= 0
    assert np.array_equal(picks, same) and 10 < (~goes_on).sum() < 100
    assert returns[:-1] == pytest.approx(ahead[:-1] - 0.5 * goes_on * (returns - estimates[:, 0])[1:], abs=0.05)


def test_moves_are_drawn_by_the_softmax_of_their_values():
    values, stream = np.float32([0, 1, -20, 0.5]), rng.streams(0, 1)[0]
    counts = np.bincount([softmax_choice(values, stream, 0.5) for _ in range(4000)])
    assert counts / 4000 == pytest.approx(np.exp(2 * values) / np.exp(2 * values).sum(), abs=0.025)
    assert softmax_choice(values, stream, 0.0) == 1


def test_rounds_and_batches_grow_to_their_settings_unless_told_not_to():
    settings = td.Settings(steps=10**9, round_steps=50_000, batch_size=3000)
    sizes = np.array([settings.sizes(10**power) for power in range(4, 9)])
    assert (np.diff(sizes, axis=0) >= 0).all() and (sizes[0] < sizes[-1] / 10).all()
    assert settings.sizes(10**8) == settings.model_copy(update={"ramp_up": False}).sizes(0) == (50_000, 3000)
    assert settings.sizes(10**9 - 7)[0] == 7


def test_the_weights_do_not_depend_on_the_number_of_threads(tmp_path):
    overrides = ["steps=2e4", "ramp_up=false", "round_steps=9000", "batch_size=2000", "hidden=48,16"]
    for threads in (1, 3):
        train(TINY["td"], tmp_path / str(threads), [*overrides, f"threads={threads}"])
    assert (tmp_path / "1/bot.safetensors").read_bytes() == (tmp_path / "3/bot.safetensors").read_bytes()


@pytest.mark.slow
def test_it_is_right_on_the_plainest_processor_of_this_kind(tmp_path):
    tests = [Path(__file__).parents[1] / "networks" / f"test_rows_{each}.py" for each in ("quantised", "trainer")]
    plainest = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-m", "pytest", "-q", *tests], env=os.environ | plainest, check=True)


@pytest.mark.parametrize("hidden", ["192,64,32", "200,70,40,33,50"])
def test_a_grown_network_begins_with_the_bots_values(hidden, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        train(TINY["td"], tmp_path, ["grow_from=expert-v1", f"hidden={hidden}"], watch=stop_at(0))
    assert load_bot(tmp_path).values(POSITIONS) == pytest.approx(load_bot("expert").values(POSITIONS), abs=1e-3)


def test_the_default_network_has_room_for_the_bot_that_it_grows_from():
    assert td.Settings(grow_from="expert").build_network().joint.shape[-1] == 192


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
