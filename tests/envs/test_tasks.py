"""Handicaps, ranges of dice and start positions, in every environment."""

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

from rj_env import InputError, Position
from rj_env.envs import TwoSeatBatch, chance_pettingzoo, pettingzoo
from rj_env.game import arrays
from rj_training.sb3 import RoughJusticeVecEnv
from tests.positions import EMPTY_BOARD, EXAMPLE, played

ID = "rj_env/RoughJustice-v0"
FINISHED = "w,-,-,-,-,-/-,-,-,-,-,- -/1 w"


def owned(position):
    """White's and Black's dice, loose or not."""
    board, loose, _ = str(position).split()
    return tuple(
        board.count(letter) + len(hand.strip("-")) for letter, hand in zip("wb", loose.split("/"), strict=True)
    )


def movers_first(positions):
    return [owned(each)[:: -1 if each.mover else 1] for each in map(Position, positions)]


def restart_all(envs):
    """By forfeiting, in same-step mode."""
    envs.step(np.full(envs.num_envs, -1))
    return movers_first(envs._batch.positions())


@pytest.mark.parametrize("seat", ["random", "first", "second", "white", "black"])
def test_the_learner_has_the_first_number_of_a_handicap_in_every_game_and_seat(seat):
    env, colours = gym.make(ID, dice="3v7", seat=seat).unwrapped, set()
    for seed in range(12):
        env.reset(seed=seed)
        assert (owned(env.position)[env.colour], owned(env.position)[1 - env.colour]) == (3, 7)
        colours.add(env.colour)
    assert colours == {"white": {0}, "black": {1}}.get(seat, {0, 1})


def test_a_handicap_outlasts_restarts():
    for envs in (gym.make_vec(ID, 20, dice="9v4", autoreset_mode="SameStep"), RoughJusticeVecEnv(20, dice="9v4")):
        envs.reset()
        assert restart_all(envs) == restart_all(envs) == [(9, 4)] * 20


def test_without_a_learner_the_numbers_are_whites_and_blacks():
    batch, env = TwoSeatBatch(40, dice="2v5"), pettingzoo.env(dice="2v5")
    batch.reset(seed=0)
    batch.step(np.full(40, -1))
    assert {owned(Position(row)) for row in batch.positions} == {(2, 5)} and set(batch.movers) == {0, 1}
    for seed in range(6):
        env.reset(seed=seed)
        assert owned(env.position) == (2, 5)


def test_a_range_gives_both_sides_one_number_drawn_evenly_for_each_game():
    envs = gym.make_vec(ID, 5000, dice="4..8", seat="first", autoreset_mode="SameStep")
    envs.reset(seed=0)
    first = arrays.planes(envs.positions)[:, 2].sum(axis=2)
    envs.step(np.full(5000, -1))
    second = arrays.planes(envs.positions)[:, 2].sum(axis=2)
    assert np.array_equal(first[:, 0], first[:, 1]) and set(first[:, 0]) == {4, 5, 6, 7, 8}
    assert stats.chisquare(np.bincount(5 * (first[:, 0] - 4) + second[:, 0] - 4)).pvalue > 0.001


def test_the_dice_of_a_handicap_are_fair():
    envs = gym.make_vec(ID, 5000, dice="3v9", seat="first")
    envs.reset(seed=0)
    for hand in arrays.planes(envs.positions)[:, 2].sum(axis=0):
        assert stats.chisquare(hand).pvalue > 0.001


@pytest.mark.parametrize("dice", ["6", "6v6", "6..6"])
def test_other_ways_to_write_a_number_deal_the_same_games(dice):
    np.testing.assert_equal(gym.make_vec(ID, 8, dice=dice).reset(seed=1), gym.make_vec(ID, 8, dice=6).reset(seed=1))


@pytest.mark.parametrize("dice", [1, "1v5", "5v1"])
def test_a_seat_that_may_never_move_is_refused(dice):
    with pytest.raises(InputError, match="second seat"):
        gym.make(ID, dice=dice, seat="second")
    with pytest.raises(InputError, match="second seat"):
        gym.make(ID, seat="second").reset(options={"dice": dice})


@pytest.mark.parametrize("make", [lambda **options: gym.make(ID, **options).unwrapped, pettingzoo.env])
def test_the_dice_option_deals_that_one_game_as_the_argument_would(make):
    env, small, usual = make(), make(dice=4), make()
    env.reset(seed=1, options={"dice": 4}), small.reset(seed=1)
    assert env.position == small.position and owned(env.position) == (4, 4)
    env.reset(seed=1), usual.reset(seed=1)
    assert env.position == usual.position


def test_in_a_batch_the_dice_option_lasts_until_the_next_reset_of_that_game():
    envs = gym.make_vec(ID, 3, autoreset_mode="SameStep")
    envs.reset(seed=0, options={"dice": [4, None, "2v3"], "position": EXAMPLE})
    assert restart_all(envs) == restart_all(envs) == [(4, 4), (12, 12), (2, 3)]
    envs.reset(options={"reset_mask": np.array([True, False, False])})
    assert restart_all(envs) == [(12, 12), (12, 12), (2, 3)]


def test_sb3_gives_each_game_options_of_its_own():
    envs = RoughJusticeVecEnv(3)
    envs.set_options([{"position": EXAMPLE}, {"dice": 5}, {}])
    assert np.array_equal(envs.reset()[0], arrays.observe(arrays.pack([EXAMPLE]))[0])
    assert restart_all(envs) == [(12, 12), (5, 5), (12, 12)]


@pytest.mark.parametrize(
    "form",
    [
        lambda rows: rows,
        np.asfortranarray,
        list,
        lambda rows: tuple(map(Position, rows)),
        lambda rows: np.array([str(Position(row)) for row in rows]),
    ],
)
def test_a_batch_takes_a_start_for_each_game(form):
    starts = played(1, 9)[:6]
    envs, batch = gym.make_vec(ID, 6), TwoSeatBatch(6)
    assert np.array_equal(envs.reset(options={"position": form(starts)})[0], arrays.observe(starts))
    assert np.array_equal(batch.reset(position=form(starts))[1], arrays.masks(starts))


def test_games_without_a_start_are_dealt_and_unmarked_ones_are_not_read():
    envs = gym.make_vec(ID, 2, seat="first")
    envs.reset(seed=0, options={"position": [None, EXAMPLE]})
    dealt = str(Position(envs.positions[0]))
    assert dealt.startswith(EMPTY_BOARD)
    envs.reset(options={"position": arrays.pack([FINISHED, dealt]), "reset_mask": np.array([False, True])})
    assert np.array_equal(envs.positions, arrays.pack([dealt] * 2))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"position": [EXAMPLE]}, "one for each of the 2, not 1"),
        ({"position": arrays.pack([EXAMPLE] * 3)}, "one for each of the 2, not 3"),
        ({"position": [EXAMPLE, FINISHED]}, "game is over"),
        ({"position": [EXAMPLE, 5]}, "A position is text"),
        ({"position": np.full((2, 32), 99, np.int8)}, "not a position"),
        ({"position": np.zeros((2, 32))}, "int8"),
        ({"dice": [4]}, "one for each of the 2, not 1"),
        ({"dice": 25}, "from 1 to 24"),
        ({"dice": "8..4"}, "write 4..8"),
        ("dice", "are a dict"),
    ],
)
def test_bad_options_are_refused_and_leave_the_batch_as_it_was(options, message):
    envs = gym.make_vec(ID, 2)
    envs.reset(seed=0)
    before = envs._batch.games.copy()
    with pytest.raises(InputError, match=message):
        envs.reset(seed=1, options=options)
    assert np.array_equal(envs._batch.games, before)


@pytest.mark.parametrize(
    ("make", "advice"),
    [
        (lambda: gym.make(ID), "Did you mean 'position'"),
        (lambda: gym.make_vec(ID, 2), "Did you mean 'position'"),
        (pettingzoo.env, "Did you mean 'position'"),
        (lambda: gym.make("rj_env/Buck-v0"), "has none"),
        (lambda: chance_pettingzoo.env("buck"), "has none"),
    ],
)
def test_an_option_that_is_not_ours_gets_a_warning(make, advice):
    with pytest.warns(UserWarning, match=f"unknown option 'positon'.*{advice}"):
        make().reset(options={"positon": EXAMPLE})


def test_sb3s_options_get_that_warning_too():
    envs = RoughJusticeVecEnv(2)
    envs.set_options({"dices": 3})
    with pytest.warns(UserWarning, match="Did you mean 'dice'"):
        envs.reset()
