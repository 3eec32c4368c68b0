import re

import pytest

from rj_env import InputError, Position
from rj_env.game import arrays
from rj_training.terminal.typed_moves import move_list, read_move

# Both columns of sixes are open, and Black's column of twos is full.
POSITION = Position.parse("-,-,-,-,-,w/-,bbww,-,-,-,b 366/246 w")
PLACE_3, ROLL_BLACK_4, OWN_6_ON_BLACK, BLACK_6_ON_WHITE = 2, 45, 29, 23


@pytest.mark.parametrize(
    ("action", "spellings"),
    [
        (PLACE_3, ["place white 3", "  Place a WHITE three!\r", "p3", "pw3", "put my 3", "place 3 white", "1", "#1)"]),
        (PLACE_3, ["place white 3 on the white square", "put the 3 on white", "\uff11", "play my own 3"]),
        (ROLL_BLACK_4, ["roll b4", "r4", "re-roll the black 4", "throw their four again", "roll opponent's 4"]),
        (OWN_6_ON_BLACK, ["stack my 6 on black", "s w6 b", "sw6b", "white 6 onto Black\u2019s square"]),
        (OWN_6_ON_BLACK, ["place white 6 on top of the black 6", "on black's square, stack a white 6"]),
        (BLACK_6_ON_WHITE, ["stack black 6 on mine", "stack their 6 on my own square", "b6 -> w", "6 black white"]),
    ],
)
def test_a_move_can_be_typed_in_many_ways(action, spellings):
    assert [read_move(text, POSITION) for text in spellings] == [action] * len(spellings)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("stack 6 on black", "more than one move"),
        ("white 3", "more than one move"),
        ("place white 6", "not legal"),
        ("stack black 2", "not legal"),
        ("place white 3 on black", "not legal"),
        ("roll white 3 on white", "not legal"),
        ("roll white 4", "no loose white 4"),
        ("roll 5", "no loose 5"),
        ("plase 3", "Did you mean 'place'"),
        ("hnit", "Did you mean 'hint'"),
        ("don't roll 4", "Unknown word"),
        ("roll 7", "1 to 6"),
        ("roll 3 4", "one move"),
        ("place roll 3", "one move"),
        ("roll white black 6", "one move"),
        ("stack white 6 on black 2", "one move"),
        ("0", "1 to 11"),
        ("-1", "1 to 11"),
        ("12", "1 to 11"),
        ("the", "number, or words"),
        ("1" * 5000, "at most 200"),
    ],
)
def test_a_move_is_never_guessed(text, message):
    with pytest.raises(InputError, match=message):
        read_move(text, POSITION)


def test_the_numbers_offered_for_an_ambiguous_move_choose_those_moves():
    with pytest.raises(InputError) as refusal:
        read_move("stack white 6", POSITION)
    offered = re.findall(r"(\d+)\) (.*)", str(refusal.value))
    assert [read_move(number, POSITION) for number, _ in offered] == [17, 29]
    assert [read_move(words, POSITION) for _, words in offered] == [17, 29]


def test_every_move_reads_back_from_its_description_and_from_the_list():
    position, ply = Position(arrays.openings(1, 24, seed=3)[0]), 0
    while not position.is_over:
        legal, entries = position.legal_actions(), []
        assert [read_move(position.describe(action), position) for action in legal] == legal
        for line in move_list(position).splitlines():
            assert len(line) < 80
            label = line[:24].strip() or entries[-1][1]
            entries += [(number, label, die) for number, die in re.findall(r"(\d+)\) (\w+ \d)", line)]
        assert [read_move(number, position) for number, _, _ in entries] == legal
        assert [read_move(f"{label} {die}", position) for _, label, die in entries] == legal
        action, ply = legal[ply * 7 % len(legal)], ply + 1
        position = position.play(action, ply % 6 + 1 if action >= 36 else None)
