"""The solver's time and peak memory, on one core."""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from rj_env import Position, solve

SOLVED = Path(__file__).parents[1] / "tests" / "data" / "solved.jsonl"
WHOLE_GAME = """
import sys, time, psutil
from rj_env.solver import solve_opening
solve_opening(1)  # loads the compiled code
start, process, used = time.perf_counter(), psutil.Process(), []
value = solve_opening(int(sys.argv[1]), progress=lambda _: used.append(process.memory_info().rss))
print(f"{sys.argv[1]} dice: {value:.5f} in {time.perf_counter() - start:.1f} s and {max(used) / 1e6:,.0f} MB resident")
"""

if __name__ == "__main__":
    for dice in "456":
        subprocess.run([sys.executable, "-c", WHOLE_GAME, dice], check=True)
    solve(Position.opening(1))
    seconds, error = {}, 0
    for endgame in map(json.loads, SOLVED.read_text().splitlines()):
        position, start = Position.parse(endgame["position"]), time.perf_counter()
        values = solve(position).actions
        seconds.setdefault(sum(map(len, position.loose)), []).append(time.perf_counter() - start)
        error = max(error, *(abs(values[int(action)] - value) for action, value in endgame["actions"].items()))
    for loose, each in sorted(seconds.items()):
        print(
            f"{len(each)} endgames with {loose} loose dice: {np.mean(each):.3f} s on average, {max(each):.2f} s at most"
        )
    print(f"The largest difference from the separate solver: {error:.1e}")
