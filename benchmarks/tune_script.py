"""Tunes a script that uses `task.run`, as the preset suite-tuning does an entry. For the two templates:

python benchmarks/tune_script.py runs/tune-ppo num-envs=128 num-minibatches=4 update-epochs=4 learning-rate=1.5e-3 \
    -- python examples/cleanrl_ppo.py --seed 100
python benchmarks/tune_script.py runs/tune-jax num-envs=512 num-minibatches=8 num-epochs=1 lr=6e-3 \
    -- python examples/purejax_q_lambda.py --seeds 100

The script is given each setting as an option, and --task and --out. Finished runs are reused.
"""

import json
import subprocess
import sys
from pathlib import Path

from rj_training.benchmark.config import read_benchmark
from rj_training.benchmark.tuning import coordinate_search
from rj_training.reports.results import read_results
from rj_training.reports.summary import Summary


def main(out, start, command):
    tasks = read_benchmark("suite-tuning").loaded_tasks()

    def score(point):
        options = [f"--{key}={value}" for key, value in point.items()]
        folder = Path(out, "_".join(map(str, point.values())))
        for task in tasks:
            if not any(folder.glob(f"{task.folder}/*/result.json")):
                arguments = [*command, *options, f"--task={task.name}", f"--out={folder}"]
                subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL)
        [found] = Summary(read_results(folder)).overall_scores().values()
        print(f"{found:.2f}", *options, flush=True)
        return found

    print("Chosen:", coordinate_search(start, score))


if __name__ == "__main__":
    if "--" not in sys.argv[3:]:
        sys.exit(__doc__)
    out, *settings = sys.argv[1 : (split := sys.argv.index("--"))]
    main(out, {key: json.loads(value) for key, value in (each.split("=") for each in settings)}, sys.argv[split + 1 :])
