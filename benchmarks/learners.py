"""Learners side by side, with three seeds of 500,000 steps for each row, or for `adapt` a million.

python benchmarks/learners.py departures
python benchmarks/learners.py rules
python benchmarks/learners.py adapt
"""

import sys
import tempfile
import time
from unittest import mock

import numpy as np

from rj_env import Bot, play_match
from rj_env.arena import measure_regret
from rj_env.bots.expectimax import exact_scores
from rj_env.game import arrays
from rj_env.game.families import codes_of
from rj_env.tasks import load_task
from rj_training.algorithms import pqn, pqn_recurrent, train

SEEDS = (1, 2, 3)
QUIET = {"steps": 500_000, "checkpoint_seconds": 10**6, "curves": {"opponents": [], "points": 1, "games": 4}}

Settings = pqn.Settings


def with_pengs_return(settings, state):
    """`pqn`, with the return that followed a move taken as it came, whichever move that was."""
    usual = pqn.lambda_returns
    with mock.patch.object(pqn, "lambda_returns", lambda r, *rest: usual(r._replace(chosen_q=r.max_q), *rest)):
        yield from pqn.train(settings, state)


def with_its_memory_cut(settings, state):
    """`pqn_recurrent`, which forgets at every turn, in learning and in play."""
    usual = pqn_recurrent.RecurrentFaces.unroll

    def unroll(network, observations, rewards, new_games, new_series, states):
        return usual(network, observations, 0 * rewards, new_games, 1 + 0 * new_series, states)

    with mock.patch.object(pqn_recurrent.RecurrentFaces, "unroll", unroll):
        yield from pqn_recurrent.train(pqn_recurrent.Settings(**settings.model_dump(include=ADAPT_KEYS)), state)


ADAPT_KEYS = {"seed", "steps", "dice", "rules", "series"}
ADAPT = {
    "pqn_recurrent": ("pqn_recurrent", {}),
    "with its memory cut": ("pqn_recurrent", {"algorithm": with_its_memory_cut}),
    "pqn": ("pqn", {}),
    "pqn, shown the rules": ("pqn", {"show_rules": True}),
}
DEPARTURES = {
    "pqn": ("pqn", {}),
    "with mlp": ("pqn", {"network": "mlp"}),
    "with RAdam": ("pqn", {"optimiser": "radam"}),
    "with Peng's return": ("pqn", {"algorithm": with_pengs_return}),
    "with ε-greedy moves": ("pqn", {"temperature": 0, "random_moves": 0.05}),
    "with one λ": ("pqn", {"roll_trace": 0.9}),
    "pqn_original": ("pqn_original", {}),
    "without LayerNorm": ("pqn_original", {"layer_norm": False}),
    "ppo_two_seat": ("ppo_two_seat", {}),
}
RULES = {
    "pqn, published rules": {},
    "pqn, family-v1 hidden": {"rules": "family-v1"},
    "pqn, family-v1 shown": {"rules": "family-v1", "show_rules": True},
}


class PerfectForThePublishedRules(Bot):
    """Of the legal moves, it plays the one that would be best if the rules were the published ones."""

    def scores(self, positions):
        published = positions.copy()
        codes_of(published)[:] = 0
        return np.where(arrays.masks(positions), exact_scores(published), -np.inf)


def row(name, preset, changes, measure):
    figures = []
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as out:
            figures.append(measure(train(preset, out, QUIET | changes | {"seed": seed})))
    print(f"| {name} | {np.mean(figures):.2f} | {', '.join(f'{each:.2f}' for each in figures)} |", flush=True)


def adapt_row(name, seed):
    """The points lost in each game of a series, in games three to five, and the CPU time of the rounds."""
    task, (preset, changes), clock = load_task("adapt"), ADAPT[name], {}
    values = QUIET | task.options | {"steps": task.steps, "seed": seed} | changes
    with tempfile.TemporaryDirectory() as out:
        bot = train(preset, out, values, watch=lambda steps, *_: clock.update({steps: time.process_time()}))
    *_, steps, _ = clock  # the last round also scores and saves
    lost, seconds = task.score(bot).by_game, (clock[steps] - clock[0]) * task.steps / steps
    figures = " | ".join(f"{each:.2f}" for each in (*lost, np.mean(lost[2:])))
    print(f"| {name} | {seed} | {figures} | {seconds:.0f} s |", flush=True)


def lost_a_game(bot):
    return measure_regret(bot, 4000, dice=4, rules="held-out-v1").per_game


if __name__ == "__main__":
    if sys.argv[1] == "departures":
        for name in sys.argv[2:] or DEPARTURES:
            row(name, *DEPARTURES[name], lambda bot: play_match(bot, "expert", 4000, seed=1).margin)
    elif sys.argv[1] == "adapt":
        for name in sys.argv[2:] or ADAPT:
            for seed in range(3 if name == "pqn_recurrent" else 1):
                adapt_row(name, seed)
    else:
        for name, bot in {"random": "random", "perfect for the published rules": PerfectForThePublishedRules()}.items():
            print(f"| {name} | {lost_a_game(bot):.2f} | |", flush=True)
        for name, changes in RULES.items():
            row(name, "pqn", {"dice": 4} | changes, lost_a_game)
