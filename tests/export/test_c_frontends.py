"""The C in the programs and compilers of those who make games. Needs GCC, Clang, Mono, Node and PyPI's ziglang."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from rj_env import Position, load_bot, play_match
from rj_env.arena import read_games
from rj_training.export.c_code import export_c
from tests.export.odd_modules import rows_for_the_win
from tests.export.test_c import STRICT

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"
BOTS = {"easy": "novice", "hard": "expert"}


def run(folder, *command, **options):
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    """A folder with four bots, of which `greedy` is generated."""
    folder = tmp_path_factory.mktemp("kit")
    for name, bot in BOTS.items():
        export_c(bot, folder, name=name)
    export_c(rows_for_the_win(), folder, name="win", values=True)
    export_c("greedy", folder)
    return folder


def built_as_it_says(example, folder):
    """Run the compilers in the example's first comment."""
    (folder / example.name).write_bytes(example.read_bytes())
    comment = example.read_text(encoding="utf-8").replace("\\\n//", "")
    for line in re.findall(r"^//   ((?:cc|mcs|python) [^&\n]*)", comment, re.MULTILINE):
        run(folder, *(sys.executable if word == "python" else word for word in line.split()))


@pytest.mark.parametrize(
    ("example", "command"), [("csharp/Play.cs", "mono Play.exe"), ("wasm/play.mjs", "node play.mjs bots.wasm")]
)
def test_a_frontend_plays_whole_games_by_the_rules_with_each_bots_own_moves(example, command, kit, rj, tmp_path):
    built_as_it_says(EXAMPLES / example, kit)
    (saved := tmp_path / "games.jsonl").write_text(run(kit, *command.split()))
    assert rj("replay", saved).status == 0
    games, bots = list(read_games(saved)), [load_bot(name) for name in BOTS.values()]
    assert len({game.positions[0] for game in games}) == 10 and all(game.positions[-1].is_over for game in games)
    for game in games:
        for position, (action, _) in zip(game.positions, game.moves, strict=False):
            scores = bots[position.mover].analyse(position)
            assert scores[action] > max(scores.values()) - 1e-3


def built(example, folder):
    run(folder, "cc", *STRICT, "-I.", EXAMPLES / "c" / f"{example}.c", "bot.c", "rules.c", "-lm", "-o", example)
    return folder / example


def test_the_example_plays_a_whole_game_against_a_person(kit):
    out = run(kit, built("play", kit), "12", "1", input="".join(f"{action}\n" for action in ["x", *range(50)]) * 100)
    position = Position.opening(12, 1)
    for side, action, words, rolled in re.findall(r"^(\w+) plays (\d+): (.+?)(?: and get (\d))?$", out, re.MULTILINE):
        assert (side, words) == (("White", "Black")[position.mover], position.describe(int(action)))
        scores = load_bot("greedy").analyse(position)
        assert side == "White" or scores[int(action)] == max(scores.values())
        position = position.play(int(action), int(rolled) if rolled else None)
    assert position.is_over and out.endswith("White {}, Black {}\n".format(*position.scores))


def test_the_example_engine_comes_back_for_a_match(kit, rj):
    rj("export", "greedy", "--out", kit / "bot.onnx")
    names = f"cmd={shlex.quote(str(built('engine', kit)))}", kit / "bot.onnx"
    in_c, in_onnx = (play_match(load_bot(name).named("bot"), "club", 100, dice="1..24") for name in names)
    assert in_c == in_onnx
    assert "error" in json.loads(run(kit, kit / "engine", input=f"{Position.opening()} bonus3\n"))


@pytest.mark.parametrize(
    "compiler", ["gcc -std=c99", "clang -std=c99", "g++ -x c++ -std=c++11", "clang++ -x c++ -std=c++11"]
)
def test_every_file_compiles_without_a_warning_and_without_what_msvc_lacks(compiler, kit):
    sources = ["rules.c", "hard.c", "win.c", "bot.c"]
    run(kit, *compiler.split(), *STRICT[1:], "-Wvla", "-Wpointer-arith", "-O2", "-c", *sources)
    code = "".join(re.sub(r'/\*.*?\*/|^".*?$', "", (kit / name).read_text(), flags=re.S | re.M) for name in sources)
    assert not re.search(r"\b(restrict|_Bool|typeof|__builtin\w+)\b|\[static ", code)


def test_cpp_calls_several_bots_that_were_compiled_as_c(kit):
    (kit / "game.cpp").write_text(
        "".join(f'#include "{name}.h"\n' for name in ("easy", "hard", "win", "bot", "rules"))
        + """int main() {
            rj_game game; int8_t position[3][2][6]; float easy[48], hard[48], win[48], greedy[48];
            rj_parse("-,-,-,-,-,-/-,-,-,-,-,- 123/456 w", &game); rj_view(&game, position);
            easy_scores(position, easy); hard_scores(position, hard); win_scores(position, win);
            rj_scores(position, greedy);
            return !(easy[0] != hard[0] && win[0] != hard[0] && greedy[0] == 1 && win_value(position) <= 1);
        }\n"""
    )
    run(kit, "cc", "-c", "easy.c", "hard.c", "win.c", "bot.c", "rules.c")
    run(kit, "g++", *STRICT[1:], "game.cpp", "easy.o", "hard.o", "win.o", "bot.o", "rules.o", "-o", "game")
    run(kit, kit / "game")


# zig has no C library for the last four, and `expert` and the rules need none. Linking would build one for the others.
@pytest.mark.parametrize(
    ("target", "sources"),
    [
        *((target, "bot.c win.c") for target in ("x86_64-windows-gnu", "aarch64-macos", "wasm32-wasi")),
        *((target, "bot.c win.c") for target in ("aarch64-linux-musl", "arm-linux-musleabihf")),
        *((target, "") for target in ("aarch64-linux-android", "arm-linux-androideabi")),
        *((target, "") for target in ("aarch64-ios", "x86_64-windows-msvc")),
    ],
)
def test_zig_compiles_it_for_other_systems(target, sources, kit):
    for source in ("rules.c", "hard.c", *sources.split()):
        run(kit, sys.executable, "-m", "ziglang", "cc", "-target", target, *STRICT, "-O1", "-c", source, "-o", "zig.o")
