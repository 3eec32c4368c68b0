"""RLlib's PPO with its own action-masking module.

The loop joins RLlib's runner and learner in this process. `config.build_algo()` would start a Ray cluster, which asks
cloud metadata services where it runs, even with usage statistics off.

Usage: pip install -r examples/rllib-requirements.txt; python examples/rllib_masked.py [STEPS]
"""

import sys

import gymnasium as gym
import torch
from gymnasium.wrappers import TransformReward
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner
from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule
from ray.tune.registry import register_env

import rj_env
from rj_env.envs.wrappers import MaskInObservation

STEPS = int(sys.argv[1]) if len(sys.argv) > 1 else 200_000
STEPS_A_ROUND = 4096


def new_game(env_config):
    env = gym.make("rj_env:rj_env/RoughJustice-v0", opponent="greedy", reward="dense")
    return MaskInObservation(TransformReward(env, lambda points: points / 20), "rllib")


register_env("rough_justice", new_game)
layers = {"fcnet_hiddens": [128, 128], "fcnet_activation": "relu", "vf_share_layers": False}
config = (
    PPOConfig()
    .environment("rough_justice")
    .env_runners(num_env_runners=0, num_envs_per_env_runner=64)
    .rl_module(rl_module_spec=RLModuleSpec(ActionMaskingTorchRLModule, model_config=layers))
    .training(gamma=1, lambda_=0.8, lr=1.5e-3, entropy_coeff=0.01, use_kl_loss=False, clip_param=0.2, grad_clip=0.5)
    .debugging(seed=0)
)
runner = SingleAgentEnvRunner(config=config)
learners = config.build_learner_group(spaces=runner.get_spaces())
runner.set_state({"rl_module": learners.get_weights()})
for done in range(0, STEPS, STEPS_A_ROUND):
    episodes = runner.sample(num_timesteps=STEPS_A_ROUND)
    timesteps = {"num_env_steps_sampled_lifetime": done}
    learners.update(
        episodes=episodes, timesteps=timesteps, num_epochs=3, minibatch_size=512, shuffle_batch_per_epoch=True
    )
    runner.set_state({"rl_module": learners.get_weights()})


@torch.no_grad()
def rllib_ppo(observations, masks):
    batch = {"obs": {"observations": torch.as_tensor(observations), "action_mask": torch.as_tensor(masks).float()}}
    return runner.module.forward_inference(batch)["action_dist_inputs"].argmax(dim=1).numpy()


for opponent in ("random", "greedy"):
    print(rj_env.play_match(rllib_ppo, opponent, remove_luck=False))
