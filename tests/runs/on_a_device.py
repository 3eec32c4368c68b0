"""Trains on the pretend device, stops, resumes, and prints the name of each learner that ends as an unbroken run."""

import contextlib
import itertools
import sys
from pathlib import Path

import torch
from torch import nn

from rj_training import runs
from rj_training.algorithms import train
from tests import pretend_gpu
from tests.runs.players import linear
from tests.small_runs import SMALL, stop_at


class WithPlainTensor(nn.Module):
    """It has dropout, and a table on the device that is neither a parameter nor a buffer."""

    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(112, 16), nn.Dropout(), nn.Linear(16, 49))
        self.table = torch.linspace(0, 1, 112).to(pretend_gpu.DEVICE)

    def forward(self, observations):
        outputs = self.layers(observations + self.table)
        return outputs[:, :48], outputs[:, 48]


def draws_on_the_device(settings, state):
    for steps in itertools.count(state["steps"] if state else 0, 64):
        drawn = torch.empty(1, device=settings.device).uniform_().item()
        yield runs.Progress(steps, linear(-1), {"drawn": drawn}, lambda steps=steps: {"steps": steps})


def outcome(folder):
    return (folder / "bot.safetensors").read_bytes(), [point | {"seconds": 0} for point in runs.read_curves(folder)]


if __name__ == "__main__":
    own = {"algorithm": draws_on_the_device, "dice": 3, "curves": SMALL["td"]["curves"]}
    for name, config in (SMALL | {"own": own}).items():
        config = config | {"device": pretend_gpu.NAME, "steps": 192, "checkpoint_seconds": 1000}
        config |= {} if name in ("td", "pqn_recurrent", "own") else {"network": WithPlainTensor}
        whole, broken = Path(sys.argv[1], name, "whole"), Path(sys.argv[1], name, "broken")
        pretend_gpu.USED.clear()
        train(config, whole)
        with contextlib.suppress(KeyboardInterrupt):
            train(config, broken, watch=stop_at(64))
        train(config, broken, resume=True)
        least = {"own": 1, "td": 3}.get(name, 20)  # td only keeps its weights there
        if outcome(whole) == outcome(broken) and len(pretend_gpu.USED) > least:
            print(name)
