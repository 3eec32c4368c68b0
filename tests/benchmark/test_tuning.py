import math
from pathlib import Path

import pytest

from rj_env import InputError
from rj_env.tasks.task import ResultFile
from rj_training.benchmark import run_benchmark, running
from rj_training.benchmark.tuning import LEAST_GAIN, coordinate_search
from rj_training.reports.pooling import changes
from rj_training.reports.results import read_results
from tests.benchmark.test_config import plan
from tests.reports.conftest import finished, no_pictures  # noqa: F401

CONFIG = {"tasks": "early", "seeds": [100], "algorithms": "pqn", "tune": "lr,batch_size"}


def hill(settings):
    """Its top is at a rate of 0.003 and batches of 64. Small batches need small rates, so one pass cannot find it."""
    rate, batch = math.log2(settings["learning_rate"] / 0.003), math.log2(settings["batch_size"] / 64)
    return 9 - 0.3 * batch**2 - 0.3 * (rate - batch / 2) ** 2


@pytest.fixture
def made(monkeypatch, no_pictures):  # noqa: F811
    """The names of the runs made, which score by `hill` and fail with batches of 32."""
    names = []

    def score(jobs, root, workers):
        for job in jobs:
            names.append(job.name)
            value = None if job.checked["batch_size"] == 32 else hill(job.checked)
            ResultFile(runs=[finished(run, value) for run in job.runs]).write(root / job.folder)
            yield job

    monkeypatch.setattr(running, "run_locally", score)
    return names


def test_the_search_goes_on_until_no_value_is_at_an_edge_and_scores_each_point_once():
    tried = []
    best = coordinate_search({"learning_rate": 0.006, "batch_size": 512}, lambda at: tried.append(at) or hill(at))
    assert best == {"learning_rate": 0.003, "batch_size": 64}
    assert all(tried.count(best | {key: best[key] * factor}) == 1 for key in best for factor in (0.5, 2))


@pytest.mark.parametrize(("gain", "epochs"), [(0.3, 1), (0.6, 4), (1.1, 8)])
def test_any_gain_widens_a_range_but_one_that_may_be_luck_is_not_taken(gain, epochs):
    tried = []

    def score(point):
        tried.append(point["epochs"])
        return gain * LEAST_GAIN * math.log2(min(point["epochs"], 8))

    assert coordinate_search({"epochs": 1}, score) == {"epochs": epochs} and tried == [1, 2, 4, 8, 16]


def test_a_tuned_entry_starts_another_and_tuning_again_repeats_only_what_failed(made, tmp_path):
    text = str(run_benchmark(CONFIG, tmp_path))
    assert f"Tuning pqn chose pqn batch_size=64 learning_rate=0.003, of {len(made)} tried." in text
    assert len(set(made)) == len(made) == len(read_results(tmp_path).runs)
    [job] = plan({"tasks": "early", "seeds": 1, "algorithms": {"a": {"settings_from": f"{tmp_path}/pqn"}}})[1]
    assert (job.checked["batch_size"], job.checked["learning_rate"]) == (64, 0.003)

    failed = [name for name in made if "batch_size=32" in name]
    made.clear()
    assert str(run_benchmark(CONFIG, tmp_path)) == text and made == failed != []


def test_a_value_past_its_limit_is_not_tried(made, tmp_path):
    run_benchmark(CONFIG, tmp_path, {"tune": "trace"})
    assert made == ["pqn trace=0.9", "pqn trace=0.45"]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("tune=batch_sise", "'batch_sise', and the entry has no such number"),
        ("tune=network", "no such number"),
        ("algorithms.pqn.tune=reuse", "In the entry 'pqn'.*'reuse'"),
        ("algorithms.pqn.grid.epochs=1,2", "Keep one of them"),
    ],
)
def test_what_cannot_be_tuned_is_refused(override, message):
    with pytest.raises(InputError, match=message):
        plan(CONFIG, [override])


def test_the_preset_tunes_any_entry_as_it_did_ours_and_on_other_seeds():
    tuning, [standard, early] = plan("suite-tuning", "algorithms=pqn_original")
    assert not set(tuning.seeds) & set(plan("suite", "algorithms=ppo")[0].seeds)
    assert (str(standard.training), str(early.training)) == ("standard-v1", "early-v1")
    assert early.name == "pqn_original batch_size=128 epochs=2 learning_rate=0.0005 parallel_games=128"


def test_the_check_on_the_baseline_halves_and_doubles_each_tuned_setting_on_fresh_seeds():
    check, jobs = plan(Path(__file__).parents[2] / "benchmarks/halved-or-doubled.yaml", "tasks=early")
    tuning, published = plan("suite-tuning", "algorithms=pqn")[0], read_results("published-v3")
    assert not set(check.seeds) & {*tuning.seeds, *(run.seed for run in published.runs)}
    ours = published.entries["pqn"]
    found = [changes(job.runs[0].entry, ours) for job in jobs if job.checked["seed"] == check.seeds[0]]
    own = {key: ours.settings[key] for key in tuning.tune}
    assert found == [{}, *({key: (value * factor, value)} for key, value in own.items() for factor in (0.5, 2))]
