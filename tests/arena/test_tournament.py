import json
import pickle

import numpy as np
import pytest
from scipy import optimize, stats

from rj_env import Bot, InputError, Pool, load_bot, play_match
from rj_env.arena import play_tournament
from rj_env.arena.match import swapped
from rj_env.arena.nash import nash_mixture, nash_noise, payoff_matrix
from rj_env.bots import PolicyBot, save_bot
from tests.positions import always_roll, first_legal

SMALL = {"games": 20, "dice": 3, "anchor": None}
CYCLE = np.array([1.0, -2, 3])  # a beats b by 1, c beats a by 2, and b beats c by 3


def policy(seed):
    return PolicyBot([(np.random.default_rng(seed).normal(size=(48, 112)), np.arange(48) // 36 * -100.0)])


@pytest.fixture
def played(monkeypatch):
    """The names in each match that tournaments have played."""
    pairs = []

    def recording(first, second, **options):
        pairs.append((first.name, second.name))
        return play_match(first, second, **options)

    monkeypatch.setattr("rj_env.arena.tournament.play_match", recording)
    return pairs


def test_two_bots_are_rated_by_their_match():
    result = play_tournament(["random"], 400, 6, anchor="greedy")
    [match], (anchor, rating) = result.matches, result.ratings
    share = (match.win_rate * 400 + match.draws / 2 + 0.5) / 401
    assert (anchor.bot, anchor.points, anchor.elo_high) == ("greedy-v1", 0, 0)
    assert (rating.points, rating.elo) == pytest.approx((match.margin, 400 * np.log10(share / (1 - share))))
    assert (rating.points_low, rating.points_high) == pytest.approx((match.low, match.high), abs=0.3)


def test_a_bot_that_wins_every_game_gets_a_finite_rating():
    result = play_tournament(["random", first_legal, "random"], 20)
    assert next(match.win_rate for match in result.matches if match.opponent == "expert-v1") == 0
    assert result.ratings[0].bot == "expert-v1" and len({rating.bot for rating in result.ratings}) == 4
    for rating in result.ratings[1:]:
        assert -4000 < rating.elo_low < rating.elo < rating.elo_high < 0


def test_a_rating_comes_with_the_direct_margin_and_with_how_badly_margins_add_up():
    result = play_tournament(["greedy", "club"], 200)
    points = {rating.bot: rating.points for rating in result.ratings}
    direct = {match.bot: match.margin for match in result.matches if match.opponent == "expert-v1"}
    assert {rating.bot: rating.against_anchor for rating in result.ratings} == direct | {"expert-v1": 0}
    assert result.misfit == pytest.approx(abs(points["club-v1"] - direct["club-v1"])) and result.misfit > 1


def test_the_anchor_is_the_very_function_that_was_given():
    first, second = (lambda *seen: first_legal(*seen)), (lambda *seen: always_roll(*seen))
    assert play_tournament([first, second], 4, 3, anchor=second).anchor == "<lambda> (2)"
    assert len(play_tournament([first, "greedy"], 4, 3, anchor=second).ratings) == 3


@pytest.mark.slow
def test_a_ratings_interval_covers_even_with_ten_games():
    fields = (play_tournament(["random", "random"], 10, 6, seed, anchor="random") for seed in range(300))
    ratings = [next(rating for rating in field.ratings if rating.bot != field.anchor) for field in fields]
    covered = sum(rating.points_low <= 0 <= rating.points_high for rating in ratings)
    assert stats.binomtest(covered, 300, 0.95).pvalue > 0.002


def test_a_match_depends_neither_on_the_order_nor_on_who_else_played():
    bots = ["random", policy(0), policy(1), "greedy"]  # two of them share a name
    whole, fewer = play_tournament(bots, 20, 3), play_tournament(["expert", *bots[:0:-1]], 20, 3)
    assert whole.bots == ("random-v1", "bot", "bot (2)", "greedy-v1")
    assert np.array_equal(fewer.payoffs[:0:-1, :0:-1], whole.payoffs[1:, 1:])
    direct = play_match("expert", "greedy", 20, 3)
    assert direct in fewer.matches and swapped(direct) in whole.matches
    for result in (whole, fewer):
        assert {each.bot: each.against_anchor for each in result.ratings}["greedy-v1"] == -direct.margin


def test_a_match_from_the_other_side_has_that_sides_figures():
    match = play_match("greedy", "random", 200, 3)
    other = swapped(match)
    assert other.win_rate == pytest.approx(1 - match.win_rate - match.draws / 200) and swapped(other) == match
    assert (other.low, other.plain_high) == (-match.high, -match.plain_low) and other.win_high < 0.5
    assert np.array_equal(other.final_margins[:, 0], -match.final_margins[:, 1])


def test_without_an_anchor_nobody_joins_and_the_mean_rating_is_0():
    result = play_tournament(["random", "club", "greedy"], **SMALL)
    ratings = {rating.bot: rating for rating in result.ratings}
    assert [ratings[bot].points for bot in result.bots] == pytest.approx(result.payoffs.mean(axis=1))
    assert sum(rating.elo for rating in result.ratings) == pytest.approx(0, abs=1e-6)
    assert result.payoffs[1, 0] == -result.matches[0].margin > 0 and result.nash.tolist() == [0, 1, 0]
    stored = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert (stored["anchor"], stored["ratings"][0]["against_anchor"]) == (None, None)
    assert (stored["bots"], stored["payoffs"]) == (list(result.bots), result.payoffs.tolist())


def test_a_copy_of_a_bot_adds_no_certainty_since_it_plays_the_same_games():
    once, twice = (play_tournament(["club"] * copies, 200, 3, anchor="random") for copies in (1, 2))
    widths = [result.ratings[0].points_high - result.ratings[0].points_low for result in (once, twice)]
    assert widths[1] > 0.95 * widths[0]


def test_the_mixture_of_a_cycle_is_the_known_one_and_leaves_out_a_weak_bot():
    assert nash_mixture(payoff_matrix(CYCLE, 3)) == pytest.approx([3 / 6, 2 / 6, 1 / 6])
    assert nash_mixture(1e-9 * payoff_matrix(np.array([1, -2, -1, 3, 2, 1]), 4)) == pytest.approx(
        [3 / 6, 2 / 6, 1 / 6, 0]
    )
    assert nash_mixture(np.zeros((2, 2))).tolist() == [0.5, 0.5]


@pytest.mark.parametrize("count", [5, 20, 64])
def test_no_bot_beats_the_mixture(count):
    payoffs = payoff_matrix(np.random.default_rng(count).normal(size=count * (count - 1) // 2), count)
    weights = nash_mixture(payoffs)
    assert weights.min() >= 0 and weights.sum() == pytest.approx(1) and (payoffs @ weights).max() < 1e-6


def test_the_weights_intervals_are_as_wide_as_repeated_tournaments_vary():
    random = np.random.default_rng(0)
    repeats = CYCLE + random.normal(0, 1.5, (2000, 200, 3))
    mixtures = np.abs(repeats.mean(axis=1))[:, ::-1]  # in a cycle of three, by the margin between the other two
    mixtures /= mixtures.sum(axis=1, keepdims=True)
    low, high, gap = nash_noise(repeats[0], mixtures[0], "abc", random)
    assert high - low == pytest.approx(np.ptp(np.quantile(mixtures, [0.025, 0.975], axis=0), axis=0), rel=0.25)
    assert gap == pytest.approx(np.quantile((mixtures @ payoff_matrix(CYCLE, 3).T).max(axis=1), 0.95), rel=0.25)


@pytest.mark.parametrize("seed", range(4))
def test_equal_bots_get_equal_intervals_whatever_their_names(seed):
    bots = [load_bot("greedy").named(name) for name in "abc"]
    result = play_tournament([*bots, "random"], 200, 2, seed, anchor=None)
    assert (result.nash_low.tolist(), result.nash_high.tolist()) == ([0, 0, 0, 0], [1, 1, 1, 0])


def test_twins_in_a_cycle_may_split_their_weight_in_any_way():
    random = np.random.default_rng(0)
    noise = random.normal(0, 1.5, (200, 4))
    cycle, between = (CYCLE + noise[:, :3]).T, noise[:, 3] + 1  # by chance, the first twin seems the better
    samples = np.column_stack([between, *cycle[:2], *cycle])
    low, high, _ = nash_noise(samples, nash_mixture(payoff_matrix(samples.mean(axis=0), 4)), "aabc", random)
    assert low[0] == low[1] == 0 and 0.5 < high[0] == high[1] < 0.6 and low[2] > 0.25


def test_a_bot_that_is_not_shown_to_lose_may_have_all_the_weight():
    samples = np.random.default_rng(0).normal(0, 1, (200, 1)).repeat(3, axis=1)
    samples += 0.01 - samples.mean()
    low, high, _ = nash_noise(samples, np.array([1.0, 0, 0]), "abc", np.random.default_rng(0))
    assert (low.tolist(), high.tolist()) == ([0, 0, 0], [1, 1, 1])


def test_a_failure_of_the_linear_program_gives_no_mixture(monkeypatch):
    failed = optimize.OptimizeResult(success=False, message="Iteration limit reached", x=np.ones(4))
    monkeypatch.setattr(optimize, "linprog", lambda *_: failed)
    with pytest.raises(InputError, match="Iteration limit"):
        nash_mixture(payoff_matrix(CYCLE, 3))


def test_a_tournament_gains_a_bot_by_the_new_matches_alone(played):
    earlier = play_tournament(["random", first_legal, policy(0), Pool({"greedy": 1, "club": 2})], **SMALL)
    bots = [Pool({"greedy": 1, "club": 2}), policy(0), "novice", first_legal, "random"]
    played.clear()
    grown = play_tournament(bots, **SMALL, earlier=earlier)
    assert len(played) == 4 and all("novice-v1" in names for names in played)
    assert grown == play_tournament(bots, **SMALL)


def test_another_bot_of_the_same_name_plays_again(played, tmp_path):
    class Learner(Bot):
        inner = policy(0)

        def scores(self, positions):
            return self.inner.scores(positions)

    learner, file, pool = Learner(), tmp_path / "bot.safetensors", Pool(["greedy"]).named("pool")
    save_bot(policy(0), file)
    function, twin = ((lambda *seen: first_legal(*seen)) for _ in range(2))
    before = [learner, file, function, pool, load_bot("club").named("mine")]
    earlier = play_tournament(["random", "greedy", *before], 4, 2, anchor=None)
    learner.inner = policy(1)
    save_bot(policy(1), file)
    pool.add("club")
    played.clear()
    after = [learner, file, twin, pool, load_bot("novice").named("mine")]
    play_tournament(["random", "greedy", *after], 4, 2, anchor=None, earlier=earlier)
    assert len(played) == 20 and ("greedy-v1", "random-v1") not in played


def test_a_pickled_tournament_is_still_of_use_for_bots_that_are_not_code(played):
    bots = ["random", "greedy", lambda *seen: first_legal(*seen)]
    earlier = pickle.loads(pickle.dumps(play_tournament(bots, **SMALL)))
    assert play_tournament(bots, **SMALL, earlier=earlier) == earlier and len(played) == 3 + 2


@pytest.mark.parametrize("change", [{"games": 22}, {"dice": 2}, {"seed": 1}, {"rules": "bonus0"}])
def test_matches_of_other_settings_are_never_mixed(change):
    earlier = play_tournament(["random", "greedy"], **SMALL)
    with pytest.raises(InputError, match=f"earlier tournament has {next(iter(change))}="):
        play_tournament(["random", "greedy"], **SMALL | change, earlier=earlier)


def test_a_dict_of_bots_is_refused():
    with pytest.raises(InputError, match="list"):
        play_tournament({"greedy": 1, "club": 2})
