import multiprocessing
import os

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from scipy import stats

from rj_env import InputError, Pool, Position, load_bot
from rj_env.envs import TwoSeatBatch
from rj_env.game import arrays
from tests.positions import EMPTY_BOARD, EXAMPLE, ROLLS, after, always_roll, any_legal, first_legal

ID = "rj_env/RoughJustice-v0"


def trace(envs, steps, seed=0):
    random, (observations, info) = np.random.default_rng(0), envs.reset(seed=seed)
    seen = [observations]
    for _ in range(steps):
        *outputs, info = envs.step(any_legal(info["action_mask"], random))
        seen += outputs
    return seen


def same(first, second):
    return all(np.array_equal(a, b) for a, b in zip(first, second, strict=True))


def assert_same_info(ours, theirs):
    assert ours.keys() == theirs.keys()
    for key, value in theirs.items():
        if isinstance(value, dict):
            assert_same_info(ours[key], value)
        else:
            assert same(ours[key], value), key


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize(
    "options",
    [{}, {"opponent": "greedy", "reward": "dense", "max_rolls": 2}, {"opponent": "club", "dice": 1, "reward": "win"}],
)
def test_the_batch_plays_as_gymnasiums_own_vector_of_single_games(mode, options):
    ours = gym.make_vec(ID, 6, autoreset_mode=mode, **options)
    theirs = gym.make_vec(ID, 6, "sync", {"autoreset_mode": mode}, **options)
    assert ours.metadata["autoreset_mode"] == mode and type(ours).__name__ == "RoughJusticeVectorEnv"
    random, ended = np.random.default_rng(0), 0
    (*first, info), (*second, expected) = ours.reset(seed=5), theirs.reset(seed=5)
    for step in range(120):
        assert same(first, second)
        assert_same_info(info, expected)
        actions = any_legal(info["action_mask"], random) if step % 25 else random.integers(48, size=6)
        (*first, info), (*second, expected) = ours.step(actions), theirs.step(actions)
        ended += first[2].sum()
    assert ended > 10


@pytest.mark.parametrize("name", ["random", "greedy"])
def test_the_compiled_opponents_play_as_the_bots_do(name):
    assert same(trace(gym.make_vec(ID, 64, opponent=name), 50), trace(gym.make_vec(ID, 64, opponent=Pool([name])), 50))


def threaded(threads):
    return trace(gym.make_vec(ID, 4100, threads=threads), 30)[-4:]


def test_threads_change_no_result():
    assert same(threaded(1), threaded(2)) and same(threaded(1), threaded(3))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_worker_can_use_threads_after_its_parent_has():
    expected = threaded(2)
    with multiprocessing.get_context("fork").Pool(1) as workers:
        assert same(workers.apply_async(threaded, [2]).get(60), expected)


def test_it_works_in_async_workers():
    envs = gym.make_vec(f"rj_env:{ID}", 2, "async", {"context": "spawn"})
    assert same(trace(envs, 30), trace(gym.make_vec(ID, 2), 30))
    envs.close()


def test_arrays_that_are_kept_are_never_overwritten():
    envs, random, kept = gym.make_vec(ID, 1000), np.random.default_rng(0), []
    _, info = envs.reset(seed=0)
    for step in range(20):
        observations, *_, info = envs.step(any_legal(info["action_mask"], random))
        if step % 3 == 0:
            kept.append((observations[7], observations[7].copy()))
    assert same(*zip(*kept, strict=True))


@pytest.mark.parametrize(
    "bad",
    [None, 3, [1, 2], np.zeros((4, 1), int), np.zeros(4), np.zeros(4, bool), ["1"] * 4, [[1], 2, 3, 4], [2**70] * 4],
)
def test_bad_actions_are_refused_and_leave_the_batch_as_it_was(bad):
    envs = gym.make_vec(ID, 4)
    envs.reset(seed=0)
    before = envs.positions
    with pytest.raises(InputError, match="actions must be"):
        envs.step(bad)
    assert np.array_equal(envs.positions, before)


def test_one_illegal_action_ends_one_game_or_stops_the_whole_step():
    actions = np.array([1, 0, -(2**63), 1])
    forfeiting, raising = gym.make_vec(ID, 4), gym.make_vec(ID, 4, illegal="raise")
    for envs in (forfeiting, raising):
        envs.reset(seed=0, options={"position": EXAMPLE})
    assert forfeiting.step(actions)[4]["illegal_action"].tolist() == [False, True, True, False]
    with pytest.raises(InputError, match="illegal"):
        raising.step(actions)
    assert np.array_equal(raising.positions, arrays.pack([EXAMPLE] * 4))


def test_an_opponents_illegal_move_is_named_and_the_batch_then_needs_a_reset():
    envs = gym.make_vec(ID, 4, seat="first", opponent=lambda observations, masks: masks.argmin(axis=1))
    actions = envs.reset(seed=0)[1]["action_mask"].argmax(axis=1)
    with pytest.raises(InputError, match=r"policy <lambda> returned a bad move.*illegal"):
        envs.step(actions)
    with pytest.raises(gym.error.ResetNeeded):
        envs.step(actions)


def test_a_reset_mask_restarts_only_the_marked_games():
    envs = gym.make_vec(ID, 3, seat="first")
    envs.reset(seed=0, options={"position": EXAMPLE})
    envs.reset(options={"reset_mask": np.array([False, True, False])})
    assert [str(Position(row)) == EXAMPLE for row in envs.positions] == [True, False, True]


def test_a_pool_is_asked_in_batches_and_changes_opponents_between_games_only():
    calls = []

    def placer(observations, masks):
        calls.append(len(masks))
        return first_legal(observations, masks)

    pool = Pool(size=0)
    pool.add(always_roll)
    envs = gym.make_vec(ID, 200, opponent=pool, seat="first", dice=6)
    _, info = envs.reset(seed=0)
    pool.add(placer)
    restarted, ended = np.zeros(200, bool), np.zeros(200, bool)
    for _ in range(40):
        calls.clear()
        *_, terminated, truncated, info = envs.step(info["action_mask"].argmax(axis=1))
        assert len(calls) <= 1 and sum(calls) <= restarted.sum()
        restarted, ended = restarted | ended, terminated | truncated
    assert restarted.all() and calls[0] > 100
    assert len(envs._opponents.members) == 1  # the old opponent was let go


def test_a_pool_can_favour_the_opponents_that_the_learner_loses_to():
    pool, learner = Pool(["random", "expert"], focus=2), load_bot("greedy")
    envs = gym.make_vec(ID, 256, opponent=pool, autoreset_mode="same_step")
    envs.reset(seed=0)
    assert list(pool.chances().values()) == [0.5, 0.5]
    for _ in range(60):
        envs.step(learner.act(envs.positions))
    assert pool.chances()[pool.fixed[1]] > 0.8


@pytest.mark.parametrize("reward", ["margin", "dense"])
def test_the_two_seat_batch_follows_the_rules_and_pays_the_side_that_moved(reward):
    games, random = TwoSeatBatch(8, dice=4, reward=reward), np.random.default_rng(0)
    (observations, masks), white, finished = games.reset(seed=0), np.zeros(8), 0
    for _ in range(60):
        before, movers, actions = games.positions, games.movers, any_legal(masks, random)
        assert same((observations, masks), (arrays.observe(before), arrays.masks(before)))
        observations, masks, rewards, terminated, _ = games.step(actions)
        white += np.where(movers == 0, rewards, -rewards)
        for game, now in enumerate(np.where(terminated[:, None], games.final_positions, games.positions)):
            position = Position(now)
            assert position in {after(Position(before[game]), actions[game], rolled) for rolled in range(1, 7)}
            if position.is_over:
                assert white[game] == position.scores[0] - position.scores[1]
                white[game], finished = 0, finished + 1
    assert finished > 20


def test_rolls_in_the_batch_are_fair():
    games = TwoSeatBatch(30_000)
    games.reset(seed=0, position=f"{EMPTY_BOARD} 1/1 w")
    games.step(np.full(30_000, ROLLS))
    assert stats.chisquare(arrays.planes(games.positions)[:, 2, 1].sum(axis=0)).pvalue > 0.001


@pytest.mark.parametrize("count", [0, -1, 2**20 + 1, 1.5])
def test_the_size_of_a_batch_is_limited(count):
    with pytest.raises(InputError, match="from 1 to 1,048,576"):
        TwoSeatBatch(count)
