import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from rj_env import Bot, Position, load_bot
from rj_env.arena.pairs import sample_positions
from rj_env.bots import PolicyBot, save_bot
from rj_env.bots.bot import certain
from rj_env.bots.ladder import GreedyBot
from rj_env.game import arrays
from rj_env.solver import move_values
from rj_env.units import POINTS_TO_COME, Unit
from tests.export.odd_modules import rows_for_the_win

OPENING = "-,-,-,-,-,-/-,-,-,-,-,- 12/34 w"
LARGE = str(Position.opening(12))
FINISHED = "w,-,-,-,-,-/-,-,-,-,-,- -/1 b"
SOLVED = json.loads((Path(__file__).parents[1] / "data" / "solved.jsonl").read_text().splitlines()[0])


def strict(line):
    return json.loads(line, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


def engine(rj, lines, bot="greedy"):
    status, out, err = rj("analyse", "-", "--json", "--bot", bot, stdin=lines)
    assert (status, err) == (0, "")
    return [strict(line) for line in out.splitlines()]


def test_json_holds_the_exact_values_and_the_best_move(rj):
    assert strict(rj("analyse", SOLVED["position"], "--bot", "perfect", "--json").out) == {
        "position": SOLVED["position"],
        "best": 25,
        "actions": pytest.approx(SOLVED["actions"], abs=1e-3),
        "score_meaning": "expected final margin",
        "value": pytest.approx(max(SOLVED["actions"].values()), abs=1e-3),
        "value_meaning": "expected final margin",
    }


def test_perfect_answers_for_the_win_too(rj):
    position = "-,-,-,-,-,w/-,-,-,-,-,- 124/45 b"
    answer = strict(rj("analyse", position, "--bot", "perfect", "--objective", "win", "--json").out)
    exact = move_values(arrays.pack([position]), "win")[0]
    assert answer["actions"] == pytest.approx({action: exact[int(action)] for action in answer["actions"]}, abs=1e-4)
    assert (answer["objective"], answer["value"]) == ("win", pytest.approx(exact.max()))


@pytest.mark.parametrize(
    ("unit", "heading", "value"),
    [
        (POINTS_TO_COME, "Black's expected points still to come with each move", "-20.00, Black's expected final"),
        (Unit("win", scale=25), "less that of losing (times 25) after each move", "+0.160, Black's chance of winning"),
    ],
)
def test_q_values_say_what_they_are_beside_the_value(rj, tmp_path, unit, heading, value):
    position = "-,-,-,-,-,wwww/-,-,-,-,-,- 12/34 b"
    bot = PolicyBot([(np.zeros((48, 112)), np.full(48, 4))])
    bot.network.score_unit = unit
    save_bot(bot, tmp_path / "bot")
    out = rj("analyse", position, "--bot", tmp_path / "bot").out
    assert heading in out and f"Value: {value}" in out
    answer = strict(rj("analyse", position, "--bot", tmp_path / "bot", "--json").out)
    assert answer["value"] == pytest.approx(float(value.split(",")[0])) and "objective" not in answer


def test_the_value_is_the_networks_own_unless_the_bot_searches(rj):
    [plain], [deep], [greedy] = (engine(rj, LARGE, bot) for bot in ("club", "club@depth=2", "greedy"))
    assert plain["value"] == load_bot("club").values(arrays.pack([LARGE]))[0]
    assert deep["value"] == max(deep["actions"].values()) and "value" not in greedy


def test_a_trained_level_does_not_judge_other_rules(rj):
    position = f"{OPENING} bonus0-height2-points654321"
    [expert], [greedy] = engine(rj, position, "expert"), engine(rj, position)
    assert "never met the rules" in expert["caution"] and "value" not in expert
    assert (greedy["position"], greedy["best"], "caution" in greedy) == (position, 0, False)
    out = rj("analyse", position).out
    assert expert["caution"] in out and "final margin" not in out


def test_the_best_move_is_the_one_that_the_bot_plays(rj, monkeypatch):
    class Contrary(GreedyBot):
        def probabilities(self, positions):
            return certain(np.where(arrays.masks(positions), self.scores(positions), np.inf).argmin(axis=1))

    positions = sample_positions(200, 12, None)
    for bot in (load_bot("greedy+novice+expert"), Contrary()):
        monkeypatch.setattr("rj_training.cli.analyse.open_bot", lambda name, bot=bot, **_: bot)
        best = [answer["best"] for answer in engine(rj, "\n".join(str(Position(row)) for row in positions))]
        assert bot.probabilities(positions)[np.arange(200), best].all()


def test_the_table_draws_the_board_and_ranks_the_moves_in_words(rj):
    out = rj("analyse", SOLVED["position"], "--bot", "perfect").out
    rows = [" ".join(row.split()) for row in out.splitlines()[-len(SOLVED["actions"]) :]]
    assert rows[:2] == ["+0.00 25 stack a white 2 on Black's square", "-1.94 1.94 45 roll a black 4"]
    assert "White to move" in out
    assert "White's expected final margin" in out
    assert "not expected margins" in rj("analyse", OPENING, "--bot", "greedy+random").out
    assert "margin right after the move, by" in rj("analyse", OPENING, "--bot", "greedy").out


@pytest.mark.parametrize("search", ["", "@depth=2"])
def test_values_for_the_win_are_not_shown_as_points(rj, tmp_path, search):
    save_bot(rows_for_the_win(), tmp_path / "win.safetensors")
    asked = "analyse", SOLVED["position"], "--bot", f"{tmp_path / 'win.safetensors'}{search}"
    table, answer = rj(*asked).out, strict(rj(*asked, "--json").out)
    assert answer["objective"] == "win"
    assert all(-1 <= score <= 1 for score in answer["actions"].values())
    assert "White's chance of winning less that of losing after each move" in table
    assert f"{max(answer['actions'].values()):+.3f}" in table


@pytest.mark.parametrize("bot", ["random", "greedy", "expert", "greedy+random"])
def test_the_best_move_has_the_highest_score_whatever_the_bot(rj, bot):
    for answer in engine(rj, "\n".join(str(Position.opening(6, seed)) for seed in range(10)), bot):
        assert list(map(int, answer["actions"])) == Position.parse(answer["position"]).legal_actions()
        assert answer["actions"][str(answer["best"])] == max(answer["actions"].values())


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_position_is_searched_once(rj, monkeypatch, form):
    searched, scores = [], GreedyBot.scores
    monkeypatch.setattr(GreedyBot, "scores", lambda bot, rows: searched.append(rows) or scores(bot, rows))
    rj("analyse", OPENING, "--bot", "greedy", *form)
    assert len(searched) == 1


@pytest.mark.parametrize(
    "arguments",
    [
        [OPENING, "--bot", "greedy", "--json"],
        ["--json", "--bot", "greedy", OPENING],
        ["--json", OPENING, "--bot=greedy"],
        ["--json", "--bot", "greedy", "--", OPENING],
        [*OPENING.split(), "--json", "--bot", "greedy"],
        ["- , -,-,-,-,-/-,-,-,-,-,-  21/43 W", "--json", "--bot", "greedy"],
    ],
)
def test_a_position_may_begin_with_a_hyphen(rj, arguments):
    answer = strict(rj("analyse", *arguments).out)
    assert (answer["position"], answer["best"]) == (OPENING, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([OPENING, "--jsno"], "Did you mean '--json'"),
        (["--bto", "greedy", OPENING], "Did you mean '--bot'"),
        (["-", "--bots=greedy"], "Did you mean '--bot'"),
        (["-j", OPENING], "Unknown option '-j'"),
        (["-,-/-,- 1/1 w"], "White has 2 squares"),
        ([FINISHED], "game is over"),
        ([OPENING, "--bot", "gredy"], "Did you mean 'greedy'"),
        ([LARGE, "--bot", "perfect", "--memory-gb", 0.5], "budget is 0.5 GB"),
        ([OPENING, "--objective", "win"], "only to --bot perfect"),
        ([OPENING, "--bot", "greedy", "--memory-gb", 1], "only to --bot perfect"),
    ],
)
def test_bad_input_gets_one_message(rj, arguments, message):
    status, out, err = rj("analyse", *arguments)
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert message in err


def test_the_engine_names_each_bad_line_and_goes_on(rj):
    bad = [b"nonsense", FINISHED.encode(), LARGE.encode(), b"\x80\xff\0", b"w" * 3_000_000]
    *errors, last = engine(rj, b"\n \n".join([*bad, OPENING.encode()]), "perfect")
    assert [error["line"] for error in errors] == [1, 3, 5, 7, 9]
    for error, cause in zip(errors, ["write the board", "is over", "memory", "Bad position", "longer"], strict=True):
        assert cause in error["error"]
        assert len(error["error"]) < 400
    assert last["position"] == OPENING


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_the_engine_reads_text_as_any_system_saves_it(rj, encoding, end):
    text = end.join([OPENING, "", f" {LARGE.upper()}\t", ""])
    assert engine(rj, text.encode(encoding)) == engine(rj, f"{OPENING}\n{LARGE}")


def test_the_engine_refuses_utf_16_by_name(rj):
    ran = rj("analyse", "-", stdin=OPENING.encode("utf-16"))
    assert ran.status == 2 and "Save it as UTF-8" in ran.err


def test_the_engine_can_answer_in_tables(rj):
    out = rj("analyse", "-", "--bot", "greedy", stdin=f"{OPENING}\nnonsense\n{OPENING}\n").out
    assert (out.count("White to move"), out.count("Line 2: Bad position")) == (2, 1)


def test_infinite_scores_stay_in_order_and_stay_json(rj, monkeypatch):
    class Certain(Bot):
        def scores(self, positions):
            return np.where(np.arange(48) == 37, np.inf, -np.inf)[None]

    monkeypatch.setattr("rj_training.cli.analyse.open_bot", lambda name, **_: Certain())
    [answer] = engine(rj, OPENING)
    assert answer["best"] == 37
    assert answer["actions"]["37"] > 0 > answer["actions"]["0"]


def test_the_engine_answers_while_its_input_is_open_and_ends_quietly_when_nobody_reads():
    command = [sys.executable, "-m", "rj_training.cli", "analyse", "-", "--json", "--bot", "greedy"]
    with subprocess.Popen(command, bufsize=0, **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)) as child:
        for line, key in ((b"?\n", "error"), (OPENING.encode() + b"\r\n", "best")):
            child.stdin.write(line)
            assert key in strict(child.stdout.readline())
        child.stdout.close()
        child.stdin.write(b"?\n")
        assert child.stderr.read() == b""
