import json

import numpy as np
import pytest

from rj_env import Position
from rj_env.envs.rendering import board_text
from rj_env.game.picture import picture
from rj_env.solver import solve_opening

RULES = "bonus3-height2-points654321"
FINISHED = "wb,-,-,-,-,-/-,-,-,-,-,- -/1 w"


def test_the_board_shows_the_rules():
    lines = board_text(Position.parse(f"{FINISHED} {RULES}")).splitlines()
    assert lines[0].startswith("<1>") and lines[1].startswith("[1]")
    assert "White   3  loose: none, so 3 of these points are the bonus" in lines
    assert lines[-2:] == ["Other rules: bonus 3, columns up to 2 high, faces score 6, 5, 4, 3, 2, 1", "Black wins by 9"]
    assert "rules" not in board_text(Position.parse(FINISHED))


def test_the_picture_shows_each_part_of_the_rules():
    every = ["", "bonus0", "bonus1", "bonus0-height2", "bonus0-points654321"]
    assert len(np.unique([picture(Position.opening(2, rules=rules or None)) for rules in every], axis=0)) == len(every)


def test_a_game_under_other_rules_is_judged_by_perfect_and_says_who_does_not_know_them(rj):
    status, out, _ = rj("play", "--rules", RULES, "--dice", 3, "--seed", 0, stdin="hint\n" + "1\n" * 50)
    assert status == 0
    for said in ("expert-v1 never met these rules", "up to 2 high", "3 more points", "(6, 5, 4, 3, 2, 1)"):
        assert said in out
    assert "after each move, by perfect-v1" in out and "by expert" not in out


def test_a_bot_that_never_met_the_rules_does_not_advise(rj):
    ran = rj("play", "--position", f"wb,-,-,-,-,-/-,-,-,-,-,- 2/1 w {RULES}", "--adviser", "expert", stdin="1\n")
    assert (ran.status, ran.out) == (2, "") and "no adviser" in ran.err


def test_a_hint_that_is_too_large_to_solve_comes_with_a_larger_budget(rj):
    rules = "bonus41"  # no other test leaves a solved table of these
    play = "play", "--rules", rules, "--dice", 3, "--bot", "human", "--memory-gb"
    assert "--memory-gb" in rj(*play, 0.0001, stdin="hint\n").out
    assert "by perfect-v1" in rj(*play, 0.1, stdin="hint\n").out


def test_the_seed_draws_from_a_family_and_a_stopped_game_keeps_its_rules(rj):
    outs = [rj("play", "--rules", "family", "--bot", "human", "--seed", seed, stdin="quit\n").out for seed in (0, 0, 1)]
    drawn = [Position.parse(out.split("--position")[1]).rules for out in outs]
    assert drawn[0] == drawn[1] != drawn[2] and f"The rules are {drawn[0]}" in outs[0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("play", "--web", "--rules", "bonus0"), "only the published rules"),
        (("play", "buck", "--rules", "bonus0"), "--rules does not apply"),
        (("play", "--position", FINISHED, "--rules", "bonus0"), "--rules does not apply"),
        (("play", "--rules", "family", "--dice", 13), "at most 12 dice"),
        (("solve", "--dice", 2, "--rules", "height9"), "height must be"),
        (("solve", "--dice", 2, "--rules", "family"), "too many sets"),
    ],
)
def test_rules_that_cannot_be_used_are_refused(rj, arguments, cause):
    status, _, error = rj(*arguments)
    assert status == 2 and cause in error


def test_a_solved_game_names_its_rules(rj):
    solved = json.loads(rj("solve", "--dice", 1, "--rules", "bonus0", "--json").out)
    assert solved == {
        "version": 3,
        "dice": 1,
        "objective": "margin",
        "value": pytest.approx(solve_opening(1, rules="bonus0")),
        "rules": "bonus0-height4-points123456",
    }
    assert "mean over held-out-v1" in rj("solve", "--dice", 1, "--rules", "held-out").out
    assert json.loads(rj("solve", "--dice", 1, "--json").out).keys() == solved.keys()
