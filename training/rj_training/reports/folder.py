"""A report's files, which are replaced together or not at all, and the `Report` that stands for them."""

import warnings
from pathlib import Path
from typing import Any

from rj_env.arena.display import Displayable, Page
from rj_env.errors import RunWarning
from rj_env.files import replacing_folder, write_whole
from rj_env.tasks.task import RESULT_FILE
from rj_env.upgrade.results import DROPPED_PICTURES
from rj_training.overwriting import ASIDE_FOLDER, CHART, Kind, holding, marked, set_aside
from rj_training.reports import latex, markdown, pictures, tables, wording
from rj_training.reports.results import Results
from rj_training.reports.summary import Summary

REPORT_FILE = "report.md"
FILES = (REPORT_FILE, latex.TABLE_FILE, *tables.FILES, *pictures.FILES)
BENCHMARK_MARKER, COMPARISON_MARKER = "rj-benchmark.json", "rj-compare.json"
BENCHMARK = Kind("part of a benchmark", holding(BENCHMARK_MARKER, f"runs/*/*/seed-*/{RESULT_FILE}"))
COMPARISON = Kind("part of a comparison", holding(COMPARISON_MARKER))

_MARK = "Written by rj, which replaces this file with each report."
_REPORT = Kind("a report that rj wrote", marked(rf"<!-- {_MARK} -->\s*\Z"))
_LATEX_TABLE = Kind("a table that rj wrote", marked(rf"\A% {_MARK}"))
_WITHDRAWN = Path(ASIDE_FOLDER, "report")
_WITH_INTERVALS = 3  # tasks: more would not fit a terminal, so their intervals are left to the report


class Report(Displayable):
    """`runs`, `curves` and `summary` are the rows of the CSV files in `folder`, as dicts. `failed` names runs."""

    def __init__(self, summary: Summary, content: dict[str, Any], folder: Path) -> None:
        self.runs, self.curves, self.summary = content["runs"], content["curves"], content["summary"]
        self.folder, self.failed = folder, list(map(str, summary.failed))
        self._summary = summary

    def page(self) -> Page:
        summary, page = self._summary, Page()
        is_brief = len(summary.tasks) > _WITH_INTERVALS
        if summary.compared:
            page += [f"Overall verdicts against {summary.baseline}, on {wording.overall_words(summary)}:"]
            page += [wording.overall_table(summary)]
        if summary.compared and len(summary.tasks) > 1:
            page += ["Verdicts on single tasks:", wording.verdicts_table(summary, is_brief)]
        return [
            *page,
            " ".join([*wording.units(summary), "Brackets are 95% intervals over seeds."]),
            wording.scores_table(summary, summary.ranking if summary.grids else summary.names, is_brief),
            *wording.grids_best(summary),
            *wording.newcomers_changes(summary),
            *summary.results.notes,
            *wording.cautions(summary),
            str(self.folder / REPORT_FILE),
        ]

    def __repr__(self) -> str:
        return str(self)


def check_replaceable(folder: Path) -> None:
    """Refuse a picture or a table of the user's own. Beside a report without a mark, nothing tells whose they are."""
    _LATEX_TABLE.check(folder / latex.TABLE_FILE)
    for path in (folder / name for name in pictures.FILES):
        if path.exists() and not (CHART.is_ours(path) or _REPORT.is_ours(folder / REPORT_FILE)):
            aside = folder / ASIDE_FOLDER / "pictures"
            set_aside(path, aside / path.stem)
            warnings.warn(f"Pictures without rj's mark are now in {aside}.", RunWarning, stacklevel=1)
        CHART.check(path)


def write_report(results: Results, folder: Path) -> Report:
    """Into a benchmark's or a comparison's folder. After a failure, the earlier report is whole."""
    check_replaceable(folder)
    summary = Summary(results)
    content = tables.content_of(summary)
    stale = [name for name in DROPPED_PICTURES if CHART.is_ours(folder / name)]
    with replacing_folder(folder, [*FILES, *stale, *(_WITHDRAWN / name for name in FILES)]) as new:
        tables.write_tables(content, new)
        drawn = pictures.draw(summary, new)
        write_whole(new / latex.TABLE_FILE, f"% {_MARK} It needs no package.\n{latex.main_table(summary)}")
        write_whole(new / REPORT_FILE, f"{markdown.report(summary, drawn)}\n\n<!-- {_MARK} -->\n")
    return Report(summary, content, folder)


def withdraw_report(folder: Path) -> None:
    """While runs are made, the earlier report must not pass for theirs. It stays aside until a new one is written."""
    for name in FILES:
        if (folder / name).is_file():
            (folder / _WITHDRAWN).mkdir(parents=True, exist_ok=True)
            (folder / name).replace(folder / _WITHDRAWN / name)
