"""`rj odds`, and `rj play` with a game of chance."""

import json

import pytest

from rj_env.chance_games import GAMES


def test_odds_prints_rewards_by_seat_and_the_chance_of_a_tie(rj):
    assert json.loads(rj("odds", "buck", "--players", 2, "--variant", "--json").out) == {
        "rewards": pytest.approx([-0.483401, -0.516599], abs=1e-6),
        "tie": 0,
    }
    assert rj("odds", "chicago").out.splitlines()[-1].split() == ["chance", "of", "a", "tie", "0.145205"]


def test_odds_sets_a_simulation_beside_them(rj):
    arguments = "odds", "help-a-neighbor", "--simulate", 500, "--seed", 2
    printed = json.loads(rj(*arguments, "--json").out)
    tie = printed["simulated"]["tie"]
    assert tie["low"] < printed["tie"] < tie["high"]
    assert (printed["simulated"]["games"], len(printed["simulated"]["rewards"])) == (500, 2)
    assert f"{tie['mean']:.6f}   {tie['low']:.6f} to {tie['high']:.6f}" in rj(*arguments).out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["odds", "clockwise", "--players", 5], "from 3 to 4"),
        (["odds", "bone-basketball", "--dice", 1], "from 2 to 10"),
        (["odds", "chicgo"], "Did you mean 'chicago'"),
        (["odds", "buck", "--simulate", 0], "at least 1"),
        (["odds", "buck", "--simulate", 5, "--seed", -1], "seed"),
        (["play", "clockwise", "--names", "Red,Blue"], "from 3 to 4"),
        (["play", "buck", "--names", "Red,Blue", "--players", 3], "3 names"),
        (["play", "buck", "--names", "Red,red"], "Two players are named"),
        (["play", "buck", "--names", " , "], "No player is named"),
        (["play", "buck", "--names", "Red,\x1b[2J"], "printable"),
        (["play", "buck", "--seed", -1], "seed"),
    ],
)
def test_bad_input_gets_one_message(rj, arguments, message):
    status, out, err = rj(*arguments)
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert message in err


@pytest.mark.parametrize("game", GAMES)
def test_the_dice_finish_a_game_when_the_input_ends(rj, game):
    status, out, _ = rj("play", game, "--names", "Red, [bold]Blue , Grün,", "--seed", 0, stdin="\n\r\n")
    assert (status, out.count("to throw >")) == (0, 3)
    assert all(f"{name}: " in out.splitlines()[-1] for name in ("Red", "[bold]Blue", "Grün"))


def test_each_throw_waits_for_a_line_and_the_seed_fixes_the_dice(rj):
    asked = rj("play", "chicago", "--seed", 1, stdin="\n" * 100).out
    unasked = rj("play", "chicago", "--seed", 1, stdin="ALL\n").out
    assert asked.count("to throw >") == asked.count(" throws ") >= 24
    assert unasked.count("to throw >") == 1
    assert asked.splitlines()[-3:] == unasked.splitlines()[-3:]


def test_the_highest_throw_for_order_starts_and_the_lowest_rolls_the_buck(rj):
    lines = rj("play", "buck", "--names", "Red,Blue", "--seed", 4, stdin="all\n").out.splitlines()
    totals = {line.split()[0]: int(line.split()[-1][:-1]) for line in lines if "for order" in line}
    lowest, highest = sorted(totals, key=totals.get)
    at = lines.index(f"Turn order: {highest}, {lowest}.")
    assert lines[at + 1].startswith(lowest)
    assert "the buck is" in lines[at + 1]
    assert lines[at + 2].startswith(highest)


def test_a_series_reports_each_game(rj):
    out = rj("play", "buck", "--series", 3, "--seed", 0).out
    assert [line[:11] for line in out.splitlines() if "loses" in line] == ["Game 1 of 3", "Game 2 of 3", "Game 3 of 3"]


def test_quit_stops_the_game(rj):
    status, out, _ = rj("play", "buck", stdin="\n Quit \r\n")
    assert (status, out.count(" throws "), out.splitlines()[-1]) == (0, 1, "Stopped before the end.")


def test_input_that_is_not_text_counts_as_ended(rj):
    assert "Rewards:" in rj("play", "chicago", stdin=b"\xff\xfe\n").out
