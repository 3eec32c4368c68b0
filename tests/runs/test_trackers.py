import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from rj_training.runs.curves import read_curves

READ_BACK = """
import json
client, run = mlflow.MlflowClient(), mlflow.last_active_run()
history = lambda key: sorted([each.step, each.value] for each in client.get_metric_history(run.info.run_id, key))
print(json.dumps({key: history(key) for key in run.data.metrics}))
"""


@pytest.mark.slow
def test_the_documented_lines_give_mlflow_every_curve(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "training.md").read_text(encoding="utf-8")
    [block] = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    offline = {
        "MLFLOW_TRACKING_URI": (tmp_path / "mlruns").as_uri(),
        "MLFLOW_ALLOW_FILE_STORE": "true",
        "MLFLOW_DISABLE_TELEMETRY": "true",
    }
    printed = subprocess.check_output([sys.executable, "-c", block + READ_BACK], cwd=tmp_path, env=os.environ | offline)
    logged, points = json.loads(printed.splitlines()[-1]), read_curves(tmp_path / "runs" / "tracked")
    assert len(points) == 3 and "wins_greedy-v1" in logged
    assert logged == {
        key.replace("/", "_"): [[point["steps"], point[key]] for point in points if key in point] for key in points[-1]
    }
    assert list((tmp_path / "mlruns").rglob("config.yaml"))
