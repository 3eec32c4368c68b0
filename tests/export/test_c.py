"""The C code, compiled and run."""

import ctypes
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

from rj_env import InputError, Position, load_bot, play_match
from rj_env.game import arrays
from rj_training.export.c_code import export_c
from rj_training.networks import Faces, freeze
from tests.export.odd_modules import Transformer, on, rows_for_the_win
from tests.positions import played

EXAMPLES = Path(__file__).parents[2] / "examples" / "c"
STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
slow = pytest.mark.slow


def compiled(folder):
    """A function from planes to scores, and any values of the first 500."""
    subprocess.run(["cc", *STRICT, "-O1", "-shared", "-fPIC", "bot.c", "-lm", "-o", "bot.so"], cwd=folder, check=True)
    library = ctypes.CDLL(str(folder / "bot.so"))
    value = getattr(library, "rj_value", lambda position: None)
    value.restype = ctypes.c_float

    def run(planes):
        planes, scores = np.ascontiguousarray(planes, np.int8), np.empty((len(planes), 48), np.float32)
        for position, row in zip(planes, scores, strict=True):
            library.rj_scores(position.ctypes, row.ctypes)
        return scores, [value(position.ctypes) for position in planes[:500]]

    return run


@pytest.fixture(scope="module")
def positions():
    found = np.concatenate([played(60, 12), played(70, "1..24")])
    assert len(found) >= 5000
    return found[np.random.default_rng(0).permutation(len(found))]


BOTS = {
    "expert": (lambda: load_bot("expert"), 5000),
    "faces": (lambda: freeze(Faces()), 5000),
    "transformer": (lambda: freeze(Transformer(), "win"), 500),
    "one move ahead": (lambda: load_bot(Faces(), depth=1), 50),
    "rows for the win": (rows_for_the_win, 500),
}


@slow
@pytest.mark.parametrize("kind", BOTS)
def test_the_code_plays_the_bots_moves_and_gives_its_values(kind, positions, tmp_path):
    bot, positions = BOTS[kind][0](), positions[: BOTS[kind][1]]
    export_c(bot, tmp_path, values=True)
    (scores, values), expected = compiled(tmp_path)(arrays.planes(positions)), bot.scores(positions)
    np.testing.assert_allclose(scores, np.maximum(expected, -1e9), atol=3e-4)
    np.testing.assert_allclose(values, bot.values(positions[:500]), atol=3e-4)
    second, best = np.sort(expected)[:, -2:].T
    clear = ~arrays.is_over(positions) & (np.maximum(second, -1e9) < best - 1e-4)
    assert clear.mean() > 0.3 and np.array_equal(scores.argmax(axis=1)[clear], bot.act(positions[clear]))

    symbols = subprocess.run(["nm", "-DP", tmp_path / "bot.so"], capture_output=True, text=True, check=True).stdout
    assert re.findall(r"^([a-z]\w+) [A-T]", symbols, re.MULTILINE) == ["rj_scores", "rj_value"]
    assert not re.search("alloc|fopen", symbols)


def awkward(x, gru, lstm, rnn, head):
    sequence, (hidden, cell) = lstm(x)
    results = [
        *(gru(x)[0], gru(x)[1].transpose(0, 1), rnn(x)[0], sequence, hidden.transpose(0, 1), cell.transpose(0, 1)),
        *(torch.einsum("bij,bik,bil->bjl", x, x, x).tanh(), torch.einsum("bii->bi", x[:, :4])),
        *(x.flip(1, 2), nn.functional.pad(x, (-1, 2, 1, -2), value=3)),
    ]
    return head(torch.cat([result.flatten(1) for result in results], 1))


@slow
@pytest.mark.filterwarnings("ignore")
def test_what_the_generator_lacks_or_gets_wrong_is_rewritten(positions, tmp_path):
    layers = [kind(4, 3, batch_first=True, bidirectional=True) for kind in (nn.GRU, nn.LSTM, nn.RNN)]
    bot = freeze(on((6, 4), awkward, *layers, nn.Linear(195, 48)))
    export_c(bot, tmp_path)
    scores, _ = compiled(tmp_path)(arrays.planes(positions[:100]))
    np.testing.assert_allclose(scores, np.maximum(bot.scores(positions[:100]), -1e9), atol=1e-4)


@pytest.fixture(scope="module")
def greedy(tmp_path_factory):
    export_c("greedy", folder := tmp_path_factory.mktemp("greedy"))
    return folder


@slow
def test_what_is_no_position_has_no_legal_move(greedy):
    planes = np.repeat(arrays.planes(arrays.openings(1)), 5, axis=0)
    planes[0, 0, 0, 0], planes[1, 1, 1, 5], planes[2, 2, 0, 0], planes[3, 2, 1] = 5, 2, -1, 5
    assert (compiled(greedy)(planes)[0] > -1e9).any(axis=1).tolist() == [False] * 4 + [True]


def built(example, folder):
    command = ["cc", *STRICT[:1], *STRICT[2:], "-I.", EXAMPLES / f"{example}.c", "bot.c", "-lm", "-o", example]
    subprocess.run(command, cwd=folder, check=True)
    return folder / example


@slow
def test_the_example_plays_a_whole_game_by_the_rules(greedy):
    typed = "".join(f"{action}\n" for action in ["x", *range(50)]) * 100
    out = subprocess.run([built("play", greedy), "12", "1"], input=typed, capture_output=True, text=True).stdout
    moves = re.findall(r"^(\w+) plays (\d+): (.+?)(?: and get (\d))?$", out, re.MULTILINE)
    white, black = re.findall(r"Loose: (\d+)", out)[:2]
    position = Position.parse(f"-,-,-,-,-,-/-,-,-,-,-,- {white}/{black} {moves[0][0][0]}")
    for side, action, words, rolled in moves:
        assert (side, words) == (("White", "Black")[position.mover], position.describe(int(action)))
        scores = load_bot("greedy").analyse(position)
        assert side == "White" or scores[int(action)] == max(scores.values())
        position = position.play(int(action), int(rolled) if rolled else None)
    assert position.is_over and out.endswith("White {}, Black {}\n".format(*position.scores))


@slow
def test_the_example_engine_comes_back_for_a_match(greedy, rj):
    rj("export", "greedy", "--out", greedy / "bot.onnx")
    names = f"cmd={shlex.quote(str(built('engine', greedy)))}", greedy / "bot.onnx"
    in_c, in_onnx = (play_match(load_bot(name).named("bot"), "club", 100, dice="1..24") for name in names)
    assert in_c == in_onnx


@slow
def test_only_an_earlier_export_is_replaced(rj, tmp_path):
    (tmp_path / "game.c").write_text("mine")
    for _ in range(2):
        assert rj("export", "greedy", "--format", "c", "--out", tmp_path).status == 0
    assert "void rj_scores(const int8_t position[3][2][6], float scores[48]);" in (tmp_path / "bot.h").read_text()
    (tmp_path / "bot.c").write_text("mine")
    with pytest.raises(InputError, match="not an earlier export"):
        export_c("greedy", tmp_path)
    assert (tmp_path / "bot.c").read_text() == (tmp_path / "game.c").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["master", "--format", "c"], "that is expert"),
        (["greedy", "--format", "c", "--values"], "no network that gives values"),
        (["greedy", "--format", "c"], 'pip install ".[c]"'),
        (["greedy", "--format", "vectors", "--values"], "no network that gives values"),
        (["expert", "--format", "web", "--values"], "takes no --values"),
    ],
)
def test_a_refusal_writes_nothing(arguments, message, rj, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "emx_onnx_cgen.compiler", None)
    ran = rj("export", *arguments, "--out", tmp_path / "out")
    assert ran.status == 2 and message in ran.err and not list(tmp_path.iterdir())
