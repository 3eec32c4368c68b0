"""TorchRL's PPO with masks, on the native vector environment.

Usage: pip install torchrl; python examples/torchrl_masked.py [STEPS]
"""

import itertools
import sys

import gymnasium as gym
import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import GymWrapper, RewardScaling, TransformedEnv
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import rj_env
from rj_env.envs.wrappers import VectorMaskInObservation

STEPS = int(sys.argv[1]) if len(sys.argv) > 1 else 200_000
GAMES, ROLLOUT, BATCH, EPOCHS = 256, 16, 1024, 3

# TorchRL restarts finished games itself, so the environment must not.
games = gym.make_vec("rj_env/RoughJustice-v0", GAMES, opponent="greedy", reward="dense", autoreset_mode="Disabled")
env = GymWrapper(VectorMaskInObservation(games, "torchrl"), categorical_action_encoding=True)
env = TransformedEnv(env, RewardScaling(0, 0.05))
env.set_seed(0)
torch.manual_seed(0)

network = MLP(112, 48, num_cells=[128, 128], activation_class=torch.nn.ReLU)
critic = ValueOperator(MLP(112, 1, num_cells=[128, 128], activation_class=torch.nn.ReLU), ["observation"])
actor = ProbabilisticActor(
    TensorDictModule(network, ["observation"], ["logits"]),
    in_keys={"logits": "logits", "mask": "action_mask"},
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
advantage = GAE(gamma=1.0, lmbda=0.8, value_network=critic)
losses = ClipPPOLoss(actor, critic, normalize_advantage=True)
optimiser = torch.optim.Adam(losses.parameters(), 1.5e-3)

collector = Collector(env, actor, frames_per_batch=GAMES * ROLLOUT, auto_register_policy_transforms=False)
for rollout in itertools.islice(collector, STEPS // (GAMES * ROLLOUT)):
    with torch.no_grad():
        steps = advantage(rollout).reshape(-1)
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(steps)).split(BATCH):
            loss = losses(steps[rows])
            optimiser.zero_grad()
            (loss["loss_objective"] + loss["loss_critic"] + loss["loss_entropy"]).backward()
            optimiser.step()


@torch.no_grad()
def torchrl_ppo(observations, masks):
    return network(torch.as_tensor(observations)).masked_fill(~torch.as_tensor(masks), -torch.inf).argmax(dim=1).numpy()


for opponent in ("random", "greedy"):
    print(rj_env.play_match(torchrl_ppo, opponent, remove_luck=False))
