"""The page's interpreter against onnxruntime. Running it needs Node."""

import functools
import io
import json
import subprocess
import warnings
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from torch import nn

from rj_env import InputError
from rj_env.game import arrays
from rj_env.networks.onnx_session import opened
from rj_training.export.steps.interpreter import FUNCTIONS, interpreted
from rj_training.export.steps.operators import MOVERS, OPERATORS
from rj_training.export.steps.translation import page_functions, translated
from rj_training.export.web import site
from tests.export.odd_modules import MODULES, Module, each, on


@pytest.fixture(scope="module")
def observations():
    """From random games with up to 24 dice."""
    random, found = np.random.default_rng(0), []
    positions = arrays.openings(6, "2..24")
    while len(positions := positions[~arrays.is_over(positions)]):
        found.append(arrays.observe(positions))
        actions = (arrays.masks(positions) * random.random((len(positions), 48))).argmax(axis=1)
        positions = arrays.play(positions, actions, random.integers(1, 7, len(positions)))
    return np.concatenate(found)[::4]


def graph_of(make, opset=17):
    torch.manual_seed(0)
    module, file = make().eval(), io.BytesIO()
    for name, numbers in module.state_dict().items():
        if "Norm" in type(module.get_submodule(name.rpartition(".")[0])).__name__ and numbers.is_floating_point():
            numbers.uniform_(0.5, 2)  # they begin as zeros and ones, which would hide a mistake
    names = {"input_names": ["observations"], "output_names": ["scores"], "dynamic_axes": {"observations": {0: "n"}}}
    with warnings.catch_warnings(action="ignore"):
        example = torch.from_numpy(arrays.observe(arrays.openings(3)))
        torch.onnx.export(module, (example,), file, opset_version=opset, dynamo=False, **names)
    return file.getvalue()


def written(body):
    """A graph that torch's older exporter would not write."""
    header = '<ir_version: 8, opset_import: ["": 18]> g (float[n, 112] observations) => (float[n, m] scores)'
    return onnx.parser.parse_model(f"{header} {{ {body} }}").SerializeToString()


BY_HAND = """
    shape = Constant <value_ints = [0, 4, 4, 7]> ()
    x = Reshape (observations, shape)
    a = MaxPool <kernel_shape = [2, 3], strides = [1, 2], auto_pad = "SAME_LOWER"> (x)
    b = AveragePool <kernel_shape = [3, 2], strides = [2, 1], auto_pad = "SAME_UPPER"> (x)
    c = GlobalMaxPool (x)
    d = Sum (x, c, x)
    e = SpaceToDepth <blocksize = 2> (a)
    f = DepthToSpace <blocksize = 2> (e)
    rows = Constant <value = int64[2, 2] {0, 3, 0, 1}> ()
    g = GatherND (x, rows)
    flat_b = Flatten <axis = 0> (b)
    flat_d = Flatten <axis = 0> (d)
    flat_f = Flatten <axis = 0> (f)
    flat_g = Flatten <axis = 0> (g)
    outer = Gemm <transA = 1> (flat_g, flat_g)
    flat_outer = Flatten <axis = 0> (outer)
    places = Constant <value = int64[2, 2] {3, 7, 96, 103}> ()
    first = Squeeze (observations)
    picked = Gather (first, places)
    whole = Cast <to = 7> (picked)
    square = Squeeze (x)
    h = GatherND (square, whole)
    i = Mish (h)
    flat_i = Flatten <axis = 0> (i)
    j = ReduceSumSquare (flat_i)
    k = CastLike (flat_b, whole)
    l = CastLike (k, observations)
    o = Softsign (flat_i)
    scores = Concat <axis = 1> (j, l, o, flat_i, flat_b, flat_d, flat_f, flat_outer)
"""


NAMES = [*MODULES, "by hand"]


@functools.cache
def graph(name):
    return graph_of(MODULES[name]) if name in MODULES else written(BY_HAND)


def on_the_page(content, observations, folder):
    """What Node computes, which the export's own interpreter must agree with."""
    files = translated(content, "scores")
    for suffix, file in zip((".json", ".bin"), files, strict=True):
        (folder / f"network{suffix}").write_bytes(file)
    command = ["node", Path(__file__).with_name("web_steps.mjs"), folder / "network"]
    sent = json.dumps(observations.tolist()).encode()
    [found] = np.array(
        json.loads(subprocess.run(command, input=sent, stdout=subprocess.PIPE, check=True).stdout), float
    )
    np.testing.assert_allclose(interpreted(*files, observations), found, rtol=1e-5, atol=1e-5)
    return found


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_the_page_computes_what_onnxruntime_does(name, observations, tmp_path):
    session = opened(graph(name))
    expected = np.concatenate([session.run(None, {"observations": row[None]})[0] for row in observations])
    assert np.isfinite(expected).all()
    np.testing.assert_allclose(on_the_page(graph(name), observations, tmp_path), expected, rtol=2e-5, atol=2e-5)


def beyond_numbers(observations, *parts):
    """Every pair of special numbers, through the operators. Dividing by the observation's zeros makes them."""
    pairs = observations[:, :2] / observations[:, 2:4]
    a, b, x = pairs[:, :1], pairs[:, 1:], pairs[:, None]
    return [
        *(part(x) for part in parts),
        *(x.abs(), -x, x.reciprocal(), x.floor(), x.ceil(), x.round(), x.sqrt(), x.exp(), x.log(), x.sin(), x.atan()),
        *(x.erf(), x.bool()),
        *(a**b, a.fmod(b), a.maximum(b), a.minimum(b), a == b, a < b, a >= b, x.clamp(-1, 2), x.nan_to_num(1, 2, 3)),
        *(x.logsumexp(2), x.softmax(2), x.log_softmax(2), x.amax(2), x.amin(2), x.argmax(2), x.argmin(2), x.sign()),
        *(x.sum(2), x.prod(2), x.cumsum(2), x.norm(dim=2), nn.functional.max_pool1d(x, 2, 1, 1), 1 / x.double()),
        1 / (x.nan_to_num(0, 0, 0) / 4).long(),
    ]


@pytest.mark.slow
def test_the_page_does_with_infinities_and_nan_what_torch_does(tmp_path):
    fractions = [(1, 0), (-1, 0), (0, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (5, 2), (-200, 1)]
    observations = np.zeros((len(fractions) ** 2, 112), np.float32)
    observations[:, [0, 2, 1, 3]] = [(*first, *second) for first in fractions for second in fractions]
    kinds = nn.ReLU, nn.LeakyReLU, nn.ELU, nn.CELU, nn.SELU, nn.Tanh, nn.Sigmoid, nn.Hardsigmoid, nn.Hardswish
    module = Module(beyond_numbers, nn.Softplus(), nn.SiLU(), *(kind() for kind in kinds))
    found = on_the_page(graph_of(lambda: module), observations, tmp_path)
    np.testing.assert_allclose(found, module(torch.from_numpy(observations)), rtol=2e-5, atol=2e-5)


def test_an_export_whose_steps_would_play_otherwise_is_refused():
    module = Module(lambda x, layer: (layer(x).double().abs() + 100).exp().log(), nn.Linear(112, 48))  # past float32
    with pytest.raises(InputError, match=r"disagrees with the original in 1,000 of 1,000 positions.*float32"):
        site(module)


@pytest.mark.slow
def test_those_graphs_use_every_operator_that_the_page_has():
    used = {node.op_type for name in NAMES for node in onnx.load_from_string(graph(name)).graph.node}
    assert {"If", *OPERATORS, *MOVERS, *page_functions()} - used == {"Address"}
    assert FUNCTIONS.keys() == page_functions()


@pytest.mark.parametrize(
    ("make", "named"),
    [
        (lambda: Module(lambda x: x.sort(1)[0]), "'TopK'. Replace"),
        (lambda: on((6, 4), lambda x, memory: memory(x)[0], nn.GRU(4, 4, batch_first=True)), "'GRU'"),
        (lambda: each((4, 6), nn.Upsample(scale_factor=2, mode="linear")), "'Resize' with mode='linear'"),
        (
            lambda: each((4, 6), Module(lambda x: nn.functional.max_pool1d(x, 2, return_indices=True))),
            "output number 2",
        ),
        (lambda: Module(lambda x: x.scatter(1, x[:, :1].long(), x[:, 1:2])), "'ScatterElements' with .* the position"),
        (lambda: Module(lambda x: x.scatter_add(1, torch.zeros_like(x).long(), x)), "with reduction='add'"),
        (lambda: Module(lambda x: x + torch.randn(112)), "'RandomNormal'"),
        (lambda: Module(lambda x: x.long() * (2**24 + 1)), "'Mul' with integers beyond"),
    ],
)
def test_what_the_page_lacks_is_refused_by_name(make, named):
    with pytest.raises(InputError, match=named):
        translated(graph_of(make), "scores")


def test_an_attribute_an_opset_and_a_size_that_the_page_lacks_are_refused():
    with pytest.raises(InputError, match="'CumSum' with reverse=1"):
        translated(
            written("one = Constant <value_int = 1> () scores = CumSum <reverse = 1> (observations, one)"), "scores"
        )
    with pytest.raises(InputError, match="opset 11"):
        translated(graph_of(nn.ReLU, 11), "scores")
    with pytest.raises(InputError, match="more than 16,777,216 numbers"):
        translated(graph_of(lambda: Module(lambda x: (x[:, :, None] * torch.ones(200_000)).sum(2))), "scores")


def test_only_the_steps_to_the_wanted_output_count():
    listing, _ = translated(written("values = Tan (observations) scores = Relu (observations)"), "scores")
    assert [step["do"] for step in json.loads(listing)["steps"]] == ["Relu"]
