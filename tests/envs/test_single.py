import copy
import pickle
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from scipy import stats
from stable_baselines3.common.env_checker import check_env as check_sb3_env

from rj_env import InputError, Pool
from rj_env.game import arrays, rules
from tests.positions import EMPTY_BOARD, EXAMPLE, ROLLS, always_roll, any_legal, first_legal

ID = "rj_env/RoughJustice-v0"
REWARDS = ["margin", "dense", "win"]


def episode(env, seed=None, policy=None, **options):
    """The steps of one game, played at random unless a policy is given."""
    random, (_, info), steps = np.random.default_rng(seed), env.reset(seed=seed, options=options), []
    while not (steps and any(steps[-1][2:4])):
        mask = info["action_mask"]
        steps.append(env.step(policy(None, mask[None])[0] if policy else any_legal(mask, random)))
        info = steps[-1][4]
    return steps


@pytest.mark.parametrize("options", [{}, {"opponent": "greedy", "reward": "dense", "dice": 1}, {"opponent": "expert"}])
def test_both_checkers_pass_and_are_told_only_that_they_ignore_the_mask(options):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", "An illegal action forfeited")
        check_env(gym.make(ID, **options).unwrapped)
        check_sb3_env(gym.make(ID, **options))


@pytest.mark.parametrize("dice", [1, 2, 12, 24])
@pytest.mark.parametrize("opponent", ["random", "greedy", first_legal])
def test_what_the_learner_sees_is_the_position(dice, opponent):
    env, random = gym.make(ID, dice=dice, opponent=opponent), np.random.default_rng(0)
    for seed in range(10):
        (observation, info), ended = env.reset(seed=seed), False
        while not ended:
            position = env.unwrapped.position
            assert position.mover == env.unwrapped.colour
            assert np.array_equal(observation, arrays.observe(position.array[None])[0])
            assert np.flatnonzero(info["action_mask"]).tolist() == position.legal_actions()
            assert np.array_equal(env.get_wrapper_attr("action_masks")(), info["action_mask"])
            observation, reward, ended, truncated, info = env.step(any_legal(info["action_mask"], random))
            assert (type(reward), type(ended), type(truncated)) == (float, bool, bool)
        assert info["action_mask"].dtype == np.int8 and info["action_mask"].any()


@pytest.mark.parametrize("reward", REWARDS)
@pytest.mark.parametrize("opponent", ["greedy", first_legal])
def test_rewards_sum_to_the_learners_result_whoever_moves_last(reward, opponent):
    env, last_movers = gym.make(ID, dice=4, reward=reward, opponent=opponent), set()
    for seed in range(40):
        steps, colour, final = episode(env, seed), env.unwrapped.colour, env.unwrapped.position
        margin = final.scores[colour] - final.scores[1 - colour]
        assert steps[-1][4]["margin"] == margin
        assert sum(step[1] for step in steps) == (np.sign(margin) if reward == "win" else margin)
        assert reward == "dense" or not any(step[1] for step in steps[:-1])
        last_movers.add(final.mover == colour)
    assert last_movers == {True, False}


def test_a_given_position_starts_with_the_learner_to_move_and_its_points_count():
    env = gym.make(ID, reward="dense", seat="second")
    env.reset(options={"position": EXAMPLE})
    assert str(env.unwrapped.position) == EXAMPLE
    steps = episode(env, 0, position=EXAMPLE)
    assert sum(step[1] for step in steps) == steps[-1][4]["margin"]
    with pytest.raises(InputError, match="over"):
        env.reset(options={"position": "w,-,-,-,-,-/-,-,-,-,-,- -/1 b"})


@pytest.mark.parametrize(
    ("seat", "starts", "white"),
    [("random", 0.5, 0.5), ("first", 1, 0.5), ("second", 0, 0.5), ("white", 0.5, 1), ("black", 0.5, 0)],
)
def test_seats(seat, starts, white):
    env, seen = gym.make(ID, seat=seat, opponent=first_legal), []
    for seed in range(200):
        env.reset(seed=seed)
        seen.append([str(env.unwrapped.position).startswith(EMPTY_BOARD), env.unwrapped.colour == 0])
    for count, share in zip(np.sum(seen, axis=0), (starts, white), strict=True):
        assert stats.binomtest(count, 200, share).pvalue > 0.001


@pytest.mark.parametrize("reward", REWARDS)
@pytest.mark.parametrize("action", [0, -1, 48, 2**70, np.uint64(2**64 - 1)])
def test_an_illegal_action_forfeits_for_less_than_any_legal_outcome(reward, action):
    env = gym.make(ID, reward=reward)
    env.reset(seed=0, options={"position": EXAMPLE})
    _, paid, terminated, truncated, info = env.step(action)
    assert (terminated, truncated, info["illegal_action"]) == (True, False, True)
    assert paid < (-1 if reward == "win" else -rules.MAX_MARGIN)


def test_an_illegal_action_can_raise_instead_and_then_changes_nothing():
    env = gym.make(ID, illegal="raise")
    env.reset(options={"position": EXAMPLE})
    with pytest.raises(InputError, match=r"Action 0 \(place a white 1\) is illegal"):
        env.step(0)
    assert str(env.unwrapped.position) == EXAMPLE
    assert not env.step(np.array(1))[2]


@pytest.mark.parametrize("action", [1.0, "1", None, [1], np.array([1, 2]), True])
def test_what_is_not_an_integer_is_no_action(action):
    env = gym.make(ID, disable_env_checker=True)
    env.reset()
    with pytest.raises(InputError, match="integer"):
        env.step(action)


@pytest.mark.parametrize(("options", "length"), [({}, 100), ({"max_rolls": 7}, 4)])
@pytest.mark.parametrize("reward", ["margin", "win"])
def test_endless_rolling_is_truncated_without_a_final_reward(options, length, reward):
    steps = episode(gym.make(ID, opponent=always_roll, reward=reward, **options), 0, always_roll, position=EXAMPLE)
    observation, paid, terminated, truncated, info = steps[-1]
    assert (len(steps), paid, terminated, truncated, info["margin"]) == (length, 0, False, True, -36)
    assert observation[-2] == -36 / 32  # still from the learner's side
    assert info["action_mask"][ROLLS:].any() and not info["action_mask"].all()


def test_a_move_onto_the_board_restarts_the_count_of_rolls():
    assert episode(gym.make(ID, opponent=always_roll, max_rolls=3), 0, first_legal)[-1][2]


def test_stepping_outside_a_game_is_refused():
    env = gym.make(ID).unwrapped
    with pytest.raises(gym.error.ResetNeeded):
        env.step(0)
    episode(env, 0)
    with pytest.raises(gym.error.ResetNeeded):
        env.step(0)


@pytest.mark.parametrize("opponent", ["random", "greedy", "random+greedy", Pool(["random", "greedy"])])
def test_the_seed_decides_everything_and_copies_continue_the_same_game(opponent):
    env = gym.make(ID, opponent=opponent)
    first, again, other = ([step[0] for step in episode(env, seed)] for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert len({step.tobytes() for step in first}) > len(first) / 2  # no array was overwritten

    action = env.reset(seed=3)[1]["action_mask"].argmax()
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env]
    futures = [[twin.step(action)[0], *(step[0] for step in episode(twin, None, first_legal))] for twin in twins]
    assert np.array_equal(futures[0], futures[2]) and np.array_equal(futures[1], futures[2])


def test_a_new_opponent_waits_for_the_next_game():
    env, asked = gym.make(ID, seat="first").unwrapped, []
    mask = env.reset(seed=0)[1]["action_mask"]
    env.set_opponent(lambda observations, masks: asked.append(1) or first_legal(observations, masks))
    env.step(mask.argmax())
    assert not asked
    env.step(env.reset()[1]["action_mask"].argmax())
    assert asked


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"dice": 25}, "from 1 to 24"),
        ({"dice": 2.5}, "whole number"),
        ({"reward": "margn"}, "Did you mean 'margin'"),
        ({"opponent": "gredy"}, "Did you mean 'greedy'"),
        ({"seat": 0}, "Unknown seat"),
        ({"illegal": "ignore"}, "forfeit"),
        ({"max_rolls": 0}, "max_rolls"),
        ({"dice": 1, "seat": "second"}, "never get to move"),
    ],
)
def test_a_bad_option_is_named(options, cause):
    with pytest.raises(InputError, match=cause):
        gym.make(ID, **options)


def test_rendering_shows_the_dice(capsys):
    frames = {}
    for mode in ("ansi", "human", "rgb_array"):
        env = gym.make(ID, render_mode=mode)
        env.reset(options={"position": EXAMPLE})
        frames[mode] = capsys.readouterr().out if mode == "human" else env.render()
    assert "[1]  .   .  [4]  .  [6] |  .  <2>  .   .   .  <6>" in frames["ansi"]
    assert frames["human"].strip() == frames["ansi"].strip()
    env.step(1)
    assert frames["rgb_array"].shape == (448, 704, 3) and np.any(env.render() != frames["rgb_array"])


def test_a_video_can_be_recorded(tmp_path):
    with gym.wrappers.RecordVideo(gym.make(ID, dice=3, render_mode="rgb_array"), str(tmp_path / "videos")) as env:
        episode(env, 0)
    assert next(tmp_path.rglob("*.mp4")).stat().st_size > 1000
