import csv
import re
import shutil

import pytest
from markdown_it import MarkdownIt

from rj_env import InputError
from rj_training.charts.style import line_style
from rj_training.reports import latex, markdown, pictures
from rj_training.reports.folder import FILES, write_report
from rj_training.reports.summary import Summary
from rj_training.reports.wording import cautions
from tests.reports.conftest import made_up, rows

ODD = r"=1+1 | $\frac$ *a* <b> [c](d) `e` &amp;"
LEVELS = {"pqn": 3, "same": 3, "good": 3.5, ODD: 2, "_broken": None}
FIVE = range(5)


def level(run):
    failed = LEVELS[run.algorithm] is None or (run.algorithm, run.task.name, run.seed) == (ODD, "early-v1", 1)
    return None if failed else LEVELS[run.algorithm] + run.seed / 100


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    costs = {"good": {"cpu_seconds": 2.5, "uses_rules": True}}
    results = made_up(
        LEVELS.keys(), ["early", "adapt", 4], FIVE, level, "pqn", changes=lambda run: costs.get(run.algorithm, {})
    )
    return write_report(results, tmp_path_factory.mktemp("report"))


def text_of(folder, name="report.md"):
    return (folder / name).read_text(encoding="utf-8")


def differences(results, **where):
    summary = Summary(results)
    return {(name, task and task.name): found for (name, task), found in summary.differences.items()}


def test_the_overall_verdict_comes_first_with_the_ratio_of_cpu_time(report):
    overall = rows(report.folder, "summary", measure="difference", task=None)
    assert overall == report.summary[:4] and {row["versus"] for row in overall} == {"pqn"}
    assert [row["verdict"] for row in overall] == ["not shown", "better", "worse", "worse"]
    assert overall[1]["value"] == pytest.approx(0.5)  # in halvings, without the task that is in points
    assert rows(report.folder, "summary", measure="cpu_ratio", algorithm="good")[0]["value"] == 2.5
    for text in (str(report), text_of(report.folder)):
        assert re.search(r"good \(uses the rules\)[ |]+better[ |]+\+0\.50 .*2\.50×", text[:600])
        assert "leave out 4 dice" in text


def test_a_failed_run_scores_0_halvings_and_on_a_task_of_ones_own_bars_the_verdict(report):
    [failed] = rows(report.folder, "runs", algorithm=ODD, status="failed")
    assert (failed["task"], failed["halvings"], failed["gap"]) == ("early-v1", 0, None)
    [mean] = rows(report.folder, "summary", algorithm=ODD, measure="halvings", task="early-v1")
    assert (mean["value"], mean["finished"], mean["failed"]) == (pytest.approx(8.09 / 5), 4, 1)
    own = {row["algorithm"]: row for row in rows(report.folder, "summary", measure="difference", task="4 dice")}
    assert (own["good"]["verdict"], own["good"]["value"]) == ("better", pytest.approx(0.5))
    assert (own["_broken"]["verdict"], own["_broken"]["caution"]) == (None, "a run failed")
    assert "16 of 75 runs failed" in text_of(report.folder) and len(report.failed) == 16


def test_a_whole_suite_is_the_overall_score_whatever_stands_beside_it():
    def value(run):
        return 2 + run.seed / 10 + (run.algorithm == "a") * (5 if run.task.name == "adapt-v1" else 1)

    alone, beside = (made_up("ab", tasks, FIVE, value, "b") for tasks in ("suite", ["suite", "adapt"]))
    assert differences(alone)["a", None] == differences(beside)["a", None]
    assert Summary(beside).suite == "suite-v1" and Summary(made_up("ab", ["early", "win"])).suite is None


def test_one_estimate_has_one_interval():
    summary = Summary(results := made_up("abc", "early", FIVE, baseline="a"))
    assert differences(results)["b", None] == differences(results)["b", "early-v1"]
    assert summary.score("b", None) == summary.score("b", summary.tasks[0])


def test_overall_intervals_widen_with_the_entries_and_the_others_with_the_tasks():
    two, eight = (differences(made_up(names, ["early", "win"], FIVE, baseline="a")) for names in ("ab", "abcdefgh"))
    assert eight["b", None].high > two["b", None].high and eight["b", "win-v1"] == two["b", "win-v1"]
    assert differences(made_up("ab", "suite", FIVE, baseline="a"))["b", "win-v1"].high > two["b", "win-v1"].high


@pytest.mark.parametrize(
    ("steps", "counted", "is_judged", "words"),
    [
        (98_304, 98_304, True, "| b | not shown"),
        (110_000, 0, True, "| b (declared steps) | not shown"),
        (110_001, 0, False, "no verdict: over budget on early-v1"),
        (100_000, 120_000, False, "the environment counted 120,000"),
    ],
)
def test_a_run_over_its_budget_gets_no_verdict(steps, counted, is_judged, words):
    def changes(run):
        is_it = (run.algorithm, run.task.name, run.seed) == ("b", "early-v1", 2)
        return {"steps": steps, "counted_steps": counted} if is_it else {}

    results = made_up("ab", ["early", "win"], FIVE, baseline="a", changes=changes)
    assert {task for _, task in differences(results)} == ({None, "early-v1", "win-v1"} if is_judged else {"win-v1"})
    assert words in markdown.report(Summary(results), [])
    assert (
        ("a", None) in differences(made_up("ab", ["early", "win"], FIVE, baseline="b", changes=changes))
    ) == is_judged


def test_helps_and_cautions_reach_every_table(tmp_path, no_pictures):
    assert not cautions(Summary(made_up()))
    results = made_up(changes=lambda run: {"trained_against": ["expert-v1"], "stalling": "It rolls." * run.seed})
    results.runs[1] = results.runs[1].changed(score=results.runs[1].score.model_copy(update={"caution": "Rare."}))
    assert "td (trained against expert-v1)" in str(write_report(results, tmp_path))
    assert all("Rare." in text_of(tmp_path, name) for name in ("report.md", "runs.csv", "summary.csv", "results.json"))
    assert "| td, 4 dice, seed 1 | It rolls. |" in text_of(tmp_path) and ")\\* |" in text_of(tmp_path)
    assert all(words in text_of(tmp_path, "main-table.tex") for words in ("$+2.05^*$", "trained against expert"))


def test_each_game_of_a_series_has_its_mean(report):
    games = [rows(report.folder, "summary", algorithm="pqn", measure=f"game_{number}")[0] for number in (1, 5)]
    assert games[0]["value"] - games[1]["value"] == pytest.approx(4) and games[0]["task"] == "adapt-v1"


def test_names_stay_text_in_markdown(report):
    tokens = MarkdownIt().enable("table").parse(text_of(report.folder))
    cells = [[part.content for part in token.children] for token in tokens if "=1+1" in token.content]
    assert len(cells) > 5 and all(len(cell) == 1 and ODD in cell[0] for cell in cells)


@pytest.mark.parametrize("name", ["# of layers", "1. baseline", "2) b", "- a", "+ a", "> a", "---", "a #", "    a"])
def test_a_name_that_begins_a_paragraph_or_ends_a_heading_stays_text(name):
    assert MarkdownIt().render(markdown.text(name)) == f"<p>{name.strip().replace('>', '&gt;')}</p>\n"
    assert MarkdownIt().parse(f"## {markdown.text(name)}")[1].children[0].content == name.strip()


def test_names_stay_text_in_latex(report):
    text = latex.text("[*] \\input{x} 100% $a_b^c$ #1 ~ <|> & a--b")
    assert text.startswith("{[}{*}{]}") and "--" not in text
    assert not set(re.sub(r"\\text[a-z]+\{\}|\\[#$%&_{}]|\{[][*-]\}", "", text)) & set("\\{}%$_^#~<|>&")
    lines = text_of(report.folder, "main-table.tex").splitlines()
    assert r"good$^\dagger$ & $3.52$ & $3.52$ & $3.52$ & $+3.52$ \\" in lines
    assert {len(re.findall(r"(?<!\\)&", line)) for line in lines if " & " in line} == {4}


def test_the_csv_files_match_the_json_and_hold_no_formula(report):
    shown = {"None": "", "[]": "", ODD: f"'{ODD}", "@bad\n# news": "'@bad # news"}
    for table in ("runs", "curves", "summary"):
        with (report.folder / f"{table}.csv").open(encoding="utf-8", newline="") as file:
            written = list(csv.DictReader(file))
        for row, expected in zip(written, rows(report.folder, table), strict=True):
            assert row == {key: shown.get(str(each), str(each)) for key, each in expected.items()} | {"version": "3"}


def test_every_picture_is_drawn_and_shown(report):
    assert {path.name for path in report.folder.iterdir()} == set(FILES)
    assert all(f"]({path.name})" in text_of(report.folder) for path in report.folder.glob("*.png"))


def test_no_two_of_ten_curves_share_a_colour_or_a_marker_and_no_two_of_forty_a_style():
    assert all(len({line_style(index)[key] for index in range(10)}) == 10 for key in ("color", "marker"))
    assert len({str(line_style(index)) for index in range(40)}) == 40


def test_a_curve_is_the_mean_of_the_seeds_at_the_same_steps():
    results = made_up(value=lambda run: (-2, 0)[run.seed])
    results.runs[1].curve[1]["steps"] = 200  # so at step 100 it stood at -10, after 1 second
    curve = Summary(results).curve("seconds", "td", results.tasks[0])
    assert [(x, margin.value) for x, margin in curve] == [(0, -20), (1.5, -6)]


def test_an_own_curve_is_drawn_as_a_mean_over_seeds(rj, report, tmp_path):
    assert rj("plot", report.folder, "--curve", "train/aux", "--out", tmp_path / "aux.png").status == 0
    assert "Did you mean 'train/aux'" in rj("plot", report.folder, "--curve", "train/auks").err


def test_a_grid_is_ranked_and_says_where_its_best_is_at_an_edge(tmp_path, no_pictures):
    grid = {f"td {lr} {size}": {"learning_rate": lr, "batch_size": size} for lr in (1, 2, 3) for size in (8, 16, 32)}

    def value(run):
        return -abs(run.entry.settings["learning_rate"] - 2.1) - run.entry.settings["batch_size"] / 100

    report = write_report(made_up(grid, value=value, grid="td"), tmp_path)
    assert [row["rank"] for row in rows(tmp_path, "summary", measure="mean")] == [6, 8, 9, 1, 2, 3, 4, 5, 7]
    for text in (str(report), text_of(tmp_path).replace("\\", "")):
        assert "grid of td is td 2 8. It is at the grid's edge in batch_size:" in text and "flatters" in text
    assert len(Summary(made_up(grid, value=value, grid="td")).featured) == 5


def test_a_run_that_is_scored_twice_counts_once(tmp_path, no_pictures):
    once, twice = (made_up(tasks={"train": 4, "score": score}, seeds=range(8)) for score in (5, [5, 6]))
    assert Summary(twice).score("td", None) == pytest.approx(Summary(once).score("td", None))
    write_report(twice, tmp_path)
    assert len(rows(tmp_path, "curves", dice=4)) == 16 and rows(tmp_path, "summary", measure="mean")[0]["finished"] == 8
    assert {(row["trained_dice"], row["dice"]) for row in rows(tmp_path, "runs")} == {(4, 5), (4, 6)}


def test_a_report_that_cannot_be_written_leaves_the_earlier_one_whole(report, tmp_path, monkeypatch):
    def full(summary, folder):
        raise OSError(28, "No space left on device")

    folder = shutil.copytree(report.folder, tmp_path / "copy")
    monkeypatch.setattr(pictures, "draw", full)
    with pytest.raises(OSError, match="No space"):
        write_report(made_up(), folder)
    assert [path.read_bytes() for path in sorted(folder.iterdir())] == [
        path.read_bytes() for path in sorted(report.folder.iterdir())
    ]


def test_only_our_own_pictures_are_replaced(report, tmp_path, no_pictures):
    folder = shutil.copytree(report.folder, tmp_path / "copy")
    (folder / "scores.png").rename(folder / "iqm.png")  # ours, of a kind that this report does not draw
    for name in ("scores.pdf", "regret.png"):
        (folder / name).write_text("unmarked")
    with pytest.raises(InputError, match=r"scores\.pdf is not a chart"):
        write_report(made_up(), folder)
    (folder / "report.md").write_text("# Benchmark\n")
    with pytest.warns(UserWarning, match="set-aside"):
        write_report(made_up(), folder)
    assert [path.read_text() for path in folder.rglob("*.p[nd][gf]")] == ["unmarked"] * 2
