import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from rj_env import load_bot
from rj_env.bots import bot_file
from rj_env.game import arrays
from rj_env.game.families import Family
from rj_env.units import POINTS_TO_COME
from tests.positions import played

RELEASED = Path(__file__).parents[1] / "released"

pytestmark = pytest.mark.filterwarnings("ignore:.*its run has not finished")


@pytest.mark.parametrize(
    ("run", "rules"), [("1.0.0/runs/ppo", None), ("1.1.0/runs/td-win", None), ("1.2.0/runs/pqn-rules", "family-v1")]
)
def test_a_run_folder_knows_the_game_that_its_file_does_not(run, rules, tmp_path):
    folder = shutil.copytree(RELEASED / run, tmp_path / "run")
    (folder / "bots").mkdir()
    for bot in (folder, shutil.copy(folder / "bot.safetensors", folder / "bots/192.safetensors")):
        assert load_bot(bot).learned == (3, Family.read(rules))
    alone = load_bot(shutil.copy(folder / "bot.safetensors", tmp_path))
    assert alone.learned == (None, Family() if "td" in run else None)


def test_the_config_of_another_run_or_a_damaged_one_tells_nothing(tmp_path):
    folder = shutil.copytree(RELEASED / "1.2.0/runs/pqn-rules", tmp_path / "run")
    assert load_bot(shutil.copy(RELEASED / "1.2.0/runs/ppo/bot.safetensors", folder / "rival")).learned == (None, None)
    for damaged in (b"", b"[", b"\xff", b"- 1"):
        (folder / "config.yaml").write_bytes(damaged)
        assert load_bot(folder).learned == (None, None)


def test_dense_layers_and_their_statistics_become_a_graph():
    random, positions = np.random.default_rng(0), played(2, 12)
    mean, deviation, limit = random.uniform(0.1, 1, (3, 112)).astype("f4")
    first, second = random.normal(size=(8, 112)).astype("f4"), random.normal(size=(48, 8)).astype("f4")
    tensors = {"mean": mean, "deviation": deviation, "limit": limit}
    tensors |= {"layers.0.weight": first, "layers.0.bias": first[:, 0].copy()}
    tensors |= {"layers.1.weight": second, "layers.1.bias": second[:, 0].copy()}
    words = {"format": "rj-bot", "format_version": "1", "observation_version": "0", "kind": "policy"}
    bot = bot_file.from_bytes(safetensors.numpy.save(tensors, words | {"activation": "tanh", "objective": "a note"}))

    seen = np.clip((arrays.observe(positions) - mean) / deviation, -limit, limit)
    expected = np.tanh(seen @ first.T + first[:, 0]) @ second.T + second[:, 0]
    for each in (bot, bot_file.from_bytes(bot_file.to_bytes(bot))):
        assert each.objective is None and each.network.scores(positions) == pytest.approx(expected, abs=1e-4)


def test_q_values_get_their_unit_also_from_a_release_that_stored_none():
    assert [load_bot(RELEASED / release / "runs/pqn").score_unit for release in ("1.1.0", "1.2.0")] == [
        POINTS_TO_COME
    ] * 2
