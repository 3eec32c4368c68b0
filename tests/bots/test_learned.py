"""What follows from the dice and rules that a bot learned."""

import numpy as np
import pytest

from rj_env import InputError, Pool, Team, load_bot
from rj_env.bots import PolicyBot, save_bot
from rj_env.bots.learned import check_judge, chosen_game, unmet, why_no_judge
from rj_env.game.families import Family
from tests.positions import first_legal


def trained(dice, rules=None, inputs=112):
    return PolicyBot([(np.zeros((48, inputs)), np.zeros(48))]).named("mine").with_learned(dice, rules)


@pytest.mark.parametrize(
    ("dice", "rules"), [(6, None), ("4..8", "bonus0"), ("3v4", ["height2", "height3"]), (None, "family-v1")]
)
def test_a_file_keeps_the_game(dice, rules, tmp_path):
    save_bot(trained(12), tmp_path / "bot.safetensors", {"dice": "a note"}, dice=dice, rules=rules)
    assert load_bot(tmp_path).learned == (dice or 12, Family.read(rules))


def test_saying_what_a_bot_learned_changes_no_other():
    assert load_bot(load_bot("expert").with_learned(3), depth=2).learned.dice == 3
    assert load_bot("expert").learned.dice is None


def test_the_game_is_that_of_the_first_bot_that_has_one():
    first, second = trained(6, "bonus0"), trained(3)
    for bots in ([first, second], [load_bot("expert"), first], [None, Team(["club", first])], [Pool([first, second])]):
        dice, rules, note = chosen_game(bots)
        assert (dice, rules) == (6, Family.read("bonus0"))
        assert "6 dice and the rules bonus0-" in note and "mine" in note
    assert chosen_game([load_bot("expert")]) == chosen_game([trained(12), first]) == (12, Family(), None)


def test_what_the_user_names_wins():
    bot = trained(6, "bonus0")
    assert chosen_game([bot], 4)[:2] == (4, Family.read("bonus0"))
    assert chosen_game([bot], None, "published")[:2] == (6, Family())
    assert chosen_game([bot], 4, "published").note is None


def test_a_bot_keeps_its_side_of_a_handicap():
    assert [chosen_game(bots).dice for bots in ([trained("3v5")], [None, trained("3v5")])] == ["3v5", "5v3"]


@pytest.mark.parametrize(
    ("learned", "met", "not_met"),
    [
        (None, [None], ["bonus0", "held-out-v1", "family-v1"]),
        ("bonus0,height3", ["bonus0", "height3,bonus0"], [None, "bonus0,bonus1", "family-v1"]),
        ("family-v1", [None, "family-v1", "held-out-v1"], ["bonus31", "height2-points999000"]),
    ],
)
def test_which_rules_a_bot_has_met(learned, met, not_met):
    bot = trained(4, learned, inputs=128)
    assert not any(unmet([bot], rules) or why_no_judge(bot, rules) for rules in met)
    for rules in not_met:
        assert unmet([Team([bot, "greedy"]), Pool([bot])], rules) == ("mine",)
        with pytest.raises(InputError, match=r"mine never met .* no adviser there\. Ask perfect"):
            check_judge(bot, rules, "adviser", "Ask perfect.")


def test_one_that_is_not_shown_its_many_rules_plays_unmarked_but_never_judges():
    bot = trained(4, "family-v1")
    assert not unmet([bot], "held-out-v1")
    assert "not shown which" in why_no_judge(bot, "held-out-v1")


def test_who_can_read_the_rules_from_a_position():
    blind = ["random", trained(4), first_legal, Team([trained(4), "random"])]
    seeing = ["greedy", "expert", "perfect", trained(4, inputs=128), load_bot(first_legal, show_rules=True)]
    assert not any(load_bot(bot).reads_rules for bot in blind)
    assert all(load_bot(bot).reads_rules for bot in [*seeing, Team(["random", "greedy"])])
    assert [load_bot(name).looks_ahead for name in ("greedy", "greedy+club", "perfect")] == [False, True, True]
