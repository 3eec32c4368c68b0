"""PPO with action masks, in one file as CleanRL would write it. It trains on a task, and stores the run.

    python examples/cleanrl_ppo.py --task suite-v1 --seed 0 --out results/cleanrl_ppo
    rj compare results/cleanrl_ppo published-v3

`--help` lists the settings. Only `main` is particular to this project.
"""

import argparse
from dataclasses import dataclass, fields

import gymnasium as gym
import numpy as np
import torch
from torch import nn
from torch.distributions import Categorical

from rj_env.bots import PolicyBot, load_bot
from rj_env.tasks import SUITES, load_task


@dataclass
class Args:
    task: str = "suite-v1"  # a task, or a suite for all its tasks
    seed: int = 0
    out: str = "results/cleanrl_ppo"  # the entry is named after this folder
    opponent: str = "self"  # or a bot, such as greedy; a report marks a run against a trained level

    hidden: int = 128
    learning_rate: float = 1.5e-3  # decays linearly to 0
    num_envs: int = 128
    num_steps: int = 16  # in each environment, between two updates
    num_minibatches: int = 8
    update_epochs: int = 4
    gamma: float = 1.0  # the game is finite, and scored at its end
    gae_lambda: float = 0.8
    clip_coef: float = 0.2
    ent_coef: float = 0.01
    vf_coef: float = 0.5
    max_grad_norm: float = 0.5
    reward_scale: float = 0.05  # for rewards in points


def mlp(inputs, hidden, outputs, last_gain):
    layers = [nn.Linear(inputs, hidden), nn.Linear(hidden, hidden), nn.Linear(hidden, outputs)]
    for layer, gain in zip(layers, [2**0.5, 2**0.5, last_gain], strict=True):
        nn.init.orthogonal_(layer.weight, gain)
        nn.init.zeros_(layer.bias)
    return nn.Sequential(layers[0], nn.ReLU(), layers[1], nn.ReLU(), layers[2])


class Agent(nn.Module):
    def __init__(self, envs, hidden):
        super().__init__()
        (inputs,) = envs.single_observation_space.shape
        self.actor = mlp(inputs, hidden, int(envs.single_action_space.n), last_gain=0.01)
        self.critic = mlp(inputs, hidden, 1, last_gain=1.0)

    def policy(self, observations, masks):
        return Categorical(logits=self.actor(observations).masked_fill(~masks, -1e9), validate_args=False)

    def value(self, observations):
        return self.critic(observations).squeeze(-1)

    @torch.no_grad()
    def act(self, observations, masks):
        """From NumPy to NumPy, as an environment calls its opponent."""
        return self.policy(torch.as_tensor(observations), torch.as_tensor(masks)).sample().numpy()


def train(args, agent, envs, total_timesteps, reward_scale):
    optimizer = torch.optim.Adam(agent.parameters(), args.learning_rate, eps=1e-5)
    batch_size = args.num_envs * args.num_steps
    num_iterations = total_timesteps // batch_size  # whole batches only, so it stops just short of the budget

    shape = (args.num_steps, args.num_envs)
    observations = torch.zeros(shape + envs.single_observation_space.shape)
    masks = torch.zeros((*shape, envs.single_action_space.n), dtype=torch.bool)
    actions = torch.zeros(shape, dtype=torch.long)
    log_probs, values, rewards, dones, advantages = torch.zeros(5, *shape)

    # Environment i gets the seed plus i, so this keeps the games of two runs apart.
    observation, info = envs.reset(seed=args.seed * args.num_envs)
    for iteration in range(num_iterations):
        optimizer.param_groups[0]["lr"] = args.learning_rate * (1 - iteration / num_iterations)

        # Collect a batch. With same-step autoreset, every step is a real move.
        margins = []
        for step in range(args.num_steps):
            observations[step], masks[step] = torch.as_tensor(observation), torch.as_tensor(info["action_mask"])
            with torch.no_grad():
                policy, values[step] = agent.policy(observations[step], masks[step]), agent.value(observations[step])
                actions[step] = policy.sample()
                log_probs[step] = policy.log_prob(actions[step])
            observation, reward, terminated, truncated, info = envs.step(actions[step].numpy())
            rewards[step], dones[step] = torch.as_tensor(reward * reward_scale), torch.as_tensor(terminated | truncated)
            if "final_info" in info:
                margins.extend(info["final_info"]["margin"][info["_final_info"]])

        # Generalised advantage estimation.
        with torch.no_grad():
            next_value, next_advantage = agent.value(torch.as_tensor(observation)), 0
        for step in reversed(range(args.num_steps)):
            discount = args.gamma * (1 - dones[step])
            delta = rewards[step] + discount * next_value - values[step]
            advantages[step] = delta + discount * args.gae_lambda * next_advantage
            next_value, next_advantage = values[step], advantages[step]

        # Update the actor and the critic.
        batch = [each.flatten(0, 1) for each in (observations, masks, actions, log_probs, advantages, values)]
        for _ in range(args.update_epochs):
            for rows in torch.randperm(batch_size).chunk(args.num_minibatches):
                mb_observations, mb_masks, mb_actions, mb_log_probs, mb_advantages, mb_values = (b[rows] for b in batch)
                policy = agent.policy(mb_observations, mb_masks)
                ratio = (policy.log_prob(mb_actions) - mb_log_probs).exp()
                clipped = ratio.clamp(1 - args.clip_coef, 1 + args.clip_coef)
                normalised = (mb_advantages - mb_advantages.mean()) / (mb_advantages.std() + 1e-8)
                policy_loss = -torch.min(ratio * normalised, clipped * normalised).mean()
                value_loss = nn.functional.mse_loss(agent.value(mb_observations), mb_values + mb_advantages)
                loss = policy_loss + args.vf_coef * value_loss - args.ent_coef * policy.entropy().mean()

                optimizer.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(agent.parameters(), args.max_grad_norm)
                optimizer.step()

        if margins and (iteration + 1) % 25 == 0:
            print(f"global_step={(iteration + 1) * batch_size}, margin={np.mean(margins):.1f}", flush=True)


def main(args):
    for task in map(load_task, SUITES.get(args.task, [args.task])):
        with task.run(args.out, seed=args.seed) as run:
            torch.manual_seed(args.seed)
            envs = gym.make_vec("rj_env/RoughJustice-v0", args.num_envs, autoreset_mode="SameStep", **task.options)
            agent = Agent(envs, args.hidden)
            opponent = agent.act if args.opponent == "self" else args.opponent
            envs.set_opponent(load_bot(opponent, show_rules=task.options["show_rules"]))
            train(args, agent, envs, task.steps, 1.0 if task.options["reward"] == "win" else args.reward_scale)
            envs.close()
            # Any function from observations and masks to actions would do. Layers also leave a bot file.
            layers = [(layer.weight.detach().numpy(), layer.bias.detach().numpy()) for layer in agent.actor[::2]]
            print(task.name, run.submit(PolicyBot(layers, "relu")), sep="\n", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for field in fields(Args):
        option = "--" + field.name.replace("_", "-")
        parser.add_argument(option, type=field.type, default=field.default, help="default: %(default)s")
    torch.set_num_threads(1)  # the quickest for networks this small
    main(Args(**vars(parser.parse_args())))
