import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test

from rj_env import InputError, Position, Rules, load_bot
from rj_env.engine.stepping import FORFEIT_MARGIN
from rj_env.envs import TwoSeatBatch, pettingzoo
from rj_env.game import arrays
from rj_env.game.families import Family, codes_of, rules_among
from rj_env.game.rules import RULES
from rj_training.sb3 import RoughJusticeVecEnv
from tests.positions import EMPTY_BOARD, EXTREMES, any_legal

ID = "rj_env/RoughJustice-v0"
SHOWN = {"dice": 4, "rules": "family-v1", "show_rules": True}
MAKERS = [
    lambda **options: gym.make(ID, **options),
    lambda **options: gym.make_vec(ID, 2, **options),
    lambda **options: TwoSeatBatch(2, **options),
    lambda **options: RoughJusticeVecEnv(2, **options),
    pettingzoo.env,
]


@pytest.mark.parametrize("show_rules", [False, True])
@pytest.mark.parametrize("rules", ["family-v1", EXTREMES])
def test_a_two_seat_batch_plays_each_game_by_its_own_rules(rules, show_rules):
    batch, random = TwoSeatBatch(150, "2..8", "dense", rules=rules, show_rules=show_rules), np.random.default_rng(0)
    (observations, masks), ends = batch.reset(seed=0), 0
    for _ in range(40):
        before = batch.positions
        assert np.array_equal(observations, arrays.observe(before, show_rules))
        assert np.array_equal(masks, arrays.masks(before))
        actions = any_legal(masks, random)
        observations, masks, rewards, ended, _ = batch.step(actions)
        assert np.array_equal(rewards, arrays.gains(before)[np.arange(150), actions])
        assert np.array_equal(
            codes_of(np.where(ended[:, None], batch.final_positions, batch.positions)), codes_of(before)
        )
        ends += np.count_nonzero(codes_of(batch.positions) != codes_of(before))
    assert ends > 100  # a new game draws anew


def test_games_draw_all_the_sets_and_a_single_set_leaves_the_dice_alone():
    batches = [TwoSeatBatch(300, 4, rules=rules) for rules in (None, "bonus0", "held-out-v1")]
    for batch in batches:
        batch.reset(seed=3)
    assert set(rules_among(batches[2].positions)) == set(Family.read("held-out-v1").sets)
    for _ in range(20):
        actions = arrays.masks(batches[0].positions)[:, ::-1].argmax(axis=1)
        batches[0].step(47 - actions), batches[1].step(47 - actions)
    assert np.array_equal(batches[0].positions[:, :RULES], batches[1].positions[:, :RULES])


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_the_vector_environment_plays_as_single_ones_do(mode):
    ours = gym.make_vec(ID, 6, autoreset_mode=mode, opponent="greedy", **SHOWN)
    theirs = gym.make_vec(ID, 6, "sync", {"autoreset_mode": mode}, opponent="greedy", **SHOWN)
    random, first, second = np.random.default_rng(0), ours.reset(seed=5), theirs.reset(seed=5)
    assert first[0].shape == (6, 128)
    for _ in range(40):
        np.testing.assert_equal(first[:-1], second[:-1])
        np.testing.assert_equal(list(first[-1].get("final_obs", ())), list(second[-1].get("final_obs", ())))
        actions = any_legal(first[-1]["action_mask"], random)
        first, second = ours.step(actions), theirs.step(actions)


def test_the_compiled_greedy_opponent_takes_the_greatest_gain_under_the_games_rules():
    envs, random = gym.make_vec(ID, 400, opponent="greedy", dice=9, rules=EXTREMES), np.random.default_rng(0)
    info = envs.reset(seed=0)[1]
    for _ in range(3):
        actions = any_legal(info["action_mask"] * (np.arange(48) < 36), random)
        between, info = arrays.play(envs.positions, actions), envs.step(actions)[-1]
        assert np.array_equal(arrays.margins(envs.positions), -load_bot("greedy").scores(between).max(axis=1))


def test_a_forfeit_costs_more_than_the_worst_legal_ending():
    env = gym.make(ID, reward="dense")
    env.reset(options={"position": "wbb,wbbb,wbbb,-,-,-/bbbb,bbbb,bbbb,-,-,- 2/1 w bonus60-points996000"})
    assert FORFEIT_MARGIN < env.step(18)[1] == -252


def test_a_given_position_keeps_its_own_rules_and_the_next_game_draws_the_environments():
    env = gym.make(ID, rules="bonus0", show_rules=True).unwrapped
    for text, bonus in [(f"{EMPTY_BOARD} 3/45 w", 10), (f"{EMPTY_BOARD} 3/45 w bonus32", 32)]:
        assert env.reset(options={"position": text})[0][118] == bonus / 16
        assert env.step(2)[1] == 3 + bonus
    env.reset()
    assert env.position.rules == Rules(bonus=0) == copy.deepcopy(env).position.rules


@pytest.mark.parametrize("make", MAKERS)
def test_bad_rules_and_too_many_dice_are_refused(make):
    for options, cause in [
        ({"rules": "bonus61"}, "bonus must be"),
        ({"rules": "family", "dice": "4..13"}, "at most 12 dice"),
        ({"show_rules": "no"}, "True or False"),
    ]:
        with pytest.raises(InputError, match=cause):
            make(**options)


def test_a_reset_may_not_ask_for_too_many_dice():
    with pytest.raises(InputError, match="at most 18 dice"):
        TwoSeatBatch(2, rules="height3").reset(dice=[4, 19])


def test_an_environments_spec_keeps_its_rules_in_json():
    spec = gym.make(ID, rules=(rules := Rules(0, 3, (6, 5, 4, 3, 2, 1)))).spec
    env = gym.make(type(spec).from_json(spec.to_json())).unwrapped
    env.reset()
    assert env.position.rules == rules


def test_the_libraries_checks_pass():
    check_env(gym.make(ID, **SHOWN).unwrapped, skip_render_check=True)
    api_test(env := pettingzoo.env(**SHOWN), 60)
    env.reset(seed=0)
    assert np.array_equal(*(env.observe(agent)["observation"][112:] for agent in env.agents))
    assert env.observe("white")["observation"][118] == env.position.rules.bonus / 16


def test_sb3s_last_observation_shows_the_rules_of_the_game_that_ended():
    envs = RoughJusticeVecEnv(8, **SHOWN)
    before = envs.reset()
    after, _, ended, infos = envs.step(envs.action_masks().argmin(axis=1))
    assert (
        ended.all() and envs.observation_space.shape == (128,) and not np.array_equal(after[:, 112:], before[:, 112:])
    )
    assert np.array_equal([info["terminal_observation"] for info in infos], before)


def test_a_state_holds_the_rules():
    mixed, twin, plain = TwoSeatBatch(8, **SHOWN), TwoSeatBatch(8, **SHOWN), TwoSeatBatch(8, 4, show_rules=True)
    masks, random = mixed.reset(seed=0)[1], np.random.default_rng(0)
    plain.reset(seed=0)
    twin.restore(mixed.state())
    for _ in range(30):
        actions = any_legal(masks, random)
        np.testing.assert_equal(step := mixed.step(actions), twin.step(actions))
        masks = step.masks
    for target, source in [(plain, mixed), (mixed, plain)]:
        with pytest.raises(InputError, match="it has rules="):
            target.restore(source.state())
    plain.reset(position=Position.opening(4, rules="height2"))
    plain.restore(plain.state())
    damaged = mixed.state()
    damaged["games"]["dice"][0, 0] = 13
    with pytest.raises(InputError, match="'dice'"):
        mixed.restore(damaged)
