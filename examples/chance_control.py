"""A game of chance as a control: picking the best of 20 seeds finds skill where there can be none.

Usage: python examples/chance_control.py [EXPERIMENTS]
"""

import sys

from rj_env.chance_games import new_game, simulate

SEEDS, GAMES = 20, 100
experiments = int(sys.argv[1]) if len(sys.argv) > 1 else 100

game = new_game("help-a-neighbor", players=2)
known = game.odds().rewards[0]

# Each seed stands for a trained agent in seat 0, evaluated on its own games. All are equally good: nobody has a choice.
runs = [simulate(game, GAMES, seed).rewards[0] for seed in range(experiments * SEEDS)]
best = [max(runs[first : first + SEEDS], key=lambda run: run.mean) for first in range(0, len(runs), SEEDS)]

print(f"{game}. Seat 0's known reward: {known:.3f}")
print(f"{experiments} experiments, each of {SEEDS} seeds with {GAMES} games a seed\n")
print(f"{'':12}{'mean reward':>13}{'above known':>13}{'interval above':>16}{'interval covers':>17}")
for label, chosen in (("every seed", runs), (f"best of {SEEDS}", best)):
    mean = sum(run.mean for run in chosen) / len(chosen)
    above = sum(run.mean > known for run in chosen) / len(chosen)
    significant = sum(run.low > known for run in chosen) / len(chosen)
    covered = sum(run.low <= known <= run.high for run in chosen) / len(chosen)
    print(f"{label:12}{mean:13.3f}{above:13.1%}{significant:16.1%}{covered:17.1%}")
print("\nThe 95% interval keeps its word for a seed chosen beforehand, and not for one chosen by its result.")
