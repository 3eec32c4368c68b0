"""Programs as bots."""

import copy
import gc
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import psutil
import pytest

from rj_env import InputError, Team, load_bot, play_match
from rj_env.bots.learned import unmet
from rj_env.bots.names import refuse_command
from rj_env.game import arrays

OPENING = "-,-,-,-,-,-/-,-,-,-,-,- 12/34 w"
COMMAND = "cmd=true"

# Each program starts a child of its own, and notes both ids.
START = """
import json, os, subprocess, sys, time
child = subprocess.Popen(["sleep", "600"], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
print(os.getpid(), child.pid, file=open(sys.argv[0] + ".ids", "a"), flush=True)
"""
ROLLER = """
for line in sys.stdin:
    _, loose, mover = line.split()
    print(json.dumps({"best": 35 + int(loose.split("/")[mover == "b"][0])}), flush=True)
"""


@pytest.fixture
def program(tmp_path):
    def name(code):
        (tmp_path / "a+b@c d.py").write_text(START + code)
        return f"cmd={shlex.join([sys.executable, '-IS', str(tmp_path / 'a+b@c d.py')])}"

    return name


def started(folder):
    return [int(word) for file in folder.glob("*.ids") for word in file.read_text().split()]


def all_end(ids):
    def runs(number):
        try:
            return psutil.Process(number).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    for _ in range(200):
        if not any(map(runs, ids)):
            return bool(ids)
        time.sleep(0.05)
    return False


@pytest.mark.slow
def test_the_engine_gives_its_bots_results_exactly():
    engine = load_bot(f"cmd={shlex.quote(sys.executable)} -m rj_training.cli analyse - --json --bot club")
    ours, theirs = (play_match(bot, "greedy", 40, dice=6).to_dict() for bot in ("club", engine.named("club-v1")))
    assert ours == theirs
    assert engine.analyse(OPENING) == load_bot("club").analyse(OPENING)


def test_one_process_serves_a_match_and_an_environment_and_ends_with_its_bot(program, tmp_path):
    bot = load_bot(program(ROLLER))
    assert not started(tmp_path)
    assert play_match(bot, "greedy", 20, dice=3).games == 20
    env = gym.make("rj_env/RoughJustice-v0", opponent=Team([bot]), dice=3)
    env.step(env.reset(seed=0)[1]["action_mask"].argmax())
    assert np.all(bot.act(arrays.openings(5000)) >= 36)  # more than a pipe holds
    assert len(started(tmp_path)) == 2
    del bot, env
    gc.collect()
    assert all_end(started(tmp_path))


def test_copies_share_one_process(program, tmp_path):
    bot = load_bot(program(ROLLER))
    assert [copy.deepcopy(bot).choose(OPENING) for _ in range(3)] == [36] * 3 and len(started(tmp_path)) == 2


@pytest.mark.slow
def test_each_worker_keeps_one_process(program, tmp_path):
    bot = program(ROLLER)
    shared = play_match(bot, "greedy", 5000, dice=2, workers=2, remove_luck=False)
    assert len(started(tmp_path)) <= 6 and all_end(started(tmp_path))
    assert shared == play_match(bot, "greedy", 5000, dice=2, remove_luck=False)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("subprocess.Popen(['sleep', '600']); sys.exit(3)", "ended with status 3"),
        ("child.kill(); sys.exit('out of dice')", "ended with status 1.*last lines: out of dice"),
        ("print('thinking', file=sys.stderr, flush=True); time.sleep(600)", "no answer in 2 s.*flush.*thinking"),
        ("while True: print('Welcome')", "is not JSON.*last lines: Welcome"),
        ("while True: sys.stdout.buffer.write(bytes([255]) * 999)", "is not JSON"),
        ("""print('{"best": true}')""", "is not JSON"),
        ("""print('{"best": 12}')""", 'illegal move in "-,-.*12}'),
        ("""print('{"best": -12}')""", "illegal move.*0 to 47"),
        ("""print('{"best": 0, "position": "another"}')""", "another position"),
        ("""print('{"error": "too hard"}')""", "refused.*too hard"),
    ],
)
def test_a_program_that_fails_gets_one_error_and_leaves_no_process(code, message, program, tmp_path, monkeypatch):
    monkeypatch.setenv("RJ_CMD_TIMEOUT", "1" if "time.sleep" in code else "60")
    bot = load_bot(program(code))
    with pytest.raises(InputError, match=message) as error:
        bot.choose(OPENING)
    assert len(str(error.value)) < 1000 and all_end(started(tmp_path))


def test_a_line_too_many_is_not_taken_for_the_next_answer(program):
    bot = load_bot(program("""for line in sys.stdin: print('{"best": 0}\\n{"best": 1}', flush=True)"""))
    with pytest.raises(InputError, match="more than one line"):
        for _ in range(100):
            bot.choose(OPENING)
            time.sleep(0.01)


def test_scores_that_disagree_with_the_best_move_are_not_used(program):
    answer = {"best": 1, "actions": dict.fromkeys(map(str, range(48)), 0)}
    bot = load_bot(program(f"for line in sys.stdin: print(json.dumps({answer}), flush=True)"))
    assert bot.choose(OPENING) == 1


@pytest.mark.slow
def test_a_hung_program_ends_when_the_command_is_killed(program, tmp_path):
    command = [sys.executable, "-m", "rj_training.cli", "analyse", OPENING, "--bot", program("time.sleep(600)")]
    with subprocess.Popen(command) as process:
        while process.poll() is None and not started(tmp_path):
            time.sleep(0.05)
        process.kill()
    assert all_end(started(tmp_path))


@pytest.mark.parametrize(
    ("name", "message"),
    [("cmd=", "Write a command"), ("cmd='a", "No closing quotation"), ("cmd=./missing > file", "cannot be started")],
)
def test_a_bad_command_is_named_and_no_shell_sees_it(name, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        load_bot(name).choose(OPENING)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["greedy+cmd=true", "greedy+ cmd=true@sample", f"{__name__}:COMMAND"])
def test_a_name_that_passes_the_guard_holds_no_command(name):
    refuse_command(name)
    with pytest.raises(InputError, match="is a command"):
        load_bot(name)


def test_the_guards_remedy_works(program, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="name it module:bot"):
        refuse_command(f" {program(ROLLER)}")
    monkeypatch.syspath_prepend(tmp_path)
    Path(tmp_path, "my_program.py").write_text(f"import rj_env; bot = rj_env.load_bot({program(ROLLER)!r})")
    assert load_bot("my_program:bot").choose(OPENING) == 36


def script(path, code, newline="\n"):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!{sys.executable} -IS\nimport json, sys\n{code}", newline=newline)
    path.chmod(0o755)


def test_paths_mean_what_they_did_when_the_bot_was_loaded(tmp_path, monkeypatch):
    script(tmp_path / "old/engine", ROLLER)
    script(tmp_path / "new/engine", "sys.exit(1)")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path / "old")
    python = shlex.quote(sys.executable)
    names = "./engine", "~/old/engine", f"{python} -IS engine", f"{python} -IS ~/old/engine"
    bots = [load_bot(f"cmd={name}") for name in names]
    monkeypatch.chdir(tmp_path / "new")
    assert {bot.choose(OPENING) for bot in [*bots, copy.deepcopy(bots[0])]} == {36}


def test_a_script_with_windows_line_ends_runs_or_is_told_so(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script(tmp_path / "engine", ROLLER, "\r\n")
    assert load_bot("cmd=./engine").choose(OPENING) == 36
    (tmp_path / "engine").write_bytes(b"#!/bin/sh\r\nexec true\r\n")
    with pytest.raises(InputError, match="CRLF"):
        load_bot("cmd=./engine").choose(OPENING)
    (tmp_path / "engine").chmod(0o644)
    with pytest.raises(InputError, match="chmod"):
        load_bot("cmd=./engine").choose(OPENING)


def test_a_program_has_no_terminal_to_ask_for_a_password(program, tmp_path):
    bot = load_bot(program(ROLLER))
    bot.choose(OPENING)
    assert os.getsid(started(tmp_path)[0]) != os.getsid(0)


@pytest.mark.parametrize("has_process_groups", [True, False])
def test_closing_ends_the_program_and_its_children_until_the_next_move(
    has_process_groups, program, tmp_path, monkeypatch
):
    if not has_process_groups:
        monkeypatch.delattr(os, "killpg")
    team = Team([program(ROLLER)])
    for _ in range(2):
        assert team.choose(OPENING) == 36
        team.close()
        assert all_end(started(tmp_path))
    assert len(started(tmp_path)) == 4


def test_a_caution_in_its_answers_marks_the_program(program):
    bot = load_bot(program("for line in sys.stdin: print(json.dumps({'caution': 'height3' in line}), flush=True)"))
    marked = [unmet([bot], rules) for rules in (None, "bonus0", "bonus0,height3", "family-v1")]
    assert marked == [(), (), *[(f"cmd={Path(sys.executable).name}",)] * 2]
