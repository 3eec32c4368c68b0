import errno
import json

import numpy as np
import pytest
from PIL import Image

from rj_env import Rules, play_match
from rj_env.arena import measure_losses
from rj_env.tasks import load_task


@pytest.mark.parametrize(("dice", "words"), [("3v5", "3 dice against 5"), ("2..4", "2 to 4 dice")])
def test_a_task_is_played_and_named(rj, dice, words):
    command = "eval", "greedy", "random", "--games", 10, "--dice", dice
    assert json.loads(rj(*command, "--json").out) == [play_match("greedy", "random", 10, dice).to_dict()]
    assert words in rj(*command).out


def test_a_handicap_gives_no_place_on_the_ladder(rj):
    assert "On the ladder" not in rj("eval", "greedy", "--dice", "1v2", "--games", 2).out


def test_other_rules_are_named_and_have_no_ladder_and_no_anchor(rj):
    options = "--dice", 2, "--games", 4, "--rules", "bonus0"
    shown = rj("eval", "club", *options).out
    assert "rules bonus0-height4" in shown and "ladder" not in shown and "expert" not in shown
    assert rj("eval", "club", "--regret", "--judge", "perfect", *options).out.count("club-v1, expert-v1 never met") == 1
    whole = json.loads(rj("eval", "club", "--exploitability", "--json", *options).out)
    assert (whole["version"], whole["rules"], whole["published_only"]) == (3, str(Rules(bonus=0)), ["club-v1"])
    assert "expert" not in rj("tournament", "greedy", "random", *options).out


def test_a_caution_is_in_the_table_and_in_the_standing(rj):
    shown = rj("eval", "club", "--dice", 2, "--games", 40).out
    assert "* The interval may be too narrow" in shown and "expert-v1 *" in shown
    assert "* The interval may be too narrow" in rj("tournament", "club", "--dice", 2, "--games", 40).out
    assert "*" not in rj("eval", "greedy", "random", "--games", 100).out


def test_losses_are_printed_with_the_match_that_they_come_from(rj):
    whole = json.loads(rj("eval", "greedy", "random", "--judge", "club", "--games", 10, "--worst", 2, "--json").out)
    expected = measure_losses("greedy", "random", 10, judge="club", worst=2)
    assert whole["losses"] == json.loads(json.dumps(expected.to_dict())) and whole["regret"] is None
    assert whole["matches"] == [expected.match.to_dict()]
    assert {"judge", "per_game", "low", "high", "worst", "phases", "moves"} <= whole["losses"].keys()
    shown = rj("eval", "greedy", "--losses", "--games", 10).out
    assert "as judged by expert-v1" in shown and "against expert-v1" in shown and "opinions" in shown


def test_the_losses_are_drawn(rj, tmp_path):
    assert rj("eval", "greedy", "--games", 10, "--dice", 4, "--chart", tmp_path / "losses.png").status == 0
    with Image.open(tmp_path / "losses.png") as picture:
        red, _, blue = np.moveaxis(np.array(picture.convert("RGB"), int), -1, 0)
    assert np.mean(blue > red + 50) > 0.02  # the bars


def test_a_tournaments_payoffs_are_drawn_and_given(rj, tmp_path):
    command = "tournament", "greedy", "random", "--no-anchor", "--games", 10, "--dice", 3, "--json"
    result = json.loads(rj(*command, "--chart", tmp_path / "payoffs.png").out)
    assert (result["bots"], result["nash"], len(result["matches"])) == (["greedy-v1", "random-v1"], [1, 0], 1)
    with Image.open(tmp_path / "payoffs.png") as picture:
        red, _, blue = np.moveaxis(np.array(picture.convert("RGB"), int), -1, 0)
    (wins, _), (losses, _) = np.nonzero(blue > red + 50), np.nonzero(red > blue + 50)
    assert np.median(wins) < np.median(losses)  # the first row is the winner's


@pytest.mark.parametrize("command", ["eval greedy --chart", "tournament greedy --chart", "eval greedy random --save"])
def test_a_file_that_cannot_be_written_never_takes_the_results_with_it(rj, command, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    ran = rj(*command.split(), tmp_path / "file.svg", "--games", 4, "--dice", 2, "--json")
    assert json.loads(ran.out) and ran.status == 2 and "No space" in ran.err and not list(tmp_path.iterdir())


def test_a_task_scores_a_bot_as_in_python(rj):
    score = load_task(2).score("greedy")
    assert json.loads(rj("eval", "greedy", "--task", 2, "--json").out) == score.to_dict() | {
        "bot": "greedy-v1",
        "task": "2 dice",
    }
    assert f"{score.margin:+.2f}" in rj("eval", "greedy", "--task", 2).out


def test_pickles_open_only_by_a_word_of_trust(rj, tmp_path):
    (tmp_path / "model.zip").touch()
    ran = rj("eval", tmp_path / "model.zip", "random")
    assert ran.status == 2 and "model.zip@trusted" in ran.err


def test_a_series_gives_each_games_figure(rj):
    command = "eval", "greedy", "random", "--games", 12, "--dice", 2, "--series", 3
    assert json.loads(rj(*command, "--json").out) == [play_match("greedy", "random", 12, 2, series=3).to_dict()]
    assert rj(*command, "--regret", "--losses").out.count("game of the series") == 3


def test_regret_for_the_win_is_not_printed_as_points(rj):
    shown = rj("eval", "greedy", "--objective", "win", "--dice", 2, "--games", 20, "--worst", 1).out
    assert "P(win)" in shown and "point" not in shown


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("eval greedy --games 2.000", "may mean 2000 or 2"),
        ("eval greedy --games 1,000", "thousands or decimals"),
        ("eval greedy --task erly", "early"),
        ("eval greedy --task early --games 10", "--games does not apply"),
        ("eval greedy club --task early", "opponents does not apply"),
        ("eval greedy --series 0", "series"),
        ("eval greedy --dice 12..4", "4..12"),
        ("eval greedy --workers 0", "workers"),
        ("eval greedy --objective wins", "Did you mean 'win'"),
        ("eval greedy random club --losses", "one opponent"),
        ("eval greedy --chart losses.txt", ".png"),
        ("eval greedy --chart missing/losses.png", "no folder"),
        ("tournament greedy --dice 10v12", "handicap"),
        ("tournament greedy --chart payoffs.txt", ".png"),
        ("tournament greedy club --anchor club --no-anchor", "not both"),
    ],
)
def test_a_bad_request_is_refused_before_any_game(rj, arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ran = rj(*arguments.split())
    assert (ran.status, ran.out) == (2, "") and cause in ran.err and not list(tmp_path.iterdir())
