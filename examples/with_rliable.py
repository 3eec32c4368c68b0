"""A report's halvings as rliable takes them, for its interquartile mean. It needs `pip install rliable`.

python examples/with_rliable.py report/runs.csv
"""

import sys

import pandas as pd
from rliable import metrics

runs = pd.read_csv(sys.argv[1])
for name, rows in runs.groupby("algorithm"):
    scores = rows.pivot(index="seed", columns="task", values="halvings").reindex(columns=runs["task"].unique())
    if scores.notna().all(axis=None):  # each of rliable's functions takes a whole array of [runs, tasks]
        print(f"{name}: {metrics.aggregate_iqm(scores.to_numpy()):.2f}")
