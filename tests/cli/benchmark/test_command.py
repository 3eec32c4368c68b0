import importlib
import json
import re
import shutil
import socket
from pathlib import Path

import pytest

from rj_env import play_match
from rj_training.benchmark import run_benchmark
from rj_training.reports import compare
from tests.cli.benchmark.conftest import NETWORK, QUICK, forget_modules, results


def test_a_restart_makes_only_the_failed_and_the_new_runs(rj, lab, performed, monkeypatch):
    command = ("benchmark", "b.yaml", "algorithms=[{name: a, algorithm: 'bench_algorithms:fails_on_seed_1'}]")
    assert rj(*command, "seeds=2", "--out", "out").status == 1
    assert "RuntimeError: out of ideas" in Path("out/report.md").read_text(encoding="utf-8")
    kept = results()["runs"][0]
    monkeypatch.setenv("MENDED", "1")
    assert rj(*command, "seeds=3", "--out", "out").status == 0
    assert performed == [f"a, 2 dice, seed {seed}" for seed in (0, 1, 1, 2)] and results()["runs"][0] == kept

    (lab / "bench_moves.py").write_text("first = 'greedy'")
    forget_modules()
    status, _, err = rj(*command, "seeds=4", "--out", "out")
    assert status == 2 and "bench_algorithms:fails_on_seed_1 in algorithm" in err
    assert len(performed) == 4 and len(results()["runs"]) == 3


def test_a_run_is_a_bot_that_rj_eval_scores_alike(rj, lab, performed):
    assert rj("benchmark", "b.yaml", "algorithms=td", "--out", "out").status == 0
    [run] = results()["runs"]
    scored = rj("eval", f"out/{run['folder']}", "expert", "--dice", 2, "--games", 40, "--seed", 1_000_000_007, "--json")
    assert json.loads(scored.out)[0]["margin"] == run["margin"]
    assert "is a benchmark" in rj("plot", "out").err
    assert run["kept"] and all(0 <= point["win_rate"] <= 1 for point in results()["curves"])


def test_a_yielded_module_is_kept_and_a_function_is_reported_as_lost(rj, lab, performed):
    entries = "algorithms={module: 'bench_algorithms:a_module'}"
    status, out, _ = rj("benchmark", "b.yaml", entries, "--out", "out")
    function, module = results()["runs"]
    assert (status, function["kept"], module["kept"]) == (0, False, True)
    assert "could not be kept as it was scored in 1 run of bench_algorithms:first_move" in out
    assert play_match(f"out/{module['folder']}", "expert", 40, 2, 1_000_000_007).margin == module["margin"]
    command = ("benchmark", "b.yaml", "--out", "out")
    status, _, err = rj(*command, "tasks={train: 2, score: 3}")
    assert status == 2 and "kept no agent" in err
    assert "kept no agent" in rj(*command, "scoring.games=60").err


def test_a_finished_run_is_scored_on_new_tasks_without_training_again(rj, lab, performed):
    command = ("benchmark", "b.yaml", "algorithms=td", "--out", "out")
    assert rj(*command, "tasks={train: 1..2, score: 3}").status == 0
    assert rj(*command, "tasks={train: 1..2, score: [3, 2v3]}").status == 0
    assert performed == ["td, 1..2 dice, seed 0"] and [run["dice"] for run in results()["runs"]] == ["2v3", 3]
    for run in results()["runs"]:
        assert play_match(f"out/{run['folder']}", "expert", 40, run["dice"], 1_000_000_007).margin == run["margin"]


def test_other_scoring_scores_the_kept_bots_again(rj, lab, performed):
    command = ("benchmark", "b.yaml", "algorithms=td", "tasks={train: 2, score: [2, 3]}")
    other = ("scoring.games=60", "scoring.seed=7")
    assert [rj(*command, *changes, "--out", "out").status for changes in ((), other)] == [0, 0] and len(performed) == 1
    assert rj(*command, *other, "--out", "fresh").status == 0
    again, fresh = (
        [run | {"seconds": 0, "cpu_seconds": 0} for run in results(folder)["runs"]] for folder in ("out", "fresh")
    )
    assert again == fresh and results()["algorithms"] == results("fresh")["algorithms"]
    assert "Scoring the bot" not in rj(*command, *other, "--out", "out").err


def test_files_that_would_never_be_written_over_block_nothing(rj, lab, performed):
    theirs = [Path(out, name) for out in ("out", "both") for name in ("slurm-1.out", "logs/1.err", "runs/notes.txt")]
    for path in [*theirs, Path("taken/runs.csv")]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    assert (rj("benchmark", "b.yaml", "--out", "out").status, rj("compare", "out", "--out", "both").status) == (0, 0)
    assert "runs.csv is not part of a benchmark" in rj("benchmark", "b.yaml", "--out", "taken").err
    assert {path.read_text() for path in [*theirs, Path("taken/runs.csv")]} == {"mine"}


def test_python_runs_and_compares_a_benchmark_whose_progress_nobody_reads(lab, performed):
    def broken(line):
        raise BrokenPipeError

    changes = {"algorithms": {"<mine>": importlib.import_module("bench_algorithms").first_move}, "seeds": range(2)}
    report = run_benchmark(lab / "b.yaml", "out", changes, progress=broken)
    assert (report.runs, report.summary, report.failed) == (results()["runs"], results()["summary"], [])
    both = compare(["out", report.folder], lab / "both")
    [mean] = [row["value"] for row in report.summary if (row["measure"], row["algorithm"]) == ("mean", "<mine>")]
    assert (
        re.search(rf"<mine>.* 2 of 2 +{mean:+.2f} ", repr(both))
        and "&lt;mine&gt; (declared steps)</td>" in both._repr_html_()
    )


def test_an_unfinished_run_and_the_users_files_are_never_deleted(rj, lab, performed):
    command = ("benchmark", "b.yaml", "--out", "out")
    rj(*command)
    [result] = lab.glob("out/runs/**/result.json")
    for attempt in ("first", "second"):
        result.rename(result.with_name(f"{attempt}.json"))
        assert "set-aside" in rj(*command).err
        assert len(list(lab.glob(f"out/set-aside/**/{attempt}.json"))) == 1
    Path("out/main-table.tex").write_text("mine")
    assert rj(*command).status == 2 and Path("out/main-table.tex").read_text() == "mine"


def test_what_runs_depend_on_may_go_but_not_change(rj, lab, performed):
    small = {"algorithm": "ppo", "network": "bench_network:Mine", "parallel_games": 16}
    Path("c.yaml").write_text(f"{QUICK}steps: 200\nseeds: 1\ntasks: 2\nalgorithms: {json.dumps({'a': small})}")
    assert rj("benchmark", "c.yaml", "seeds=2", "--out", "first").status == 0
    first, second = sorted(lab.glob("first/runs/a/dice-2/seed-*"))
    shutil.copytree(first, "old")
    command = ("benchmark", "c.yaml", "algorithms.a.start_from=old", "algorithms.a.pool.fixed=old", "--out", "out")
    assert rj(*command).status == 0

    for file, cause in (("bot.safetensors", "old in pool.fixed"), ("checkpoint.pt", "old in start_from")):
        shutil.copy(second / file, "old")
        status, _, err = rj(*command, "seeds=2")
        assert status == 2 and cause in err
        shutil.copy(first / file, "old")
    Path("bench_network.py").write_text(NETWORK.replace("49", "50"))
    forget_modules()
    assert "bench_network:Mine in network" in rj(*command).err
    Path("bench_network.py").write_text(NETWORK)
    forget_modules()
    shutil.rmtree("old")
    assert (rj(*command).status, rj(*command, "seeds=2").status, len(performed)) == (0, 2, 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["benchmark", "quickstart", "--out", "out"], "`rj train`"),
        (["train", "baselines", "--out", "out"], "`rj benchmark`"),
        (["benchmark", "b.yaml", "algorithms.dqn.gamma=2", "--out", "out"], "In the entry 'dqn'"),
        (["benchmark", "b.yaml", "--out", "b.yaml"], "is a file"),
        (["benchmark", "b.yaml", "--out", "out", "--workers", 0], "workers must be"),
        (["benchmark", "b.yaml", "--out", "out", "--ray", "nonsense"], "HOST:PORT"),
    ],
)
def test_bad_input_gets_one_message_before_any_run(rj, lab, performed, arguments, message):
    status, out, err = rj(*arguments)
    assert (status, out, performed) == (2, "", []) and message in err


def test_an_address_where_nothing_listens_is_refused(rj, lab):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        status, _, err = rj("benchmark", "b.yaml", "--out", "out", "--ray", f"127.0.0.1:{silent.getsockname()[1]}")
    assert status == 2 and "No Ray cluster answers" in err


def test_the_checkpoint_stays_whole_where_no_bot_file_holds_the_agent(rj, lab, performed):
    assert rj("benchmark", "b.yaml", "algorithms=bench_algorithms:learns_a_table", "--out", "out").status == 0
    assert b"WHAT-IT-LEARNED" in next(lab.glob("out/runs/**/checkpoint.pt")).read_bytes()


def test_shared_files_hold_no_home_folder_and_no_argument_of_the_calling_script(lab, performed, monkeypatch):
    monkeypatch.setenv("HOME", str(lab))
    monkeypatch.setattr("sys.argv", ["sweep.py", "--key=SECRET"])
    run_benchmark("b.yaml", "first", {"algorithms": {"pqn": {"hidden": [8, 8], "parallel_games": 8}}})
    rival = {"hidden": [8, 8], "parallel_games": 8, "grid": {"opponents": [[lab / "first/runs/pqn/dice-2/seed-0"]]}}
    report = run_benchmark("b.yaml", "out", {"algorithms": {"pqn": rival, "crash": "bench_algorithms:reads_a_file"}})
    assert len(report.failed) == 1 and compare([lab / "out", lab / "first"], "both")
    for path in [*lab.glob("out/*.*"), *lab.glob("both/*.*"), *lab.glob("out/runs/**/r*.json")]:
        assert not {"SECRET", str(lab)} & set(re.findall(f"SECRET|{re.escape(str(lab))}", path.read_text())), path


def test_a_study_of_other_rules_gets_verdicts_and_marks_a_trained_opponent(rj, lab, performed):
    task = "tasks=[{train: {dice: 2, rules: bonus0}, score: [{dice: 2, rules: height3}]}]"
    small = "algorithm: pqn, hidden: [8, 8], parallel_games: 5"
    entries = f"algorithms=[{{name: a, {small}}}, {{name: b, {small}, opponents: [perfect]}}]"
    status, out, _ = rj("benchmark", "b.yaml", task, entries, "baseline=a", "--out", "out")
    assert status == 0 and re.search(r"b \(trained against perfect-v1\) +not shown", out)
    run = results()["runs"][0]
    assert play_match(f"out/{run['folder']}", "perfect", 40, 2, 1_000_000_007, rules="height3").margin == run["margin"]


def test_an_earlier_report_is_out_of_the_way_while_runs_are_missing_and_is_never_lost(rj, lab, performed):
    def stop(line):
        raise KeyboardInterrupt

    rj("benchmark", "b.yaml", "--out", "out")
    before = results()
    with pytest.raises(KeyboardInterrupt):
        run_benchmark("b.yaml", "out", "seeds=2", progress=stop)
    assert results("out/set-aside/report") == before and "Repeat its" in rj("compare", "out", "--out", "both").err
    assert rj("benchmark", "b.yaml", "--out", "out").status == 0 and not Path("out/set-aside").exists()
