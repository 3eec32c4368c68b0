import itertools
import json
import os
import pkgutil
import re
from pathlib import Path

import numpy as np
import onnx
import pytest

from rj_env import InputError, Position, load_bot
from rj_env.bots import PolicyBot, RecurrentBot, ValueBot, save_bot
from rj_env.bots.onnx_bot import OnnxModel
from rj_env.game import arrays
from rj_env.networks.agreement import sample_positions
from rj_env.networks.graph import GraphNetwork
from rj_env.networks.onnx_session import opened
from rj_env.networks.rows import ROW_COUNT, RowsNetwork
from rj_env.units import POINTS_TO_COME
from rj_training.cli.export import FORMATS
from rj_training.export import export_onnx, export_web

EXTREMES = [
    f"-,-,-,-,-,-/-,-,-,-,-,- {'6' * 24}/{'6' * 24} w",
    f"-,-,-,-,-,-/-,-,-,-,-,- 1/{'1' * 8}{'2' * 7}{'3' * 9} b",
    "wwww,wwww,wwww,wwww,wwww,www/bbbb,bbbb,bbbb,bbbb,bbbb,bbb 6/6 b",
    "wb,-,-,w,-,wbwb/-,b,-,-,-,bb -/133446 w",
]


@pytest.fixture(scope="module")
def positions():
    """Not those that the export tries: recorded games, with their finished positions, and extremes."""
    games = map(json.loads, (Path(__file__).parents[1] / "data" / "games.jsonl").read_text().splitlines())
    return arrays.pack([*EXTREMES, *(move["position"] for game in games for move in game["moves"])])


def layers(*widths):
    random = np.random.default_rng(0)
    return [(random.normal(size=(b, a)) / a**0.5, random.normal(size=b)) for a, b in itertools.pairwise(widths)]


def value_bot(*widths):
    return ValueBot(RowsNetwork(np.random.default_rng(1).normal(size=(ROW_COUNT, widths[0])), layers(*widths, 1)))


def linear_graph(objective, score_unit=None):
    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["": 17]>
        g (float[n, 112] observations) => (float[n, 48] scores, float[n] values) {
            scores = MatMul (observations, a)
            sums = MatMul (observations, b)
            values = Tanh (sums)
        }""")
    weight = layers(112, 49)[0][0].astype(np.float32)
    model.graph.initializer.extend(map(onnx.numpy_helper.from_array, (weight[:48].T, weight[48]), "ab"))
    return GraphNetwork(model.SerializeToString(), objective, score_unit)


BOTS = {
    "greedy": lambda: load_bot("greedy"),
    "club": lambda: load_bot("club"),
    "value": lambda: value_bot(20, 7),
    "shallow value": lambda: value_bot(1),
    "value for the win": lambda: ValueBot(RowsNetwork(value_bot(9).network.rows / 4, layers(9, 7, 2), "win")),
    "linear": lambda: PolicyBot(layers(112, 48)),
    "relu": lambda: PolicyBot(layers(112, 33, 20, 48)),
    "normalised tanh": lambda: load_bot(Path(__file__).parents[1] / "released" / "1.0.0" / "normalised.safetensors"),
}


@pytest.mark.parametrize("kind", BOTS)
def test_the_file_scores_and_masks_as_the_bot_does(kind, positions, tmp_path):
    bot, path = BOTS[kind](), tmp_path / "bot.onnx"
    export_onnx(bot, path)
    onnx.checker.check_model(path, full_check=True)
    found, legal = OnnxModel(path.read_bytes()).outputs(positions)[0], arrays.masks(positions)
    assert np.array_equal(found > -1e9, legal)
    assert found[legal] == pytest.approx(bot.scores(positions)[legal], abs=2e-4)
    assert load_bot(path).score_kind == bot.score_kind


@pytest.mark.parametrize("objective", ["margin", "win"])
@pytest.mark.parametrize("kind", ["rows", "graph", "graph one move ahead"])
def test_the_value_is_the_bots_own_and_exact_once_the_game_is_over(kind, objective, positions, tmp_path):
    if kind == "rows":
        bot = BOTS["club" if objective == "margin" else "value for the win"]()
    else:
        bot = load_bot(PolicyBot(linear_graph(objective)), depth=1 if "ahead" in kind else None)
    export_onnx(bot, path := tmp_path / "bot.onnx", values=True)
    onnx.checker.check_model(path, full_check=True)
    session = opened(path.read_bytes())
    scores, value = session.run(["scores", "value"], {"position": arrays.planes(positions)})
    assert arrays.is_over(positions).any() and value == pytest.approx(bot.values(positions), abs=2e-4)
    assert scores == pytest.approx(np.maximum(bot.scores(positions), -1e9), abs=2e-4)
    assert session.get_modelmeta().custom_metadata_map.items() >= {("value", objective), ("format_version", "2")}
    assert np.array_equal(load_bot(path).values(positions[:64]), value[:64])


def test_q_values_say_what_they_are_and_a_plain_file_has_one_output(tmp_path):
    export_onnx(PolicyBot(linear_graph("margin", POINTS_TO_COME)), path := tmp_path / "bot.onnx")
    assert [output.name for output in onnx.load(path).graph.output] == ["scores"]
    assert OnnxModel(path.read_bytes()).metadata.items() >= {("format_version", "2"), ("value", "")}
    assert (load_bot(path).score_kind, load_bot(path).score_meaning) == ("preference", POINTS_TO_COME.meaning)


@pytest.mark.parametrize("kind", ["greedy", "linear"])
def test_a_bot_without_values_is_refused_with_the_reason(kind, tmp_path):
    with pytest.raises(InputError, match=r"no network that gives values.*without values"):
        export_onnx(BOTS[kind](), tmp_path / "bot.onnx", values=True)


def test_other_rules_are_refused_by_name(tmp_path):
    export_onnx("greedy", tmp_path / "bot.onnx")
    with pytest.raises(InputError, match="only the published rules, and not the rules bonus3-height4"):
        load_bot(tmp_path / "bot.onnx").choose(f"{EXTREMES[0]} bonus3")
    with pytest.raises(InputError, match="only the published rules, and not the rules family-v1"):
        export_web("greedy", tmp_path / "site", rules="family-v1")
    for export in (export_onnx, export_web):
        with pytest.raises(InputError, match="shown the rules"):
            export(PolicyBot(layers(128, 48)), tmp_path / "shown.onnx")


@pytest.mark.parametrize("form", FORMATS)
def test_every_format_refuses_a_bot_of_other_rules_one_with_a_memory_and_a_pickle(form, rj, tmp_path):
    save_bot(value_bot(1), other := tmp_path / "other.safetensors", dice=2, rules="bonus0")
    (pickled := tmp_path / "model.zip").write_bytes(b"never opened")
    for bot, message in ((other, "learned other rules.*bonus0"), (pickled, "@trusted")):
        ran = rj("export", bot, "--format", form, "--out", tmp_path / "out.onnx")
        assert ran.status == 2 and re.search(message, ran.err)
    with pytest.raises(InputError, match="has a memory"):
        pkgutil.resolve_name(FORMATS[form])(RecurrentBot(print, np.zeros(1)), tmp_path / "out.onnx")
    assert sorted(tmp_path.iterdir()) == [pickled, other]


@pytest.mark.parametrize("form", FORMATS)
def test_every_format_tells_of_the_bots_dice_and_holds_no_local_path(form, rj, tmp_path):
    save_bot(value_bot(1), bot := tmp_path / "mine.safetensors", {"from": tmp_path}, dice=6)
    ran = rj("export", bot, "--format", form, "--out", out := tmp_path / "out" / "bot.onnx")
    assert ran.status == 0 and "6 dice" in ran.err
    everything = b"".join(file.read_bytes() for file in out.parent.rglob("*") if file.is_file())
    assert everything and tmp_path.name.encode() not in everything
    assert form != "onnx" or load_bot(out).learned.dice == 6


def test_the_file_is_small_repeatable_and_names_no_path(tmp_path):
    save_bot(value_bot(64, 8), tmp_path / "bot.safetensors")
    for name in ("first.onnx", "new/second.onnx"):
        export_onnx(tmp_path, tmp_path / name)
    content = (tmp_path / "first.onnx").read_bytes()
    assert content == (tmp_path / "new" / "second.onnx").read_bytes()
    assert len(content) < 1.1 * (tmp_path / "bot.safetensors").stat().st_size
    assert tmp_path.name.encode() not in content


def test_the_sample_positions_have_every_size_and_stage():
    trials = sample_positions()
    planes = arrays.planes(trials)
    assert set((planes[:, 0] + planes[:, 2]).sum(axis=(1, 2))) == set(range(2, 50, 2))
    assert arrays.masks(trials).any(axis=0).all()
    assert not arrays.is_over(trials).any()
    assert (planes[:, 2].sum(axis=2).min(axis=1) == 1).sum() > 100


def test_near_ties_pass_the_check(tmp_path):
    hidden, (weight, _) = layers(112, 64, 48)
    all_but_equal = weight[:1] + 1e-7 * weight
    export_onnx(PolicyBot([hidden, (all_but_equal, np.zeros(48))]), tmp_path / "bot.onnx")
    assert np.ptp(list(load_bot(tmp_path / "bot.onnx").analyse(Position.opening()).values())) < 1e-5


@pytest.mark.parametrize(
    ("target", "fault"),
    [
        ("onnx_rules.BONUS", 9.9),
        ("rows_onnx.MANY", 7),
        ("rows_onnx._PAIR", np.zeros(100, int)),
        ("onnx_rules.Board.masked", lambda board, scores: scores),
    ],
)
def test_a_wrong_graph_fails_the_check_and_keeps_the_old_file(target, fault, monkeypatch, tmp_path):
    export_onnx(value_bot(1), path := tmp_path / "bot.onnx")
    old = path.read_bytes()
    monkeypatch.setattr(f"rj_env.networks.{target}", fault)
    with pytest.raises(InputError, match="disagrees with the original"):
        export_onnx(value_bot(8), path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [old]


def test_only_an_earlier_export_is_replaced(tmp_path):
    (path := tmp_path / "bot.onnx").write_text("somebody's own model")
    with pytest.raises(InputError, match="not an earlier export"):
        export_onnx("greedy", path)
    assert path.read_text() == "somebody's own model"
    path.write_text("")
    export_onnx("greedy", path)
    export_onnx(value_bot(1), path)
    assert load_bot(path).score_kind == "margin"


def test_a_full_disk_leaves_no_half_file(monkeypatch, tmp_path):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space left"):
        export_onnx("greedy", tmp_path / "bot.onnx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("bot", "message"),
    [
        ("master", r"searches \d moves deep.*expert"),
        ("expert@depth=2@exact=0", "searches 2 moves deep.*rj analyse"),
        ("expert@exact=4", "exact endgames.*without @depth and @exact"),
        ("perfect", "solver.*Export expert"),
        ("random", "by chance.*Export greedy"),
        ("greedy+club", "team.*each member"),
        (PolicyBot(layers(112, 48), sample=True), "samples.*softmax"),
        (lambda observations, masks: masks.argmax(axis=1), "Python code.*torch module"),
    ],
)
def test_what_is_no_graph_is_refused_with_the_nearest_thing(bot, message, tmp_path):
    with pytest.raises(InputError, match=message):
        export_onnx(bot, tmp_path / "bot.onnx")
    assert not list(tmp_path.iterdir())


def test_the_command_writes_a_file_that_loads_back(rj, tmp_path):
    path = tmp_path / "Bot.ONNX"
    assert rj("export", "greedy", "--format", "ONNX", "--out", path) == (0, f"Wrote {path}\n", "")
    assert load_bot(path).analyse(EXTREMES[2]) == load_bot("greedy").analyse(EXTREMES[2])
    assert "an ONNX file already" in rj("export", path, "--out", tmp_path / "again.onnx").err


@pytest.mark.parametrize(
    ("bot", "form", "out", "message"),
    [
        ("greedy", "onxx", "bot.onnx", "Did you mean 'onnx'"),
        ("master", "onnx", "bot.onnx", "that is expert"),
        ("greedy", "onnx", "bot.safetensors", "no .onnx file"),
        ("greedy", "onnx", ".", "no .onnx file"),
        ("greedy", "onnx", "bot.safetensors/bot.onnx", "bot.safetensors"),
    ],
)
def test_the_command_refuses_with_one_message(bot, form, out, message, rj, tmp_path):
    (tmp_path / "bot.safetensors").write_text("weights")
    ran = rj("export", bot, "--format", form, "--out", tmp_path / out)
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert message in ran.err
    assert [file.read_text() for file in tmp_path.iterdir()] == ["weights"]
