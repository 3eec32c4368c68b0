import gymnasium as gym
import numpy as np
import pytest

from rj_env import InputError, Pool, Position, Rules
from rj_env.engine.batch import MARGIN_CHANGES
from rj_env.envs import TwoSeatBatch, pettingzoo
from rj_env.game import arrays
from rj_env.game.families import codes_of
from rj_training.sb3 import RoughJusticeVecEnv

ID = "rj_env/RoughJustice-v0"


def some_move(masks):
    return (masks * ((np.arange(48) * 7 + masks.sum(axis=-1, keepdims=True)) % 48 + 1)).argmax(axis=-1)


def same_step(count, **options):
    envs = gym.make_vec(ID, count, autoreset_mode="SameStep", **options)
    envs.reset(seed=0)
    return envs


@pytest.mark.parametrize("reward", ["margin", "dense", "win"])
@pytest.mark.parametrize(("opponent", "dice"), [("random", "1..3"), ("novice", "1v3"), ("greedy", 3)])
def test_a_series_is_single_games_end_to_end(reward, opponent, dice):
    series, singles = (same_step(32, opponent=opponent, dice=dice, reward=reward, series=each) for each in (3, 1))
    finished, total = np.zeros(32, int), np.zeros(32, int)
    for _ in range(60):
        actions = some_move(series.action_masks())
        observations, rewards, terminated, _, info = series.step(actions)
        *expected, game_over, _, told = singles.step(actions)
        np.testing.assert_equal([observations, rewards], expected)
        finished += game_over
        total += told["final_info"]["margin"] if game_over.any() else 0
        np.testing.assert_equal(info["game"], finished % 3)
        np.testing.assert_equal(terminated, game_over & (finished % 3 == 0))
        if terminated.any():
            np.testing.assert_equal(info["final_info"]["margin"], total * terminated)
            np.testing.assert_equal(info["final_info"]["game"], 2 * terminated)
            total[terminated] = 0
    assert finished.min() >= 6 and "game" not in told


def test_a_series_keeps_its_rules_and_its_opponent_and_draws_its_starter():
    envs = same_step(64, opponent=Pool(["random", "greedy"]), dice="1..3", rules="family-v1", series=4)
    changed, openers = [], set()
    for _ in range(40):
        rules, opponents = codes_of(envs.positions), envs.opponent_index
        *_, terminated, _, info = envs.step(some_move(envs.action_masks()))
        np.testing.assert_equal(codes_of(envs.positions) != rules, terminated)
        np.testing.assert_equal(envs.opponent_index[~terminated], opponents[~terminated])
        changed += list((envs.opponent_index != opponents)[terminated])
        openers |= {*arrays.movers(envs.positions)[info["game"] == 2]}
    assert 0.3 < np.mean(changed) < 0.7 and openers == {0, 1}


def test_every_form_plays_the_same_series():
    options = {"opponent": "greedy", "dice": 2, "reward": "dense", "rules": "family-v1", "series": 3}
    single, next_step, sb3 = gym.make(ID, **options), gym.make_vec(ID, 1, **options), RoughJusticeVecEnv(1, **options)
    sb3.seed(5), sb3.reset()
    info, games, total, terminated = single.reset(seed=5)[1], [], 0, False
    assert info["game"] == next_step.reset(seed=5)[1]["game"][0] == sb3.reset_infos[0]["game"] == 0
    while not terminated:
        action = some_move(info["action_mask"])
        observation, reward, terminated, _, info = single.step(action)
        many, (last, paid, done, (told,)) = next_step.step([action]), sb3.step(np.array([action]))
        np.testing.assert_equal([observation] * 2, [many[0][0], told.get("terminal_observation", last[0])])
        assert (reward, terminated, info["game"]) == (many[1], many[2], many[4]["game"]) == (paid, done, told["game"])
        games.append(info["game"])
        total += reward
    assert games == sorted(games) and {1, 2} <= {*games} and games[-1] == 2
    assert total == info["margin"] == told["margin"] == many[4]["margin"]
    assert next_step.step([0])[4]["game"] == sb3.reset_infos[0]["game"] == 0


@pytest.mark.parametrize("reward", ["margin", "dense"])
def test_two_seats_are_paid_each_games_margin(reward):
    batch = TwoSeatBatch(64, dice=2, reward=reward, rules="family-v1", series=3)
    masks, for_white, moved_again = batch.reset(seed=0)[1], np.zeros(64), []
    for _ in range(50):
        game, movers, rules = batch.game, batch.movers, codes_of(batch.positions)
        _, masks, rewards, terminated, _ = batch.step(some_move(masks))
        for_white += rewards * (1 - 2 * movers)
        ended, final = batch.game != game, batch.final_positions
        np.testing.assert_equal(terminated, ended & (game == 2))
        np.testing.assert_equal(codes_of(batch.positions) != rules, terminated)
        np.testing.assert_equal(for_white[ended], (arrays.margins(final) * (1 - 2 * arrays.movers(final)))[ended])
        for_white[ended] = 0
        moved_again += list((batch.movers == movers)[ended])
    assert 0.4 < np.mean(moved_again) < 0.6


@pytest.mark.filterwarnings("ignore:An illegal action")
@pytest.mark.parametrize(("reward", "forfeit"), [("margin", -400), ("dense", -400), ("win", -2)])
def test_a_forfeit_gives_up_the_games_that_are_left(reward, forfeit):
    env = gym.make(ID, dice=2, reward=reward, series=100, seat="first")
    info = env.reset(seed=0)[1]
    while info["game"] < 1:
        info = env.step(some_move(info["action_mask"]))[4]
    _, paid, terminated, _, info = env.step(info["action_mask"].argmin())
    assert (paid, terminated, info["game"], info["illegal_action"]) == (99 * forfeit, True, 1, True)


def test_a_truncation_ends_the_series():
    stalling = TwoSeatBatch(1, max_rolls=1, series=5)
    step = stalling.step([36 + stalling.reset(seed=0)[1][0, 36:].argmax()])
    assert step.truncated and stalling.game == 0

    envs, total = same_step(16, dice=2, reward="dense", series=50, max_episode_steps=12, seat="first"), 0
    for step in range(12):
        _, rewards, _, truncated, info = envs.step(some_move(envs.action_masks()))
        assert np.all(truncated == (step == 11))
        total += rewards
    np.testing.assert_equal(info["final_info"]["margin"], total)
    assert info["final_info"]["game"].min() > 0 == info["game"].max()


def test_a_given_position_sets_the_rules_of_its_series():
    start = Position.opening(2, rules="height2")
    env = gym.make(ID, dice=2, series=3)
    info = env.reset(seed=0, options={"position": start})[1]
    while info["game"] < 2:
        info = env.step(some_move(info["action_mask"]))[4]
    assert env.unwrapped.position.rules == Rules(height=2)
    with pytest.raises(InputError, match="at most 12 dice, not 13"):
        env.reset(options={"position": start, "dice": 13})


def test_reset_takes_rules_until_the_next_reset():
    envs = same_step(4, dice=2, rules="bonus1")
    envs.reset(options={"rules": [Rules(bonus=2), None, "bonus3,bonus4", "published"]})
    envs.reset(options={"rules": "bonus5", "reset_mask": np.array([True, False, False, False])})
    bonuses = []
    for _ in range(60):
        envs.step(some_move(envs.action_masks()))
        bonuses.append([Position(row).rules.bonus for row in envs.positions])
    assert [{*each} for each in np.transpose(bonuses)] == [{5}, {1}, {3, 4}, {10}]
    envs.reset()
    assert {Position(row).rules.bonus for row in envs.positions} == {1}


def test_every_reset_takes_rules():
    single, turns, two_seats, sb3 = gym.make(ID, dice=20), pettingzoo.env(), TwoSeatBatch(2), RoughJusticeVecEnv(2)
    single.reset(options={"rules": ["height2", "bonus0-height2"], "dice": 3})
    turns.reset(options={"rules": ["height2"]})
    two_seats.reset(rules="height2")
    sb3.set_options({"rules": "height2"}), sb3.reset()
    rows = [*two_seats.positions, *sb3.state()["games"]["position"].astype(np.int8)]
    assert {each.rules.height for each in [single.unwrapped.position, turns.position, *map(Position, rows)]} == {2}


def test_bad_rules_leave_the_games_as_they_were():
    envs = same_step(3, dice=20)
    before = envs.state()
    for rules, message in [("height3", "at most 18 dice"), (["bonus0", "bonus1"], "commas"), ("publish", "published")]:
        with pytest.raises(InputError, match=message):
            envs.reset(seed=1, options={"rules": rules})
    np.testing.assert_equal(envs.state(), before)


def test_a_saved_batch_resumes_its_series_and_its_rules():
    first, second = (same_step(8, opponent=Pool(["random", "greedy"]), dice=2, series=3) for _ in range(2))
    first.reset(seed=1, options={"rules": ["family-v1", "held-out-v1", None, "bonus0"] * 2})
    for _ in range(5):
        info = first.step(some_move(first.action_masks()))[4]
    assert info["game"].any()
    np.testing.assert_equal(second.restore(first.state())[1]["game"], info["game"])
    for _ in range(40):
        actions = some_move(first.action_masks())
        np.testing.assert_equal(first.step(actions)[:4], second.step(actions)[:4])
    np.testing.assert_equal(first.state(), second.state())
    with pytest.raises(InputError, match="series=3, and this batch has series=1"):
        same_step(8).restore(first.state())


def test_margin_changes_leave_out_the_opponents_opening_move():
    envs = same_step(32, opponent="greedy", dice=3, reward=MARGIN_CHANGES)
    for _ in range(20):
        before = arrays.margins(envs.positions)
        _, rewards, terminated, _, info = envs.step(some_move(envs.action_masks()))
        final = info["final_info"]["margin"] if terminated.any() else 0
        np.testing.assert_equal(rewards, np.where(terminated, final, arrays.margins(envs.positions)) - before)


def test_a_series_that_cannot_be_played_is_refused():
    pettingzoo.env(series=1)
    with pytest.raises(InputError, match=r"PettingZoo.*series=5.*TwoSeatBatch"):
        pettingzoo.env(series=5)
    with pytest.raises(InputError, match="series must be a whole number from 1"):
        gym.make(ID, series=0)
