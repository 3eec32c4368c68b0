"""A policy of your own, as an environment's opponent and in a match."""

import gymnasium as gym
import numpy as np

from rj_env import play_match

KIND, DIE, FACE = np.unravel_index(np.arange(48), (4, 2, 6))
LIKING = (FACE + 1) * (DIE == 0) * (KIND != 3) + 1  # put up the highest die of one's own


def highest_first(observations, masks):
    """Takes float32 [n, 112] and bool [n, 48], and returns n actions."""
    return (masks * LIKING).argmax(axis=1)


if __name__ == "__main__":
    envs = gym.make_vec("rj_env/RoughJustice-v0", 1024, opponent=highest_first)
    observations, info = envs.reset(seed=0)
    for _ in range(100):
        observations, rewards, terminated, truncated, info = envs.step(highest_first(observations, info["action_mask"]))
    print(play_match(highest_first, "random"))
