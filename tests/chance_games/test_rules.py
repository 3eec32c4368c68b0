"""Each special rule, played with scripted dice."""

import pytest

from rj_env.chance_games import GAMES, new_game, throw_for_order
from rj_env.errors import InputError


def played(game, script):
    """`game` after the throws in `script`, such as "4 412 123"."""
    for throw in script.split():
        game.throw([int(face) for face in throw])
    return game


def test_the_highest_throw_goes_first_and_only_those_tied_throw_again():
    script = [(0, 7), (1, 9), (2, 7), (3, 3), (0, 4), (2, 4), (0, 2), (2, 12)]

    def total(player):
        expected, thrown = script.pop(0)
        assert player == expected
        return thrown

    assert throw_for_order(range(4), total) == [1, 2, 0, 3]
    assert not script


class TestBuck:
    def test_the_last_seat_rolls_one_die_for_the_buck(self):
        game = new_game("buck", 3)
        assert (game.thrower, game.dice) == (2, 1)
        assert game.throw([4]) == "the buck is 4"
        assert (game.thrower, game.dice, game.scores) == (0, 3, [0, 0, 0])

    def test_a_turn_goes_on_until_a_throw_scores_nothing(self):
        game = played(new_game("buck"), "4 412 434")
        assert (game.scores, game.thrower) == ([3, 0], 0)
        assert played(game, "112").thrower == 1

    def test_small_bucks_score_five_and_keep_the_turn(self):
        game = played(new_game("buck"), "4 222")
        assert (game.scores, game.thrower) == ([5, 0], 0)

    @pytest.mark.parametrize("before", ["", "222 222 441 441"])
    def test_three_bucks_put_a_player_out_from_any_score(self, before):
        assert played(new_game("buck"), f"4 {before} 444").rewards == [0, -1]

    @pytest.mark.parametrize("void", ["441", "222"])
    def test_a_throw_that_would_pass_15_is_thrown_again(self, void):
        game = played(new_game("buck"), f"4 222 222 441 441 {void}")
        assert (game.scores, game.thrower) == ([14, 0], 0)
        assert played(game, "412").is_over

    def test_players_who_are_out_are_skipped_and_the_last_left_loses(self):
        game = played(new_game("buck", 3), "4 111 222 333 123 123")
        assert (game.scores, game.thrower) == ([15, 0, 0], 1)
        assert played(game, "123 444").rewards == [0, -1, 0]

    def test_the_variant_has_two_dice_at_13_and_one_at_14(self):
        game = played(new_game("buck", variant=True), "4 222 222 441")
        assert game.dice == 3
        assert played(game, "412").dice == 2
        assert played(game, "41").dice == 1
        assert played(game, "4").is_over

    def test_two_of_another_face_are_no_small_bucks_in_the_variant(self):
        game = played(new_game("buck", variant=True), "4 222 222 441 412 22")
        assert (game.scores, game.thrower) == ([13, 0], 1)

    def test_in_a_series_the_start_moves_on_and_the_seat_before_it_rolls_the_buck(self):
        game = played(new_game("buck", 3, series=2), "4 444 444")
        assert (game.is_over, game.scores, game.thrower, game.dice) == (False, [0, 0, 0], 0, 1)
        assert played(game, "6").thrower == 1
        assert played(game, "666 666").rewards == [-1, 0, -1]
        assert game.is_over


class TestChicago:
    def test_only_the_rounds_target_scores(self):
        assert played(new_game("chicago"), "11 12  11 12  14 22").scores == [2, 7]

    def test_the_highest_total_wins_after_eleven_rounds(self):
        game = played(new_game("chicago"), "11 66 " * 10 + "11")
        assert not game.is_over
        assert played(game, "66").scores == [2, 12]
        assert (game.rewards, game.tie) == ([0, 1], False)

    def test_a_tie_shares_the_win(self):
        game = played(new_game("chicago", 3), "66 11 66 " * 11)
        assert (game.rewards, game.tie) == ([0.5, 0, 0.5], True)


class TestHelpANeighbor:
    @pytest.mark.parametrize(
        ("players", "chips"),
        [(2, [6, 5]), (3, [7, 8, 6]), (4, [8, 9, 9, 9]), (5, [8, 9, 9, 9, 8]), (6, [8, 9, 9, 9, 8, 8])],
    )
    def test_each_die_makes_its_owner_pay_whoever_threw(self, players, chips):
        assert played(new_game("help-a-neighbor", players), "123 456 156").scores == chips

    def test_the_first_without_chips_wins_and_pays_no_more_than_ten(self):
        game = played(new_game("help-a-neighbor"), "456 456 456 456")
        assert (game.scores, game.rewards, game.tie) == ([10, 0], [0, 1], False)

    def test_players_who_run_out_together_share_the_pot(self):
        game = played(new_game("help-a-neighbor", 4), "123 " * 10)
        assert (game.rewards, game.tie) == ([1 / 3, 1 / 3, 1 / 3, 0], True)

    def test_in_a_series_face_1_moves_on_with_the_start(self):
        game = played(new_game("help-a-neighbor", 4, series=2), "111 " * 4)
        assert (game.thrower, game.scores) == (1, [10] * 4)
        assert played(game, "114").scores == [9, 8, 10, 10]
        assert played(game, "111 " * 3).rewards == [1, 1, 0, 0]


class TestClockwise:
    @pytest.mark.parametrize(
        ("score", "throw", "reached"),
        [
            pytest.param(0, "51", 1, id="either die"),
            pytest.param(4, "23", 5, id="the sum"),
            pytest.param(0, "21", 2, id="the next two numbers"),
            pytest.param(4, "65", 6, id="five and six"),
            pytest.param(0, "11", 1, id="a die is used once"),
            pytest.param(5, "61", 6, id="six does not also make seven"),
            pytest.param(0, "23", 0, id="no skipping"),
            pytest.param(6, "34", 7, id="the sum from seven"),
        ],
    )
    def test_one_throw_makes(self, score, throw, reached):
        game = new_game("clockwise")
        game.scores[0] = score
        assert (played(game, throw).scores, game.thrower) == ([reached, 0, 0], 1)

    def test_the_first_to_12_wins_without_the_round_being_finished(self):
        level = " ".join(f"{throw} " * 3 for throw in ["12", "34", "56", "16", "26", "36", "46", "56"])
        assert played(new_game("clockwise"), f"{level} 11 66").rewards == [0, 1, 0]


class TestBoneBasketball:
    def test_the_highest_total_of_four_periods_wins(self):
        game = played(new_game("bone-basketball", dice=2), "66 11  11 22  11 22  11 22")
        assert (game.scores, game.rewards, game.tie) == ([18, 14], [1, 0], False)

    def test_only_those_tied_for_the_lead_play_extra_periods(self):
        game = played(new_game("bone-basketball", 4, dice=2), "11 22 22 22 " * 4)
        assert game.thrower == 1
        assert played(game, "33 12 33").thrower == 1
        assert played(game, "11").thrower == 3
        assert (played(game, "12").rewards, game.tie) == ([0, 0, 0, 1], True)

    def test_a_series_is_decided_on_its_total_with_no_extra_periods_on_the_way(self):
        game = played(new_game("bone-basketball", dice=2, series=2), "22 22 " * 4 + "11 12 " * 4)
        assert (game.scores, game.rewards, game.tie) == ([24, 28], [0, 1], False)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("buck", {"players": 1}, "from 2 to 100"),
        ("chicago", {"players": 10**30}, "from 2 to 100"),
        ("help-a-neighbor", {"players": 7}, "from 2 to 6"),
        ("clockwise", {"players": 2}, "from 3 to 4"),
        ("clockwise", {"players": 3.5}, "from 3 to 4"),
        ("bone-basketball", {"dice": 11}, "from 2 to 10"),
        ("bone-basketball", {"dice": 0}, "from 2 to 10"),
        ("buck", {"dice": 2}, "exactly 3 dice"),
        ("buck", {"series": 0}, "from 1 to 100"),
        ("buck", {"variant": "no"}, "True or False"),
        ("chicago", {"series": 2}, "not played in series"),
        ("clockwise", {"variant": True}, "no variant"),
        ("help-a-neighbour", {}, "Did you mean 'help-a-neighbor'"),
        (None, {}, "Unknown game"),
    ],
)
def test_impossible_settings_are_refused_with_what_is_allowed(name, options, message):
    with pytest.raises(InputError, match=message):
        new_game(name, **options)


@pytest.mark.parametrize("typed", [" Bone  Basketball ", "BONE_BASKETBALL"])
def test_a_name_is_read_as_people_type_it(typed):
    assert new_game(typed).name == "bone-basketball"


@pytest.mark.parametrize("name", GAMES)
def test_impossible_throws_are_refused(name):
    game = new_game(name)
    for faces in ([1] * (game.dice + 1), [7] * game.dice, [0] * game.dice):
        with pytest.raises(InputError, match="faces from 1 to 6"):
            game.throw(faces)


def test_a_finished_game_takes_no_more_throws():
    with pytest.raises(InputError, match="is over"):
        played(new_game("buck"), "4 444 123")
