"""The tables that set learners side by side, with three seeds of 500,000 steps for each row.

python benchmarks/learners.py departures
python benchmarks/learners.py rules
"""

import sys
import tempfile
from unittest import mock

import numpy as np

from rj_env import Bot, play_match
from rj_env.arena import measure_regret
from rj_env.bots.expectimax import exact_scores
from rj_env.game import arrays
from rj_env.game.families import codes_of
from rj_training.algorithms import pqn, train

SEEDS = (1, 2, 3)
QUIET = {"steps": 500_000, "checkpoint_seconds": 10**6, "curves": {"opponents": [], "points": 1, "games": 4}}

Settings = pqn.Settings


def with_pengs_return(settings, state):
    """`pqn`, with the return that followed a move taken as it came, whichever move that was."""
    usual = pqn.lambda_returns
    with mock.patch.object(pqn, "lambda_returns", lambda r, *rest: usual(r._replace(chosen_q=r.max_q), *rest)):
        yield from pqn.train(settings, state)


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


def lost_a_game(bot):
    return measure_regret(bot, 4000, dice=4, rules="held-out-v1").per_game


if __name__ == "__main__":
    if sys.argv[1] == "departures":
        for name in sys.argv[2:] or DEPARTURES:
            row(name, *DEPARTURES[name], lambda bot: play_match(bot, "expert", 4000, seed=1).margin)
    else:
        for name, bot in {"random": "random", "perfect for the published rules": PerfectForThePublishedRules()}.items():
            print(f"| {name} | {lost_a_game(bot):.2f} | |", flush=True)
        for name, changes in RULES.items():
            row(name, "pqn", {"dice": 4} | changes, lost_a_game)
