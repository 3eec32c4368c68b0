"""How often an overall verdict is false, and how often it shows a small gain: python benchmarks/verdicts.py [REPORTS]

Each simulated report has eight entries with five seeds on the suite, and is judged as a real one is. Scores are normal,
with the spread over seeds and the scoring noise that published-v3 has on each task.
"""

import sys

import numpy as np

from rj_env.arena.intervals import Z
from rj_env.tasks import SUITES, Score, load_task
from rj_env.tasks.task import Run
from rj_training.reports.results import Results, read_results
from rj_training.reports.statistics import BETTER, NOT_SHOWN, verdict
from rj_training.reports.summary import Summary

TASKS = [load_task(name) for name in SUITES["suite-v1"]]
ENTRIES, SEEDS, LEVEL, GAIN = 8, 5, 3, 0.15


def published_spreads():
    """[2, tasks] for each entry that took them all: the spread over seeds, and the scoring noise."""
    summary = Summary(read_results("published-v3"))
    found = {
        name: np.array([[figure(name, task) for task in TASKS] for figure in (summary.spread, summary.noise)], float)
        for name in summary.names
    }
    median = np.nanmedian([np.where(each[0] > 0, each, np.nan) for each in found.values()], axis=0)
    return {"the median": median} | {name: each for name, each in found.items() if not np.isnan(each).any()}


def verdicts(halvings, noises):
    """The overall verdict on each entry but the first, which is the baseline. `halvings` is [entries, seeds, tasks]."""
    runs = []
    for (entry, seed, number), value in np.ndenumerate(halvings):
        task, width = TASKS[number], 2 ** (Z * noises[number])
        gap = task.random_gap / 2**value
        score = Score(halvings=value, gap=gap, gap_low=gap / width, gap_high=gap * width)
        runs.append(Run(algorithm=str(entry), task=task, seed=seed, status="finished", score=score))
    summary = Summary(Results(runs, {"baseline": "0"}))
    return [verdict(summary.differences[name, None]) for name in summary.compared]


def simulate(spreads, reports, correlation=0.0):
    """The share of reports of equal entries with a false verdict, and the share in which one entry's gain is shown.

    `correlation` is that of a seed's scores on two tasks.
    """
    random, false, shown = np.random.default_rng(0), 0, 0
    for _ in range(reports):
        alike, own = random.normal(size=(ENTRIES, SEEDS, 1)), random.normal(size=(ENTRIES, SEEDS, len(TASKS)))
        halvings = LEVEL + spreads[0] * (correlation**0.5 * alike + (1 - correlation) ** 0.5 * own)
        false += set(verdicts(halvings, spreads[1])) != {NOT_SHOWN}
        halvings[1] += GAIN
        shown += verdicts(halvings, spreads[1])[0] == BETTER
    return false / reports, shown / reports


def main(reports="2000"):
    spreads = published_spreads()
    cases = [("the median", 0), ("the median", 0.5), ("pqn", 0), ("ppo_two_seat", 0)]
    for name, correlation in cases:
        false, shown = simulate(spreads[name], int(reports), correlation)
        print(f"Spreads of {name}, correlation {correlation}: false {false:.1%}, a gain of {GAIN} shown {shown:.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
