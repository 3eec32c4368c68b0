"""The size and speed of bots as C: `python benchmarks/in_c.py BOT...`. Needs `cc`, and the extra `c`."""

import ctypes
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from rj_env.game import arrays
from rj_env.networks.agreement import sample_positions
from rj_training.export.c_code import export_c

planes, scores = np.ascontiguousarray(arrays.planes(sample_positions()), np.int8), np.empty(48, np.float32)
for name in sys.argv[1:]:
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(folder, "bot.c"), Path(folder, "bot.so")
        export_c(name, folder)
        subprocess.run(["cc", "-std=c99", "-O2", "-shared", "-fPIC", source, "-lm", "-o", library], check=True)
        rj_scores, pointers, times = ctypes.CDLL(str(library)).rj_scores, [each.ctypes for each in planes], []
        for _ in range(5):
            start = time.process_time()
            for position in pointers:
                rj_scores(position, scores.ctypes)
            times.append((time.process_time() - start) / len(planes))
        sizes = (f"{file.name} {file.stat().st_size / 1e6:.1f} MB" for file in (source, library))
        buffers = Path(folder, "bot.h").read_text().partition("A call needs ")[2].partition(".")[0]
        print(f"{name}: {1000 * np.median(times):.3f} ms a position", *sizes, buffers, sep=", ")
