import warnings

import pytest

from rj_env import load_bot
from rj_training.algorithms import train
from rj_training.runs import RunWarning, Settings, curves
from rj_training.runs.curves import read_curves
from rj_training.runs.folder import read_cautions
from tests.runs.players import config
from tests.small_runs import SMALL, stop_at


def test_a_run_that_ends_stalling_says_so_until_it_is_cured(tmp_path):
    with pytest.warns(RunWarning, match="stalls: 100% of its games against itself"):
        train(config("stalls_until_step_six"), tmp_path)
    last = read_curves(tmp_path)[-1]
    assert (last["wins/greedy-v1"], last["truncated/itself"]) == (0, 1) and "truncated/greedy-v1" in last
    assert list(read_cautions(tmp_path)) == ["stalling"]

    with warnings.catch_warnings(action="error", category=RunWarning):
        train(config("stalls_until_step_six", steps=8), tmp_path, resume=True)
    last = read_curves(tmp_path)[-1]
    assert (last["truncated/greedy-v1"], last["truncated/itself"], read_cautions(tmp_path)) == (0, 0, {})


def test_the_command_says_so_too_even_without_opponents(rj, tmp_path):
    algorithm = config("stalls_until_step_six")["algorithm"]
    ran = rj("train", "quickstart", f"algorithm={algorithm}", "steps=1", "curves.opponents=", "--out", tmp_path)
    assert ran.status == 0 and f"Warning: {tmp_path}: The bot stalls" in ran.err


@pytest.mark.filterwarnings("ignore:.*cannot be kept")
def test_scoring_leaves_the_global_generators_as_they_were(tmp_path):
    for points in (1, 4):
        train(config("draws_globally"), tmp_path / str(points), [f"curves.points={points}"])
    seldom, often = (read_curves(tmp_path / name)[-1] | {"seconds": 0} for name in "14")
    assert seldom == often


@pytest.mark.filterwarnings("ignore:.*cannot be kept")
def test_resuming_restores_the_global_generators(tmp_path):
    train(config("draws_globally"), tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        train(config("draws_globally", checkpoint_seconds=0), tmp_path / "broken", watch=stop_at(1))
    train(config("draws_globally"), tmp_path / "broken", resume=True)
    assert read_curves(tmp_path / "broken")[-1]["drawn"] == read_curves(tmp_path / "whole")[-1]["drawn"]


def test_the_curves_play_the_runs_game_and_its_bots_know_it(tmp_path, monkeypatch):
    played, play = [], curves.play_match
    monkeypatch.setattr(curves, "play_match", lambda *bots, **game: played.append(game) or play(*bots, **game))
    game = {"dice": 2, "rules": "family-v1", "series": 2}
    with pytest.warns(RunWarning, match="expert-v1 never met these rules"):
        bot = train(SMALL["pqn"], tmp_path, game | {"steps": 64, "curves.opponents": "expert", "keep_bots": True})
    assert played and all(game.items() <= each.items() for each in played)
    for each in (bot, load_bot(tmp_path), load_bot(tmp_path / "bots/64.safetensors")):
        assert (each.learned.dice, each.learned.rules.written) == (2, "family-v1")


@pytest.mark.parametrize(("given", "played"), [("family-v1", "family-v1"), ("of thumb", None)])
def test_a_users_own_key_rules_counts_if_it_names_rules(given, played):
    class Own(Settings):
        rules: str

    assert Own(rules=given).match_options()["rules"] == played


def test_the_command_names_the_learner_and_the_game(rj, tmp_path):
    (tmp_path / "a.yaml").write_text("dice: 2\nsteps: 8\nparallel_games: 8\ncurves: {opponents: [], games: 4}")
    ran = rj("train", tmp_path / "a.yaml", "--out", tmp_path / "run")
    assert ran.err.startswith("Training pqn for 8 steps, with 2 dice a side.")
