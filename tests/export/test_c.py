"""The C code, compiled and run."""

import ctypes
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch import nn

from rj_env import InputError, load_bot
from rj_env.bots import ValueBot
from rj_env.errors import RunWarning
from rj_env.game import arrays
from rj_env.networks.rows import RowsNetwork
from rj_env.networks.rows_compiled import ROW_COUNT
from rj_training.export.c_code import export_c
from rj_training.networks import Faces, freeze
from tests.export.odd_modules import ACTIVATIONS, Transformer, from_jax, on, overflowing_rows, rows_for_the_win
from tests.positions import played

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


def on_small_stacks(function, parts):
    """All at once, since ctypes lets go of Python's lock."""
    usual = threading.stack_size(128 * 1024)
    try:
        with ThreadPoolExecutor(len(parts)) as pool:
            return list(pool.map(function, parts))
    finally:
        threading.stack_size(usual)


@pytest.fixture(scope="module")
def positions():
    found = np.concatenate([played(60, 12), played(70, "1..24")])
    assert len(found) >= 5000
    return found[np.random.default_rng(0).permutation(len(found))]


def rows_of_every_size():
    """Its rows hold every half-precision number, and the first dense layer weighs each by its size."""
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    halves, random = np.sort(np.abs(halves[np.isfinite(halves)])), np.random.default_rng(0)
    rows = np.stack([np.resize(random.permutation(part), ROW_COUNT) for part in np.split(halves, 31)], axis=1)
    weight = random.normal(size=(1, 31)) / 13 / rows.max(axis=0).astype(float)
    return ValueBot(RowsNetwork(rows * random.choice([-1, 1, 1], rows.shape), [(weight, np.zeros(1))]))


BOTS = {
    "expert": (lambda: load_bot("expert"), 5000),
    "expert-v2": (lambda: load_bot("expert-v2"), 1000),
    "rows of every size": (rows_of_every_size, 5000),
    "faces": (lambda: freeze(Faces()), 1000),
    "transformer": (lambda: freeze(Transformer(), "win"), 500),
    "one move ahead": (lambda: load_bot(Faces(), depth=1), 50),
    "jax": (from_jax, 500),
    "rows for the win": (rows_for_the_win, 500),
}


@slow
@pytest.mark.parametrize("kind", BOTS)
def test_the_code_plays_the_bots_moves_and_gives_its_values(kind, positions, tmp_path):
    bot, positions = BOTS[kind][0](), positions[: BOTS[kind][1]]
    export_c(bot, tmp_path, values=True)
    run, planes = compiled(tmp_path), arrays.planes(positions)
    (scores, values), expected = run(planes), bot.scores(positions)
    np.testing.assert_allclose(scores, np.maximum(expected, -1e9), atol=3e-4)
    np.testing.assert_allclose(values, bot.values(positions[:500]), atol=3e-4)
    second, best = np.sort(expected)[:, -2:].T
    clear = ~arrays.is_over(positions) & (np.maximum(second, -1e9) < best - 1e-4)
    assert clear.mean() > 0.3 and np.array_equal(scores.argmax(axis=1)[clear], bot.act(positions[clear]))

    parts = np.array_split(np.arange(len(planes)), 4)
    in_threads = on_small_stacks(lambda part: run(planes[part])[0], parts)
    assert np.array_equal(np.concatenate(in_threads), scores)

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


def large(x, head, *parts):
    """Far beyond what a float's exponential holds, and with moves masked as a network may mask them."""
    x, masked = 200 * x, (200 * x).masked_fill(x < 0, -torch.inf)
    sums = x.logsumexp(2), x.logsumexp((1, 2), keepdim=True), (x - 5000).logsumexp(1), x.double().logsumexp(1).float()
    results = [*sums, masked.logsumexp(1).clamp(min=-1), x.softmax(1), x.log_softmax(2), *(part(x) for part in parts)]
    return head(torch.cat([result.flatten(1) for result in results], 1) / 1000)


@slow
@pytest.mark.filterwarnings("ignore")
def test_large_numbers_do_not_overflow(positions, tmp_path):
    parts = [getattr(nn, name)() for name in ACTIVATIONS.split() if name != "LogSigmoid"]  # onnxruntime's is -inf
    module = on((4, 6), large, nn.LazyLinear(48), *parts, nn.GELU("tanh"))
    module(torch.zeros(1, 112))  # which sizes its head
    bot = freeze(module)
    export_c(bot, tmp_path)
    scores, _ = compiled(tmp_path)(arrays.planes(positions[:100]))
    np.testing.assert_allclose(scores, np.maximum(bot.scores(positions[:100]), -1e9), atol=1e-3)


@slow
@pytest.mark.parametrize("bot", [lambda: freeze(Transformer()), rows_for_the_win], ids=["generated", "rows"])
def test_what_is_no_position_has_no_legal_move_and_no_value(bot, tmp_path):
    export_c(bot(), tmp_path, values=True)
    planes = np.repeat(arrays.planes(arrays.openings(1)), 5, axis=0)
    planes[0, 0, 0, 0], planes[1, 1, 1, 5], planes[2, 2, 0, 0], planes[3, 2, 1] = 5, 2, -1, 5
    scores, values = compiled(tmp_path)(planes)
    assert (scores > -1e9).any(axis=1).tolist() == np.isfinite(values).tolist() == [False] * 4 + [True]


def contents(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("bot", ["expert", "expert-v2"])
def test_an_expert_is_under_5_mb_and_needs_no_generator(bot, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "emx_onnx_cgen.compiler", None)
    export_c(bot, tmp_path, values=True)
    assert sum(map(len, contents(tmp_path).values())) < 5_000_000
    assert "#define RJ_STATIC_BUFFERS 0" in (tmp_path / "bot.h").read_text()


def test_a_network_that_overflows_is_refused(tmp_path):
    with pytest.raises(InputError, match="must be finite"):
        export_c(overflowing_rows(), tmp_path)


def test_exports_under_different_names_share_a_folder_with_the_users_files(rj, tmp_path):
    (tmp_path / "game.c").write_text("mine")
    export_c(rows_for_the_win(), tmp_path)
    for bot in ("novice", "club"):
        assert rj("export", bot, "--format", "c", "--name", "easy", "--out", tmp_path).status == 0
    files = contents(tmp_path)
    assert sorted(files) == ["bot.c", "bot.h", "easy.c", "easy.h", "game.c", "rules.c", "rules.h"]
    assert b"void rj_scores(const int8_t position[3][2][6], float scores[48]);" in files["bot.h"]
    assert b"void easy_scores(" in files["easy.h"] and files["game.c"] == b"mine"


@pytest.mark.parametrize("name", ["bot.c", "bot.h", "rules.c", "rules.h"])
@pytest.mark.parametrize(("mode", "message"), [("a", "has been edited"), ("w", "is not an earlier export")])
def test_an_edited_file_and_one_of_the_users_own_are_left_alone(name, mode, message, tmp_path):
    export_c(bot := rows_for_the_win(), tmp_path)
    with (tmp_path / name).open(mode) as file:
        file.write("/* mine */")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f"{name} {message}"):
        export_c(bot, tmp_path, values=True)
    assert contents(tmp_path) == before


def test_other_line_ends_are_no_edit_and_a_file_without_a_checksum_is_kept(tmp_path):
    export_c(bot := rows_for_the_win(), tmp_path)
    fresh, old = contents(tmp_path), b"/* Written by rj export, which replaces this file each time. */\nint mine;"
    (tmp_path / "rules.c").write_bytes(fresh["rules.c"].replace(b"\n", b"\r\n"))
    (tmp_path / "bot.c").write_bytes(old)
    with pytest.warns(RunWarning, match="a copy of it is in .*earlier-exports"):
        export_c(bot, tmp_path)
    assert contents(tmp_path) == fresh | {"earlier-exports/1/bot.c": old}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["master", "--format", "c"], "that is expert"),
        (["greedy", "--format", "c", "--values"], "no network that gives values"),
        (["greedy", "--format", "c"], 'pip install ".[c]"'),
        (["greedy", "--format", "vectors", "--values"], "no network that gives values"),
        (["expert", "--format", "web", "--values"], "takes no --values"),
        (["expert", "--name", "easy"], "takes no --name"),
        (["expert", "--format", "c", "--dice", "6"], "takes no --dice"),
        *((["expert", "--format", "c", "--name", name], "no name in C") for name in ("", "2x", "a-b", "../a", "é")),
        *((["expert", "--format", "c", "--name", name], "is taken") for name in ("rules", "Rules", "rj", "math")),
    ],
)
def test_a_refusal_writes_nothing(arguments, message, rj, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "emx_onnx_cgen.compiler", None)
    ran = rj("export", *arguments, "--out", tmp_path / "out")
    assert ran.status == 2 and message in ran.err and not list(tmp_path.iterdir())
