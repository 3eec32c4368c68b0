import io
import itertools
import json

import numpy as np
import pytest
from scipy import stats

from rj_env import InputError, load_bot, play_match
from rj_env.arena import best_response, measure_regret, play_tournament, read_games
from rj_env.arena.luck import factors, luck_of
from rj_env.arena.pairs import Schedule
from rj_env.game import arrays
from rj_env.solver import move_values
from tests.positions import always_roll


def covers_as_claimed(covered):
    return stats.binomtest(sum(covered), len(covered), 0.95).pvalue > 0.002


def test_the_figures_are_those_of_the_games_that_were_played(tmp_path):
    match = play_match("greedy", "random", 200, dice=3, save=tmp_path / "games.jsonl")
    games = list(read_games(tmp_path / "games.jsonl"))
    colours = np.array([game.black == "greedy-v1" for game in games], int)
    margins = np.array([np.subtract(*game.positions[-1].scores) for game in games]) * (1 - 2 * colours)
    assert [game.positions[0] for game in games[::2]] == [game.positions[0] for game in games[1::2]]
    assert [game.positions[0].mover == colour for game, colour in zip(games, colours, strict=True)] == [
        True,
        False,
    ] * 100
    assert (match.games, match.win_rate, match.draws) == (200, np.mean(margins > 0), np.sum(margins == 0))
    expected = stats.ttest_1samp(margins.reshape(-1, 2).mean(axis=1), 0).confidence_interval()
    assert (match.plain_margin, match.plain_low, match.plain_high) == pytest.approx((margins.mean(), *expected))
    assert json.loads(json.dumps(match.to_dict()))["opponent"] == "random-v1"


def test_the_seed_decides_a_match_and_a_longer_one_begins_with_the_same_games():
    first, again, other, longer = (
        play_match("greedy", "random", *each) for each in [(20, 12, 1), (20, 12, 1), (20, 12, 2), (2100, 12, 1)]
    )
    assert first == again and first.margin != other.margin
    assert np.array_equal(longer.final_margins[:10], first.final_margins)


def test_endless_rolling_is_scored_as_the_board_stands_and_counted():
    match = play_match(always_roll, always_roll, 10, max_rolls=20)
    assert (match.truncated, match.plain_margin, match.win_rate) == (10, 0, 0)


def test_one_pair_claims_nothing():
    match = play_match("greedy", "random", 1)
    assert (match.games, match.low, match.high) == (2, -178, 178)


def test_intervals_cover_an_exactly_known_margin_as_often_as_they_claim():
    response = best_response("greedy", 2)
    matches = [play_match(response, "greedy", 200, 2, seed) for seed in range(300)]
    assert covers_as_claimed([match.low <= response.margin <= match.high for match in matches])
    assert covers_as_claimed([match.plain_low <= response.margin <= match.plain_high for match in matches])


@pytest.mark.slow
@pytest.mark.parametrize("bot", ["random", "expert"])
def test_intervals_cover_the_zero_margin_of_a_bot_against_itself(bot):
    assert covers_as_claimed([(m := play_match(bot, bot, 40, seed=seed)).low <= 0 <= m.high for seed in range(500)])


@pytest.mark.slow
def test_intervals_cover_the_share_of_wins():
    share = play_match("greedy", "random", 400_000, 6, 10**6, remove_luck=False).win_rate
    matches = (play_match("greedy", "random", 200, 6, seed, remove_luck=False) for seed in range(500))
    assert 0.93 <= np.mean([match.win_low <= share <= match.win_high for match in matches]) <= 0.985


def test_luck_averages_zero():
    luck = luck_of(next(Schedule(load_bot(always_roll), load_bot("greedy"), 500, 6, 0, 200).play()))
    assert luck.std() > 1 and stats.ttest_1samp(luck, 0).pvalue > 0.001


def test_a_pairs_factor_does_not_depend_on_that_pair():
    margins, luck = np.random.default_rng(0).normal(0, 10, (2, 50, 3))
    before = factors(margins + luck, luck)
    margins[7], luck[7] = 100, -60
    changed = ~np.isclose(factors(margins + luck, luck), before)
    assert not changed[7] and changed.sum() == 49


def test_taking_out_the_luck_saves_nine_games_in_ten_between_strong_bots_and_costs_weak_ones_nothing():
    strong, weak = play_match("expert", "expert", 600), play_match("random", "random", 2000)
    assert strong.final_margins.var() / (2 * strong.samples.var()) > 10
    assert weak.high - weak.low <= weak.plain_high - weak.plain_low


def test_a_precision_is_met_by_a_match_whose_length_was_fixed_beforehand():
    match = play_match("greedy", "random", dice=4, precision=0.5)
    assert 0.35 < (match.high - match.low) / 2 <= 0.5
    assert match == play_match("greedy", "random", match.games, 4)


@pytest.mark.parametrize(
    "options",
    [{"games": 0}, {"dice": 0}, {"seed": -1}, {"precision": 0}, {"precision": 0.001}, {"games": 10, "precision": 1}],
)
def test_a_bad_request_is_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        play_match("random", "random", **options)


def test_a_failed_match_leaves_no_file(tmp_path):
    with pytest.raises(InputError, match="budget"):
        play_match("perfect", "random", save=tmp_path / "games.jsonl")
    assert not list(tmp_path.iterdir())


def test_a_place_that_cannot_take_the_games_is_refused_before_they_are_played(tmp_path):
    def never(observations, masks):
        raise AssertionError

    for save, cause in [(tmp_path, "is a folder"), (".", "is a folder"), (io.StringIO(), '"wb"')]:
        with pytest.raises(InputError, match=cause):
            play_match(never, never, save=save)


def test_a_policys_own_missing_file_is_not_blamed_on_the_saved_games(tmp_path):
    with pytest.raises(FileNotFoundError, match="weights"):
        play_match(lambda *_: (tmp_path / "weights").read_bytes(), "random", save=tmp_path / "games.jsonl")


def test_saved_games_replace_earlier_ones_and_no_other_file(tmp_path):
    games, notes = tmp_path / "games.jsonl", tmp_path / "notes.txt"
    for count in (4, 2):
        play_match("random", "random", count, 2, save=games)
    notes.write_text("mine")
    with pytest.raises(InputError, match="holds no saved games"):
        play_match("random", "random", 2, 2, save=notes)
    assert len(list(read_games(games))) == 2 and notes.read_text() == "mine"


def test_with_a_handicap_each_bot_keeps_its_dice_and_only_the_starter_changes(tmp_path):
    match = play_match("greedy", "random", 20, " 3V5", save=tmp_path / "games")
    games = list(read_games(tmp_path / "games"))
    starts = [game.positions[0] for game in games]
    assert {(game.white, game.black) for game in games} == {("greedy-v1", "random-v1")}
    assert {tuple(map(len, start.loose)) for start in starts} == {(3, 5)}
    assert [start.mover for start in starts] == [0, 1] * 10
    assert [start.loose for start in starts[::2]] == [start.loose for start in starts[1::2]]
    assert match.final_margins.ravel().tolist() == [np.subtract(*game.positions[-1].scores) for game in games]
    assert match.to_dict()["dice"] == "3v5"


def test_a_range_gives_both_sides_of_a_pair_the_same_number(tmp_path):
    assert play_match("random", "random", 80, "2..4", save=tmp_path / "games").dice == "2..4"
    counts = [tuple(map(len, game.positions[0].loose)) for game in read_games(tmp_path / "games")]
    assert set(counts) == {(2, 2), (3, 3), (4, 4)} and counts[::2] == counts[1::2]


def test_a_plain_number_of_dice_is_the_same_match_however_it_is_written():
    assert all(play_match("greedy", "random", 4, dice) == play_match("greedy", "random", 4, 3) for dice in ("3v3", "3"))


def test_taking_out_the_luck_keeps_the_exact_value_of_a_handicap():
    starts = [
        f"-,-,-,-,-,-/-,-,-,-,-,- {a}/{b}{c} {m}" for a, b, c in itertools.product("123456", repeat=3) for m in "wb"
    ]
    values = move_values(arrays.pack(starts)).max(axis=1) * np.tile([1, -1], 216)
    match = play_match("perfect", "perfect", 4000, "1v2")
    assert match.luck_factor > 0 and match.margin == pytest.approx(values.mean(), abs=match.high - match.low)


def test_what_needs_even_games_refuses_a_handicap():
    with pytest.raises(InputError, match="handicap"):
        play_tournament(["random"], 4, "3v4")
    with pytest.raises(InputError, match="even game"):
        best_response("random", "1v2")
    assert play_tournament(["random"], 4, "3..4").matches[0].dice == "3..4"
    assert measure_regret("greedy", 4, "2v3").dice == "2v3"


def test_a_disk_that_fills_costs_neither_the_match_nor_the_earlier_games(tmp_path):
    resource = pytest.importorskip("resource")
    expected = play_match("greedy", "random", 4200, 2)
    play_match("greedy", "random", 2, 2, save=tmp_path / "games")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.warns(UserWarning, match="games were not saved"):
            match = play_match("greedy", "random", 4200, 2, save=tmp_path / "games")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert match == expected and len(list(read_games(*tmp_path.iterdir()))) == 2
