"""OpenSpiel's Monte Carlo tree search, scored against the ladder.

Usage: pip install ".[openspiel]"; python examples/openspiel_mcts.py [SIMULATIONS [GAMES [OPPONENT ...]]]
"""

import sys

import pyspiel

import rj_env
from rj_env.envs.openspiel import from_openspiel

SIMULATIONS = int(sys.argv[1]) if len(sys.argv) > 1 else 100
GAMES = int(sys.argv[2]) if len(sys.argv) > 2 else 60
OPPONENTS = sys.argv[3:] or ["random", "greedy", "novice", "club", "expert"]
EXPLORATION = 20  # in points, like the returns


def mcts(game, player, seed):
    rollouts = pyspiel.RandomRolloutEvaluator(1, seed)
    return pyspiel.MCTSBot(game, rollouts, EXPLORATION, SIMULATIONS, 1000, solve=False, seed=seed, verbose=False)


bot = from_openspiel(mcts, f"mcts-{SIMULATIONS}")
for opponent in OPPONENTS:
    print(rj_env.play_match(bot, opponent, GAMES, remove_luck=False), flush=True)
