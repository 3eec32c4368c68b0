from collections import UserList
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rj_env import InputError, Rules
from rj_env.plugins import resolve
from rj_training.benchmark import planning
from rj_training.benchmark.config import read_benchmark
from rj_training.benchmark.job import folder_name
from rj_training.networks import Faces


def plan(config, overrides=()):
    benchmark = read_benchmark(config, overrides)
    return benchmark, planning.plan(benchmark, {}).jobs


def planned(tmp_path, text, *overrides):
    (tmp_path / "b.yaml").write_bytes(text.encode())
    return plan(tmp_path / "b.yaml", overrides)[1]


def test_the_baselines_are_five_algorithms_on_three_tasks_with_ten_seeds():
    _, jobs = plan("baselines")
    names = ("alphazero", "dqn", "ppo", "pqn", "td")
    expected = [(name, dice, seed) for name in names for dice in (4, 8, 12) for seed in range(10)]
    assert sorted((job.name, job.checked["dice"], job.checked["seed"]) for job in jobs) == expected
    assert {job.checked["threads"] for job in jobs} == {1}
    assert {job.checked["steps"] for job in jobs} == {10**6}
    assert {job.name for job in jobs if job.runs[0].uses_rules} == {"td", "alphazero"}
    assert all(job.runs[0].entry.step_meaning for job in jobs)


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
    assert slow.checked == usual.checked | {"learning_rate": 1e-4, "epochs": 7}
    assert planned(tmp_path, text, "algorithms=slow")[0].checked["learning_rate"] == 1e-4


@pytest.mark.parametrize(("text", "seeds"), [("3", [0, 1, 2]), ("[3]", [3]), ("7, 3", [3, 7])])
def test_a_number_counts_seeds_and_a_list_names_them(text, seeds):
    assert plan({"algorithms": "td", "tasks": 2}, [f"seeds={text}"])[0].seeds == seeds


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("algorithms.td.learning_rat=1", "In the entry 'td'.*Did you mean 'learning_rate'"),
        ("algorithms.td.steps=5", "by the top-level key steps"),
        ("algorithms.td.threads=2", "one thread"),
        ("algorithms=tdd", "Did you mean 'td'"),
        ("algorithms=td,TD", "listed twice"),
        ("algorithms.dqn.name=TD", "same name"),
        ("algorithms=[]", "needs an entry"),
        ("algorithms=[[td]]", "Unknown algorithm"),
        ("algorithms=[{epochs: 2}]", "the key 'algorithm'"),
        ("algorithms=no_such_module:train", "Cannot import"),
        ('algorithms.td.name="a\\nb"', "printable"),
        ("seeds=0", "from 1 to 1,000"),
        ("seeds=1e9", "from 1 to 1,000"),
        ("seeds=1,1", "only once"),
        ("seed=1", "Unknown key 'seed'"),
        ("seeds=1,000", "1,000"),
        ("seeds=1.000", "1.000"),
        ("tasks=25", "from 1 to 24"),
        ("tasks=4,4v4", "only once"),
        ("tasks=[4, {train: 4, score: [4, 8]}]", "only once"),
        ("tasks=[{train: 4, scores: 8}]", "Did you mean 'score'"),
        ("tasks=8..4", "write 4..8"),
        ("algorithms.td.grid.epochs=[]", "one or more"),
        ("algorithms.td.grid.batch_size=1,024", "1,024"),
        ("algorithms.td.grid.epoch=1,2", "Did you mean 'epochs'"),
        ("algorithms.td.grid.seed=1,2", "by the top-level key seeds"),
        ("algorithms.td.grid.learning_rate=1e-3,0.001", "same name"),
        ("algorithms.td={trace: 1, grid: {trace: [0, 1]}}", "both set and in the grid"),
        ("scoring.seed=2", "both a training seed"),
        ("version=3", "Upgrade"),
    ],
)
def test_a_bad_config_is_refused_with_its_cause(override, message):
    with pytest.raises(InputError, match=message):
        plan({"algorithms": ["td", "dqn"]}, [override])


@pytest.mark.parametrize("order", [1, -1])
def test_entries_can_be_chosen_and_changed_in_one_command(order):
    config = {"algorithms": {"ppo": {}, "dqn": {}, "slow": {"algorithm": "td", "trace": 0.1}}, "seeds": 1, "tasks": 4}
    slow, ppo = plan(config, ["algorithms=slow,ppo", "algorithms.slow.epochs=7"][::order])[1]
    assert (slow.checked["trace"], slow.checked["epochs"], ppo.name) == (0.1, 7, "ppo")
    with pytest.raises(InputError, match="'dqn', which 'algorithms=ppo' leaves out"):
        plan(config, ["algorithms=ppo", "algorithms.dqn.gamma=0.9"][::order])


def test_a_grid_has_a_named_entry_for_each_combination(tmp_path):
    text = "seeds: 1\ntasks: 4\nalgorithms:\n  ppo:\n    epochs: 3\n    grid: {pool.size: [2, 4], hidden: [[8, 8], 16]}"
    jobs = planned(tmp_path, text, "algorithms.ppo.grid.learning_rate=1e-3")
    found = [(job.checked["hidden"], job.checked["pool"]["size"], job.checked["epochs"]) for job in jobs]
    assert sorted(found) == [([8, 8], 2, 3), ([8, 8], 4, 3), ([16], 2, 3), ([16], 4, 3)]
    assert jobs[0].name == "ppo hidden=8,8 learning_rate=0.001 pool.size=2"


def recipes(config, overrides=()):
    benchmark, jobs = plan({"seeds": 1, "tasks": 2} | config, overrides)
    return benchmark.model_dump(), [(job.name, job.checked) for job in jobs]


OURS = {"steps": 9, "algorithms": {"ppo": {"learning_rate": 0.5, "pool": {"size": 3}, "grid": {"epochs": [1, 2]}}}}


@pytest.mark.parametrize(
    ("config", "overrides"),
    [
        ({"total_timesteps": 9, "algorithms": {"ppo": {"lr": 0.5, "pool.size": 3, "grid.n_epochs": (1, 2)}}}, ()),
        (
            {"steps": 1, "algorithms": {"ppo": {"lr": 1, "grid": {"update_epochs": [7]}}}},
            {"n_timesteps": 9, "algorithms.ppo.learning_rate": 0.5}
            | {"algorithms.ppo.pool.size": 3, "algorithms.ppo.grid.n_epochs": np.arange(1, 3)},
        ),
    ],
)
def test_aliases_and_dotted_keys_mean_the_same_as_our_keys(config, overrides):
    assert recipes(config, overrides) == recipes(OURS)


def test_an_alias_overrides_our_key_and_means_each_algorithms_own():
    assert recipes(OURS, "algorithms.ppo.lr=0.25")[1] == recipes(OURS, "algorithms.ppo.learning_rate=0.25")[1]
    grid = recipes({"algorithms": {"both": {"grid": {"algorithm": ["ppo", "dqn"], "n_steps": [5]}}}})[1]
    assert [name for name, _ in grid] == ["both algorithm=ppo rollout_steps=5", "both algorithm=dqn return_steps=5"]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"total_timesteps": 5}, "by the top-level key steps"),
        ({"grid": {"n_timesteps": [5, 6]}}, "by the top-level key steps"),
        ({"grid": {"algorithm": ["td"], "num_threads": [2]}}, "one thread"),
        ({"n_eval_episodes": 4}, "scoring.curve_games"),
        ({"curves.games": 4}, "scoring.curve_games"),
        ({"lr": 1, "learning_rate": 1}, "two names for one setting"),
        ({"lr": 1, "grid": {"learning_rate": [1]}}, "both set and in the grid"),
        ({"rules": "family-v1"}, "rules is set for all entries alike, by the task"),
        ({"show_rules": False}, "show_rules is set"),
        ({"series": 1}, "series is set"),
        ({"settings_from": "pqn"}, "as published-v3/pqn"),
        ({"settings_from": "published-v3/pqm"}, "Did you mean 'pqn'"),
        ({"grid": {"show_rules": [False, True]}}, "show_rules is set"),
        ({"network": lambda: None}, "cannot import .* top level of a module"),
        ({"network": "__main__:Mine"}, "outside the script"),
    ],
)
def test_an_entry_cannot_get_round_the_checks(entry, message):
    with pytest.raises(InputError, match=message):
        plan({"algorithms": {"pqn": entry}})


def test_a_network_may_be_a_class():
    [job] = plan({"algorithms": {"pqn": {"network": Faces}}, "seeds": 1, "tasks": 2})[1]
    assert resolve(job.values["network"]) is Faces


def test_a_huge_grid_is_refused_before_it_is_made():
    with pytest.raises(InputError, match="limit is 10,000"):
        plan({"algorithms": {"td": {"grid": {f"key_{number}": [1, 2] for number in range(60)}}}})


def test_tasks_that_train_alike_share_a_run(tmp_path):
    text = "seeds: 1\nalgorithms: td\ntasks: [10v12, 4..8, {train: 4..8, score: [16, 12]}]"
    assert {job.checked["dice"]: [run.task.name for run in job.runs] for job in planned(tmp_path, text)} == {
        "10v12": ["10v12 dice"],
        "4..8": ["4..8 dice", "12 dice (trained on 4..8 dice)", "16 dice (trained on 4..8 dice)"],
    }


def test_the_study_of_transfer_sets_two_networks_side_by_side():
    jobs = plan(Path(__file__).parents[2] / "examples/transfer.yaml")[1]
    assert {(job.checked["network"], job.checked["dice"]) for job in jobs} == {("mlp", "4..8"), ("faces", "4..8")}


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


def test_lists_may_be_any_sequence():
    entry = {"grid": {"learning_rate": UserList([0.001, 0.01])}}
    assert len(plan({"algorithms": {"pqn": entry}, "seeds": UserList([7]), "tasks": UserList([2, 3])})[1]) == 4
    assert len(plan({"algorithms": UserList(["pqn", "td"]), "seeds": 1, "tasks": 2})[1]) == 2


def test_an_entry_keeps_the_dotted_keys_that_it_inherits(tmp_path):
    text = "seeds: 1\ntasks: 2\nalgorithms:\n  ppo: &base {algorithm: ppo, pool.fixed: [greedy], pool.size: 4}\n"
    one, two = planned(tmp_path, text + "  two: {<<: *base, pool.size: 8}\n")
    assert two.checked["pool"] == one.checked["pool"] | {"size": 8} and one.checked["pool"]["fixed"]


def test_each_task_gives_its_runs_its_own_settings(tmp_path):
    own = "{train: {dice: 3, rules: {bonus: 0}, show_rules: true, series: 2}, score: [{dice: 3, rules: height3}]}"
    jobs = planned(tmp_path, f"tasks: [' Suite', adapt, {own}]\nsteps: 7\nseeds: 1\nalgorithms: pqn")
    keys = ("dice", "steps", "reward", "rules", "show_rules", "series")
    assert [tuple(map(job.checked.get, keys)) for job in jobs] == [
        (12, 500_000, "dense", None, False, 1),
        (12, 100_000, "dense", None, False, 1),
        (18, 500_000, "dense", None, False, 1),
        ("4..8", 500_000, "dense", None, False, 1),
        (5, 500_000, "dense", None, False, 1),
        (5, 500_000, "win", None, False, 1),
        (4, 500_000, "dense", "family-v1", True, 1),
        (4, 1_000_000, "dense", "family-v1", False, 5),
        (3, 7, "dense", str(Rules(bonus=0)), True, 2),
    ]
    assert len({str(job.runs[0].entry) for job in jobs}) == 1


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("steps=1000", "frozen"),
        ("scoring.games=10", "frozen"),
        ("tasks=suite,early-v1", "only once"),
        ("tasks=erly", "Did you mean 'early-v1'"),
        ("baseline=pqm", "Did you mean 'pqn'"),
        ("algorithms.pqn.trace=2", "In the entry 'pqn'.*trace"),
        (["tasks=early,win", "algorithms.pqn.reward=margin"], "reward is set .* by the task win-v1"),
    ],
)
def test_a_bad_suite_is_refused(overrides, message):
    with pytest.raises(InputError, match=message):
        plan({"tasks": "early", "algorithms": "pqn", "seeds": 1}, overrides)


def test_an_entry_that_cannot_take_a_task_is_planned_as_unsupported():
    early, rules = plan({"tasks": "early,rules", "algorithms": "td", "seeds": 1})[1]
    assert early.is_supported and not rules.is_supported and "rules" in rules.runs[0].error


@pytest.mark.parametrize(("preset", "runs"), [("suite", 8 * 7), ("adapt", 3)])
def test_an_entry_that_starts_from_the_baselines_differs_from_their_preset_only_where_it_says(preset, runs):
    benchmark, stored = plan(preset, "seeds=1")
    assert (len(stored), benchmark.baseline) == (runs, "pqn") and all(job.is_supported for job in stored)
    copies = {job.name: {"settings_from": f"published-v3/{job.name}", "learning_rate": 0.5} for job in stored}
    for job, copy in zip(stored, plan({"tasks": preset, "seeds": 1, "algorithms": copies})[1], strict=True):
        assert copy.checked == job.checked | {"learning_rate": 0.5}
