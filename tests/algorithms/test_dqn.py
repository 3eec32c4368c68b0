import numpy as np
import torch

from rj_training.algorithms.dqn import WithMasks
from rj_training.networks import mlp
from rj_training.sb3 import RoughJusticeVecEnv
from rj_training.sb3.internals import MaskedDQN, MaskedQPolicy


def test_acting_exploring_and_the_target_see_only_legal_moves():
    env = WithMasks(RoughJusticeVecEnv(16, illegal="raise", dice=3, max_rolls=3))
    network = mlp.MLP([8])
    given = {"network": network, "optimiser": torch.optim.Adam(network.parameters())}
    model = MaskedDQN(
        MaskedQPolicy, env, policy_kwargs=given, buffer_size=1000, learning_starts=0, exploration_final_eps=0.5, seed=0
    )
    model.exploration_rate = 1
    model.learn(960)  # an illegal move would raise
    following = model.replay_buffer.sample(500).next_observations
    masks, values = following[:, 112:].bool(), model.q_net_target(following)
    assert masks.any(dim=1).all() and masks[torch.arange(500), values.argmax(dim=1)].all()
    assert not masks[torch.arange(500), model.q_net_target.network(following[:, :112].float())[0].argmax(dim=1)].all()
    assert len(np.unique(model.replay_buffer.actions)) > 30
