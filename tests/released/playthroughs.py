"""Seeded play, as plain data that can be stored and compared."""

import functools
import importlib
import zlib

import gymnasium as gym
import numpy as np

from rj_env import Position, load_bot, play_match
from rj_env.chance_games import GAMES
from rj_env.envs import TwoSeatBatch, chance_pettingzoo, pettingzoo
from rj_env.game import arrays

ID = "rj_env/RoughJustice-v0"
STEPS = 60
POSITIONS = ["wb,-,-,w,-,wbwb/-,b,-,-,-,bb 11223556/133446 w", "-,ww,-,-,wb,-/bw,-,-,-,-,bbw 25/136 b"]


def digest(*arrays):
    return f"{zlib.crc32(b''.join(np.asarray(array, '<f4').tobytes() for array in arrays)):08x}"


def some_legal(masks, step):
    """Varied, and free of any random generator."""
    return (np.asarray(masks) * ((np.arange(np.shape(masks)[-1]) * 17 + step * 29) % 48 + 1)).argmax(axis=-1)


def single(name, **options):
    env, lines = gym.make(name, **options), []
    observation, info = env.reset(seed=1)
    for step in range(STEPS):
        mask = info.get("action_mask", [1])
        seen, action = digest(observation, mask), int(some_legal(mask, step))
        observation, reward, terminated, truncated, info = env.step(action)
        lines.append(f"{seen} {action} {reward:g}")
        if terminated or truncated:
            lines.append(f"{digest(observation)} {terminated} {truncated}")
            observation, info = env.reset()
    return lines


def vector(**options):
    envs, lines = gym.make_vec(ID, 5, **options), []
    _, info = envs.reset(seed=1)
    for step in range(STEPS):
        *arrays, info = envs.step(some_legal(info["action_mask"], step))
        lines.append(digest(*arrays, info["action_mask"]))
    return lines


def two_seat():
    batch, lines = TwoSeatBatch(5), []
    output = batch.reset(seed=1)
    for step in range(STEPS):
        output = batch.step(some_legal(output[1], step))
        lines.append(digest(*output))
    return lines


def turn_by_turn(make):
    env, lines = make(), []
    env.reset(seed=1)
    for step, agent in enumerate(env.agent_iter(STEPS)):
        seen, reward, terminated, truncated, _ = env.last()
        parts = (seen["observation"], seen["action_mask"]) if isinstance(seen, dict) else (seen, [1])
        lines.append(f"{agent} {digest(*parts)} {reward:g} {terminated} {truncated}")
        env.step(None if terminated or truncated else int(some_legal(parts[1], step)))
    return lines


def open_spiel():
    importlib.import_module("rj_env.envs.openspiel")
    state, lines = importlib.import_module("pyspiel").load_game("rough_justice(dice=6)").new_initial_state(), []
    while not state.is_terminal():
        actions = state.legal_actions()
        seen = "chance" if state.is_chance_node() else digest(state.observation_tensor(), actions)
        state.apply_action(actions[len(lines) * 29 % len(actions)])
        lines.append(seen)
    return [*lines, " ".join(f"{value:g}" for value in state.returns())]


def level(name, dice):
    return play_match(name, "greedy-v1", 4, dice, seed=1).final_margins.ravel().tolist()


def scores(name):
    """For a bot with a memory, those of a series' first turn."""
    bot = load_bot(name)
    if bot.has_memory:
        observations, count = arrays.observe(arrays.pack(POSITIONS)), len(POSITIONS)
        states = np.tile(bot.first_state, (count, 1))
        return (
            bot.network.run(observations, np.zeros(count, np.float32), np.ones(count, bool), states)[0].ravel().tolist()
        )
    return [score for text in POSITIONS for score in bot.analyse(Position.parse(text)).values()]


PLAYTHROUGHS = {
    name: functools.partial(play, *arguments, **options)
    for name, play, arguments, options in [
        *((f"gym {reward}", single, [ID], {"reward": reward}) for reward in ("margin", "dense", "win")),
        ("gym greedy", single, [ID], {"opponent": "greedy-v1", "dice": 5, "max_rolls": 2}),
        ("gym expert", single, [ID], {"opponent": "expert-v1", "seat": "second"}),
        *((f"vector {mode}", vector, [], {"autoreset_mode": mode}) for mode in ("NextStep", "SameStep")),
        ("gym other rules", single, [ID], {"dice": 5, "rules": "bonus0-height3-points654321", "reward": "dense"}),
        *(
            (f"vector {family}", vector, [], {"dice": 4, "rules": family, "show_rules": True})
            for family in ("family-v1", "held-out-v1")
        ),
        ("gym series", single, [ID], {"dice": 3, "rules": "family-v1", "series": 3, "reward": "dense"}),
        ("vector series", vector, [], {"dice": 3, "rules": "family-v1", "series": 3}),
        ("two seats", two_seat, [], {}),
        ("pettingzoo", turn_by_turn, [pettingzoo.env], {}),
        ("openspiel", open_spiel, [], {}),
        *((f"gym {game}", single, [f"rj_env/{game.title().replace('-', '')}-v0"], {}) for game in GAMES),
        *((f"pettingzoo {game}", turn_by_turn, [functools.partial(chance_pettingzoo.env, game)], {}) for game in GAMES),
        *((f"{name}-v1", level, [f"{name}-v1", 12], {}) for name in ("random", "greedy", "novice", "club", "expert")),
        *((name, level, [name, 12], {}) for name in ("master-v1", "expert-v2", "master-v2")),
        ("perfect-v1", level, ["perfect-v1", 3], {}),
    ]
}
