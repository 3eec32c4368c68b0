from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rj_env import InputError
from rj_training.experiments.config import plan
from rj_training.experiments.job import folder_name


def planned(tmp_path, text, *overrides):
    (tmp_path / "b.yaml").write_bytes(text.encode())
    return plan(tmp_path / "b.yaml", overrides)[1]


def test_the_baselines_are_three_algorithms_on_three_tasks_with_five_seeds():
    _, jobs = plan("baselines")
    expected = [(name, dice, seed) for name in ("dqn", "ppo", "td") for dice in (4, 8, 12) for seed in range(5)]
    assert sorted((job.name, job.dice, job.seed) for job in jobs) == expected
    assert {job.settings["threads"] for job in jobs} == {1}
    assert len({job.settings["steps"] for job in jobs}) == 1


@pytest.mark.parametrize(
    "algorithms",
    [
        "\r\n  TD:\r\n  Slow: {algorithm: td, Learning-Rate: 1e-4}",
        "[td, {name: slow, algorithm: TD, learning_rate: 0.0001}]",
    ],
)
def test_one_algorithm_can_appear_twice_and_each_entry_can_be_overridden(tmp_path, algorithms):
    text = f"\ufeffseeds: 1\r\ntasks: 4\r\nalgorithms: {algorithms}\r\n"
    usual, slow = planned(tmp_path, text, "algorithms.slow.epochs=7")
    assert (usual.name, slow.name) == ("td", "slow")
    assert slow.settings == usual.settings | {"learning_rate": 1e-4, "epochs": 7}
    assert planned(tmp_path, text, "algorithms=slow")[0].settings["learning_rate"] == 1e-4


@pytest.mark.parametrize(("text", "seeds"), [("3", [0, 1, 2]), ("[3]", [3]), ("7, 3", [3, 7])])
def test_a_number_counts_seeds_and_a_list_names_them(text, seeds):
    assert plan({"algorithms": "td", "tasks": 2}, [f"seeds={text}"])[0].seeds == seeds


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("algorithms.td.learning_rat=1", "In the algorithm 'td'.*Did you mean 'learning_rate'"),
        ("algorithms.td.steps=5", "by the top-level key steps"),
        ("algorithms.td.threads=2", "one thread"),
        ("algorithms=tdd", "Did you mean 'td'"),
        ("algorithms=td,TD", "listed twice"),
        ("algorithms.dqn.name=TD", "same name"),
        ("algorithms=[]", "needs 1 to 32"),
        ("algorithms=[[td]]", "Unknown algorithm"),
        ("algorithms=[{epochs: 2}]", "the key 'algorithm'"),
        ("algorithms=no_such_module:train", "Cannot import"),
        ('algorithms.td.name="a\\nb"', "printable"),
        ("seeds=0", "from 1 to 1,000"),
        ("seeds=1e9", "from 1 to 1,000"),
        ("seeds=1,1", "only once"),
        ("seed=1", "Unknown key 'seed'"),
        ("tasks=25", "less than or equal to 24"),
        ("scoring.seed=2", "both a training seed"),
        ("version=2", "Upgrade"),
    ],
)
def test_a_bad_config_is_refused_with_its_cause(override, message):
    with pytest.raises(InputError, match=message):
        plan({"algorithms": ["td", "dqn"]}, [override])


def test_too_many_runs_are_refused():
    with pytest.raises(InputError, match="12,000 runs"):
        plan({"algorithms": "td", "seeds": 1000, "tasks": list(range(1, 13))})


@given(st.text(min_size=1, max_size=60) | st.sampled_from(["..", "../x", "/x", "C:\\x", "NUL", "-"]))
def test_any_name_gives_one_plain_folder(name):
    folder = folder_name(name)
    assert Path(folder).parts == (folder,)
    assert folder.replace("-", "").replace("_", "a").isalnum() and folder.isascii() and folder != "nul"


def test_names_that_look_alike_get_folders_of_their_own():
    assert len({folder_name(name) for name in ("lr=1", "lr 1", "lr-1", "lr/1")}) == 4
