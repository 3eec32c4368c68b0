"""`rj play` with Rough Justice. The games of chance are tested beside their rules."""

import re

import pytest

from rj_env import InputError, Position
from rj_env.bots import save_bot
from tests.export.odd_modules import rows_for_the_win

OPENING = "-,-,-,-,-,-/-,-,-,-,-,- 12/34 w"
# From tests/data/solved.jsonl: stacking a white 2 is worth 0, placing it −4, and rolling the black 4 −1.938.
ENDGAME = "-,-,-,wb,wbbw,wb/bbb,b,b,b,bwww,- 22244/4 w"
TWO_PEOPLE = "--white", "human", "--black", "human"


def moves(out):
    return [line for line in out.splitlines() if line.startswith("Move ")]


def test_by_default_a_person_plays_white_against_expert_with_twelve_dice(rj):
    status, out, _ = rj("play", "--seed", 0, stdin="1\n" * 200)
    assert status == 0
    assert "White is a person, and Black is expert-v1" in out
    assert re.search(r"White   0  loose:( \[\d\]){12}\n", out)
    assert re.search(r"White \d+, Black \d+\. (White wins|Black wins|A draw)", out)
    assert out.count("White > ") == sum("White:" in move for move in moves(out))


@pytest.mark.parametrize(
    ("options", "white", "black"),
    [
        (["Rough Justice", "--bot", "greedy"], "a person", "greedy-v1"),
        (["--black", "Human"], "expert-v1", "a person"),
        (["--black", "human", "--bot", "random"], "random-v1", "a person"),
        (["--white", "greedy"], "greedy-v1", "a person"),
        (["--black", "greedy"], "a person", "greedy-v1"),
        (["--white", "greedy", "--bot", "random"], "greedy-v1", "random-v1"),
        (["--bot", "human"], "a person", "a person"),
    ],
)
def test_who_sits_where(rj, options, white, black):
    assert f"White is {white}, and Black is {black}." in rj("play", *options, stdin="quit\n").out


def test_the_higher_throw_begins_and_a_tie_is_thrown_again(rj):
    starters, ties = set(), 0
    for seed in range(20):
        out = rj("play", *TWO_PEOPLE, "--dice", 2, "--seed", seed).out
        *tied, (white, black) = re.findall(r"White throws a (\d).*\nBlack throws a (\d)", out)
        starter = "White" if white > black else "Black"
        assert white != black
        assert all(one == other for one, other in tied)
        assert f"{starter} begins." in out
        assert f"{starter} to move" in out
        starters.add(starter)
        ties += len(tied)
    assert len(starters) == 2
    assert ties


def test_two_people_play_in_words_and_a_bad_move_asks_again(rj):
    typed = b"\xef\xbb\xbfplase 1\r\nplace white\n\xff\n" + b"x" * 10_000 + b"\n\nplace white 1\nP B4\nplace my 2\n"
    status, out, _ = rj("play", *TWO_PEOPLE, "--position", OPENING, stdin=typed)
    assert (status, out.count("White > "), out.count("Black > ")) == (0, 7, 1)
    assert "Did you mean 'place'" in out
    assert "more than one move" in out
    assert moves(out)[1] == "Move 2, Black: place a black 4."
    assert "White 13, Black 4. White wins by 9." in out


def test_the_printed_seed_repeats_the_game_and_hints_do_not_change_it(rj):
    first = rj("play", "--bot", "random", "--dice", 6, stdin="1\n" * 200).out
    seed = re.search(r"seed (\d+)", first)[1]
    again = rj("play", "--bot", "random", "--dice", 6, "--seed", seed, stdin="hint\nboard\nhelp\n1\n" * 200).out
    assert moves(first) == moves(again) != []


def test_a_hint_gives_the_best_moves_with_their_numbers(rj):
    out = rj("play", "--position", ENDGAME, "--adviser", "perfect", "--bot", "perfect", stdin="hint\n4\n").out
    assert "+0.00   4) stack a white 2 on Black's square\n  -1.94   9) roll a black 4\n" in out
    assert moves(out)[0] == "Move 1, White: stack a white 2 on Black's square."
    assert "finds no mistake" in out


def test_the_review_prices_the_costliest_mistakes_of_the_person(rj):
    out = rj("play", "--position", ENDGAME, "--adviser", "perfect", "--bot", "random", "--seed", 0, stdin="p2\n").out
    assert [line.strip() for line in out.split("costliest mistakes")[1].splitlines()[1:]] == [
        "4.00  Move 1, White: place a white 2",
        "Better: stack a white 2 on Black's square",
        f'In "{ENDGAME}"',
    ]


@pytest.mark.parametrize(("dice", "adviser"), [(3, "perfect-v1"), (8, "expert-v1@exact=8")])
def test_by_default_the_solver_advises_wherever_it_can(rj, dice, adviser):
    assert f"after each move, by {adviser}:" in rj("play", *TWO_PEOPLE, "--dice", dice, stdin="hint\n").out


def test_an_adviser_for_the_win_never_speaks_of_points(rj, tmp_path):
    bot = rows_for_the_win()
    save_bot(bot, tmp_path / "win.safetensors")
    scores = bot.analyse(ENDGAME)
    typed = f"hint\n{list(scores).index(min(scores, key=scores.get)) + 1}\nquit\n"
    out = rj("play", *TWO_PEOPLE, "--position", ENDGAME, "--adviser", tmp_path / "win.safetensors", stdin=typed).out
    advice = out.partition("White > ")[2]
    assert advice.count("chance of winning less that of losing") == 2
    assert f"{max(scores.values()):+.3f}" in advice
    assert f"{max(scores.values()) - min(scores.values()):.3f}  Move 1" in advice
    assert not re.search(r"\d points|in points|margin", advice)


def test_a_name_cannot_steer_the_terminal_through_a_failed_hint(rj, monkeypatch):
    def fail(bot, positions):
        raise InputError("runs/\x1b[2J fails.")

    monkeypatch.setattr("rj_env.bots.ladder.PerfectBot.scores", fail)
    for ran in (
        rj("play", "--position", OPENING, "--adviser", "perfect", stdin="hint\n"),
        rj("analyse", "-", "--bot", "perfect", stdin=OPENING),
    ):
        assert r"runs/\x1b[2J fails." in ran.out


def test_dice_may_be_a_handicap_or_a_range(rj):
    def dealt(dice, seed):
        out = rj("play", *TWO_PEOPLE, "--dice", dice, "--seed", seed).out
        return tuple(map(len, Position.parse(re.search(r'--position "(.*)"', out)[1]).loose))

    assert {dealt("3v5", seed) for seed in range(6)} == {(3, 5)}
    assert {dealt("3..4", seed) for seed in range(12)} == {(3, 3), (4, 4)}


def test_an_adviser_that_cannot_solve_a_position_does_not_end_the_game(rj):
    start = str(Position.opening(12))[:-1] + "w"
    status, out, _ = rj("play", *TWO_PEOPLE, "--position", start, "--adviser", "perfect", stdin="hint\n1\n")
    assert (status, len(moves(out))) == (0, 1)
    assert "memory budget" in out
    assert out.endswith("perfect-v1 could not judge 1 of 1 moves.\n")


@pytest.mark.parametrize("ending", ["", "quit\n1\n", " Q \r\n"])
def test_leaving_prints_the_position_to_go_on_from(rj, ending):
    status, out, _ = rj("play", *TWO_PEOPLE, "--position", OPENING, stdin="place 1\n" + ending)
    assert (status, len(moves(out))) == (0, 1)
    assert '--position "w,-,-,-,-,-/-,-,-,-,-,- 2/34 b"' in out


def test_two_bots_wait_for_the_spectator_and_play_on_without_one(rj):
    game = "play", "--white", "random", "--black", "random", "--dice", 6, "--seed", 1
    alone, stepped, left = (rj(*game, stdin=typed).out for typed in ("", "\n\nall\n", "\n\nquit\n"))
    assert moves(alone) == moves(stepped)
    assert moves(left) == moves(alone)[:2]
    assert stepped.count("Next > ") == 3
    costs = [float(cost) for cost in re.findall(r"([\d.]+)  Move", alone)]
    assert len(costs) == 3
    assert costs == sorted(costs, reverse=True)


@pytest.mark.parametrize(("options", "limit"), [([], 200), (["--max-rolls", 3], 3)])
def test_endless_rolling_stops_and_scores_the_board_as_it_stands(rj, options, limit):
    typed = "roll 1\nroll white 2\nplace black 3\n" + "roll black\n" * 300
    out = rj("play", *TWO_PEOPLE, "--position", OPENING, "--seed", 0, *options, stdin=typed).out
    assert len(moves(out)) == 3 + limit
    assert "White 0, Black 3. Stopped for endless rolling." in out


def test_web_hands_the_bot_and_the_options_to_the_server(rj, monkeypatch):
    served = []
    monkeypatch.setattr("rj_training.export.serving.serve", lambda bot, **options: served.append((bot.name, options)))
    rj("play", "--web")
    rj("play", "--web", "--bot", "club", "--port", 8123, "--dice", 5, "--no-browser")
    assert served == [
        ("expert-v1", {"port": 8000, "dice": 12, "open_browser": True}),
        ("club-v1", {"port": 8123, "dice": 5, "open_browser": False}),
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rough-justise"], "Did you mean 'rough-justice'"),
        (["buck", "--bot", "greedy"], "--bot does not apply to buck"),
        (["buck", "--web"], "--web does not apply to buck"),
        (["--series", 1], "--series does not apply"),
        (["--port", 0], "--port does not apply"),
        (["--web", "--seed", 1], "--seed does not apply to --web"),
        (["--position", OPENING, "--dice", 2], "--dice does not apply"),
        ([*TWO_PEOPLE, "--bot", "greedy"], "--bot does not apply"),
        (["--position", "w,-,-,-,-,-/-,-,-,-,-,- -/1 b"], "game is over"),
        (["--dice", 25], "from 1 to 24"),
        (["--dice", "3v25"], "from 1 to 24"),
        (["bone-basketball", "--dice", "4..6"], "whole number"),
        (["--seed", -1], "seed"),
        (["--max-rolls", 0], "max_rolls"),
        (["--bot", "exprt"], "Did you mean 'expert'"),
        (["--adviser", "greedy"], "must estimate margins"),
    ],
)
def test_bad_input_gets_one_message(rj, arguments, message):
    status, out, err = rj("play", *arguments)
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert message in err
