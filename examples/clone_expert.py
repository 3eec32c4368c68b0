"""Behaviour cloning: a network learns `expert`'s moves from a Minari dataset, which is written first if it is missing.

Usage: pip install ".[minari]"; python examples/clone_expert.py [GAMES]
"""

import sys

import minari
import numpy as np
import torch
from torch import nn

import rj_env
from rj_env.envs.minari import write_dataset

GAMES = int(sys.argv[1]) if len(sys.argv) > 1 else 5000
DATASET, EPOCHS, BATCH = f"rough-justice/expert-{GAMES}-v0", 10, 256

if DATASET not in minari.list_local_datasets():
    write_dataset("expert", DATASET, GAMES, seed=1)
# An episode has one more observation and mask than it has actions.
episodes = [(e.observations[:-1], e.infos["action_mask"][:-1] > 0, e.actions) for e in minari.load_dataset(DATASET)]
observations, masks, actions = (torch.as_tensor(np.concatenate(column)) for column in zip(*episodes, strict=True))

torch.manual_seed(0)
network = nn.Sequential(nn.Linear(112, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 48))
optimiser = torch.optim.Adam(network.parameters())


def scores(observations, masks):
    return network(observations).masked_fill(~masks, -1e9)


for epoch in range(EPOCHS):
    optimiser.param_groups[0]["lr"] = 3e-3 * (1 - epoch / EPOCHS)
    for rows in torch.randperm(len(actions)).split(BATCH):
        optimiser.zero_grad()
        nn.functional.cross_entropy(scores(observations[rows], masks[rows]), actions[rows]).backward()
        optimiser.step()


@torch.no_grad()
def clone(observations, masks):
    return scores(torch.as_tensor(observations), torch.as_tensor(masks)).argmax(dim=1).numpy()


for opponent in ("random", "greedy", "expert"):
    print(rj_env.play_match(clone, opponent, remove_luck=False))
