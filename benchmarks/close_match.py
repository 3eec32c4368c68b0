"""A match between two slow bots that are nearly equal: python benchmarks/close_match.py BOT OPPONENT GAMES JUDGE

It plays the games of `rj eval --seed 1`, and takes out the luck twice: as usual, and by the best move's score of a
JUDGE that searches. Both are unbiased. The judge knows better what a roll was worth, so its interval is narrower.
"""

import sys

import numpy as np

from rj_env import load_bot
from rj_env.arena import intervals
from rj_env.arena.luck import luck_of
from rj_env.arena.match import Examiner, play_match


def main(bot, opponent, games, judge, seed="1"):
    judging = load_bot(judge)

    def without_luck(played):
        return played.margins - luck_of(played, lambda positions: judging.scores(positions).max(axis=1))

    match = play_match(bot, opponent, int(games), 12, int(seed), _examiner=Examiner(judging, without_luck))
    pairs = np.concatenate(match.examined).reshape(-1, 2).mean(axis=1)
    print(match)
    print("By {}: {:+.2f} ({:+.2f} to {:+.2f})".format(judge, *intervals.student(pairs)))
    if intervals.may_be_too_narrow(pairs):
        print("That interval may be too narrow: a few pairs of games make up its variance.")


if __name__ == "__main__":
    main(*sys.argv[1:])
