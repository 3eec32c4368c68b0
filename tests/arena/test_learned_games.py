"""Results follow the dice and rules that a bot learned, and name it by no more than its file."""

import json
import shlex
import sys

import numpy as np
import pytest

from rj_env import InputError, Rules, load_bot, play_match
from rj_env.arena import best_response, measure_losses, measure_regret, play_tournament
from rj_env.bots import PolicyBot, save_bot
from rj_env.units import POINTS_TO_COME

OTHER = str(Rules.parse("bonus0"))


def learner(dice, rules):
    bot = PolicyBot([(np.zeros((48, 112)), -np.arange(48.0))])
    bot.network.score_unit = POINTS_TO_COME
    return bot.with_learned(dice, rules).named("mine")


@pytest.fixture
def file(tmp_path):
    (folder := tmp_path / "secret_home").mkdir()
    save_bot(learner(2, OTHER), folder / "mine.safetensors")
    return folder / "mine.safetensors"


def test_what_is_left_out_comes_from_the_first_bot_that_has_any_and_the_result_says_so():
    bot = learner(2, OTHER)
    match, tournament = play_match("club", bot, 4), play_tournament(["greedy", bot, learner(3, None)], 4)
    losses, regret = measure_losses(bot, games=4), measure_regret(bot, 4)
    for result in (match, tournament.matches[0], losses.match, regret):
        assert (result.dice, result.rules) == (2, OTHER)
    for result in (match, tournament, losses, regret, best_response(bot)):
        assert "as mine learned it" in str(result)
    assert match == play_match("club", bot, 4, 2, rules=OTHER) and match.published_only == ("club-v1",)
    assert play_match("greedy", learner("2v3", None), 4).dice == "3v2"


@pytest.mark.parametrize("published", [None, "published"])
def test_under_rules_that_it_never_met_a_bot_plays_is_marked_and_judges_nothing(published):
    bot = learner(2, OTHER)
    match = play_match(bot, "greedy", 4, 3, rules=published)
    assert (match.dice, match.rules, match.published_only) == (3, None, ("mine",))
    assert measure_regret(bot, dice=12, rules=published).published_only == ("mine",)
    with pytest.raises(InputError, match="no judge"):
        measure_losses("greedy", games=4, dice=2, rules=published, judge=bot)
    with pytest.raises(InputError, match="no anchor"):
        play_tournament(["greedy"], 4, 2, anchor=bot, rules=published)


@pytest.mark.parametrize("command", ["eval {} --games 4", "tournament greedy {} --games 4", "play --bot {}"])
def test_so_it_is_in_the_commands(rj, file, command):
    ran = rj(*command.format(file).split())
    assert ran.status == 0 and f"2 dice and the rules {OTHER}" in ran.out + ran.err
    ran = rj(*command.format(file).split(), "--rules", "published", "--dice", 3)
    assert ran.status == 0 and "mine.safetensors never met" in ran.out and "learned it" not in ran.out + ran.err


def test_a_page_is_not_served_for_a_bot_of_other_rules(rj, file):
    assert "only the published rules" in rj("play", "--web", "--bot", file).err


def test_results_and_saved_games_hold_no_outside_folder_and_no_commands_arguments(file, tmp_path):
    script = "import sys, json\nfor line in sys.stdin: print(json.dumps({'best': 0}), flush=True)"
    program = load_bot(f"cmd={shlex.join([sys.executable, '-c', script, '--key=secret'])}")
    program.scores = load_bot("greedy").scores
    game = {"dice": 2, "rules": None}
    results = [
        play_match(program, file, 4, **game, save=tmp_path / "games"),
        play_tournament([file, program], 4, **game),
        measure_losses(file, program, 4, **game),
        measure_losses("greedy", games=4, dice=2, rules=OTHER, judge=file),
        measure_regret(file, 4, **game),
    ]
    program.close()
    shared = [json.dumps(result.to_dict()) + str(result) for result in results] + [(tmp_path / "games").read_text()]
    assert all("mine.safetensors" in text and "secret" not in text for text in shared)
