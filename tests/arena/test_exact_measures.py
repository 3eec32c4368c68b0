from pathlib import Path

import numpy as np
import pytest

import rj_env.arena
from rj_env import Bot, InputError, Position, load_bot, play_match, solve
from rj_env.arena import best_response, measure_regret
from rj_env.arena.regret import read_endgames
from rj_env.bots import PolicyBot
from rj_env.game import arrays
from rj_env.solver import move_values
from tests.positions import DATA, always_roll, any_legal, first_legal

SAMPLER = PolicyBot([(np.random.default_rng(0).normal(0, 0.3, (48, 112)), np.zeros(48))], sample=True)


class ForTheWin(Bot):
    def scores(self, positions):
        return move_values(positions, "win").round(5)


def test_perfect_play_has_no_regret_and_cannot_be_exploited():
    regret = measure_regret("perfect", 100, 3, worst=5)
    assert (regret.regret, regret.high, regret.per_game, regret.best_share, regret.worst) == (0, 0, 0, 1, ())
    assert best_response("perfect", 2).margin == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize("bot", ["greedy", "random"])
def test_the_loss_per_game_is_what_the_bot_loses_to_perfect_play(bot):
    regret, match = measure_regret(bot, 4000, 3, seed=1), play_match("perfect", bot, 4000, 3, seed=2)
    assert regret.per_game_low < match.high and match.low < regret.per_game_high
    assert regret.low < regret.regret < regret.high
    assert regret.regret * regret.decisions == pytest.approx(regret.per_game * regret.games)


def test_the_full_game_is_measured_on_the_shipped_endgames_and_the_worst_mistakes_are_listed():
    regret = measure_regret("club", worst=3)
    assert (regret.source, regret.decisions, regret.per_game) == ("endgames-v1", 2000, None)
    assert len(regret.worst) == 3 and regret.worst[0].loss >= regret.worst[2].loss > regret.regret
    mistake = regret.worst[0]
    exact = solve(mistake.position)
    assert mistake.played == load_bot("club").choose(mistake.position)
    assert (exact.actions[mistake.best], exact.actions[mistake.played]) == pytest.approx(
        (exact.value, exact.value - mistake.loss), abs=1e-3
    )


def test_the_shipped_endgames_are_distinct_and_rightly_solved():
    positions, values = read_endgames()
    both = np.concatenate([positions, read_endgames(DATA / "solved.jsonl")[0]])
    assert len(np.unique(both, axis=0)) == 2400
    assert np.array_equal(values > -np.inf, arrays.masks(positions))
    for row in range(0, 2000, 200):
        assert list(solve(Position(positions[row])).actions.values()) == pytest.approx(
            values[row][values[row] > -np.inf], abs=1e-3
        )


@pytest.mark.parametrize(
    ("bot", "dice"), [("greedy", 2), (SAMPLER, 2), (always_roll, 2), pytest.param("greedy", 3, marks=pytest.mark.slow)]
)
def test_a_best_response_wins_what_it_says_and_more_than_perfect_play_does(bot, dice):
    response = best_response(bot, dice)
    match = play_match(response, bot, 10_000, dice, remove_luck=False)
    assert match.margin == pytest.approx(response.margin, abs=match.high - match.low)
    assert response.margin > play_match("perfect", bot, 4000, dice).low


def test_random_with_one_die_is_exploited_by_the_margin_worked_out_by_hand():
    # The responder to move places its die: 13.5. Random places its own, places the other's, or rolls one, evenly.
    assert best_response("random", 1).margin == pytest.approx((13.5 + (-13.5 + 3 * 13.5) / 4) / 2, abs=1e-6)


def test_what_cannot_be_computed_is_refused():
    random = np.random.default_rng(0)
    with pytest.raises(InputError, match="needs its chances"):
        best_response(lambda observations, masks: any_legal(masks, random), 1)
    with pytest.raises(InputError, match="up to 3 dice"):
        best_response("greedy", 4)


def test_a_small_budget_never_swaps_a_small_game_for_the_endgames():
    with pytest.raises(InputError, match="budget"):
        measure_regret("greedy", 10, 6, memory_gb=0.001)


def test_an_interval_that_rests_on_few_mistakes_says_so():
    assert measure_regret("expert", 20, 3).few_mistakes and not measure_regret("random", 100, 3).few_mistakes


@pytest.mark.parametrize(
    "policy",
    [
        lambda observations, masks: (np.random.default_rng(0).random(masks.shape) * masks).argmax(axis=1),
        lambda observations, masks: ((1 + (observations - observations.mean(axis=0))[:, :48] / 9) * masks).argmax(1),
        lambda observations, masks: (always_roll if len(masks) == 1 else first_legal)(observations, masks),
    ],
    ids=["its row", "the batch's mean", "the batch's size"],
)
def test_a_move_that_depends_on_more_than_the_position_has_no_exploitability(policy):
    with pytest.raises(InputError, match="its row or on the rest of the batch"):
        best_response(policy, 2)


def test_regret_for_the_win_is_what_the_bot_loses_in_results_and_is_never_shown_as_points():
    regret = measure_regret("greedy", 4000, 3, seed=1, objective="win", worst=1)
    results = np.sign(play_match(ForTheWin(), "greedy", 4000, 3, seed=2, remove_luck=False).final_margins).mean(axis=1)
    assert regret.per_game == pytest.approx(results.mean(), abs=4 * results.std() / 2000**0.5)
    exact = solve(regret.worst[0].position, "win")
    assert regret.worst[0].loss == pytest.approx(exact.value - exact.actions[regret.worst[0].played], abs=1e-4)
    assert regret.to_dict()["objective"] == "win" and "point" not in regret._repr_html_()
    assert measure_regret(ForTheWin(), 200, 3, objective="win").regret == 0


def test_the_endgames_for_the_win_are_among_the_others_and_rightly_solved():
    regret = measure_regret("expert", objective="win")
    positions, values = read_endgames(Path(rj_env.arena.__file__).with_name(f"{regret.source}.jsonl"))
    assert regret.decisions == len(positions) and 0 < regret.regret < measure_regret("greedy", objective="win").low
    assert set(map(bytes, positions)) < set(map(bytes, read_endgames()[0]))
    assert move_values(positions[:1000:100], "win") == pytest.approx(values[:1000:100], abs=1e-4)
