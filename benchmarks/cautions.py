"""How often an interval covers the truth, and how often it comes with a caution.

Each row plays one long match, draws short ones from its pairs, and takes the mean of the whole as the truth.
"""

import numpy as np

from rj_env import load_bot
from rj_env.arena import intervals
from rj_env.arena.luck import factors, luck_of
from rj_env.arena.pairs import Schedule
from rj_env.bots import Bot
from rj_env.bots.bot import evenly
from rj_env.game import arrays

SEED, DRAWS = 777, 1000


class Slipping(Bot):
    """Perfect play, but for one move in a hundred, which is random."""

    name = "slipping"

    def scores(self, positions):
        return load_bot("perfect").scores(positions)

    def probabilities(self, positions):
        return 0.99 * super().probabilities(positions) + 0.01 * evenly(arrays.masks(positions))


ROWS = [
    ("club", "perfect", 2, 12_000),
    ("novice", "expert", 2, 8000),
    ("club", "expert", 3, 6000),
    (Slipping(), "perfect", 3, 8000),
    (Slipping(), "perfect", 4, 8000),
    ("greedy", "random", 3, 8000),
    ("novice", "greedy", 6, 3000),
    ("club", "expert", "4..12", 2000),
    ("novice", "club", 12, 2000),
    ("club", "expert", 12, 2000),
]


def main():
    random = np.random.default_rng(SEED)
    print("covered, covered or cautioned, cautioned")
    for first, second, dice, pairs in ROWS:
        first, second = load_bot(first), load_bot(second)
        played = [(games.margins, luck_of(games)) for games in Schedule(first, second, pairs, dice, SEED).play()]
        margins, luck = np.concatenate(played, axis=1).reshape(2, -1, 2).mean(axis=2)
        luck -= luck.mean()
        cells = []
        for games in (40, 200, 2000):
            chosen = random.integers(pairs, size=(DRAWS, games // 2))
            matches = [margins[rows] - factors(margins[rows, None], luck[rows, None]) * luck[rows] for rows in chosen]
            covered = np.array([low <= margins.mean() <= high for _, low, high in map(intervals.student, matches)])
            cautioned = np.array([intervals.may_be_too_narrow(samples) for samples in matches])
            cells.append(
                f"{games} games: {covered.mean():.1%}, {np.mean(covered | cautioned):.1%}, {cautioned.mean():.1%}"
            )
        print(f"{first.name} against {second.name}, {dice} dice |", " | ".join(cells), flush=True)


if __name__ == "__main__":
    main()
