"""Measures the ends of the scale of a suite or a task. All of suite-v1 takes about 35 minutes on one core.

python tools/measure_references.py adapt-v1 adapt-v1.json
"""

import argparse
import functools
import json
from pathlib import Path

import numpy as np

from rj_env import load_bot, play_match
from rj_env.arena import intervals, measure_regret
from rj_env.arena.luck import luck_of
from rj_env.arena.match import Examiner
from rj_env.files import write_whole
from rj_env.tasks.loading import BEST_KNOWN, read_tasks
from rj_env.tasks.task import EXPERT

SEED = 1
RANDOM_GAMES = 20_000  # or series
BEST_GAMES = {12: 1600, 18: 800}
# It takes the luck out of the few games that a search has time for. That leaves the mean unbiased, whoever judges.
JUDGE = "expert-v2@simulations=32@exact=6"


def measured(value, low, high, games):
    return {"value": round(value, 4), "low": round(low, 4), "high": round(high, 4), "games": games, "seed": SEED}


@functools.cache
def margins(dice):
    judge = load_bot(JUDGE)

    def without_luck(played):
        return played.margins - luck_of(played, lambda positions: judge.scores(positions).max(axis=1))

    examiner = Examiner(judge, without_luck)
    best = play_match(BEST_KNOWN, EXPERT, BEST_GAMES[dice], dice, SEED, remove_luck=False, _examiner=examiner)
    pairs = np.concatenate(best.examined).reshape(-1, 2).mean(axis=1)
    match = play_match("random-v1", EXPERT, RANDOM_GAMES, dice, SEED)
    return {
        "random-v1": measured(match.margin, match.low, match.high, match.games),
        BEST_KNOWN: measured(*intervals.student(pairs), best.games),
    }


def references(task):
    if not task.objective:
        return margins(task.scored_on.dice)
    terms = dict(task.scored_on) | {"objective": task.objective, "series": task.series}
    lost = measure_regret("random-v1", RANDOM_GAMES * task.series, seed=SEED, **terms)
    return {"random-v1": measured(lost.per_game, lost.per_game_low, lost.per_game_high, lost.games)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", help="the name of a suite or a task")
    parser.add_argument("out", type=Path, help="a new file, for rj_env/tasks")
    arguments = parser.parse_args()
    if arguments.out.exists():
        parser.error(f"{arguments.out} exists, and a task's figures never change. Give another name.")
    content = {"version": 1, "references": {task.name: references(task) for task in read_tasks(arguments.tasks)}}
    write_whole(arguments.out, json.dumps(content, indent=1) + "\n")


if __name__ == "__main__":
    main()
