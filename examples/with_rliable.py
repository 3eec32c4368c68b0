"""A report's runs in rliable, for its interquartile mean. It needs `pip install rliable`.

python examples/with_rliable.py report/runs.csv
"""

import sys

import numpy as np
import pandas as pd
from rliable import library, metrics

runs = pd.read_csv(sys.argv[1])
scores = {}
for name, rows in runs.groupby("algorithm"):
    table = rows.pivot(index="seed", columns="task", values="halvings").reindex(columns=runs["task"].unique())
    if table.notna().all(axis=None):  # rliable needs every seed on every task
        scores[name] = table.to_numpy()

iqms, intervals = library.get_interval_estimates(
    scores, lambda each: np.array([metrics.aggregate_iqm(each)]), reps=2000
)
for name, [iqm] in iqms.items():
    print(f"{name}: {iqm:.2f} ({intervals[name][0, 0]:.2f} to {intervals[name][1, 0]:.2f})")
