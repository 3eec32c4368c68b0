import csv
import json

import pytest
from markdown_it import MarkdownIt

from rj_training.experiments import report, tables
from rj_training.experiments.config import plan
from rj_training.experiments.folder import Anchor
from rj_training.experiments.summary import Run, Summary

ODD = r"=1+1 | $\frac$ *a* <b> [c](d) `e` &amp;"
MARGINS = {  # on 4 dice and on 12, by seed
    "td": {4: [-2, -4], 12: [-6, 6]},
    ODD: {4: [-10, None], 12: [-30, -45]},
    "_broken": {4: [None, None], 12: [None, None]},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, result_of):
    algorithms = [{"name": name, "algorithm": "td"} for name in MARGINS]
    benchmark, jobs = plan({"algorithms": algorithms, "seeds": 2, "tasks": [4, 12]})
    runs = [Run(job, result_of(job, MARGINS[job.name][job.dice][job.seed], "@bad\n# news")) for job in jobs]
    anchors = {n: Anchor(dice=n, games=9, seed=0, margin=-5 * n, low=-5 * n, high=-5 * n) for n in (4, 12)}
    summary, folder = Summary(benchmark, runs, anchors), tmp_path_factory.mktemp("report")
    tables.write_tables(summary, folder)
    report.write_report(summary, folder)
    return folder


def rows(folder, table, **where):
    found = json.loads((folder / "results.json").read_text())[table]
    return [row for row in found if where.items() <= row.items()]


def test_scores_run_from_random_at_0_to_expert_at_1(folder):
    assert [row["score"] for row in rows(folder, "runs", algorithm="td")] == pytest.approx([0.9, 0.8, 0.9, 1.1])


def test_a_failed_run_is_listed_and_counts_as_random_only_when_pooling(folder):
    [failed] = rows(folder, "runs", algorithm=ODD, status="failed")
    assert (failed["dice"], failed["seed"], failed["score"], failed["margin"]) == (4, 1, None, None)
    [iqm] = rows(folder, "summary", algorithm=ODD, measure="iqm")
    assert (iqm["value"], iqm["finished"], iqm["failed"]) == (0.375, 3, 1)  # the middle of 0, 0.25, 0.5 and 0.5
    [margin] = rows(folder, "summary", algorithm=ODD, measure="margin", dice=4)
    assert (margin["value"], margin["low"], margin["failed"]) == (-10, None, 1)
    assert {row["value"] for row in rows(folder, "summary", algorithm="_broken")} == {None}


def test_the_report_owns_up_to_failures_few_seeds_and_tds_look_ahead(folder):
    text = (folder / "report.md").read_text(encoding="utf-8")
    for phrase in ("5 of 12 runs failed", "-10.00, 1 of 2 runs", "With 2 seeds", "every outcome of every legal move"):
        assert phrase in text
    assert "| 4 dice, own games | 12 dice, 12-dice endgames |" in text


def test_names_stay_text_in_markdown(folder):
    tokens = MarkdownIt().enable("table").parse((folder / "report.md").read_text(encoding="utf-8"))
    cells = [
        [part.content for part in token.children] for token in tokens if token.children and "=1+1" in token.content
    ]
    assert len(cells) > 5 and all(len(cell) == 1 and ODD in cell[0] for cell in cells)


def test_the_csv_files_match_the_json_and_hold_no_formula(folder):
    for table in ("runs", "curves", "summary"):
        with (folder / f"{table}.csv").open(encoding="utf-8", newline="") as file:
            written = list(csv.DictReader(file))
        for row, expected in zip(written, rows(folder, table), strict=True):
            plain = {None: "", ODD: f"'{ODD}", "@bad\n# news": "'@bad # news"}
            assert row == {key: plain.get(value, str(value)) for key, value in expected.items()} | {"version": "1"}


def test_every_picture_is_drawn_and_shown(folder):
    assert {path.name for path in folder.iterdir()} == {*report.FILES, *tables.FILES}
    text = (folder / "report.md").read_text(encoding="utf-8")
    assert all(f"]({path.name})" in text for path in folder.glob("*.png"))


def test_a_curve_is_the_mean_of_the_seeds_at_the_same_steps(result_of):
    benchmark, jobs = plan({"algorithms": "td", "seeds": 2, "tasks": 4})
    runs = [Run(job, result_of(job, margin)) for job, margin in zip(jobs, (-2, 0), strict=True)]
    runs[1].result.curve[1]["steps"] = 200  # so at step 100 it stood at -10, after 1 second
    summary = Summary(benchmark, runs, {4: Anchor(dice=4, games=9, seed=0, margin=-20, low=-21, high=-19)})
    assert [(x, estimate.value) for x, estimate in summary.curve("seconds", "td", 4)] == [(0, -20), (1, -6)]
