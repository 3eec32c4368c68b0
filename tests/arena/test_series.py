import io
import json

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

from rj_env import InputError, Pool, load_bot, play_match
from rj_env.arena import best_response, measure_losses, measure_regret, play_tournament, read_games
from rj_env.arena.match import swapped
from rj_env.bots import RecurrentBot
from rj_env.game import arrays
from tests.positions import always_roll, first_legal

SETS = ["bonus0", "height2", "points654321"]


def moody(observations, masks, rewards, new_games, states):
    """Its moves depend on all the rewards so far."""
    states = states + rewards + new_games
    return (masks * (1 + (np.arange(48) + states[:, None]) % 36)).argmax(axis=1), states


def worsening(observations, masks, rewards, new_games, states):
    """Plays the last move onto the board in the first game of a series, and after that the first."""
    states = states + new_games
    return np.where(states == 1, 35 - masks[:, 35::-1].argmax(axis=1), masks.argmax(axis=1)), states


def recorder(told, reward="dense"):
    """Never rolls. Its state is the number of its series, under which it files all that it is told."""

    def step(observations, masks, rewards, new_games, states):
        for row in range(len(states)):
            if states[row] < 0:
                states[row] = len(told)
                told.append([])
            told[states[row]].append((observations[row].tolist(), masks[row].tolist(), rewards[row], new_games[row]))
        return masks.argmax(axis=1), states

    return RecurrentBot(step, -1, reward=reward)


@pytest.mark.parametrize("reward", ["dense", "margin", "win"])
@pytest.mark.parametrize("seat", [0, 1])
def test_a_bot_on_either_side_is_told_what_a_gymnasium_agent_is_told(reward, seat, monkeypatch):
    """Nobody rolls, so the openings decide the games, and a match is given those that the environment dealt."""
    openings, expected, latest = [], [], []

    def opponent(observations, masks):
        return first_legal(observations, masks)

    class Watching(type(load_bot(opponent))):
        def scores(self, positions):
            latest.append(positions[0].copy())
            return super().scores(positions)

    options = {"dice": 3, "rules": SETS, "series": 6, "reward": reward, "seat": "white"}
    env = gym.make("rj_env/RoughJustice-v0", opponent=Watching(opponent), **options).unwrapped
    (observation, info), paid, game, done = env.reset(seed=3), 0, -1, False
    while not done:
        is_new, game = info["game"] != game, info["game"]
        if is_new:
            is_untouched = arrays.loose_dice(env.position.array[None])[0] == 6
            openings.append(env.position.array if is_untouched else latest[-1])
        expected.append((observation.tolist(), info["action_mask"].astype(bool).tolist(), paid, is_new))
        observation, paid, done, _, info = env.step(info["action_mask"].argmax())
    assert len(set(arrays.movers(np.array(openings)))) == 2 and any(turn[2] for turn in expected if turn[3])

    told = []
    monkeypatch.setattr("rj_env.arena.pairs.Schedule._openings", lambda _: np.array([openings]))
    play_match(*[recorder(told, reward), opponent][:: 1 - 2 * seat], 12, 3, series=6)
    assert len(told) == 2 and expected in told


def test_a_series_keeps_its_rules_and_its_member_and_draws_each_starter_anew(tmp_path):
    pool = Pool([load_bot(first_legal), load_bot(lambda *seen: 35 - seen[1][:, 35::-1].argmax(axis=1))])
    match = play_match("greedy", pool, 599, 3, rules=SETS, series=3, save=tmp_path / "games")
    games = np.array(list(read_games(tmp_path / "games"))).reshape(100, 2, 3)
    starts, members = np.vectorize(lambda game: game.positions[0], otypes=[object])(games), set()
    assert match.games == 600 and np.array_equal(starts[:, 0], starts[:, 1])
    assert all(len({start.rules for start in pair.ravel()}) == 1 for pair in starts)
    begins = np.vectorize(lambda game: (game.white, game.black)[game.positions[0].mover] == "greedy-v1")(games)
    assert np.all(begins[:, 0] != begins[:, 1]) and len(np.unique(begins.reshape(-1, 3), axis=0)) == 8
    for pair in games:
        turns = [
            (position, action)
            for game in pair.ravel()
            for position, (action, _) in zip(game.positions, game.moves, strict=False)
            if (game.white, game.black)[position.mover] != "greedy-v1"
        ]
        members.add(next(each for each in pool.members if all(each.bot.choose(p) == move for p, move in turns)))
    assert len(members) == 2


@pytest.mark.parametrize("dice", [3, "2v4", "2..4"])
def test_the_first_games_of_a_series_are_the_ordinary_match(dice):
    single, longer = play_match("greedy", "random", 40, dice), play_match("greedy", "random", 120, dice, series=3)
    assert np.array_equal(longer.final_margins[:, ::3], single.final_margins)
    assert (single.by_game, single.by_game_low) == ((single.margin,), (single.low,))


def test_intervals_are_over_pairs_of_series_and_the_games_average_to_the_whole():
    match = play_match(RecurrentBot(worsening, 0), "greedy", 2000, 3, series=4)
    expected = stats.ttest_1samp(match.final_margins.mean(axis=1), 0).confidence_interval()
    assert match.samples.shape == (250,) and (match.plain_low, match.plain_high) == pytest.approx(expected)
    assert np.mean(match.by_game) == pytest.approx(match.margin) and match.luck_factor > 0
    assert (
        swapped(match).by_game_low == tuple(-each for each in match.by_game_high) and swapped(swapped(match)) == match
    )
    assert "in series of 4" in str(match) and "game of the series" in match._repr_html_()


def test_exact_scoring_charges_the_moves_that_were_played_in_each_game():
    bot = RecurrentBot(worsening, 0)
    regret = measure_regret(bot, 600, 3, rules=SETS, series=3)
    losses = measure_losses(bot, "perfect", 600, 3, rules=SETS, series=3)
    forgetful, later = (
        measure_regret(bot, 200, 3, rules=SETS),
        measure_regret(first_legal, 600, 3, rules=SETS, series=3),
    )
    assert regret.by_game[0] == pytest.approx(forgetful.per_game) != later.by_game[0]
    assert all(later.by_game_low[game] < regret.by_game[game] < later.by_game_high[game] for game in (1, 2))
    assert losses.by_game == pytest.approx(regret.by_game, abs=1e-3)
    assert np.mean(regret.by_game) == pytest.approx(regret.per_game) and regret.games == 600


def test_results_depend_neither_on_batching_nor_on_workers(monkeypatch):
    bots, files = (RecurrentBot(moody, 0.0), RecurrentBot(worsening, 0)), [io.BytesIO() for _ in "ab"]
    whole = measure_losses(*bots, 120, 2, rules=SETS, series=3, save=files[0])
    monkeypatch.setattr("rj_env.arena.pairs._AT_ONCE", 7)
    assert measure_losses(*bots, 120, 2, rules=SETS, series=3) == whole
    assert measure_losses(*bots, 120, 2, rules=SETS, series=3, save=files[1], workers=2) == whole
    assert files[0].getvalue() == files[1].getvalue()


def test_after_a_truncated_game_the_series_goes_on_with_a_new_memory():
    seen = []

    def rolling(observations, masks, rewards, new_games, states):
        seen.extend(states[new_games])
        return always_roll(observations, masks), states + 1

    match = play_match(RecurrentBot(rolling, 0), always_roll, 6, 2, series=3, max_rolls=6)
    assert match.truncated == 6 and seen == [0] * 6


def test_a_tournament_is_of_series_too():
    bots = [RecurrentBot(moody, 0.0), "greedy", "random"]
    result = play_tournament(bots, 60, 2, series=3, anchor=None)
    assert play_match("greedy", "random", 60, 2, series=3) in result.matches
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["series"] == 3
    assert play_tournament(bots, 60, 2, series=3, anchor=None, earlier=result) == result
    with pytest.raises(InputError, match="earlier tournament has series=3"):
        play_tournament(bots, 60, 2, anchor=None, earlier=result)


@pytest.mark.parametrize(
    "measure",
    [
        lambda bot: best_response(bot, 1),
        lambda bot: measure_regret(bot, dice=12),
        lambda bot: measure_losses("greedy", dice=2, judge=bot),
    ],
)
def test_what_needs_a_function_of_the_position_refuses_a_memory(measure):
    with pytest.raises(InputError, match="has a memory"):
        measure(RecurrentBot(moody, 0.0))


def test_endgames_have_no_series():
    with pytest.raises(InputError, match="no series"):
        measure_regret("greedy", series=2)
