import dataclasses

import pytest

from rj_env import InputError
from rj_env.tasks.task import ResultFile
from rj_training.benchmark.folder import BenchmarkFolder
from tests.benchmark.test_config import plan
from tests.reports.conftest import finished

CONFIG = {"algorithms": "td", "seeds": 1, "tasks": 2}


def store(job, path, margin=-1):
    ResultFile(runs=[finished(run, margin) for run in job.runs]).write(path / job.folder)


def with_entry(job, **changes):
    return dataclasses.replace(job, runs=[run.changed(entry=run.entry.model_copy(update=changes)) for run in job.runs])


@pytest.fixture
def folder(tmp_path):
    store(plan(CONFIG)[1][0], tmp_path)
    return BenchmarkFolder(tmp_path)


def test_more_seeds_tasks_and_algorithms_reuse_what_is_there(folder):
    _, jobs = plan(CONFIG, ["seeds=2", "tasks=2,3", "algorithms=dqn,td"])
    assert set(map(str, jobs)) - set(map(str, folder.missing(jobs))) == {"td, 2 dice, seed 0"}


@pytest.mark.parametrize("change", ["steps=7", "algorithms.td.trace=0.1", "scoring.curve_games=10"])
def test_results_of_another_config_are_refused(folder, change):
    key, value = change.removeprefix("algorithms.td.").removeprefix("scoring.").split("=")
    with pytest.raises(InputError, match=rf"{key} \(.* then, {value} now\)"):
        folder.missing(plan(CONFIG, [change])[1])


def test_a_setting_that_is_taken_out_of_the_config_is_a_change_too(tmp_path):
    store(plan(CONFIG, ["algorithms.td.trace=0.1"])[1][0], tmp_path)
    with pytest.raises(InputError, match=r"trace \(0.1 then"):
        BenchmarkFolder(tmp_path).missing(plan(CONFIG)[1])


def test_another_releases_runs_are_reported_with_their_own_defaults_and_never_joined_by_new_ones(tmp_path):
    old, folder = plan(CONFIG, ["algorithms.td.trace=0.1"])[1][0], BenchmarkFolder(tmp_path)
    store(with_entry(old, release="0.0.1"), tmp_path)
    assert folder.missing(jobs := plan(CONFIG)[1]) == []
    assert folder.completed(jobs[0], print).runs[0].entry.settings["trace"] == 0.1
    with pytest.raises(InputError, match=r"rj-env '0\.0\.1'"):
        folder.missing(plan(CONFIG, ["seeds=2"])[1])


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        (lambda job: dataclasses.replace(job, digests={"a:train in algorithm": "0"}), "a:train in algorithm"),
        (lambda job: with_entry(job, release="0.0.1"), "rj-env"),
    ],
    ids=["code", "release"],
)
def test_a_run_is_not_made_with_other_code_than_was_planned(tmp_path, changed, cause):
    job = changed(plan(CONFIG)[1][0])
    job.perform(tmp_path)
    assert cause in BenchmarkFolder(tmp_path).result(job).runs[0].error


def test_a_failed_run_is_missing_whatever_its_settings_were(tmp_path):
    store(plan(CONFIG, ["steps=7"])[1][0], tmp_path, None)
    assert BenchmarkFolder(tmp_path).missing(jobs := plan(CONFIG)[1]) == jobs


@pytest.mark.parametrize(
    ("text", "message"), [("{", "Delete it"), ('{"version": 1}', "Delete it"), ('{"version": 4}', "Upgrade")]
)
def test_a_result_that_cannot_be_read_is_refused(folder, text, message):
    [job] = plan(CONFIG)[1]
    (folder.path / job.folder / "result.json").write_text(text)
    with pytest.raises(InputError, match=message):
        folder.missing([job])


def test_two_commands_cannot_hold_one_folder(tmp_path):
    with (
        BenchmarkFolder(tmp_path).claimed(),
        pytest.raises(InputError, match="Another process"),
        BenchmarkFolder(tmp_path).claimed(),
    ):
        pass
