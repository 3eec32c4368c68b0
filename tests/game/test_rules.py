import numpy as np
import pytest
from hypothesis import given
from scipy import stats

from rj_env import Position
from rj_env.game import arrays, rng
from tests.positions import EMPTY_BOARD, EXAMPLE, after, data, played, positions, swapped


def owned(position):
    board = "".join(column for side in position.columns for column in side)
    return [board.count(letter) + len(loose) for letter, loose in zip("wb", position.loose, strict=True)]


@pytest.mark.parametrize("game", data("games.jsonl"), ids=lambda game: f"{game['dice']} dice")
def test_games_from_a_separate_program_replay(game):
    position = Position.parse(game["moves"][0]["position"])
    for move in game["moves"]:
        assert (str(position), position.legal_actions()) == (move["position"], move["legal"])
        position = position.play(move["action"], move["rolled"])
    assert (str(position), list(position.scores), position.is_over) == (game["final"], game["scores"], True)


def test_each_column_scores_pips_times_height_for_the_colour_on_top():
    assert Position.parse(EXAMPLE).scores == (4, 40)


def test_the_bonus_goes_to_the_colour_that_is_out_whoever_moved_its_last_die():
    assert Position.parse(f"{EMPTY_BOARD} 12/3 w").play(8).scores == (0, 13)


def test_a_full_column_takes_no_more_dice():
    assert Position.parse("-,-,-,-,-,wwbb/-,-,-,-,-,bbww 6/6 w").legal_actions() == [41, 47]


@given(positions())
def test_dice_are_conserved(position):
    for action in position.legal_actions():
        assert owned(after(position, action, 1 + action % 5)) == owned(position)


@given(positions())
def test_a_game_has_a_move_exactly_while_it_is_live(position):
    assert bool(position.legal_actions()) == all(position.loose) != position.is_over


@given(positions())
def test_swapping_colours_changes_nothing_for_the_mover(position):
    twin = swapped(position)
    assert twin.legal_actions() == position.legal_actions()
    assert twin.scores == position.scores[::-1]
    for view in (arrays.observe, arrays.planes, arrays.gains):
        assert np.array_equal(view(twin.array[None]), view(position.array[None]))
    for action in position.legal_actions():
        assert after(twin, action, 3) == swapped(after(position, action, 3))


@given(positions())
def test_a_moves_gain_is_its_change_in_margin(position):
    gains = arrays.gains(position.array[None])[0]
    for action in position.legal_actions():
        change = np.subtract(after(position, action, 2).scores, position.scores)
        assert gains[action] == change[position.mover] - change[1 - position.mover]


def test_openings_have_fair_dice_and_a_fair_starter():
    openings = arrays.openings(20_000, 12, seed=1)
    loose = arrays.planes(openings)[:, 2]
    assert stats.chisquare(loose.sum(axis=0).ravel()).pvalue > 0.001
    assert loose.var() == pytest.approx(12 * 5 / 36, rel=0.02)  # as independent dice vary
    assert stats.binomtest(int(arrays.movers(openings).sum()), len(openings)).pvalue > 0.001


def test_successive_draws_and_neighbouring_streams_are_independent():
    streams, every = rng.streams(0, 50_000), np.arange(50_000)
    first, second = ((6 * rng.draws(streams, every)).astype(int) for _ in range(2))
    assert stats.chisquare(np.bincount(6 * first + second)).pvalue > 0.001
    assert stats.chisquare(np.bincount(6 * first[::2] + first[1::2])).pvalue > 0.001


def test_games_of_24_dice_end():
    assert arrays.masks(played(50, 24)).any(axis=1).all()
