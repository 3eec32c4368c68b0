import csv
import json
import shutil
from pathlib import Path

import pytest

from rj_env import InputError
from rj_env.upgrade.results import upgrade_results
from rj_training.benchmark import run_benchmark
from rj_training.reports import compare
from rj_training.reports.results import BASELINES
from tests.reports.conftest import no_pictures  # noqa: F401

RELEASED = Path(__file__).parents[1] / "released"
CONFIGS = sorted(RELEASED.glob("1.*/*.yaml"))
pytestmark = pytest.mark.usefixtures("no_pictures")


def each(name, paths):
    return pytest.mark.parametrize(name, paths, ids=lambda path: f"{path.parent.name}/{path.stem}")


def assert_holds(new, old):
    """Every value of every old row, but the score from 0 to 1, which was no measurement."""

    def key(row):
        return row["algorithm"], row["seed"], row["task"] if "task" in old[0] else row["dice"], row["steps"] or 0

    by_key = {key(row): row for row in new}
    assert len(by_key) == len(old)
    for row in old:
        given = {name: value for name, value in row.items() if value is not None and name != "score"}
        assert given.items() <= by_key[key({"steps": 0} | row)].items()


@each("path", [*(config.with_suffix("") / "results.json" for config in CONFIGS), *sorted(set(BASELINES.values()))[:2]])
def test_stored_results_open_whole(path, tmp_path):
    old, report = json.loads(path.read_text()), compare(path, tmp_path)
    assert_holds(report.runs, old["runs"])
    assert_holds(report.curves, old["curves"])
    with (tmp_path / "runs.csv").open() as file:
        assert old["runs"][0].keys() - {"score"} <= set(next(csv.reader(file)))
    assert compare(tmp_path, tmp_path / "again").runs == report.runs


@each("config", CONFIGS)
def test_a_stored_benchmark_is_reported_as_it_was_stored(config, tmp_path):
    folder = shutil.copytree(config.with_suffix(""), tmp_path / "out")
    old = json.loads((folder / "results.json").read_text())
    before = {path: path.read_bytes() for path in folder.glob("runs/**/*.*")}
    assert_holds(run_benchmark(config, folder).runs, old["runs"])
    assert {path: path.read_bytes() for path in folder.glob("runs/**/*.*")} == before
    assert len({run["algorithm"] for run in compare([folder, config.with_suffix("")], tmp_path / "both").runs}) == 1


@pytest.mark.parametrize("change", ["learning_rate=0.1", "hidden=8", "pool.size=3", "network=faces"])
def test_the_first_releases_runs_are_reused_only_for_a_config_that_fits_them(change, tmp_path):
    folder = shutil.copytree(RELEASED / "1.0.0/benchmark", tmp_path / "out")
    with pytest.raises(InputError, match=change.partition("=")[0]):
        run_benchmark(RELEASED / "1.0.0/benchmark.yaml", folder, [f"algorithms.ppo.{change}"])


def test_the_first_releases_bot_is_scored_on_a_new_task_and_keeps_its_regret(tmp_path):
    folder = shutil.copytree(RELEASED / "1.0.0/benchmark", tmp_path / "out")
    for _ in range(2):
        old, new = run_benchmark(RELEASED / "1.0.0/benchmark.yaml", folder, ["tasks={train: 2, score: [2, 3]}"]).runs
        assert (old["regret"], new["regret"], new["dice"]) == (7.37029569892473, None, 3)


def test_a_name_that_a_comparison_changed_is_known_by_its_ending():
    stored = json.loads((RELEASED / "1.1.0/benchmark/results.json").read_text().replace('"ppo": {', '"ppo (a)": {'))
    stored["runs"][0] |= {"algorithm": "ppo (a)", "source": "a"}
    assert upgrade_results(stored, {})["entries"]["ppo (a)"]["given_name"] == "ppo"


def test_the_stored_suite_says_what_it_said(tmp_path):
    figures = {
        (row["measure"], row["algorithm"], row["task"]): row for row in compare("published-v2", tmp_path).summary
    }
    assert figures["overall", "pqn", None]["value"] == pytest.approx(3.11, abs=0.005)
    assert figures["difference", "ppo_two_seat", "early-v1"]["value"] == pytest.approx(0.69, abs=0.005)
