"""Speed by batch size and threads, memory over a long run, and start-up time."""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc

import contestants as make
import numpy as np
import psutil

from rj_env.envs import TwoSeatBatch

FIRST_STEP = """
import time; start = time.perf_counter()
import gymnasium, rj_env
env = gymnasium.make("rj_env/RoughJustice-v0")
env.step(env.reset(seed=0)[1]["action_mask"].argmax())
print(time.perf_counter() - start)
"""


def steps_for(games):
    return min(2000, max(50, 1_500_000 // games))


def peak_bytes(games):
    tracemalloc.start()
    batch = TwoSeatBatch(games)
    step = batch.reset(0)
    for _ in range(10):
        step = batch.step(step[1].argmax(axis=1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def by_size():
    print("games   two-seat   make_vec  bytes a game")
    medians = {}
    for games in (4**power for power in range(9)):
        steps = steps_for(games)
        rates = make.in_turns({"two": make.two_seat(games, steps), "vector": make.vector(make.ID, games, steps)}, 5)
        medians[games] = np.median(list(rates.values()), axis=1)
    for games, rates in medians.items():
        print(f"{games:6,}", *(f"{each:10.1%}" for each in rates / medians[4096]), f"{peak_bytes(games) / games:8,.0f}")


def by_threads():
    for games in (4096, 16_384, 65_536):
        rates = make.in_turns({threads: make.two_seat(games, steps_for(games), threads) for threads in (1, 2)})
        print(f"{games:,} games: 2 threads give {np.median(rates[2] / rates[1]):.2f}×, {np.median(rates[2]):,.0f}/s")


def long_run():
    batch, used = TwoSeatBatch(4096), []
    step = batch.reset(0)
    for count in range(10**8 // 4096 + 1):
        step = batch.step(step[1].argmax(axis=1))
        if count % 2441 == 4:
            used.append(psutil.Process().memory_info().rss / 1e6)
    print("Resident MB, every 10 million steps:", *(f"{each:.0f}" for each in used))


def start_up():
    def seconds(*arguments):
        start = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        return time.perf_counter() - start

    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        first, *later = (
            float(subprocess.check_output([sys.executable, "-c", FIRST_STEP], env=environment)) for _ in range(6)
        )
    print(f"Import to first step: {first:.1f} s the first time, then {np.median(later):.2f} s")
    print(f"rj --help: {np.median([seconds('-m', 'rj_training.cli', '--help') for _ in range(5)]):.2f} s")


if __name__ == "__main__":
    start_up()
    by_threads()
    make.on_one_core()
    by_size()
    long_run()
