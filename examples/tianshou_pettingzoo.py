"""Tianshou's DQN learns by playing itself in the PettingZoo environment.

Usage: pip install -r examples/tianshou-requirements.txt; python examples/tianshou_pettingzoo.py [STEPS]
"""

import logging
import sys

import numpy as np
import torch
from tianshou.algorithm import DQN, MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.utils.net.common import Net
from tianshou.utils.torch_utils import policy_within_training_step

import rj_env
from rj_env.envs.pettingzoo import env

STEPS = int(sys.argv[1]) if len(sys.argv) > 1 else 200_000
GAMES = 128


def new_game():
    return PettingZooEnv(env(reward="dense"))  # Tianshou finds the mask in the observation


logging.getLogger("tianshou.data.stats").setLevel(logging.ERROR)  # it warns of every return that has two sides
np.random.seed(0)  # noqa: NPY002 - Tianshou explores with NumPy's global generator
torch.manual_seed(0)
envs = DummyVectorEnv([new_game] * GAMES)
envs.seed(0)

network = Net(state_shape=112, action_shape=48, hidden_sizes=[128, 128])
policy = DiscreteQLearningPolicy(model=network, action_space=envs.action_space[0], eps_training=0.1)
# Tianshou keeps both sides' moves in one episode. Looking an even number of steps ahead reaches the same side's turn;
# an odd number would add the opponent's prospects to one's own.
dqn = DQN(policy=policy, optim=AdamOptimizerFactory(lr=2e-3), gamma=1, n_step_return_horizon=2, target_update_freq=200)
both_sides = MultiAgentOffPolicyAlgorithm(algorithms=[dqn, dqn], env=new_game())  # each sees from its own side
buffer = VectorReplayBuffer(100_000, GAMES)
collector = Collector(both_sides, envs, buffer, exploration_noise=True)
collector.reset()
with policy_within_training_step(both_sides.policy), policy_within_training_step(policy):
    for _ in range(0, STEPS, 8 * GAMES):
        collector.collect(n_step=8 * GAMES)
        for _ in range(16):
            both_sides.update(buffer, 512)


@torch.no_grad()
def tianshou_dqn(observations, masks):
    return policy(Batch(obs=Batch(obs=observations, mask=masks), info=Batch())).act


for opponent in ("random", "greedy"):
    print(rj_env.play_match(tianshou_dqn, opponent, remove_luck=False))
