"""`faces` in bfloat16, which holds whole numbers only up to 256."""

import copy

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from onnx import TensorProto, helper

from rj_env.game import arrays
from rj_env.networks.agreement import sample_positions
from rj_env.units import Unit
from rj_training.export import export_onnx
from rj_training.networks import Agent, Faces, freeze

POSITIONS = sample_positions()
LEGAL = arrays.masks(POSITIONS)


def agent(show_rules=False):
    """Its rows differ so much that a wrong one is many points off."""
    torch.manual_seed(0)
    network = Faces([16, 16], show_rules)
    network.situation.data.normal_()
    network.value.weight.data.normal_(std=0.3)
    return Agent(network, Unit.of_returns("dense"), q=True)


def in_bfloat16(content, feeds):
    """A model's first output, with every float rounded to bfloat16: each weight, and the result of each step."""
    model = onnx.shape_inference.infer_shapes(onnx.load_from_string(content))
    graph = model.graph
    floats = {each.name for each in graph.value_info if each.type.tensor_type.elem_type == TensorProto.FLOAT}
    floats |= {each.name for each in graph.initializer if each.data_type == TensorProto.FLOAT}
    nodes = []
    for node in graph.node:
        for index, name in enumerate(node.input):
            if name in floats:
                node.input[index] = rounded = f"rounded{len(nodes)}"
                nodes.append(helper.make_node("Cast", [name], [f"{rounded}/short"], to=TensorProto.BFLOAT16))
                nodes.append(helper.make_node("Cast", [f"{rounded}/short"], [rounded], to=TensorProto.FLOAT))
        nodes.append(copy.copy(node))
    graph.ClearField("node")
    graph.node.extend(nodes)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)[0]


def exported_error(bot, path):
    export_onnx(bot, path)
    scores = in_bfloat16(path.read_bytes(), {"position": arrays.planes(POSITIONS).astype(np.int64)})
    return np.abs(scores[LEGAL] - bot.scores(POSITIONS)[LEGAL]).max()


@pytest.mark.parametrize("show_rules", [False, True])
def test_values_stay_within_a_point_in_torch(show_rules):
    module, seen = agent(show_rules), torch.from_numpy(arrays.observe(sample_positions(show_rules), show_rules))
    values = module(seen)[1]
    with torch.autocast("cpu", torch.bfloat16):
        assert 0 < (module(seen)[1] - values).abs().max() < 1
    assert 0 < (module.bfloat16()(seen.bfloat16())[1] - values).abs().max() < 1


def test_scores_stay_within_a_point_in_an_export(tmp_path):
    assert 0 < exported_error(freeze(agent()), tmp_path / "bot.onnx") < 1
