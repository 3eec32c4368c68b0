import copy
import pickle
import warnings

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, render_test, seed_test

from rj_env import InputError
from rj_env.envs.pettingzoo import env as aec_env
from rj_env.game import arrays

AGENTS = ["white", "black"]
LAST_DIE = "-,-,-,-,-,-/-,-,-,-,-,bb 3/12 {}"  # placing the white 3 ends the game, 13 to 12


def started(position=None, seed=0, **options):
    env = aec_env(**options)
    env.reset(seed=seed, options={"position": position})
    return env


def finish(env, seed=0):
    """Play at random. Returns each agent's total as `last` tells it and as `rewards` does, and its last info."""
    rng, by_last, by_rewards, infos = np.random.default_rng(seed), *(dict.fromkeys(AGENTS, 0) for _ in range(3))
    for agent in env.agent_iter():
        observed, reward, terminated, truncated, infos[agent] = env.last()
        assert type(reward) is float and observed["action_mask"].any()
        by_last[agent] += reward
        env.step(None if terminated or truncated else rng.choice(np.flatnonzero(observed["action_mask"])))
        for each, paid in env.rewards.items():
            by_rewards[each] += paid
    return by_last, by_rewards, infos


@pytest.mark.parametrize("options", [{}, {"dice": 1}, {"dice": 24, "reward": "dense"}, {"max_rolls": 1}])
def test_pettingzoos_own_checks_pass_and_warn_of_nothing_but_the_agents_names(options):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", "We recommend agents to be named")
        api_test(aec_env(**options), num_cycles=200)
        seed_test(lambda: aec_env(**options))


@pytest.mark.filterwarnings("error")
def test_every_render_mode_passes_pettingzoos_check(capsys):
    render_test(aec_env)
    assert "White's squares" in capsys.readouterr().out


def test_the_registry_builds_it_with_options():
    env = pettingzoo.make("aec", "rj_env/RoughJustice-v0", dice=3)
    env.reset(seed=0)
    assert str(env) == "rough_justice_v0"
    assert [len(loose) for loose in env.position.loose] == [3, 3]


@pytest.mark.parametrize("reward", ["margin", "dense", "win"])
def test_both_agents_are_paid_the_final_score_in_random_games(reward):
    starters = set()
    for seed in range(30):
        env = started(seed=seed, dice=1 + seed % 12, reward=reward)
        starters.add(env.agent_selection)
        by_last, by_rewards, infos = finish(env, seed)
        white, black = env.position.scores
        paid = np.sign(white - black) if reward == "win" else white - black
        assert by_last == by_rewards == {"white": paid, "black": -paid}
        assert (infos["white"]["margin"], infos["black"]["margin"]) == (white - black, black - white)
    assert starters == set(AGENTS)


@pytest.mark.parametrize("reward", ["margin", "dense", "win"])
@pytest.mark.parametrize(("mover", "action"), [("w", 2), ("b", 8)])
def test_the_winner_is_paid_whoever_moved_last(mover, action, reward):
    env = started(LAST_DIE.format(mover), reward=reward)
    env.step(action)
    assert env.terminations == {"white": True, "black": True}
    assert env.rewards == {"white": 1, "black": -1}
    assert finish(env)[0] == {"white": 1, "black": -1}


@pytest.mark.parametrize(("reward", "penalty"), [("margin", 400), ("dense", 400), ("win", 2)])
@pytest.mark.parametrize("action", [12, 48, -1, 10**30])
@pytest.mark.parametrize(("culprit", "other"), [AGENTS, AGENTS[::-1]])
def test_a_forfeit_pays_the_other_agent_what_it_costs(culprit, other, action, reward, penalty):
    env = started(LAST_DIE.format(culprit), reward=reward)
    env.step(action)
    assert env.rewards == {culprit: -penalty, other: penalty}
    by_last, _, infos = finish(env)
    assert by_last == {culprit: -penalty, other: penalty}
    assert infos[culprit] == {"margin": -400, "illegal_action": True}
    assert infos[other] == {"margin": 400, "illegal_action": False}


def test_a_forfeit_takes_back_the_dense_rewards_so_far():
    env = started("-,-,-,-,-,-/-,-,-,-,-,- 56/12 w", reward="dense")
    env.step(5)
    assert env.rewards == {"white": 6, "black": -6}
    env.step(-1)
    assert env.rewards == {"white": 394, "black": -394}


def test_raising_on_an_illegal_action_leaves_the_game_as_it_was():
    env = started(LAST_DIE.format("w"), illegal="raise")
    for action in (12, -46, 48):
        with pytest.raises(InputError, match="legal actions are"):
            env.step(action)
    env.step(np.array(2))
    assert env.rewards == {"white": 1, "black": -1}


def test_endless_rolling_truncates_both_agents_and_pays_nothing():
    env = started(LAST_DIE.format("w"), max_rolls=3)
    for _ in range(3):
        env.step(np.flatnonzero(env.last()[0]["action_mask"])[-1])
    assert all(env.truncations.values()) and not any(env.terminations.values())
    by_last, _, infos = finish(env)
    assert by_last == {"white": 0, "black": 0}
    assert infos["black"]["margin"] == 12


def test_each_agent_sees_its_own_side_and_only_the_mover_has_moves():
    env = started()
    env.action_space("white").seed(0)
    while not env.position.is_over:
        assert env.agent_selection == AGENTS[env.position.mover]
        for agent in AGENTS:
            seen, own_turn = env.observe(agent), arrays.pack([str(env.position)[:-1] + agent])
            assert np.array_equal(seen["observation"], arrays.observe(own_turn)[0])
            assert np.array_equal(seen["action_mask"], arrays.masks(own_turn)[0] & (agent == env.agent_selection))
        env.step(env.action_space("white").sample(env.last()[0]["action_mask"]))


def test_an_observation_belongs_to_its_reader():
    env = started()
    kept, scribbled = env.last()[0], env.last()[0]
    expected = copy.deepcopy(kept)
    for array in scribbled.values():
        array.fill(0)
    np.testing.assert_equal(env.last()[0], expected)
    finish(env)
    np.testing.assert_equal(kept, expected)


def test_the_action_space_draws_and_refuses_as_gymnasiums_does():
    ours, theirs = aec_env().action_space("white"), gym.spaces.Discrete(48, seed=1)
    ours.seed(1)
    assert ours == theirs
    for mask in [None, np.zeros(48, np.int8), *arrays.masks(arrays.openings(100, 2)).astype(np.int8)]:
        drawn, expected = ours.sample(mask), theirs.sample(mask)
        assert (drawn, type(drawn)) == (expected, type(expected))
    for mask in (np.full(48, 2, np.int8), np.ones(47, np.int8), np.ones(48, bool)):
        with pytest.raises((AssertionError, TypeError, ValueError), match="mask"):
            ours.sample(mask)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_copies_continue_the_same_game_and_the_next(duplicate):
    env = started(seed=5, reward="dense")
    for _ in range(3):
        env.step(env.position.legal_actions()[0])
    twin = duplicate(env)
    for _ in range(2):
        assert finish(twin) == finish(env)
        assert twin.position == env.position
        env.reset()
        twin.reset()


def test_calls_out_of_order_ask_for_a_reset():
    env = aec_env()
    for call in (lambda: env.step(0), lambda: env.observe("white"), lambda: next(env.agent_iter()), env.render):
        with pytest.raises(gym.error.ResetNeeded):
            call()
    env.reset(seed=0)
    finish(env)
    with pytest.raises(gym.error.ResetNeeded):
        env.step(None)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: aec_env(dice=25), "dice must be"),
        (lambda: aec_env(reward="points"), "Unknown reward"),
        (lambda: started(seed=-1), "seed must be"),
        (lambda: started().step(None), "An action is an integer"),
        (lambda: started().observe("player_0"), "Unknown agent"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
