"""Margin against CPU time for four learners, with a minute or so of one core each.

    python benchmarks/training.py [PICTURE]

Start-up, compiling and scoring are not timed. The seed was never used for tuning.
"""

import sys
import time

import numpy as np
import torch
from matplotlib.figure import Figure

from rj_env import load_bot, play_match
from rj_training import config
from rj_training.algorithms import prepare

SEED = 1
# A preset and its overrides, as `rj train` takes them. The steps make the times about equal.
RUNS = {
    "td": "td",
    "pqn": "pqn steps=2e6",
    "alphazero": "pqn algorithm=alphazero steps=5e5",
    "SB3's PPO": "pqn algorithm=ppo steps=1e6",
}
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7")
SHARES = np.linspace(0.1, 1, 14) ** 2  # of a run's steps, at which it is scored


def rounds(command, seed, clock=time.process_time):
    """The share of the steps that is done, the seconds so far and the player, after each round."""
    preset, *overrides = command.split()
    settings, algorithm = prepare(config.read(preset, [*overrides, f"seed={seed}"]))
    torch.manual_seed(seed)
    torch.set_num_threads(settings.threads)
    seconds, started = 0.0, None
    for progress in algorithm(settings, None):
        if started is not None:
            seconds += clock() - started
            yield progress.steps / settings.steps, seconds, progress.bot
        if progress.steps >= settings.steps:
            return
        started = clock()


def curve(command):
    """The seconds and the margin against `expert` at each of the `SHARES`, [shares, 2]."""
    points = []
    for share, seconds, player in rounds(command, SEED):
        if due := np.count_nonzero(share >= SHARES) - len(points):
            match = play_match(load_bot(player), "expert", 4000 if share >= 1 else 400, seed=SEED)
            points += [(seconds, match.margin)] * due
    print(f"{command:36}{seconds:6.1f} s  {match.margin:+6.2f} ± {match.high - match.margin:.2f}", flush=True)
    return np.array(points)


def draw(curves, path):
    figure = Figure((6, 4.6), layout="constrained")
    axes = figure.subplots()
    axes.axhline(0, color="0.3", linestyle="--")
    axes.annotate("expert", (1, 0), xytext=(0, 5), textcoords="offset points", color="0.3", size=16)
    for (name, points), colour in zip(curves.items(), COLOURS, strict=True):
        axes.plot(*points.T, color=colour, linewidth=3, label=name)
    axes.legend(loc="center right", bbox_to_anchor=(1, 0.52), frameon=False, fontsize=16)
    lowest = min(points[-1, 1] for points in curves.values())
    axes.set(xlim=(0, None), ylim=(1.4 * lowest, -0.12 * lowest))
    axes.set_xlabel("seconds of training, on one core", size=16)
    axes.set_ylabel("margin against expert", size=16)
    axes.tick_params(labelsize=14)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=150)


if __name__ == "__main__":
    curves = {name: curve(command) for name, command in RUNS.items()}
    if len(sys.argv) > 1:
        draw(curves, sys.argv[1])
