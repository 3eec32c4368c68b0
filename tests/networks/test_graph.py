"""A graph in a bot file may come from anyone."""

import numpy as np
import onnx
import pytest
import safetensors.numpy
from onnx import numpy_helper

from rj_env import InputError
from rj_env.bots.bot_file import from_bytes, to_bytes
from rj_env.game import arrays
from rj_env.networks import file, graph

GRAPH = """
<ir_version: 8, opset_import: ["": 17]>
g (float[batch, 112] observations) => (float[batch, 48] scores, float[batch] values) {
    scores = MatMul(observations, weight)
    values = ReduceMax<axes = [1], keepdims = 0>(scores)
}
"""
METADATA = {"format": "rj-bot", "format_version": "2", "observation_version": "0", "kind": "graph"}


def stored(change=lambda model: None, objective="margin"):
    model = onnx.parser.parse_model(GRAPH)
    model.graph.initializer.append(numpy_helper.from_array(np.eye(112, 48, dtype="f4"), "weight"))
    change(model)
    content = np.frombuffer(model.SerializeToString(), np.uint8)
    return safetensors.numpy.save({"graph": content}, METADATA | {"objective": objective})


def test_a_graph_made_without_torch_plays():
    positions = arrays.openings(600)
    assert np.array_equal(from_bytes(stored()).values(positions), arrays.observe(positions)[:, :48].max(axis=1))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (stored(lambda model: model.graph.initializer[0].external_data.add(key="location", value="x")), "external"),
        (stored(lambda model: setattr(model.graph.node[0], "domain", "ai.onnx.contrib")), "custom operator"),
        (stored(lambda model: model.graph.output.pop()), "wrong shape"),
        (stored(lambda model: model.Clear()), "not ONNX"),
        (stored(objective="glory"), "objective"),
    ],
    ids=range(5),
)
def test_a_bad_graph_is_refused_with_its_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        from_bytes(content)


def test_the_limits_hold_in_reading_and_in_writing(monkeypatch):
    bot = from_bytes(stored())
    monkeypatch.setattr(graph, "MAX_NODES", 1)
    monkeypatch.setattr(file, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="limit of 1 operations"):
        from_bytes(stored())
    with pytest.raises(InputError, match="a bot file holds at most"):
        to_bytes(bot)
