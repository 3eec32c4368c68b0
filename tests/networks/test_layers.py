import numpy as np
import pytest

from rj_env.networks.layers import COLUMNS, apply_layer, apply_sparse_layer, packed, round_up


@pytest.mark.parametrize(("inputs", "outputs"), [(16, 1), (64, 64), (80, 96), (208, 130)])
@pytest.mark.parametrize("floor", [0.0, -np.inf])
def test_skipping_zeros_changes_no_bit(inputs, outputs, floor):
    random = np.random.default_rng(0)
    weight, bias = random.normal(size=(outputs, inputs)), random.normal(size=outputs)
    source = (random.normal(size=(8, inputs)) * (random.random((8, inputs)) < 0.4)).astype(np.float32)
    source[1], source[2] = 0, 1
    dense, sparse = np.zeros((2, 8, round_up(outputs, COLUMNS)), np.float32)
    for apply, target in ((apply_layer, dense), (apply_sparse_layer, sparse)):
        apply(packed((weight, bias), inputs), source.ravel(), target.ravel(), 8, inputs, floor)
    assert np.array_equal(dense, sparse)
    assert sparse[:, :outputs] == pytest.approx(np.maximum(source @ weight.T + bias, floor), abs=1e-4)
