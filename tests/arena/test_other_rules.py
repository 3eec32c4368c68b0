import json

import numpy as np
import pytest

from rj_env import Bot, InputError, Pool, Rules, play_match, solve
from rj_env.arena import best_response, measure_losses, measure_regret, play_tournament, read_games
from rj_env.bots.expectimax import exact_scores
from rj_env.game import arrays
from rj_env.solver import solutions

ODD = "bonus0-height2-points905073"
SETS = ["bonus0", "height2", "points654321", "bonus30", "points333333", "bonus10"]  # the last is the published game


def test_a_pair_shares_its_rules_and_every_line_has_the_same_version(tmp_path):
    match = play_match("greedy", "random", 200, 3, rules=SETS, save=tmp_path / "games")
    rules = [game.positions[-1].rules for game in read_games(tmp_path / "games")]
    assert rules[::2] == rules[1::2] and set(rules) == set(map(Rules.parse, SETS))
    versions = [json.loads(line)["version"] for line in (tmp_path / "games").read_text().splitlines()]
    assert set(versions) == {2}
    assert match == play_match("greedy", "random", 200, 3, rules=match.rules)
    assert "6 sets of rules" in str(match)


def test_the_published_rules_give_the_same_result_however_they_are_named():
    match = play_match("club", "random", 10, 3, rules=Rules())
    assert match == play_match("club", "random", 10, 3) and "published" not in str(match)
    stored, other = match.to_dict(), play_match("club", "random", 10, 3, rules=ODD).to_dict()
    assert (stored["version"], stored.keys(), stored["rules"]) == (other["version"], other.keys(), None)


def test_taking_out_the_luck_keeps_the_exact_margin():
    response = best_response("greedy", 2, rules=[ODD, "points111119"])
    match = play_match(response, "greedy", 10_000, 2, rules=[ODD, "points111119"])
    assert match.luck_factor > 0.1 and match.margin == pytest.approx(response.margin, abs=match.high - match.low)
    assert best_response("perfect", 2, rules=ODD).margin == pytest.approx(0, abs=1e-4)


def test_each_set_is_solved_once_and_the_games_keep_their_places(monkeypatch):
    class Unannounced(Bot):  # so its games are not sorted by their rules
        def scores(self, positions):
            return solutions.move_values(positions).round(3)

    solved, table = [], solutions.ValueTable
    monkeypatch.setattr(solutions, "_kept", {})
    monkeypatch.setattr(solutions, "ValueTable", lambda *arguments: solved.append(1) or table(*arguments))
    measure_regret("greedy", 100, 2, rules="family-v1")
    assert len(solved) == 50
    sorted_by_rules, plain = (play_match("greedy", bot, 40, 1, rules=SETS) for bot in ("perfect", Unannounced()))
    assert np.array_equal(sorted_by_rules.final_margins, plain.final_margins)


def test_regret_is_what_a_bot_loses_to_perfect_play_and_what_a_perfect_judge_finds():
    regret, match = (
        measure_regret("novice", 2000, 2, 1, rules=SETS),
        play_match("perfect", "novice", 2000, 2, rules=SETS),
    )
    assert regret.per_game_low < match.high and match.low < regret.per_game_high
    losses = measure_losses("novice", "perfect", 2000, 2, 1, judge="perfect", rules=SETS)
    assert losses.per_game == pytest.approx(regret.per_game, abs=1e-3)
    assert regret.to_dict()["rules"] == losses.to_dict()["rules"] == match.rules


@pytest.mark.parametrize("objective", ["margin", "win"])
def test_a_truncated_game_counts_what_the_bot_gave_up_by_it(objective, monkeypatch, tmp_path):
    class Exact(Bot):
        def scores(self, positions):
            return exact_scores(positions, objective=objective)

    monkeypatch.setattr("rj_env.arena.regret.DEFAULT_MAX_ROLLS", 1)
    play_match("random", Exact(), 100, "2v4", max_rolls=1, save=tmp_path / "games")
    given_up = []
    for game in read_games(tmp_path / "games"):
        last, colour = game.positions[-1], int(game.black == "random-v1")
        board = last.scores[colour] - last.scores[1 - colour]
        value = solve(last, objective).value * (1 if last.mover == colour else -1)
        given_up.append(max(0, value - (board if objective == "margin" else np.sign(board))))
    regret = measure_regret("random", 100, "2v4", objective=objective)
    assert regret.per_game - regret.regret * regret.decisions / 100 == pytest.approx(np.mean(given_up), abs=1e-5)
    assert any(given_up)


def test_a_trained_level_may_play_and_the_result_says_so():
    match = play_match("greedy", Pool(["expert-v2@depth=2", "random"]), 4, 2, rules=ODD)
    assert match.to_dict()["published_only"] == ["expert-v2@depth=2"]
    tournament = play_tournament(["club", "greedy"], 4, 2, rules=ODD)
    assert tournament.anchor is None and len(tournament.matches) == 1
    losses = measure_losses("greedy", games=4, dice=2, judge="perfect", rules=ODD)
    for result in (match, tournament, losses, measure_regret("novice", 4, 2, rules=ODD)):
        assert "never met these rules" in str(result) and ODD in str(result)


@pytest.mark.parametrize(
    ("measure", "cause"),
    [
        (lambda: measure_losses("greedy", rules="bonus0"), "no judge"),
        (lambda: measure_losses("greedy", dice=2, judge="master-v2", rules=ODD), "no judge"),
        (lambda: play_tournament(["greedy"], 4, 2, anchor="club", rules=ODD), "no anchor"),
        (lambda: measure_regret("greedy", rules=ODD), "endgames are of the published rules"),
        (lambda: best_response("greedy", 1, rules="family-v1"), "up to 16 sets"),
        (lambda: best_response("greedy", 1).scores(arrays.openings(1, 1, rules=ODD)), "rules that it was computed for"),
        (lambda: play_match("greedy", "random", dice=13, rules=ODD), "at most 12 dice"),
    ],
)
def test_what_would_mislead_is_refused(measure, cause):
    with pytest.raises(InputError, match=cause):
        measure()
