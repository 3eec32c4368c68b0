"""A report in Markdown, in which users' names stay text."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from rj_env.arena.display import Table
from rj_env.tasks import Task
from rj_env.tasks.loading import BEST_KNOWN
from rj_env.tasks.task import EXPERT, Run
from rj_env.text import printable
from rj_env.units import Unit
from rj_training.reports import wording
from rj_training.reports.latex import TABLE_FILE
from rj_training.reports.pooling import changes
from rj_training.reports.results import trainings
from rj_training.reports.summary import FEATURED_OF_A_GRID, MAX_FEATURED, Summary
from rj_training.reports.wording import shown

_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$@#]|:(?=\S)|(?<=www)\.|^[-+=]")
_NUMBERED = re.compile(r"^(\d+)([.)])")  # as an item of a list begins


def report(summary: Summary, pictures: Sequence[str]) -> str:
    """`pictures` are the names of those that were drawn."""
    sections = (_verdicts, _scores, _troubles, _grids, _details, _curves, _settings, _method)
    parts = ["# Benchmark", *(part for section in sections for part in section(summary, pictures))]
    return "\n\n".join(parts)


def text(words: str) -> str:
    """What Markdown shows as it is, in a paragraph, a heading or a table's cell."""
    return _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", printable(" ".join(words.split()))))


def table(content: Table) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(text(f'.{cell}')[1:] for cell in cells)} |"  # a cell begins no list or heading

    rule = ["---" if index < content.text_columns else "--:" for index in range(len(content.header))]
    return "\n".join([line(content.header), f"| {' | '.join(rule)} |", *map(line, content.rows)])


def _verdicts(summary: Summary, pictures: Sequence[str]) -> Iterator[str]:
    if not summary.compared:
        return
    yield f"## Overall verdicts against {text(str(summary.baseline))}"
    yield table(wording.overall_table(summary))
    yield (
        f"A difference is an entry's mean score on {text(wording.overall_words(summary))} less the baseline's, and its "
        "CPU time is over the baseline's. The intervals of this table all hold together 95% of the time. A difference "
        "that is not shown may still be there."
    )
    yield from _picture(pictures, "verdicts", "Each entry's overall difference from the baseline")
    if len(summary.tasks) > 1:
        yield "## Verdicts on single tasks"
        yield table(wording.verdicts_table(summary))
        yield "The intervals of one row all hold together 95% of the time."


def _scores(summary: Summary, pictures: Sequence[str]) -> Iterator[str]:
    yield "## Scores"
    yield text(" ".join(wording.units(summary))) + " Brackets, bars and bands are 95% intervals over seeds."
    yield from _picture(pictures, "scores", "Every entry on every task")
    yield table(wording.scores_table(summary, summary.names))
    yield f"[{TABLE_FILE}]({TABLE_FILE}) has this table as LaTeX."
    if sentences := [*wording.cautions(summary), *summary.results.notes]:
        yield "## Notes"
        yield from map(text, sentences)


def _troubles(summary: Summary, _: Sequence[str]) -> Iterator[str]:
    runs = summary.results.runs
    if summary.failed:
        tried = trainings(run for run in runs if run.status != "unsupported")
        yield "## Failed runs"
        yield (
            f"**{len(summary.failed)} of {len(tried)} runs failed.** Each scores 0 halvings, as `random` does. On a "
            "task of your own it has no score, and its entry no verdict. The other figures leave failed runs out, "
            "which may flatter an entry."
        )
        yield table(
            Table(("run", "cause", "log"), [(str(run), run.error or "", run.log or "") for run in summary.failed], 3)
        )
    if refused := {(run.algorithm, str(run.task), run.error or ""): 0 for run in runs if run.status == "unsupported"}:
        yield "## Tasks that an entry cannot take"
        yield table(Table(("entry", "task", "because"), list(refused), 3))
    if stalled := [(str(run), run.stalling) for run in trainings(runs) if run.stalling]:
        yield "## Runs that ended stalling"
        yield table(Table(("run", "what was seen"), stalled, 2))
    if doubts := [(str(run), str(run.task), run.score.caution) for run in runs if run.score and run.score.caution]:
        yield "## Scores with a caution"
        yield table(Table(("run", "scored on", "caution"), doubts, 3))


def _grids(summary: Summary, _: Sequence[str]) -> Iterator[str]:
    if summary.grids:
        yield "## Grids"
        yield from map(text, wording.grids_best(summary))
    for grid, names in summary.grids.items():
        rows = [
            (
                str(rank),
                wording.label(summary, name),
                wording.score_cell(summary, name, None),
                wording.finished_cell(summary, name),
            )
            for rank, name in enumerate(names, 1)
        ]
        yield f"### The grid of {text(grid)}, ranked"
        yield table(Table(("rank", "entry", wording.overall_title(summary), "runs finished"), rows, 2))
    if summary.featured != summary.names:
        yield f"The pictures have only the best {FEATURED_OF_A_GRID} of a grid, and {MAX_FEATURED} entries in all."


def _details(summary: Summary, _: Sequence[str]) -> Iterator[str]:
    def section(title: str, words: str, tasks: Sequence[Task], cell: Callable[[str, Task], str]) -> list[str]:
        return [f"## {title}", words, table(wording.by_task(summary, summary.names, tasks, cell))] if tasks else []

    def mean(measure: str, style: str) -> Callable[[str, Task], str]:
        return lambda name, task: shown(summary.mean(measure, name, task), style)

    def noise(name: str, task: Task) -> str:
        figures = summary.noise(name, task) if summary.finished(name, [task]) else None, summary.spread(name, task)
        return " / ".join("–" if each is None else f"{each:.3f}" for each in figures)

    yield from section(
        "Gaps",
        "The mean over the seeds that finished, each in [its task's unit](#method). Lower is better.",
        [task for task in summary.tasks if task.random_gap],
        mean("gap", "#.3g"),
    )
    yield from section(
        "Wins",
        "The share of the scoring games that were won. A draw is no win.",
        [task for task in summary.tasks if not task.objective],
        mean("win_rate", ".1%"),
    )
    yield from section(
        "Scoring noise, and the spread over seeds",
        "First the standard error of one run's score, from the games that scored it. Then the standard deviation of "
        "the scores of the seeds that finished, which takes two.",
        summary.tasks,
        noise,
    )
    yield from section(
        "CPU seconds",
        "Of training, from the least to the most.",
        summary.tasks if summary.times_compare else [],
        lambda name, task: _span(summary.finished(name, [task]), "cpu_seconds", ",.1f"),
    )


def _curves(summary: Summary, pictures: Sequence[str]) -> Iterator[str]:
    if "by-game" in pictures:
        yield "## Game by game"
        yield "The rules stay the same through a series, so an agent with a memory can do better in its later games."
        yield from _picture(pictures, "by-game", "The mean in each game of a series")
    if "curves-steps" in pictures:
        yield "## Learning curves"
        yield from _picture(pictures, "curves-steps", "Margin against training steps")
        yield from _picture(pictures, "curves-time", "Margin against training time")
        yield (
            "A point is the mean over the seeds of short matches, with the dice and the rules of training. "
            "Against time it stands at their mean time. Where a learning rate falls over the budget, an early point "
            "is not what a smaller budget would give. Runs of `task.run` have no curves."
        )
    if own := sorted({key for run in summary.results.runs for point in run.curve for key in point if "/" in key}):
        yield f"`rj plot FOLDER --curve NAME` draws the entries' own curves: {text(', '.join(own))}."


def _settings(summary: Summary, _: Sequence[str]) -> Iterator[str]:
    described = [name for name in summary.featured if summary.entries[name].settings]
    if len(described) < 2:
        return
    first = summary.baseline if summary.baseline in described else described[0]

    def cell(name: str) -> str:
        found = changes(summary.entries[name], summary.entries[str(first)]).items()
        return "; ".join(f"{key}: {_set(ours)}, not {_set(theirs)}" for key, (ours, theirs) in found) or "nothing"

    yield f"## Settings that differ from those of {text(str(first))}"
    yield "They differ in no other setting. A task adds its own to all, and a default may follow those."
    yield table(Table(("entry", "differs in"), [(name, cell(name)) for name in described if name != first], 2))


def _method(summary: Summary, _: Sequence[str]) -> Iterator[str]:
    def entry_row(name: str) -> list[str]:
        entry, runs = summary.entries[name], summary.runs(name, summary.tasks)
        seeds = ", ".join(map(str, sorted({run.seed for run in runs})))
        made = str(entry.settings.get("algorithm", "its own script")), entry.release, seeds, entry.step_meaning or "–"
        return [name, *made, *(_span(runs, field) for field in ("steps", "counted_steps", "parameters"))]

    def task_row(task: Task) -> list[str]:
        trained = ", ".join(f"{key}={value}" for key, value in ({"dice": task.trained_on.dice} | task.settings).items())
        gap = f"{task.random_gap:.4g}" if task.random_gap else "–"
        return [task.name, trained[:200], _measured_by(task), f"{task.steps:,}", f"{task.games:,}", str(task.seed), gap]

    yield "## Method"
    header = ["entry", "algorithm", "release", "seeds", "a step is", "steps", "counted steps", "parameters"]
    yield table(Table(header, list(map(entry_row, summary.names)), 5))
    header = ["task", "trains with", "measured by", "steps", "scoring games", "their seed", "random's gap"]
    yield table(Table(header, list(map(task_row, summary.tasks)), 3))
    yield (
        "Each run is scored by its last bot, in pairs of games with the seats swapped. Halvings are log2(`random`'s "
        "gap / the bot's). Intervals over seeds are Student's, and a seed's runs on all tasks are one sample. Those of "
        "differences are Welch's, with the scoring noise added and Bonferroni's correction. `results.json` has each "
        "run's figures, the machines and every setting."
    )


def _measured_by(task: Task) -> str:
    if task.objective:
        return f"{Unit(task.objective).symbol} lost a game against {task.opponent} with {task.scored_on}, exactly"
    if task.best_margin is not None:
        return f"points behind {BEST_KNOWN}'s margin of {task.best_margin:+.2f} against {EXPERT} with {task.scored_on}"
    return f"the margin against {task.opponent} with {task.scored_on}"


def _picture(pictures: Sequence[str], name: str, words: str) -> list[str]:
    return [f"![{words}]({name}.png)"] if name in pictures else []


def _set(value: object) -> str:
    return "unset" if value is None else str(value)


def _span(runs: Iterable[Run], field: str, style: str = ",") -> str:
    """From the least to the most."""
    values = sorted(value for run in runs if (value := getattr(run, field)) is not None)
    return " to ".join(dict.fromkeys(format(value, style) for value in values[:1] + values[-1:])) or "–"
