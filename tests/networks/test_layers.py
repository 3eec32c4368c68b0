import numpy as np
import pytest

from rj_env.networks.layers import COLUMNS, apply_sparse_layer, packed, round_up


@pytest.mark.parametrize(("inputs", "outputs"), [(16, 1), (64, 64), (80, 96), (208, 130)])
@pytest.mark.parametrize("floor", [0.0, -np.inf])
def test_skipping_zeros_gives_the_product(inputs, outputs, floor):
    random = np.random.default_rng(0)
    weight, bias = random.normal(size=(outputs, inputs)), random.normal(size=outputs)
    source = (random.normal(size=(8, inputs)) * (random.random((8, inputs)) < 0.4)).astype(np.float32)
    source[1], source[2] = 0, 1
    sparse = np.zeros((8, round_up(outputs, COLUMNS)), np.float32)
    apply_sparse_layer(packed((weight, bias), inputs), source.ravel(), sparse.ravel(), 8, inputs, floor)
    assert sparse[:, :outputs] == pytest.approx(np.maximum(source @ weight.T + bias, floor), abs=1e-4)
