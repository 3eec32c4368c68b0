import re
import shutil
import subprocess
from pathlib import Path

import pytest

from rj_env import Position, load_bot
from rj_training.export import export_onnx

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("node")
    source = Path(__file__).parents[2] / "examples" / "node"
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("node_modules"), dirs_exist_ok=True)
    subprocess.run([shutil.which("npm") or "npm", "install", "--no-audit", "--no-fund"], cwd=folder, check=True)
    return folder


@pytest.mark.parametrize(("name", "dice"), [("expert", 12), ("expert", 24), ("greedy", 1)])
def test_the_node_example_plays_a_legal_game_with_the_bots_moves(name, dice, example):
    export_onnx(name, example / "bot.onnx")
    ran = subprocess.run(["node", "play.mjs", "bot.onnx", str(dice)], cwd=example, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr

    opening, *moves, result = ran.stdout.splitlines()
    position = Position.parse(opening)
    assert list(map(len, position.loose)) == [dice, dice]
    for line in moves:
        side, action, words, rolled = re.fullmatch(r"(\w+) plays (\d+): (.+?)(?: and get (\d))?", line).groups()
        assert (side, words) == (("White", "Black")[position.mover], position.describe(int(action)))
        if side == "White":
            scores = load_bot(name).analyse(position)
            assert scores[int(action)] == pytest.approx(max(scores.values()), abs=1e-3), ran.stdout
        position = position.play(int(action), rolled and int(rolled))
    assert position.is_over
    assert result == "White {}, Black {}".format(*position.scores)
