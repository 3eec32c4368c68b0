"""`td`'s compiled updates, against torch's own gradients and optimisers."""

import copy

import numpy as np
import pytest
import torch
from torch import nn

from rj_env.networks.rows_games import self_play
from rj_training.networks import Muon
from rj_training.networks.rows import Rows
from rj_training.networks.rows_trainer import RowsTrainer

PLAYING = {"dice": "3..14", "other_sizes": 0, "other_dice": [], "trace": 0.7, "random_moves": 0.2, "temperature": 1}
OPTIMISERS = {
    "muon": Muon,
    "adam": lambda network, **options: torch.optim.Adam(network.parameters(), **options),
    "radam": lambda network, **options: torch.optim.RAdam(network.parameters(), **options),
}


def plain_rows(network):
    def with_shared(own, shared):
        return own + (network.by_face @ shared.flatten(1)).view_as(own)

    joint = with_shared(network.joint, network.joint_shared) + with_shared(network.pair, network.pair_shared)
    totals = network.totals + network.own_total + network.others_total
    return torch.cat(
        [each.flatten(0, -2) for each in (joint, with_shared(network.loose, network.loose_shared), totals)]
    )


def plain_error(network, examples):
    picks, margins, targets = (torch.tensor(each.astype(np.float32)) for each in examples)
    outputs = network.head(plain_rows(network)[picks.long()].sum(dim=1))
    values = (outputs[:, 0] + outputs[:, 1] * margins / 10).tanh() if network.for_win else outputs[:, 0]
    return nn.functional.mse_loss(values, targets / network.output_scale)


@pytest.mark.parametrize(
    ("name", "hidden", "objective"),
    [("muon", [40, 20, 36], "margin"), ("muon", [16, 16], "win"), ("adam", [5], "win"), ("radam", [8, 3], "margin")],
)
def test_it_takes_the_steps_that_torch_would(name, hidden, objective):
    torch.manual_seed(0)
    ours = Rows(hidden, objective)
    first, theirs = copy.deepcopy(ours), copy.deepcopy(ours)
    # With the usual epsilon, Adam takes a whole step along a gradient that is only rounding.
    optimisers = [OPTIMISERS[name](each, lr=1e-3, betas=(0.8, 0.9), eps=1e-5) for each in (ours, theirs)]
    trainer = RowsTrainer(ours, optimisers[0])
    examples = self_play(trainer.quantised(), 8 * 601 + 7, 0, **PLAYING)
    error = trainer.fit(examples, 601)
    trainer.write_back()

    errors = []
    for start in range(0, len(examples.targets), 601):
        optimisers[1].zero_grad()
        errors.append(plain_error(theirs, examples.at(slice(start, start + 601))))
        errors[-1].backward()
        optimisers[1].step()
    assert error == pytest.approx(torch.stack(errors).mean().item() * ours.output_scale**2, rel=1e-3)
    for before, mine, expected in zip(first.parameters(), ours.parameters(), theirs.parameters(), strict=True):
        assert (mine - expected).norm() < 0.02 * (expected - before).norm()
        for key, average in optimisers[1].state[expected].items():
            assert (optimisers[0].state[mine][key] - average).norm() < 0.02 * average.norm()
    assert np.allclose(trainer.frozen().rows, plain_rows(ours).numpy(force=True), rtol=1e-3, atol=1e-6)
