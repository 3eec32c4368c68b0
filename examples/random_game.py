"""One game of random moves against greedy, drawn in the terminal."""

import gymnasium as gym

import rj_env  # noqa: F401 - registers the environment

env = gym.make("rj_env/RoughJustice-v0", opponent="greedy", render_mode="human")
env.action_space.seed(0)
observation, info = env.reset(seed=0)
terminated = truncated = False
while not (terminated or truncated):
    action = env.action_space.sample(info["action_mask"])
    observation, reward, terminated, truncated, info = env.step(action)
print("The learner's margin:", info["margin"])
