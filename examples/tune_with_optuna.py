"""Tune with Optuna on some seeds, and report on others. It needs `pip install optuna`.

python examples/tune_with_optuna.py runs/tuning [TRIALS] [STEPS]
"""

import json
import sys
from pathlib import Path

import optuna

from rj_env import play_match
from rj_training.algorithms import train

out = Path(sys.argv[1])
trials = int(sys.argv[2]) if len(sys.argv) > 2 else 20
steps = int(sys.argv[3]) if len(sys.argv) > 3 else 100_000
DICE = 4
TUNING_SEEDS = [100, 101]
REPORTING_SEEDS = list(range(10))


def margin(trial):
    """The mean margin against `expert`, on other dice than those that a benchmark scores with."""
    settings = {
        "learning_rate": trial.suggest_float("learning_rate", 1e-4, 1e-2, log=True),
        "trace": trial.suggest_float("trace", 0.0, 1.0),
    }
    config = {"algorithm": "td", "steps": steps, "dice": DICE, "curves": {"opponents": [], "points": 1}} | settings
    bots = [train(config | {"seed": seed}, out / f"trial-{trial.number}-seed-{seed}") for seed in TUNING_SEEDS]
    return sum(play_match(bot, "expert", 1000, DICE, seed=1).margin for bot in bots) / len(bots)


study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
study.optimize(margin, n_trials=trials)

# The best trial was partly lucky, so its margin is not the one to publish. Fresh seeds give that.
entries = {"td": {}, "tuned": {"algorithm": "td"} | study.best_params}
config = out / "report.yaml"
benchmark = {"steps": steps, "seeds": REPORTING_SEEDS, "tasks": [DICE], "algorithms": entries, "baseline": "td"}
config.write_text(json.dumps(benchmark))
print(f"Best of {trials} trials: {study.best_params}, with a margin of {study.best_value:+.2f}.")
print(f"To report it: rj benchmark {config} --out {out / 'report'}")
