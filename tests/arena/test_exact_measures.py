import numpy as np
import pytest

from rj_env import InputError, Position, load_bot, play_match, solve
from rj_env.arena import best_response, measure_regret
from rj_env.arena.regret import read_endgames
from rj_env.bots import PolicyBot
from rj_env.game import arrays
from tests.positions import DATA, always_roll, any_legal

SAMPLER = PolicyBot([(np.random.default_rng(0).normal(0, 0.3, (48, 112)), np.zeros(48))], sample=True)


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
