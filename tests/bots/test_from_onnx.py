"""A graph from any framework as a bot."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from rj_env import InputError, load_bot
from rj_env.bots import bot_file, from_onnx
from rj_env.game import arrays
from tests.positions import played

GRAPH = """
<ir_version: 10, opset_import: ["": 21, "mine": 1], doc_string: "/home/someone/net.py">
g (float[B, 112] values) => (float[B, 48] out, float[B, 1] scores) <int64[2] flat = {-1, 112}> {
    x = Reshape(values, flat)
    out = mine.someone_layer(x, weight)
    scores = MatMul(x, critic)
}
<domain: "mine", opset_import: ["": 21]>
someone_layer (x, w) => (y) {
    sums = MatMul(x, w)
    y = Gelu<approximate = "tanh">(sums)
}
"""
RANDOM = np.random.default_rng(0)
WEIGHT, CRITIC = (RANDOM.normal(size=(128, outputs)).astype("f4") / 4 for outputs in (48, 1))


def model(*changes):
    text = GRAPH
    for old, new in changes:
        text = text.replace(old, new)
    parsed, size = onnx.parser.parse_model(text), 128 if "128" in text else 112
    parsed.graph.initializer.extend(map(numpy_helper.from_array, (WEIGHT[:size], CRITIC[:size]), ("weight", "critic")))
    return parsed


def check_plays_as_written(bot):
    positions = played(3, 6)
    observations = arrays.observe(positions, bot.show_rules)
    sums = observations @ WEIGHT[: observations.shape[1]]
    gelu = sums / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (sums + 0.044715 * sums**3)))
    assert bot.network.scores(positions) == pytest.approx(gelu, abs=1e-4)
    if bot.objective:
        to_come = observations @ CRITIC[: observations.shape[1], 0]
        assert bot.values(positions) == pytest.approx(arrays.margins(positions) + to_come, abs=1e-4)


@pytest.mark.parametrize("changes", [[], [("112", "128")], [("B", "1"), ("-1", "1")]], ids=["free", "rules", "fixed"])
def test_any_names_size_and_opset_will_do(changes):
    given = model(*changes)
    content = bot_file.to_bytes(from_onnx(given, objective="margin"))
    check_plays_as_written(bot := bot_file.from_bytes(content))
    assert given == model(*changes) and b"someone" not in content
    assert [each.version for each in onnx.load_from_string(bot.network.onnx_bytes()).opset_import] == [18]


def test_values_are_kept_only_if_their_meaning_is_named():
    assert from_onnx(model().SerializeToString()).objective is None
    assert load_bot(from_onnx(model(), objective="win"), depth=2).objective == "win"


def test_a_file_is_a_bot_with_the_weights_that_exporters_put_beside_it(tmp_path):
    onnx.save(model(), tmp_path / "net.onnx", save_as_external_data=True, location="net.onnx.data")
    check_plays_as_written(load_bot(tmp_path / "net.onnx"))
    (tmp_path / "net.onnx").rename(tmp_path / "other.onnx")
    with pytest.raises(InputError, match="external data"):
        load_bot(tmp_path / "other.onnx")
    (tmp_path / "other.onnx").rename(tmp_path / "net.onnx")
    (tmp_path / "net.onnx.data").unlink()
    with pytest.raises(InputError, match="Cannot read its weights"):
        load_bot(tmp_path / "net.onnx")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (None, "Give the path"),
        (b"<html>", "not ONNX"),
        (model(("float[B, 112] values", "float[112] values")), r"must be observations float\[n, 112\]"),
        (model(("values)", "values, float[B, 48] mask)")), "must lead from a batch of observations to scores"),
        (model((", float[B, 1] scores", "")), "no second output"),
        (model(("B, 48] out, float[B, 1] scores", "B, 1] scores, float[B, 48] out")), r"must be scores float\[n, 48\]"),
        (model(('Gelu<approximate = "tanh">', "Softmax<axis = 0>")), "disagrees with itself.*evaluation mode"),
        (model(("-1", "1")), "free first axis"),
    ],
    ids=range(8),
)
def test_an_unfit_model_is_refused_with_its_cause(given, message):
    with pytest.raises(InputError, match=message):
        from_onnx(given, objective="margin")
