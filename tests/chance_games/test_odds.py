"""The exact odds against known values, against brute force, and against play by the rules."""

import copy
import itertools
import runpy
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from rj_env.chance_games import GAMES, new_game, simulate
from rj_env.chance_games.probability import race, shared_lead, sum_of_dice

SETTINGS = [
    ("buck", 3, {}),
    ("buck", 2, {"variant": True}),
    ("buck", 3, {"series": 2, "variant": True}),
    ("chicago", 4, {}),
    ("help-a-neighbor", 2, {"series": 3}),
    ("help-a-neighbor", 4, {}),
    ("help-a-neighbor", 6, {}),
    ("clockwise", 4, {}),
    ("bone-basketball", 5, {"dice": 2}),
    ("bone-basketball", 2, {"dice": 3, "series": 2}),
]


@pytest.mark.parametrize(
    ("game", "rewards", "tie"),
    [
        (new_game("buck", 3), [-0.313394, -0.332627, -0.353980], 0),
        (new_game("buck", 2, variant=True), [-0.483401, -0.516599], 0),
        (new_game("clockwise", 3), [0.337703, 0.333310, 0.328987], 0),
        (new_game("chicago", 2), [0.5, 0.5], 0.145205),
        (new_game("help-a-neighbor", 2), [0.5, 0.5], 0.139103),
        (new_game("bone-basketball", 2), [0.5, 0.5], 0.029127),
    ],
    ids=str,
)
def test_odds_are_the_known_values(game, rewards, tie):
    odds = game.odds()
    assert [*odds.rewards, odds.tie] == pytest.approx([*rewards, tie], abs=5e-7)


@pytest.mark.parametrize(("name", "known"), [("chicago", 7), ("bone-basketball", 112)])
def test_mean_totals_are_the_known_values(name, known):
    rng, game, totals = np.random.default_rng(0), new_game(name, 100), []
    while len(totals) < 2000:
        game.restart()
        while not game.is_over:
            game.throw(rng.integers(1, 7, game.dice).tolist())
        totals += [] if name == "bone-basketball" and game.tie else game.scores
    assert np.mean(totals) == pytest.approx(known, abs=4 * stats.sem(totals))


@pytest.mark.parametrize("name", GAMES)
def test_the_whole_stake_is_paid_with_any_number_of_players(name):
    low, high = new_game(name).player_range
    for players in {*range(low, min(high, 20) + 1), high}:
        game = new_game(name, players)
        odds = game.odds()
        assert len(odds.rewards) == players
        assert sum(odds.rewards) == pytest.approx(game.stake, abs=1e-12)
        assert 0 <= odds.tie < 1


def test_a_series_of_buck_is_fair_once_every_seat_has_started():
    assert new_game("buck", 5, series=10).odds().rewards == pytest.approx([-2] * 5, abs=1e-12)


def test_the_second_game_of_buck_gives_each_seat_the_odds_of_the_seat_before():
    first, second, third = new_game("buck", 3).odds().rewards
    assert new_game("buck", 3, series=2).odds().rewards == pytest.approx(
        [first + third, second + first, third + second]
    )


def test_a_race_of_coin_tosses_has_its_closed_form():
    assert race(np.array([[0.5]]), 3) == pytest.approx([4 / 7, 2 / 7, 1 / 7], abs=1e-15)
    assert race(np.array([[0.5]]), 2, last=True) == pytest.approx([1 / 3, 2 / 3], abs=1e-15)


def test_a_shared_lead_is_as_likely_as_counting_all_throws_says():
    throws = list(itertools.product(range(1, 7), repeat=4))
    shared = sum(throw.count(max(throw)) > 1 for throw in throws)
    assert shared_lead(sum_of_dice(1), 4) == pytest.approx(shared / len(throws), abs=1e-15)


@pytest.mark.parametrize("players", [2, 3, 4, *(pytest.param(n, marks=pytest.mark.slow) for n in (5, 6))])
def test_a_shared_pot_is_as_likely_as_following_every_holding_of_chips_says(players):
    bills = Counter()
    for faces in itertools.product(range(1, 7), repeat=3):
        game = new_game("help-a-neighbor", players)
        game.throw(faces)
        bills[tuple(10 - chips for chips in game.scores)] += 1 / 216
    running = np.zeros((10,) * players)  # By the chips that each seat has paid.
    running.flat[0], shared = 1, 0
    several_out = sum(paid >= 10 for paid in np.indices((13,) * players, sparse=True)) > 1
    while running.sum() > 1e-13:
        after = np.zeros((13,) * players)
        for bill, chance in bills.items():
            after[tuple(slice(cost, cost + 10) for cost in bill)] += chance * running
        shared += after[several_out].sum()
        running = after[(slice(10),) * players]
    assert game.odds().tie == pytest.approx(shared, abs=1e-12)


@pytest.mark.parametrize("episodes", [1000, pytest.param(30_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize(("name", "players", "options"), SETTINGS)
def test_play_by_the_rules_agrees_with_the_odds(name, players, options, episodes):
    game = new_game(name, players, **options)
    odds, simulation = game.odds(), simulate(game, episodes, seed=1)
    for exact, (mean, low, high) in zip((*odds.rewards, odds.tie), (*simulation.rewards, simulation.tie), strict=True):
        assert abs(mean - exact) < high - low  # About four standard errors.


def test_a_simulation_follows_its_seed_and_leaves_the_game_alone():
    game = new_game("chicago")
    game.throw([1, 1])
    before = copy.deepcopy(vars(game))
    assert simulate(game, 50, seed=3) == simulate(game, 50, seed=3) != simulate(game, 50, seed=4)
    assert vars(game) == before


def test_intervals_cover_the_odds_even_when_most_seats_never_win():
    game = new_game("bone-basketball", 50, dice=2)
    estimates = [estimate for seed in range(10) for estimate in simulate(game, 10, seed).rewards]
    assert np.mean([low <= 1 / 50 <= high for _, low, high in estimates]) > 0.95


def test_the_example_shows_honest_intervals_and_a_misleading_best_seed(capsys, monkeypatch):
    monkeypatch.setattr("sys.argv", ["chance_control.py", "20"])
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "chance_control.py"))
    assert 0.92 < np.mean([run.low <= 0.5 <= run.high for run in example["runs"]]) < 0.98
    assert all(run.mean > 0.5 for run in example["best"])
    assert "best of 20" in capsys.readouterr().out
