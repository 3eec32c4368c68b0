import copy
import pickle

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from rj_env import InputError, Position, load_bot
from rj_env.bots import onnx_bot
from rj_env.game import arrays

POSITION = "-,-,-,-,-,-/-,-,-,-,-,- 12/34 w"
GRAPH = """
<ir_version: 8, opset_import: ["": 17], metadata_props: ["format": "rj-onnx", "format_version": "1"]>
last_move (int64[batch, 3, 2, 6] position) => (float[batch, 48] scores) <int64[2] rows = {0, 36}> {
    flat = Reshape(position, rows)
    floats = Cast<to = 1>(flat)
    product = MatMul(floats, weight)
    scores = Add(product, bias)
}
"""


def last_move(old="", new="", bias=None):
    """A file made without the exporter, which scores each action by its number and masks nothing."""
    model = onnx.parser.parse_model(GRAPH.replace(old, new))
    weights = {"weight": np.zeros((36, 48)), "bias": np.arange(48) if bias is None else bias}
    model.graph.initializer.extend(numpy_helper.from_array(array.astype("f4"), name) for name, array in weights.items())
    return model


@pytest.fixture
def load(tmp_path):
    def written(model):
        (tmp_path / "bot.onnx").write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
        return load_bot(tmp_path / "bot.onnx")

    return written


def test_it_plays_the_best_legal_move_in_a_batch_of_any_size(load):
    bot, positions = load(last_move()), arrays.openings(150, dice=3)
    assert bot.act(positions).tolist() == [Position(row).legal_actions()[-1] for row in positions]
    assert bot.scores(positions[:0]).shape == (0, 48)
    assert bot.score_kind != "margin"


def test_copies_and_pickles_play_on_without_the_file(load, tmp_path):
    bot = load(last_move())
    (tmp_path / "bot.onnx").unlink()
    assert copy.deepcopy(bot).choose(POSITION) == pickle.loads(pickle.dumps(bot)).choose(POSITION) == 45


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"rj-onnx"', '"other"', "input must be observations"),
        ('"1"]', '"3"]', "version is 3, newer.*Upgrade"),
        ("ir_version: 8", "ir_version: 999", "too new for this onnxruntime"),
        ("MatMul", "Unheard", "damaged.*Unheard"),
        ("MatMul", "com.microsoft.FusedMatMul", "custom operator domain 'com.microsoft'"),
        ("int64[batch", "int64[1", r"input must be position int64\[n, 3, 2, 6\], not 'position int64\[1, "),
        ("int64[batch", "float[batch", "input must be"),
        ("position", "board", "input must be"),
        ("48]", "47]", r"output must be scores float\[n, 48\]"),
        (
            "scores = Add(product, bias)",
            "both = Add(product, bias) scores = Concat<axis = 0>(both, both)",
            "wrong shape",
        ),
        (
            "flat = Reshape(position, rows)",
            "few = Constant<value_ints = [2, 36]>() flat = Reshape(position, few)",
            "fails",
        ),
    ],
)
def test_an_unfit_file_gets_one_message(old, new, message, load, capfd):
    with pytest.raises(InputError, match=rf"^Cannot \w+ the ONNX file .*bot\.onnx\. .*{message}"):
        load(last_move(old, new)).choose(POSITION)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("score", [np.nan, np.inf, -np.inf])
def test_scores_must_be_numbers(score, load):
    with pytest.raises(InputError, match="NaN or infinite"):
        load(last_move(bias=np.full(48, score))).choose(POSITION)


def test_a_file_cut_anywhere_is_refused(load):
    content = last_move().SerializeToString()
    for length in [*range(0, len(content), 97), *range(len(content) - 60, len(content))]:
        with pytest.raises(InputError, match="Cannot load the ONNX file"):
            load(content[:length])
    with pytest.raises(InputError, match="not ONNX"):
        load(b"<html>404</html>")


def test_a_damaged_file_plays_or_is_refused(load, capfd):
    content, random, refused = last_move().SerializeToString(), np.random.default_rng(0), 0
    for place in [*range(260), *range(len(content) - 330, len(content))]:  # all but the weights
        try:
            load(content[:place] + random.bytes(1) + content[place + 1 :]).choose(POSITION)
        except InputError:
            refused += 1
    assert refused > 200
    assert capfd.readouterr() == ("", "")


def test_a_file_past_the_limit_is_refused(load, monkeypatch):
    monkeypatch.setattr(onnx_bot, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="larger than the limit"):
        load(last_move())


def in_a_branch(node):
    return helper.make_node("If", ["c"], ["x"], then_branch=helper.make_graph([node], "branch", [], []))


PLACES = {
    "graph": lambda model, node: model.graph.node.append(node),
    "subgraph": lambda model, node: model.graph.node.append(in_a_branch(in_a_branch(node))),
    "function": lambda model, node: model.functions.add(name="f", node=[in_a_branch(node)]),
    "training": lambda model, node: model.training_info.add().algorithm.node.append(node),
}


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("fault", ["external data", "custom operator"])
def test_nothing_in_the_file_may_reach_outside(place, fault, load):
    outside = TensorProto(data_location=TensorProto.EXTERNAL, external_data=[{"key": "location", "value": "w.bin"}])
    node = helper.make_node("Constant", [], ["x"], value=outside)
    PLACES[place](model := last_move(), node if fault == "external data" else onnx.NodeProto(domain="my.library"))
    with pytest.raises(InputError, match=fault):
        load(model)


def test_weights_saved_beside_the_file_are_not_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(last_move(), "bot.onnx", save_as_external_data=True, location="w.bin")
    with pytest.raises(InputError, match="external data"):
        load_bot("bot.onnx")
