"""PSRO: train a best response to the population's Nash mixture, add it, and repeat. Then self-play, for as long.

python examples/psro.py runs/psro [SEED] [ITERATIONS] [STEPS AN ITERATION] [DICE]
"""

import sys
from pathlib import Path

from rj_env import Pool
from rj_env.arena import best_response, play_tournament
from rj_training.algorithms import train


def main(out, seed=0, iterations=6, steps=40_960, dice=3):
    def pqn(name, **settings):
        """Trains a run, and returns its folder, which names its bot."""
        train("pqn", out / name, {"dice": dice, "curves": {"points": 1, "games": 4, "opponents": []}} | settings)
        return str(out / name)

    population, mixture, tournament = ["random"], {"random": 1.0}, None
    for iteration in range(iterations):
        response = pqn(
            f"response-{iteration + 1}",
            opponents=list(mixture),
            opponent_weights=list(mixture.values()),
            start_from=population[-1] if iteration else None,
            steps=steps,
            seed=1000 * seed + iteration,
        )
        population.append(response)
        # Only the new row of the payoff matrix is played.
        tournament = play_tournament(population, dice=dice, seed=seed, anchor=None, earlier=tournament)
        mixture = {bot: float(weight) for bot, weight in zip(population, tournament.nash, strict=True) if weight > 0}
        print(f"Iteration {iteration + 1}: {Pool(mixture).name}", flush=True)
    print(tournament)

    self_play = pqn("self-play", steps=iterations * steps, seed=1000 * seed)
    for name, bot in ("PSRO's mixture", Pool(mixture)), ("self-play", self_play):
        print(f"Exploitability of {name}: {best_response(bot, dice).margin:.3f} points a game", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
