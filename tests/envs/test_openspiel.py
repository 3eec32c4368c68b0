import copy
import functools
import importlib
import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest

from rj_env import InputError, Position, Rules, load_bot, play_match
from rj_env.game import arrays

ENDGAME = "-,-,-,-,-,-/-,-,-,-,-,bb 3/12 w"
slow = pytest.mark.slow


@pytest.fixture
def ours():
    return importlib.import_module("rj_env.envs.openspiel")


@pytest.fixture
def pyspiel(ours):
    return importlib.import_module("pyspiel")


def played(game, *actions, position=None):
    state = game.new_initial_state(position)
    for action in actions:
        state.apply_action(action)
    return state


def test_without_the_extra_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    monkeypatch.delitem(sys.modules, "rj_env.envs.openspiel", raising=False)
    with pytest.raises(ImportError, match=r'pip install "\.\[openspiel\]"'):
        importlib.import_module("rj_env.envs.openspiel")


@slow
@pytest.mark.parametrize("params", ["", "dice=1", "dice=24,reward=win", "dice=1,max_rolls=1", "dice=3,max_rolls=2"])
def test_openspiels_own_check_passes_with_serialisation(pyspiel, params):
    pyspiel.random_sim_test(pyspiel.load_game(f"rough_justice({params})"), num_sims=10, serialize=True, verbose=False)


@slow
def test_recorded_games_replay_move_for_move(pyspiel):
    game = pyspiel.load_game("rough_justice(dice=24)")
    for line in (Path(__file__).parents[1] / "data" / "games.jsonl").read_text().splitlines():
        record = json.loads(line)
        state = game.new_initial_state(record["moves"][0]["position"])
        for move in record["moves"]:
            assert (str(state.position), state.legal_actions()) == (move["position"], move["legal"])
            state.apply_action(move["action"])
            if state.is_chance_node():
                state.apply_action(move["rolled"] - 1)
        white, black = record["scores"]
        assert state.is_terminal() and state.returns() == [white - black, black - white]


@slow
def test_openspiels_expectiminimax_finds_the_known_value_through_the_opening_throws(pyspiel):
    from open_spiel.python.algorithms.minimax import expectiminimax

    game = pyspiel.load_game("rough_justice(dice=1,max_rolls=2)")
    assert game.new_initial_state().chance_outcomes() == [(0, 0.5), (1, 0.5)]
    for starter in (0, 1):
        assert expectiminimax(played(game, starter), 9, None, starter)[0] == pytest.approx(13.5)


@slow
def test_the_opening_is_the_starter_then_whites_dice_then_blacks(pyspiel):
    state = played(pyspiel.load_game("rough_justice(dice=2)"), 1, 5, 0, 2)
    assert state.action_to_string(3) == "throw a 4"
    with pytest.raises(InputError, match="opening throws"):
        _ = state.position
    state.apply_action(3)
    assert (str(state), state.current_player()) == ("-,-,-,-,-,-/-,-,-,-,-,- 16/34 b", 1)
    assert state.action_to_string(2) == "place a black 3"


@slow
def test_the_bounds_are_reached_and_never_passed_in_a_whole_small_game(pyspiel):
    game = pyspiel.load_game("rough_justice(dice=1,max_rolls=2)")

    def ends(state):
        return [state] if state.is_terminal() else [end for a in state.legal_actions() for end in ends(state.child(a))]

    finals = ends(game.new_initial_state())
    assert max(end.returns()[0] for end in finals) == game.max_utility()
    assert min(end.returns()[0] for end in finals) == game.min_utility()
    chance_nodes = max(sum(each.player < 0 for each in end.full_history()) for end in finals)
    assert chance_nodes == game.max_chance_nodes_in_history() == game.max_game_length()


@slow
@pytest.mark.parametrize(("reward", "paid"), [("margin", 12), ("win", 1)])
def test_endless_rolling_is_scored_as_the_board_stands(pyspiel, reward, paid):
    state = played(pyspiel.load_game(f"rough_justice(max_rolls=2,reward={reward})"), 38, 2, 44, position=ENDGAME)
    assert state.returns() == [0, 0]
    state.apply_action(0)
    assert state.is_terminal() and state.returns() == [-paid, paid]


@slow
def test_the_tensor_is_the_environments_observation_with_the_colours_and_the_rolls(pyspiel):
    state = played(pyspiel.load_game("rough_justice(max_rolls=4)"), 38, 2, position=ENDGAME)
    for player, letter in enumerate("wb"):
        observed = arrays.observe(arrays.pack([ENDGAME[:-1] + letter]))[0]
        assert state.observation_tensor(player) == [*observed, 1 - player, player, 0, 1, 0.25]


@slow
def test_copies_keep_a_given_position_and_a_die_in_the_air(pyspiel):
    game = pickle.loads(pickle.dumps(pyspiel.load_game("rough_justice(dice=4,max_rolls=1)")))
    state = played(game, 38, position=ENDGAME)
    restored = pyspiel.deserialize_game_and_state(pyspiel.serialize_game_and_state(game, state))[1]
    for twin in (state.clone(), copy.deepcopy(state), pickle.loads(pickle.dumps(state)), restored):
        twin.apply_action(5)
        assert twin.is_terminal() and twin.position == Position.parse(ENDGAME).play(38, 6)
    assert state.is_chance_node()


@slow
def test_bad_parameters_positions_and_actions_are_refused(pyspiel):
    game = pyspiel.load_game("rough_justice(dice=4)")
    for call, message in [
        (lambda: pyspiel.load_game("rough_justice(dice=25)"), "dice must be"),
        (lambda: pyspiel.load_game("rough_justice(series=5)"), "cannot take series=5"),
        (lambda: pyspiel.load_game("rough_justice(reward=dense)"), "Choose from: margin, win"),
        (lambda: pyspiel.load_game("rough_justice(dice=3)").new_initial_state(ENDGAME), "with dice=4"),
        (lambda: played(game, 2), "outcomes are 0 to 1"),
        (lambda: played(game, 38, 6, position=ENDGAME), "outcomes are 0 to 5"),
        (lambda: played(game, 12, position=ENDGAME), "legal actions are"),
        (lambda: played(game, 2, 0, position=ENDGAME), "game is over"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


@slow
def test_our_bot_beats_theirs_from_either_seat_in_openspiels_loop(pyspiel, ours):
    game, expert = pyspiel.load_game("rough_justice"), ours.to_openspiel("expert")
    for seat in (0, 1):
        bots = [pyspiel.make_uniform_random_bot(1 - seat, 0)]
        bots.insert(seat, expert)
        assert np.mean([pyspiel.evaluate_bots(game.new_initial_state(), bots, seed)[seat] for seed in range(10)]) > 30


@slow
def test_our_bot_tells_its_policy_and_refuses_a_chance_node(pyspiel, ours):
    game, bot = pyspiel.load_game("rough_justice"), ours.to_openspiel("random")
    policy, action = bot.step_with_policy(game.new_initial_state(ENDGAME))
    legal = Position.parse(ENDGAME).legal_actions()
    assert dict(policy) == pytest.approx(dict.fromkeys(legal, 1 / len(legal))) and action in legal
    with pytest.raises(InputError, match="a player is to move"):
        bot.step(played(game, 38, position=ENDGAME))


@slow
def test_a_bot_that_crosses_over_and_back_plays_the_same_match(ours):
    expert = load_bot("expert")
    returned = ours.from_openspiel(lambda game, player, seed: ours.to_openspiel(expert))
    direct, crossed = (play_match(bot, "greedy", 6, dice=20) for bot in (expert, returned))
    assert np.array_equal(direct.final_margins, crossed.final_margins)
    assert returned.analyse(ENDGAME)[expert.choose(ENDGAME)] == 1


@slow
def test_their_random_bot_is_random_in_one_position_and_repeats_with_the_seed(pyspiel, ours):
    bot = ours.from_openspiel(lambda game, player, seed: pyspiel.make_uniform_random_bot(player, seed))
    assert {bot.choose(ENDGAME) for _ in range(100)} == set(Position.parse(ENDGAME).legal_actions())
    first, second = (play_match(bot, "random", 20, dice=4) for _ in range(2))
    assert np.array_equal(first.final_margins, second.final_margins)


@slow
@pytest.mark.parametrize("language", ["c++", "python"])
def test_both_of_openspiels_tree_searches_beat_random(pyspiel, ours, language):
    from open_spiel.python.algorithms import mcts

    def make_bot(game, player, seed):
        if language == "c++":
            return pyspiel.MCTSBot(game, pyspiel.RandomRolloutEvaluator(1, seed), 20, 40, 100, False, seed, False)
        random = np.random.RandomState(seed)
        return mcts.MCTSBot(game, 20, 40, mcts.RandomRolloutEvaluator(1, random), False, random)

    assert play_match(ours.from_openspiel(make_bot), "random", 30, dice=3).plain_low > 0


@slow
def test_the_wrong_kind_of_foreign_bot_is_named(pyspiel, ours):
    class Cheat(pyspiel.Bot):
        def step(self, state):
            return 12

    for call, message in [
        (lambda: ours.from_openspiel(pyspiel.make_uniform_random_bot(0, 0)), "builds the bot"),
        (lambda: ours.from_openspiel(lambda *_: None).choose(ENDGAME), "must return a pyspiel.Bot"),
        (lambda: ours.from_openspiel(lambda *_: Cheat(), "cheat").choose(ENDGAME), "cheat returned a bad move"),
        (functools.partial(ours.from_openspiel, Cheat, rewards="win"), "Did you mean 'reward'"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


@slow
@pytest.mark.parametrize("params", ["dice=1,black_dice=3,max_rolls=1", "dice=1,most_dice=2", "dice=2,most_dice=24"])
def test_openspiels_own_check_passes_with_a_handicap_or_a_range(pyspiel, params):
    pyspiel.random_sim_test(pyspiel.load_game(f"rough_justice({params})"), num_sims=10, serialize=True, verbose=False)


@slow
def test_a_handicap_is_whites_dice_and_blacks(pyspiel, ours):
    game = ours.RoughJusticeGame({"dice": "1v3"})
    for each in (game, pyspiel.load_game(str(game)), pyspiel.load_game("rough_justice(dice=1,black_dice=3)")):
        assert str(played(each, 0, 5, 0, 1, 2)) == "-,-,-,-,-,-/-,-,-,-,-,- 6/123 w"
    assert str(pyspiel.load_game("rough_justice")) == "rough_justice(dice=12,max_rolls=200,reward=margin)"
    with pytest.raises(InputError, match="one handicap or one range"):
        pyspiel.load_game("rough_justice(dice=2,black_dice=3,most_dice=4)")


@slow
def test_chance_picks_the_number_of_dice_from_a_range(ours):
    game = ours.RoughJusticeGame({"dice": "1..4"})
    assert game.new_initial_state().chance_outcomes() == [(outcome, 0.25) for outcome in range(4)]
    assert game.new_initial_state().action_to_string(1) == "2 dice a side"
    assert str(played(game, 1, 1, 5, 0, 1, 2)) == "-,-,-,-,-,-/-,-,-,-,-,- 16/23 b"


@slow
def test_the_information_state_is_the_history_from_the_opening_or_from_a_given_position(pyspiel):
    game = pyspiel.load_game("rough_justice(dice=4)")
    assert played(game, 1, 5, 0).information_state_string(0) == "1, 5, 0"
    assert played(game, 38, 2, position=ENDGAME).clone().information_state_string(1) == f"{ENDGAME}: 38, 2"


@slow
def test_a_tabular_policy_plays_from_positions_or_is_refused(pyspiel, ours):
    from open_spiel.python.algorithms import cfr
    from open_spiel.python.bots.policy import PolicyBot

    def trained(**params):
        solver = cfr.CFRPlusSolver(ours.RoughJusticeGame({"dice": 1, "max_rolls": 1} | params))
        for _ in range(2):
            solver.evaluate_and_update_policy()
        policy = solver.current_policy()
        return lambda game, player, seed: PolicyBot(player, np.random.RandomState(seed), policy)

    by_history, by_position = trained(), trained(information="position")
    bot = ours.from_openspiel(by_position, information="position")
    assert bot.choose("-,-,-,-,-,-/-,-,-,-,-,- 1/6 b") == 5
    assert play_match(bot, "random", 100, dice=1).plain_low > 0
    for bot, dice, message in [
        (ours.from_openspiel(by_history), 1, "asks for an information state"),
        (ours.from_openspiel(by_history, information="position"), 1, "has no entry"),
        (ours.from_openspiel(by_position, information="position"), 2, "has no entry"),
    ]:
        with pytest.raises(InputError, match=message):
            play_match(bot, "random", 2, dice=dice)


@slow
@pytest.mark.parametrize("rules", ["height2", "bonus60+bonus0-points000000", "family,show_rules=True"])
def test_openspiels_own_check_passes_under_other_rules(pyspiel, rules):
    game = pyspiel.load_game(f"rough_justice(dice=3,rules={rules})")
    pyspiel.random_sim_test(game, num_sims=10, serialize=True, verbose=False)
    assert pyspiel.load_game(str(game)).family == pickle.loads(pickle.dumps(game)).family == game.family


def chance_of(game, rules):
    state, chance = game.new_initial_state(), 1
    for part in (rules.bonus, rules.height, *rules.points):
        chance *= dict(state.chance_outcomes()).get(part, 0)
        if chance:
            state.apply_action(part)
    return chance


@slow
def test_chance_draws_each_set_of_a_family_as_often_and_never_a_held_out_one(ours):
    family, held_out = (ours.RoughJusticeGame({"rules": name}) for name in ("family-v1", "held-out-v1"))
    count = 31 * 3 * np.count_nonzero(np.indices((10,) * 6, np.int8).sum(axis=0) <= 24) - 16
    for rules in held_out.family.sets:
        assert (chance_of(family, rules), chance_of(held_out, rules)) == (0, pytest.approx(1 / 16))
        assert chance_of(family, Rules(rules.bonus + 1, rules.height, rules.points)) * count == pytest.approx(1)
    assert chance_of(family, Rules(points=(9, 9, 6, 0, 0, 0))) * count == pytest.approx(1)
    with pytest.raises(InputError, match="outcomes are"):
        played(family, 31)


@slow
def test_a_state_is_scored_and_observed_by_its_rules(ours, pyspiel):
    game = ours.RoughJusticeGame({"dice": 1, "rules": ["bonus3-points700000", "height2"], "show_rules": True})
    state = played(game, 3, 4, 7, 0, 0, 0, 0, 0, 0, 0, 5)
    assert str(state) == "-,-,-,-,-,-/-,-,-,-,-,- 1/6 w bonus3-height4-points700000"
    assert state.observation_tensor(0)[:128] == arrays.observe(state.position.array[None], True)[0].tolist()
    assert state.child(0).returns() == [10, -10]
    assert str(pyspiel.load_game("rough_justice(rules=bonus10)")) == str(pyspiel.load_game("rough_justice"))


@slow
def test_a_position_keeps_its_rules_unless_they_break_the_games_bounds(ours, pyspiel):
    game = pyspiel.load_game("rough_justice(dice=4)")
    assert played(game, 2, position=f"{ENDGAME} bonus0").returns() == [-9, 9]
    with pytest.raises(InputError, match="Load the game with") as refusal:
        game.new_initial_state(f"{ENDGAME} bonus60")
    game = pyspiel.load_game(f"rough_justice({str(refusal.value).split()[-1].removesuffix('.')})")
    assert played(game, 2, position=f"{ENDGAME} bonus60").returns() == [51, -51]
    theirs = ours.from_openspiel(lambda game, player, seed: pyspiel.make_uniform_random_bot(player, seed))
    openings = arrays.openings(20, 12, rules="bonus60-points996000,height2,bonus10")
    arrays.checked_actions(openings, theirs.act(openings))
