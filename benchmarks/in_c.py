"""The size and speed of bots as C, beside Python's batch: `python benchmarks/in_c.py BOT...`. Needs `cc`."""

import ctypes
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from rj_env import load_bot
from rj_env.game import arrays
from rj_env.networks.agreement import sample_positions
from rj_training.export.c_code import export_c

ROUNDS = 9
LOOP = """#include "bot.h"
void score_all(const int8_t positions[][3][2][6], float scores[][48], int count) {
    for (int row = 0; row < count; row++) rj_scores(positions[row], scores[row]);
}
"""

positions = sample_positions()
planes, scores = np.ascontiguousarray(arrays.planes(positions), np.int8), np.empty((len(positions), 48), np.float32)
for name in sys.argv[1:]:
    with tempfile.TemporaryDirectory() as folder:
        export_c(bot := load_bot(name), folder)
        Path(folder, "loop.c").write_text(LOOP)
        command = ["cc", "-std=c99", "-O2", "-shared", "-fPIC", "bot.c", "loop.c", "-lm", "-o", "bot.so"]
        subprocess.run(command, cwd=folder, check=True)
        library, times = ctypes.CDLL(f"{folder}/bot.so"), []
        for _ in range(ROUNDS):
            start = time.process_time()
            library.score_all(planes.ctypes, scores.ctypes, len(planes))
            middle = time.process_time()
            bot.scores(positions)
            times.append((middle - start, time.process_time() - middle))
        in_c, in_python = 1e6 * np.median(times, axis=0) / len(planes)
        sizes = (f"{file} {Path(folder, file).stat().st_size / 1e6:.1f} MB" for file in ("bot.c", "bot.so"))
        buffers = re.findall(r"\S+ kB of buffers", Path(folder, "bot.h").read_text())
        speed = f"{in_c:.1f} µs a position, {in_c / in_python:.1f} times the batch's {in_python:.1f}"
        print(f"{name}: {speed}", *sizes, *buffers, sep=", ")
