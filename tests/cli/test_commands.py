import json
import subprocess
import sys

import pytest
import yaml

from rj_env import play_match
from rj_env.arena import read_games
from tests.small_runs import SMALL


def test_a_trained_folder_is_a_bot_that_is_placed_on_the_ladder(rj, tmp_path):
    (tmp_path / "small.yaml").write_text(yaml.safe_dump(SMALL["td"]))
    trained = rj("train", tmp_path / "small.yaml", "seed=1", "--out", tmp_path / "[red]run")
    assert (trained.status, trained.out.strip()) == (0, str(tmp_path / "[red]run")) and "greedy-v1" in trained.err
    scored = rj("eval", tmp_path / "[red]run", "--games", "1e2")
    assert "[red]run" in scored.out and "above random-v1" in scored.out and "club-v1, expert-v1." in scored.out
    assert rj("eval", f"{tmp_path / '[red]run'}@depth=2@exact=0", "random", "--games", 2).status == 0


def test_eval_prints_what_play_match_gives_and_saves_every_game(rj, tmp_path):
    ran = rj(
        "eval",
        "greedy",
        "random",
        "club",
        "--games",
        40,
        "--dice",
        5,
        "--seed",
        3,
        "--json",
        "--save",
        tmp_path / "games",
    )
    assert json.loads(ran.out) == [play_match("greedy", name, 40, 5, 3).to_dict() for name in ("random", "club")]
    assert len(list(read_games(tmp_path / "games"))) == 80
    assert rj("eval", "greedy", "random", "--save", tmp_path / "games").status == 2


def test_eval_measures_against_perfect_play(rj):
    measured = json.loads(
        rj("eval", "perfect", "--regret", "--exploitability", "--dice", 2, "--games", 20, "--json").out
    )
    assert (measured["regret"]["regret"], measured["exploitability"]["margin"], measured["matches"]) == (0, 0, [])
    listed = rj("eval", "greedy", "--worst", 2).out
    assert "Endgame regret on endgames-v1" in listed and listed.count("/") == 4


def test_solve(rj):
    assert json.loads(rj("solve", "--dice", 2, "--json").out)["value"] == pytest.approx(13.00893, abs=1e-5)
    assert "0.99425" in rj("solve", "--dice", 3, "--objective", "win").out


def test_tournament(rj):
    arguments = "tournament", "random", "greedy", "--games", 20
    assert [each["bot"] for each in json.loads(rj(*arguments, "--json").out)["ratings"]] == [
        "expert-v1",
        "greedy-v1",
        "random-v1",
    ]
    assert rj(*arguments).out.count("±") == 6


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("eval gredy", "Did you mean 'greedy'"),
        ("eval greedy --dice 25", "from 1 to 24"),
        ("eval greedy --games 1.5", "not a whole number"),
        ("eval missing.zip", "missing"),
        ("eval perfect", "memory budget"),
        ("solve --dice 9", "GB"),
        ("solve --dice 5 --memory-gb 0.01", "budget is 0.01 GB"),
        ("train quickstrat --out run", "Did you mean 'quickstart'"),
        ("train quickstart step=5 --out run", "Did you mean 'steps'"),
        ("tournament expert", "2 to 64 bots"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(rj, arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ran = rj(*arguments.split())
    assert (ran.status, ran.out) == (2, "") and cause in ran.err and not list(tmp_path.iterdir())


def test_help_imports_nothing_heavy():
    code = (
        "import sys, rj_training.cli as cli; cli.build_app(); print({'numpy', 'torch', 'numba'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_benchmark_imports_its_slowest_libraries_only_where_it_needs_them():
    code = "import sys, rj_training.benchmark; print({'onnx', 'scipy.stats'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(("name", "remedy"), [("checkpoint.pt", "give its folder"), ("mine.py", "module:callable")])
def test_a_file_that_is_easily_taken_for_a_bot_gets_its_remedy(name, remedy, rj, tmp_path):
    (tmp_path / name).write_text("")
    ran = rj("eval", tmp_path / name)
    assert ran.status == 2 and remedy in ran.err


def test_resuming_where_no_run_is_says_that_it_starts_one(rj, tmp_path):
    command = ["train", "td", "steps=64", "hidden=4", "curves.opponents=[]", "--out", tmp_path / "run", "--resume"]
    assert "starts from step 0" in rj(*command).err
    assert "starts from step 0" not in rj(*command).err


@pytest.mark.parametrize(
    "arguments",
    [
        "train td --out {}/run.json",
        "train td --out {} --resume",
        "train {}/run.json --out new",
        "eval {}",
        "eval greedy --{}",
        "plot {}",
        "replay {}",
        "solve --dice 1 {}",
        "--{}",
        "{}",
    ],
)
def test_a_name_cannot_steer_the_terminal_from_an_error(rj, arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "run\x1b]0;title\x07\x9b"
    (tmp_path / name).mkdir()
    (tmp_path / name / "run.json").write_text("[")
    ran = rj(*arguments.format(name).split())
    assert ran.status == 2 and "title" in ran.err and (ran.out + ran.err).replace("\n", "").isprintable()


def test_a_name_cannot_steer_the_terminal_from_a_result_or_a_warning(rj, tmp_path):
    algorithm = "algorithm=tests.runs.players:idle"
    ran = rj("train", "td", algorithm, "steps=1", "dice=2", "curves.opponents=", "--out", tmp_path / "\x1b]0;title")
    assert r"\x1b]0;title" in ran.out and r"\x1b]0;title: The agent" in ran.err and "\x1b" not in ran.out + ran.err


def test_the_light_install_says_what_to_install(tmp_path):
    code = "import sys; sys.modules['torch'] = None; from rj_training.cli import main; main()"
    ran = subprocess.run([sys.executable, "-c", code, "train", "td", "--out", tmp_path], capture_output=True, text=True)
    assert ran.returncode == 2 and ran.stderr.startswith("Error: This needs torch, which the light install")
