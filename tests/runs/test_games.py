import gymnasium as gym
import numpy as np
import pytest

from rj_env import InputError, Pool
from rj_env.bots import RecurrentBot
from rj_env.game import arrays
from rj_env.game.families import codes_of
from rj_training.algorithms import prepare
from rj_training.runs import NetworkSettings
from rj_training.sb3.self_play import training_games
from tests.positions import any_legal


def placing(masks):
    return masks.argmax(axis=1)


def test_against_opponents_dense_rewards_sum_to_what_was_still_to_come():
    """The environment's own also pay for the opening move of an opponent who starts."""
    dense, final = (NetworkSettings(dice=3, opponents="greedy", reward=each).games(64) for each in ("dense", "margin"))
    ppo = training_games(prepare({"algorithm": "ppo", "dice": 3, "parallel_games": 64})[0], Pool("greedy"))
    ppo.seed(0)
    first, on_board = ppo.reset()[:, 110] * 32, arrays.margins(dense.positions)
    assert on_board.any() and first.any()

    missing, ppos_missing, going, ppos_going = on_board.astype(float), first, True, np.ones(64, bool)
    for _ in range(6):
        step, last = dense.step(placing(dense.masks)), final.step(placing(final.masks))
        missing += going * (step.rewards - last.rewards)
        going &= ~step.terminated
        _, rewards, dones, infos = ppo.step(placing(ppo.action_masks()))
        ppos_missing += ppos_going * (rewards * 20 - [info.get("margin", 0) for info in infos])
        ppos_going &= ~dones
    assert not (going.any() or ppos_going.any() or missing.any())
    assert ppos_missing == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize("opponents", [[], ["greedy"]])
def test_each_game_of_a_series_terminates_and_the_rules_last(opponents):
    games = NetworkSettings(dice=2, rules="family", series=3, opponents=opponents).games(16)
    ended, rules = np.zeros(16, int), codes_of(games.positions)
    for _ in range(30):
        terminated = games.step(placing(games.masks)).terminated
        ended += terminated
        assert np.array_equal(codes_of(games.positions) != rules, terminated & (ended % 3 == 0))
        rules = codes_of(games.positions)
    assert ended.min() > 6


@pytest.mark.parametrize("reward", ["dense", "margin", "win"])
def test_against_opponents_a_memory_is_told_what_gymnasium_tells(reward):
    settings = NetworkSettings(dice=2, rules="family", series=3, reward=reward, opponents="greedy")
    games, random = settings.recurrent_games(16), np.random.default_rng(0)
    options = settings.match_options() | {"reward": reward, "opponent": Pool("greedy"), "autoreset_mode": "SameStep"}
    envs = gym.make_vec("rj_env/RoughJustice-v0", 16, **options)
    _, info = envs.reset(seed=settings.games_seed)
    rewards, began, game = 0, np.ones(16, bool), -1
    for _ in range(30):
        assert np.array_equal(games.turn.rewards, rewards * ~began)
        assert np.array_equal(games.turn.new_games, info["game"] != game)
        assert np.array_equal(games.turn.new_series, began)
        actions, game = any_legal(games.masks, random), info["game"]
        games.step(actions)
        _, rewards, began, _, info = envs.step(actions)


@pytest.mark.parametrize("reward", ["dense", "win"])
def test_in_self_play_each_seat_is_told_what_a_bot_is_told(reward):
    games = NetworkSettings(dice=2, rules="family", series=4, reward=reward).recurrent_games(1)
    told, random = [], np.random.default_rng(0)

    def step(observations, masks, rewards, new_games, states):
        told.append((rewards[0], new_games[0], states[0, 0] == 0))
        return any_legal(masks, random), states + 1

    bot, row = RecurrentBot(step, [0], reward=reward), np.array([0])
    for _ in range(5):
        memories, ended = [bot.new_memory(1), bot.new_memory(1)], 0
        while ended < 4:
            turn, seat, before = games.turn, games.seats[0], games.positions
            action = memories[seat].act(row, before)
            assert told[-1] == (turn.rewards[0], turn.new_games[0], turn.new_series[0])
            if games.step(action).terminated[0]:
                margin = -arrays.margins(arrays.play(before, action, [1]))  # a game's last move is no roll
                for each, sign in ((seat, 1), (1 - seat, -1)):
                    memories[each].end_game(row, sign * margin, np.array([False]))
                ended += 1
    assert sum(rewards != 0 for rewards, new_game, _ in told if new_game) > 10


def test_opponents_are_met_by_their_weights():
    def margin_after_the_opening(weights):
        settings = NetworkSettings(opponents=["random", "greedy"], opponent_weights=weights)
        return arrays.margins(settings.games(4000).positions).mean()

    random, mixed, greedy = map(margin_after_the_opening, ([1, 0], np.array([0.25, 0.75]), "0,3"))
    assert random - greedy > 2 and mixed == pytest.approx(0.25 * random + 0.75 * greedy, abs=0.2)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"opponent_weights": "1"}, "each of the 2 opponents, not 1"),
        ({"opponent_weights": "1,-1"}, "-1"),
        ({"opponent_weights": "0,0"}, "0"),
        ({"opponent_weights": "1,2", "opponents": []}, "each of the 0 opponents"),
        ({"algorithm": "alphazero"}, "moves for both sides"),
    ],
)
def test_bad_opponents_or_weights_are_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        prepare({"algorithm": "pqn", "opponents": "random,greedy"} | changes)
