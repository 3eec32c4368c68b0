import pytest

from rj_env import Bot, InputError, Position, load_bot, play_match
from rj_env.arena import measure_losses, measure_regret, read_games
from rj_env.game import arrays
from rj_env.units import Unit


def test_each_move_is_charged_to_its_phase_and_its_kinds(tmp_path):
    losses, judge = measure_losses("greedy", "random", 6, "5v7", save=tmp_path / "games", worst=3), load_bot("expert")
    costs, phases, moves = [], dict.fromkeys(["opening", "middle", "endgame"], 0), {}
    for game in read_games(tmp_path / "games"):
        for position, (action, _) in zip(game.positions, game.moves, strict=False):
            if position.mover == 0:
                scores, loose = judge.analyse(position), sum(map(len, position.loose))
                costs.append(max(scores.values()) - scores[action])
                phases["opening" if loose > 8 else "middle" if loose > 4 else "endgame"] += costs[-1] / 6
                kinds = tuple(position.describe(each).split()[0] for each in (action, judge.choose(position)))
                moves[kinds] = moves.get(kinds, 0) + costs[-1] / 6
    assert {part.phase: part.per_game for part in losses.phases} == pytest.approx(phases, abs=0.01)
    for part in losses.moves:
        assert part.per_game == pytest.approx(moves.get((part.played, part.best), 0), abs=0.01)
    assert [mistake.loss for mistake in losses.worst] == pytest.approx(sorted(costs)[:-4:-1], abs=1e-3)
    assert losses.worst[0].best == judge.choose(Position.parse(losses.worst[0].position))
    for parts in (losses.phases, losses.moves):
        assert sum(part.per_game for part in parts) == pytest.approx(losses.per_game)
    assert losses.match == play_match("greedy", "random", 6, "5v7")


def test_a_perfect_judge_gives_the_exact_regret():
    losses = measure_losses("novice", "perfect", 200, 3, judge="perfect")
    assert losses.per_game == pytest.approx(measure_regret("novice", 200, 3).per_game, abs=1e-4)
    assert 0 < losses.low < losses.per_game < losses.high


def test_a_judge_of_its_own_moves_says_that_it_sees_nothing():
    losses = measure_losses("expert", games=4)
    assert (losses.per_game, losses.worst) == (0, ()) and "stronger" in losses.caution


def test_where_the_game_can_be_solved_the_solver_judges_and_perfect_play_loses_nothing():
    losses = measure_losses("perfect", games=200, dice=3)
    assert (losses.judge, losses.per_game) == ("perfect-v1", 0) and "opinions" not in str(losses)
    assert measure_losses("perfect", games=200, dice=3, judge="expert").per_game > 0


def test_a_judge_may_count_the_points_still_to_come_on_a_scale_of_its_own():
    class Scaled(Bot):
        score_unit = Unit(to_come=True, scale=1 / 20)

        def scores(self, positions):
            return (load_bot("expert").scores(positions) - arrays.margins(positions)[:, None]) / 20

    scaled, usual = (measure_losses("greedy", games=6, dice=4, judge=judge) for judge in (Scaled(), "expert"))
    assert scaled.per_game == pytest.approx(usual.per_game) and usual.per_game > 1


def test_a_judge_whose_scores_are_not_points_is_refused():
    with pytest.raises(InputError, match="must be points"):
        measure_losses("random", judge="greedy")


@pytest.mark.slow
@pytest.mark.parametrize("bot", ["novice", "club"])
def test_with_5_dice_experts_opinion_is_close_to_the_exact_regret(bot):
    judged, exact = (measure_losses(bot, dice=5, judge=judge) for judge in ("expert", "perfect"))
    assert judged.per_game == pytest.approx(exact.per_game, abs=0.2)


@pytest.mark.slow
@pytest.mark.parametrize("bot", ["novice", "club"])
def test_with_12_dice_experts_opinion_is_a_little_above_the_margin_lost(bot):
    losses = measure_losses(bot, games=2000)
    assert 1 < losses.per_game + losses.match.margin < 2.5
