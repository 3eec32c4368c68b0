import numpy as np
import pytest

from rj_env import play_match
from rj_env.arena import measure_regret, play_tournament
from rj_env.arena.intervals import may_be_too_narrow, student


@pytest.mark.parametrize(("count", "noise", "expected"), [(25, 0, 1), (100, 0.3, 2), (400, 0, 4), (400, 0.3, 1)])
def test_an_interval_that_rare_blunders_make_too_narrow_is_marked(count, noise, expected):
    random = np.random.default_rng(0)
    blunders = (random.random((500, count)) < expected / count) * random.uniform(0, 24, (500, count))
    samples = random.normal(0, noise, (500, count)) - blunders
    covered = np.array([low <= -12 * expected / count <= high for _, low, high in map(student, samples)])
    assert covered.mean() < 0.9 and np.mean(covered | list(map(may_be_too_narrow, samples))) > 0.94


def test_a_gap_from_rare_mistakes_gets_a_caution_wherever_the_match_is_shown():
    match = play_match("club", "perfect", 200, 2)
    assert "too narrow" in match.caution and match.to_dict()["caution"] == match.caution
    assert match.caution in str(match) and match.caution in match._repr_html_()


@pytest.mark.parametrize(
    ("bot", "opponent", "dice"), [("greedy", "random", 4), ("club", "expert", 12), ("expert", "expert-v1", 3)]
)
def test_an_ordinary_match_gets_none_and_keeps_students_interval(bot, opponent, dice):
    match = play_match(bot, opponent, 100, dice)
    assert match.caution is None and (match.margin, match.low, match.high) == student(match.samples)


def test_a_precision_allows_for_mistakes_that_its_pilot_did_not_see():
    assert play_match("expert", "perfect", dice=2, precision=0.05).games > 2 * (1.96 / 0.05) ** 2


def test_a_tournament_passes_a_caution_on_to_the_ratings_that_rest_on_it():
    result = play_tournament(["club"], 40, 2, anchor="perfect")
    cautions = {rating.bot: rating.caution for rating in result.ratings}
    assert result.caution and cautions == {"club-v1": result.caution, "perfect-v1": None}
    assert result.to_dict()["caution"] == result.caution and f"* {result.caution}" in result.page()
    assert play_tournament(["random"], 100, anchor="greedy").caution is None


def test_pairs_that_the_starter_always_wins_leave_elo_open():
    rating = next(each for each in play_tournament(["club"], 40, 1).ratings if each.bot == "club-v1")
    assert rating.elo_low < -10 and rating.elo == 0 and rating.elo_high > 10


def test_regret_from_many_small_mistakes_and_rare_large_ones_gets_a_caution():
    regret = measure_regret("expert", 400, 3)
    assert regret.caution and not regret.few_mistakes
    assert measure_regret("greedy", 200, 3).caution is None


@pytest.mark.slow
@pytest.mark.parametrize(("bot", "dice", "games"), [("club", 2, 200), ("club", 3, 40), ("novice", 2, 60)])
def test_a_match_covers_the_true_margin_or_has_a_caution(bot, dice, games):
    truth = -measure_regret(bot, 20_000, dice, 10**6).per_game
    matches = [play_match(bot, "perfect", games, dice, seed) for seed in range(150)]
    assert np.mean([match.low <= truth <= match.high or bool(match.caution) for match in matches]) >= 0.92
