import hashlib
import json
import random
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from rj_env.tasks import SUITES, load_task
from rj_training.reports import results as stored
from rj_training.reports.summary import Summary
from tests.reports.conftest import results, rows

TOP = Path(__file__).parents[2]
pytestmark = pytest.mark.usefixtures("no_pictures")


def rewrite(folder, **changes):
    Path(folder, "results.json").write_text(json.dumps(results(folder) | changes))


def runs():
    return [(run["algorithm"], run["dice"], run["seed"], run["source"]) for run in results()["runs"]]


def submit(folder, bot, seeds=range(3), task=2):
    for seed in seeds:
        with load_task(task, steps=100).model_copy(update={"games": 200}).run(folder, seed=seed) as run:
            run.submit(bot, steps=100)


@pytest.fixture
def compared(rj):
    """All that a comparison gives, but for where it came from."""

    def compare(*sources, out="out"):
        assert rj("compare", *sources, "--out", out).status == 0
        return {key: value for key, value in results(out).items() if key not in ("command", "notes")}

    return compare


def test_folders_of_task_run_get_verdicts_under_their_own_names(rj, make):
    submit("results/weak", "random")
    submit("results/first", "novice")
    Path("results/first").rename("results/mine")
    Path("results/mine/dice-2/seed-9").mkdir()
    status, out, _ = rj("compare", "results/mine", "results/weak", "--out", "out", "--baseline", "weak")
    [overall] = rows("out", "summary", measure="difference", task=None)
    assert (status, overall["algorithm"], overall["verdict"]) == (0, "mine", "better")
    assert "mine (uses the rules; trained against novice-v1; declared steps)" in out
    assert "as under way or killed, which may flatter it: dice-2/seed-9" in out
    assert "Name one with --baseline" in rj("compare", "results/mine", "results/weak", "--out", "out").out
    assert "Name each of them" in rj("compare", "results", "--out", "out").err
    assert "holds runs" in rj("compare", "results/mine", "--out", "results/weak").err


def test_an_entry_that_lacks_a_task_has_verdicts_on_the_others_only(rj, make):
    make("mine", "ab", ["early", "win"], range(5))
    rewrite("mine", runs=[row for row in results("mine")["runs"] if (row["algorithm"], row["task"]) != ("b", "win-v1")])
    assert "no verdict: no runs on win-v1" in rj("compare", "mine", "published-v2", "--out", "out").out
    found = {row["task"]: row["verdict"] for row in rows("out", "summary", measure="difference", algorithm="b")}
    assert found == {None: None, "early-v1": "better", "win-v1": None}


def test_seeds_from_two_folders_give_the_figures_of_one_benchmark(rj, make):
    for name, seeds in (("a", [2, 3]), ("b", [0, 1, 2]), ("whole", range(4))):
        make(name, ["dqn", "td"], [4, {"train": "2..3", "score": "4v5"}], seeds)
    status, out, _ = rj("compare", "a", "b/results.json", "./a", "--out", "out")
    assert status == 0 and "counts once. Left out: 8." in out
    assert all(results()[table] == results("whole")[table] for table in ("summary", "curves", "entries"))


def test_only_shared_tasks_are_used_and_seeds_may_differ_in_number(rj, make):
    make("a", tasks=[4, 8])
    make("b", ["dqn"], [4, "early"], range(3))
    status, out, _ = rj("compare", "a", "b", "--out", "out")
    assert runs() == [*(("dqn", 4, seed, "b") for seed in range(3)), ("td", 4, 0, "a"), ("td", 4, 1, "a")]
    for text in (out, Path("out/report.md").read_text("utf-8")):
        assert status == 0 and "that all share are used: 4 dice. Left out: early-v1; 8 dice." in text


def test_a_name_with_other_settings_is_kept_apart_and_the_baseline_is_still_known(rj, make):
    make("a", {"td": {"trace": 0.5}}, baseline="td")
    make("b", {"td": {"trace": 0.1}})
    out = rj("compare", "a", "b", "--out", "out").out
    assert "td (a) is not pooled with td (b): trace is 0.5, not 0.1." in out
    assert "against td (a)" in out and "td (b) differs from td (a) in trace." in out


def test_a_finished_run_takes_the_place_of_its_failed_twin(rj, make):
    make("a", value=lambda run: None if run.seed else 2)
    make("b")
    rj("compare", "a", "b", "--out", "out")
    assert [source for *_, source in runs()] == ["a", "b"]


def test_neither_order_nor_stages_change_a_comparison(make, compared):
    make("a", ["td", "dqn"], [4, 8], [0, 1])
    make("b", ["td", "dqn"], [4, 8], [1, 2])
    make("c", {"td": {"algorithm": "td", "trace": 0.1}}, [4, 8], value=lambda run: -3 - run.seed)
    whole = compared("a", "b", "c")
    assert list(whole["entries"]) == ["dqn", "td (c)", "td (a)"]
    for folder in "abc":
        tables = {key: results(folder)[key] for key in ("runs", "curves")}
        rewrite(folder, **{key: random.Random(0).sample(table, len(table)) for key, table in tables.items()})
    assert compared("c", "b", "a") == whole
    for first, second, last in ("acb", "bca"):
        compared(first, second, out="stage")
        assert compared(last, "stage") == whole


def test_two_results_for_one_seed_must_agree_in_all_but_time(rj, make, compared):
    make("a")
    make("b", value=lambda run: (2 + run.seed / 10) * 1.000004, changes=lambda run: {"seconds": 9})
    make("c", value=lambda run: 2)
    assert compared("a", "b") == compared("b", "a")
    status, _, err = rj("compare", "c", "a", "--out", "out")
    assert status == 2 and "different results for td, 4 dice, seed 1" in err


def test_times_across_processors_are_marked_or_left_out(rj, make):
    make("a", baseline="td")
    make("b", ["mine"], changes=lambda run: {"processor": "other"})
    out = rj("compare", "a", "b", "--out", "out").out
    assert "processors differ (one, other)" in out and "1.00×, other processor" in out
    assert not {"seconds", "cpu_seconds"} & {row["measure"] for row in results()["summary"]}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"terms": {"steps": 200}}, "steps is 500000 in a and 200 in b"),
        ({"terms": {"games": 10, "seed": 7}}, "with scoring.games=10 scoring.seed=7"),
        ({"tasks": 5}, "a has 4 dice; b has 5 dice"),
        ({"tasks": {"train": 3, "score": 4}}, "No task is in all"),
    ],
)
def test_what_cannot_be_compared_is_refused_with_the_difference(rj, make, options, message):
    make("a")
    make("b", **options)
    status, out, err = rj("compare", "a", "b", "--out", "out")
    assert (status, out) == (2, "") and message in err and not Path("out").exists()


@pytest.mark.parametrize(
    "damage", [{"runs": []}, {"tasks": {}}, {"algorithms": {}}, {"config": None}, {"config": {"baseline": "x"}}]
)
def test_results_that_are_not_whole_are_refused(rj, make, damage):
    make("a")
    rewrite("a", **damage)
    assert "damaged" in rj("compare", "a", "--out", "out").err
    rewrite("a", version=4)
    assert "Upgrade" in rj("compare", "a", "--out", "out").err


@pytest.mark.parametrize("out", ["a", "benchmark", "notes"])
def test_the_report_never_takes_the_place_of_other_files(rj, make, out):
    make("a")
    shutil.copytree(TOP / "tests/released/1.0.0/benchmark", "benchmark")
    Path("notes").mkdir()
    Path("notes/report.md").write_text("mine")
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    assert rj("compare", "a", "--out", out).status == 2
    assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before


def test_a_source_is_named_without_its_folders(rj, make, tmp_path):
    for name in ("one", "two"):
        Path(name).mkdir()
        make(f"{name}/sweep", [name])
    rj("compare", tmp_path / "one/sweep", "two/sweep/results.json", "--out", "out")
    assert {source for *_, source in runs()} == {"one/sweep", "two/sweep"}


def test_the_baselines_are_frozen():
    texts = [path.read_text("utf-8") for _, path in sorted(stored.BASELINES.items())]
    digests = [hashlib.sha256(text.encode()).hexdigest()[:16] for text in texts]
    assert digests == ["028b172ec3e5c757", "028b172ec3e5c757", "71de5b1345cf79f5", "177bea7b22d469c9"]


def test_the_newest_baselines_are_whole_and_from_one_kind_of_processor():
    summary = Summary(stored.read_results("published-v3"))
    [adapt] = [task for task in summary.tasks if task.name == "adapt-v1"]
    on_suite = [name for name in summary.names if not summary.obstacle(name, None)]
    assert set(on_suite) == set(summary.names) - {"pqn_recurrent"}
    assert set(on_suite) == {*stored.read_results("published-v2").entries, "cleanrl_template", "purejax_template"}
    assert len(summary.processors) == 1
    assert [name for name in summary.names if not summary.obstacle(name, adapt)] == [
        "ppo_two_seat",
        "pqn",
        "pqn_recurrent",
    ]
    seeds = {tuple(run.seed for run in summary.runs(name, [task])) for name in summary.names for task in summary.tasks}
    assert seeds == {(), (0, 1, 2, 3, 4)}


@pytest.mark.parametrize(("changed", "is_told"), [({}, False), ({"batch_size": 512}, True)])
def test_a_copy_with_other_settings_than_the_baselines_is_told_how_to_start_from_them(rj, make, changed, is_told):
    copied = stored.read_results("published-v3").entries["pqn"].settings | {"algorithm": "my_pqn:train"}
    make("mine", {"mine": copied | changed}, "early")
    out = " ".join(rj("compare", "mine", "published-v3", "--out", "out").out.split())
    assert f"mine differs from pqn in {', '.join(['algorithm', *changed])}." in out
    assert ("`settings_from: published-v3/pqn`" in out) == is_told


def test_a_new_entry_gets_verdicts_against_the_stored_pqn(rj, make):
    make("mine", ["mine"], "suite", range(5), lambda run: 7 + run.seed / 100)
    assert rj("compare", "mine", "published-v3", "--out", "out").status == 0
    found = rows("out", "summary", measure="difference", algorithm="mine", versus="pqn", verdict="better")
    assert [row["task"] for row in found] == [None, *SUITES["suite-v1"]]


def test_benchmarks_and_submitted_runs_are_packed_together_and_never_packed_over(make, compared, monkeypatch):
    make("ours", ["dqn", "td"], "suite", range(3), lambda run: 4 / 3 + run.seed, "td")
    make("adapt", ["td", "memory"], "adapt", range(3))
    submit("template", "greedy")
    monkeypatch.setattr("sys.argv", ["pack", "ours", "adapt", "template", "packed.json"])
    pack = runpy.run_path(str(TOP / "tools/pack_baselines.py"))["main"]
    pack()
    with pytest.raises(SystemExit):
        pack()
    assert "seed-0" not in Path("packed.json").read_text()
    again = compared("packed.json")
    assert list(again["entries"]) == ["dqn", "memory", "td", "template"] and again["config"]["baseline"] == "td"
    assert rows("out", "summary", measure="overall", algorithm="td")[0]["value"] == pytest.approx(7 / 3, abs=1e-5)
    assert len(rows("out", "runs", algorithm="td", task="adapt-v1")[0]["by_game"]) == 5


def test_comparing_imports_no_torch():
    code = "import sys, rj_training.reports, rj_training.cli.compare; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.slow
def test_rliable_takes_a_reports_runs(make, monkeypatch, capsys):
    make("a", ["td"], ["early", "win"], range(4), lambda run: [1, 2, 3, 9][run.seed])
    monkeypatch.setattr("sys.argv", ["example", "a/runs.csv"])
    runpy.run_path(str(TOP / "examples/with_rliable.py"))
    assert capsys.readouterr().out == "td: 2.50\n"
