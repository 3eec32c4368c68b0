"""Where the time of the quickstart's PPO self-play goes, on one core, and how strong its agent is by then."""

import functools
import tempfile
import time

from contestants import on_one_core

from rj_env import play_match
from rj_training.algorithms import train
from rj_training.runs.curves import read_curves
from rj_training.sb3 import RoughJusticeVecEnv

spent = []


def timed(method):
    @functools.wraps(method)
    def wrapper(*arguments):
        start = time.perf_counter()
        result = method(*arguments)
        spent.append(time.perf_counter() - start)
        return result

    return wrapper


if __name__ == "__main__":
    on_one_core()
    play_match("club", "random", 2)  # so that no compiling is timed
    for name in ("step_wait", "action_masks"):  # the opponent moves inside the step
        setattr(RoughJusticeVecEnv, name, timed(getattr(RoughJusticeVecEnv, name)))
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        bot = train("quickstart", folder)
        whole, last = time.perf_counter() - started, read_curves(folder)[-1]
    print(f"{last['steps']:,.0f} steps in {last['seconds']:.0f} s, {last['steps'] / last['seconds']:,.0f} a second")
    print(f"With set-up, curves and checkpoints: {whole:.0f} s")
    print(f"Environment and opponent: {sum(spent) / last['seconds']:.1%} of the training time")
    print(play_match(bot, "greedy", 4000))
