"""Stores what this release writes and plays, for later ones to be held to: python -m tests.released.record"""

import contextlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

import rj_env
from rj_env.bots import PolicyBot
from rj_env.tasks import load_task
from rj_training.algorithms import train
from rj_training.export import export_onnx
from tests.released.playthroughs import PLAYTHROUGHS, scores
from tests.small_runs import SMALL, stop_at

NARROW = {"hidden": [2]}  # so that the files are small
RUNS = {name: config | NARROW for name, config in SMALL.items()} | {
    "ppo-faces": SMALL["ppo"] | {"network": "faces", "optimiser": "muon", "hidden": [2, 2]},
    "td-win": SMALL["td"] | NARROW | {"reward": "win"},
    "pqn-rules": SMALL["pqn"] | NARROW | {"rules": "family-v1", "show_rules": True},
}
BENCHMARKS = {
    "benchmark": """\
steps: 64
seeds: 1
tasks: [2]
algorithms: {ppo: {hidden: [4], parallel_games: 8, rollout_steps: 8}}
scoring: {games: 20, curve_points: 1, curve_games: 4}
""",
    "suite": """\
seeds: 1
tasks: [early, rules]
algorithms: {pqn: {network: mlp, hidden: [2]}}
""",
}


def rj(arguments):
    command = [sys.executable, "-m", "rj_training.cli", *arguments.split()]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def main():
    folder = Path(__file__).with_name(rj_env.__version__)
    folder.mkdir()
    with contextlib.chdir(folder):
        sys.argv[0] = "record.py"
        for name, config in RUNS.items():
            with contextlib.suppress(KeyboardInterrupt):
                train(config, f"runs/{name}", watch=stop_at(192))
        with load_task("early").run("submitted", seed=0) as run:
            run.submit(PolicyBot([(np.random.default_rng(0).normal(size=(48, 112)), np.zeros(48))]), steps=0)
        export_onnx("runs/ppo", "policy.onnx")
        export_onnx("runs/td", "value.onnx")
        export_onnx("runs/pqn", "with-value.onnx", values=True)
        rj_env.play_match("club-v1", "greedy-v1", 2, save="games.jsonl")
        rj_env.play_match("random-v1", "greedy-v1", 2, 4, rules="family-v1", save="other-rules.jsonl")
        for name, text in BENCHMARKS.items():
            Path(f"{name}.yaml").write_text(text, encoding="utf-8")
            rj(f"benchmark {name}.yaml --out {name}")
        rj("compare suite submitted --out written/comparison")
        Path("written/match.json").write_bytes(rj("eval club-v1 greedy-v1 --games 2 --json"))
        rj("export greedy-v1 --format vectors --out written/vectors.jsonl")
        vectors = Path("written/vectors.jsonl")
        vectors.write_bytes(b"".join(vectors.read_bytes().splitlines(keepends=True)[:5]))
        # TensorBoard names its files after the machine, and pictures and logs are never read back.
        for path in [*Path().rglob("tensorboard"), *Path().glob("*/logs")]:
            shutil.rmtree(path)
        for path in [*Path().rglob("*.png"), *Path().rglob("*.pdf"), *Path().rglob("*.lock")]:
            path.unlink()

        bots = [
            *(f"runs/{name}" for name in RUNS),
            "submitted/early-v1/seed-0/bot.safetensors",
            *sorted(map(str, Path().glob("*.onnx"))),
        ]
        levels = ["expert-v1", "master-v1", "expert-v2", "master-v2"]
        stored = {
            "scores": {bot: np.round(scores(bot), 5).tolist() for bot in [*bots, *levels]},
            "playthroughs": {name: play() for name, play in PLAYTHROUGHS.items()},
        }
        for name, entries in stored.items():
            lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
            Path(f"{name}.json").write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
