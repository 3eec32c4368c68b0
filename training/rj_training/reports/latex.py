"""A report's table of scores, for a paper. It needs no package, and users' names stay text."""

from collections.abc import Iterable, Sequence

from rj_env.tasks import Task
from rj_env.text import printable
from rj_training.reports import wording
from rj_training.reports.summary import Summary

TABLE_FILE = "main-table.tex"

_ESCAPES = str.maketrans(
    {letter: f"\\{letter}" for letter in "#$%&_{}"}
    | {letter: f"{{{letter}}}" for letter in "[]*-"}  # options of the \\ before them, and ligatures
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
    }
)


def text(words: str) -> str:
    return printable(" ".join(words.split())).translate(_ESCAPES)


def main_table(summary: Summary) -> str:
    """An interval stands under its figure, so that a page holds several tasks."""
    columns: list[Task | None] = [*[None] * (len(summary.overall_tasks) > 1), *summary.tasks]
    header = ["", *(text(str(task or wording.overall_title(summary))) for task in columns)]
    rows, notes = [], [*wording.units(summary), "Brackets are 95% intervals over seeds.", *wording.learners(summary)]
    for name in summary.names:
        marks, label = wording.marks(summary, name), text(name)
        if marks:
            label += r"$^\dagger$"
            notes.append(f"{name}: {'; '.join(marks)}.")
        if any(run.algorithm == name for run in summary.failed):
            label += f" ({wording.finished_cell(summary, name)} runs)"
        values, intervals = zip(*(_cell(summary, name, task) for task in columns), strict=True)
        rows += [[label, *values], ["", *intervals]] if any(intervals) else [[label, *values]]
    if any(summary.caution(name, task) for name in summary.names for task in summary.tasks):
        notes.append("* A run's interval may be too narrow, and so may this one.")
    below = ([rf"\multicolumn{{{len(header)}}}{{l}}{{\footnotesize {text(note)}}}"] for note in notes)
    body = [r"\hline", *_lines([header]), r"\hline", *_lines(rows), r"\hline", *_lines(below)]
    return "\n".join([rf"\begin{{tabular}}{{l{'c' * len(columns)}}}", *body, r"\end{tabular}"]) + "\n"


def _cell(summary: Summary, name: str, task: Task | None) -> tuple[str, str]:
    if (found := summary.score(name, task)) is None:
        return "--", ""
    (value, low, high), style = found, wording.style_of(summary, task)
    interval = "" if low is None else rf"{{\scriptsize $[{low:{style}}, {high:{style}}]$}}"
    return f"${value:{style}}{'^*' if task and summary.caution(name, task) else ''}$", interval


def _lines(rows: Iterable[Sequence[str]]) -> list[str]:
    return [rf"{' & '.join(row)} \\" for row in rows]
