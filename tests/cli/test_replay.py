import json

import pytest

from rj_env import play_match

GAME = {
    "version": 1,
    "white": "first",
    "black": "second",
    "start": "-,-,-,-,-,-/-,-,-,-,-,- 12/34 w",
    "moves": [[36, 2], [2, None], [1, None], [31, None]],
    "final": "-,ww,-,-,-,-/-,-,b,-,-,- -/4 w",
    "scores": [14, 3],
    "truncated": False,
}


@pytest.fixture
def saved(tmp_path):
    def save(*games):
        path = tmp_path / "games.jsonl"
        path.write_text("".join(json.dumps(game) + "\n" for game in games))
        return path

    return save


def test_every_game_of_a_match_is_checked_and_listed(rj, tmp_path):
    path = tmp_path / "match.jsonl"
    play_match("greedy", "random", games=6, dice=3, save=path)
    *rows, last = rj("replay", path).out.splitlines()
    for row, line in zip(rows, path.read_text().splitlines(), strict=True):
        assert "White {}, Black {}.".format(*json.loads(line)["scores"]) in row
    assert last.startswith("Games checked: 6.")


def test_one_game_is_shown_move_by_move(rj, saved):
    out = rj("replay", saved(GAME | {"white": "another"}, GAME), "--game", 2).out
    assert [line for line in out.splitlines() if line.startswith(("Game", "Move", "White 14,"))] == [
        "Game 2: first (White) against second, 4 moves.",
        "Move 1, White: roll a white 1, which comes up 2.",
        "Move 2, Black: place a black 3.",
        "Move 3, White: place a white 2.",
        "Move 4, Black: stack a white 2 on White's square.",
        "White 14, Black 3. White wins by 11.",
    ]
    assert out.count("White's squares") == 5


def test_a_truncated_game_is_not_given_a_winner(rj, saved):
    stopped = GAME | {"moves": [[36, 1], [38, 3]], "final": GAME["start"], "scores": [0, 0], "truncated": True}
    assert "White 0, Black 0. Stopped for endless rolling." in rj("replay", saved(stopped)).out


def test_names_stay_text(rj, saved):
    out = rj("replay", saved(GAME | {"white": "\x1b[2J\n\ud800", "black": "[bold]Grün"})).out
    assert r"\x1b[2J\n\ud800 (White) against [bold]Grün," in out


@pytest.mark.parametrize(
    ("games", "options", "message"),
    [
        ([], [], "holds no games"),
        ([GAME], ["--game", 2], "from 1 to 1"),
        ([GAME], ["--game", 0], "--game must be"),
        ([GAME, GAME | {"scores": [15, 3]}], [], "Line 2"),
        ([GAME | {"moves": [[5, None]]}], ["--game", 1], "illegal"),
    ],
)
def test_bad_input_gets_one_message(rj, saved, games, options, message):
    status, out, err = rj("replay", saved(*games), *options)
    assert (status, len(err.splitlines())) == (2, 1)
    assert message in err
    assert "Games checked" not in out
