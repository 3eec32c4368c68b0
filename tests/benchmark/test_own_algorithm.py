import csv
import runpy
import sys
from pathlib import Path

import pytest

from rj_env import play_match
from rj_env.tasks import load_task
from rj_training.algorithms import NAMES, prepare, train
from rj_training.benchmark import run_benchmark
from rj_training.benchmark.job import _Metered
from tests.benchmark.test_config import plan
from tests.reports.conftest import no_pictures  # noqa: F401
from tests.small_runs import SMALL

TOP = Path(__file__).parents[2]
LEARNERS = {
    "suite_plain": """
import torch
from rj_env.envs import TwoSeatBatch
from rj_training.runs import Progress

def train(settings, state):
    games, network = TwoSeatBatch(10), torch.nn.Linear(112, 48)
    games.step(games.reset(seed=0)[1].argmax(axis=1))
    yield Progress(settings.steps, network, {"aux": 3})
""",
    "suite_fixed": """
from rj_training import runs

class Settings(runs.NetworkSettings): ...

def train(settings, state):
    games = settings.games(1000)
    for _ in range(settings.steps // 1000):
        games.step(games.masks.argmax(axis=1))
    yield runs.Progress(settings.steps, "greedy")
""",
}


@pytest.fixture
def lab(tmp_path, monkeypatch):
    for name, text in LEARNERS.items():
        (tmp_path / f"{name}.py").write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    for name in LEARNERS:
        sys.modules.pop(name, None)


@pytest.mark.slow
def test_the_example_learns():
    overrides = ["algorithms=actor_critic", "algorithms.actor_critic.network=mlp", "tasks=4", "steps=30000"]
    job = plan(TOP / "examples/own_algorithm.yaml", overrides)[1][0]
    assert set(job.code) == {"examples/own_algorithm.py"}
    settings, learn = prepare(job.values)
    rounds = learn(settings, None)
    before = play_match(next(rounds).bot, "greedy", 400, 4, remove_luck=False)
    trained = next(progress.bot for progress in rounds if progress.steps >= settings.steps)
    assert play_match(trained, "greedy", 400, 4, remove_luck=False).low > before.high + 5


@pytest.mark.slow
def test_the_optuna_example_leaves_a_benchmark_of_its_best_trial_on_fresh_seeds(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.argv", ["tune", str(tmp_path), "3", "2000"])
    example = runpy.run_path(str(TOP / "examples/tune_with_optuna.py"))
    study, jobs = example["study"], plan(tmp_path / "report.yaml")[1]
    assert len({trial.value for trial in study.trials}) == 3
    assert all(study.best_params.items() <= job.checked.items() for job in jobs if job.name == "tuned")
    assert len(jobs) == 20 and not {job.checked["seed"] for job in jobs} & set(example["TUNING_SEEDS"])


@pytest.mark.parametrize("name", NAMES)
def test_the_environment_counts_what_each_shipped_algorithm_reports(name):
    settings, algorithm = prepare(SMALL[name])
    metered = _Metered(algorithm)
    reported = next(progress.steps for progress in metered(settings, None) if progress.steps >= 300)
    assert metered.cost.steps == reported and metered.cost.cpu_seconds > 0


@pytest.mark.slow
@pytest.mark.usefixtures("no_pictures")
def test_own_algorithms_are_counted_and_scored_from_a_warm_process_as_they_are_alone(lab):
    entries = {"fixed": "suite_fixed:train", "bare": "suite_plain:train"}
    config = {"tasks": "early,rules", "seeds": [3], "algorithms": entries}
    report = run_benchmark(config, "out", workers=2)
    with Path("out/runs.csv").open() as file:
        early, rules, bare, refused = csv.DictReader(file)
    assert not report.failed and (refused["status"], refused["halvings"]) == ("unsupported", "")
    assert [row["counted_steps"] for row in (early, rules, bare)] == ["100000", "500000", "10"]
    assert "The steps of 1 run of bare are declared" in repr(report)
    assert (bare["parameters"], early["parameters"], report.curves[-1]["train/aux"]) == (str(113 * 48), "", 3)
    assert float(early["gap"]) == load_task("early").score("greedy").gap

    train(f"out/{bare['folder']}/config.yaml", "alone")
    assert Path("alone/bot.safetensors").read_bytes() == Path("out", bare["folder"], "bot.safetensors").read_bytes()
    lines = []
    assert run_benchmark(config, "out", progress=lines.append).runs == report.runs
    assert "3 finished, 0 to go" in lines[0]
