"""Stock MaskablePPO on the stock environment, scored in a match."""

import gymnasium as gym
from sb3_contrib import MaskablePPO

from rj_env import play_match

env = gym.make("rj_env/RoughJustice-v0", opponent="random", reward="dense")
model = MaskablePPO("MlpPolicy", env, gamma=1, n_steps=512, batch_size=128, learning_rate=2e-3, seed=0)
model.learn(4096)
print(play_match(model, "random"))
