import torch
from torch import nn

from rj_training.networks.muon import RATE, Muon, orthogonalised


def test_singular_values_come_near_to_one_and_directions_stay():
    matrices = torch.randn(3, 16, 40, generator=torch.Generator().manual_seed(0)) * torch.linspace(1, 8, 16)[:, None]
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    in_those_directions = left.mT @ orthogonalised(matrices) @ right.mT
    values = in_those_directions.diagonal(dim1=1, dim2=2)
    assert values.min() > 0.6 and values.max() < 1.3
    assert torch.allclose(in_those_directions, values.diag_embed(), atol=1e-3)


def test_inner_matrices_take_muons_step_and_the_rest_adams():
    torch.manual_seed(0)
    module = nn.Sequential(nn.Embedding(20, 32), nn.Linear(32, 16), nn.Tanh(), nn.Linear(16, 8))
    before = [weight.clone() for weight in module.parameters()]
    (module(torch.arange(20)) * torch.randn(20, 8)).sum().backward()
    Muon(module, lr=0.01).step()
    embedding, inner, *rest = (after - weight for after, weight in zip(module.parameters(), before, strict=True))
    assert 0.7 < torch.linalg.matrix_norm(inner, 2) / (RATE * 0.01) < 1.3
    assert all(torch.allclose(step.abs(), torch.tensor(0.01), atol=1e-4) for step in (embedding, *rest))


def test_a_faded_momentum_gives_no_step_so_that_no_product_is_denormal():
    matrices = torch.randn(1, 32, 48, generator=torch.Generator().manual_seed(0))
    matrices[:, :8] *= 1e-12
    matrices[:, 8:12] *= 1e-5
    steps = orthogonalised(matrices)
    assert not steps[:, :8].any() and steps[:, 8:].all()
