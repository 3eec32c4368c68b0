"""A benchmark's report in Markdown, with its pictures."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from rj_env.files import write_whole
from rj_training.experiments import plots
from rj_training.experiments.job import OPPONENT, task_name
from rj_training.experiments.statistics import RESAMPLES, Estimate
from rj_training.experiments.summary import Summary

REPORT_FILE = "report.md"
_PICTURES = ("iqm", "improvement", "curves-steps", "curves-time", "regret")
_FORMATS = ("png", "pdf")
FILES = (REPORT_FILE, *(f"{picture}.{ending}" for picture in _PICTURES for ending in _FORMATS))

_MAX_PAIRS_DRAWN = 45
_ENOUGH_SEEDS = 10
_LEARNERS_STEP = "one move by the learner. Its opponent's moves are not counted, and a rollout is finished whole"
_STEPS = {
    "ppo": _LEARNERS_STEP,
    "dqn": _LEARNERS_STEP,
    "td": "one move by either side. To choose it, td evaluates every outcome of every legal move with the rules, so "
    "its step is worth more than that of an algorithm with no model of the game",
}


def write_report(summary: Summary, folder: Path) -> None:
    _draw(summary, folder)
    parts = [*_opening(summary), *_pooled(summary), *_by_task(summary), *_method(summary)]
    write_whole(folder / REPORT_FILE, ("\n\n".join(parts) + "\n").encode(errors="replace"))


def shown(estimate: Estimate | None, style: str) -> str:
    if estimate is None:
        return "no runs"
    value, low, high = estimate
    return f"{value:{style}}" + ("" if low is None else f" ({low:{style}} to {high:{style}})")


def task_cell(summary: Summary, measure: str, name: str, dice: int, style: str) -> str:
    """A mean over seeds, which says so if some of them are missing."""
    finished, seeds = len(summary.finished(name, dice)), len(summary.benchmark.seeds)
    partly = f", {finished} of {seeds} runs" if 0 < finished < seeds else ""
    return shown(summary.mean(measure, name, dice), style) + partly


def finished_cell(summary: Summary, name: str) -> str:
    return f"{len(summary.finished(name))} of {len(summary.tasks) * len(summary.benchmark.seeds)}"


def cautions(summary: Summary) -> list[str]:
    """What must be said wherever the pooled figures are shown."""
    seeds, found = len(summary.benchmark.seeds), []
    if seeds == 1:
        found.append("One seed gives no intervals, and cannot show that one algorithm is better than another.")
    elif seeds < _ENOUGH_SEEDS:
        found.append(
            f"With {seeds} seeds the intervals over all tasks are too narrow. The bootstrap can only redraw the runs "
            "that it has, so it misses the true value more often than 1 time in 20, and a chance's interval shrinks to "
            f"a point when two algorithms' runs do not overlap. Use {_ENOUGH_SEEDS} seeds or more for a close "
            "comparison."
        )
    if names := summary.over_budget():
        found.append(f"The budgets are not equal: {', '.join(names)} took over a tenth more steps than allowed.")
    return found


def _opening(summary: Summary) -> list[str]:
    benchmark = summary.benchmark
    parts = [
        "# Benchmark",
        f"{benchmark.steps:,} steps a run. Tasks: {', '.join(map(task_name, summary.tasks))}. "
        f"Seeds: {', '.join(map(str, benchmark.seeds))}. Brackets, bars and bands are 95% intervals over seeds.",
    ]
    if summary.failed:
        rows = [(str(job), result.error or "", job.log.as_posix()) for job, result in summary.failed]
        parts += [
            "## Failed runs",
            f"**{len(summary.failed)} of {len(summary.runs)} runs failed.** In the pooled figures each counts as a "
            "score of 0, like `random`, and an algorithm with no finished run has none. The curves and the figures for "
            "each task leave failed runs out, which may flatter an algorithm. The same command tries them again.",
            _table(("run", "cause", "log"), rows, 3),
        ]
    return parts


def _pooled(summary: Summary) -> list[str]:
    rows = [(name, shown(summary.iqm.get(name), ".3f"), finished_cell(summary, name)) for name in summary.names]
    parts = [
        "## All tasks together",
        "A run's score is its margin against `expert`, scaled so that `random` is 0 and `expert` is 1. The "
        "interquartile mean (IQM) is the mean of the middle half of an algorithm's scores.",
        _table(("algorithm", "IQM", "runs finished"), rows),
        "![Interquartile mean of the score](iqm.png)",
    ]
    if summary.improvement:
        pairs = [(*pair, shown(estimate, ".2f")) for pair, estimate in summary.improvement.items()]
        parts += [
            "The chance that a run of one algorithm scores higher than a run of another, on a task drawn evenly. It "
            "says nothing of how much higher.",
            _table(("algorithm", "beats", "chance"), pairs, 2),
        ]
    if _draws_pairs(summary):
        parts.append("![Chance that one algorithm beats another](improvement.png)")
    return parts + [f"**{_plain(caution)}**" for caution in cautions(summary)]


def _by_task(summary: Summary) -> list[str]:
    def table(measure: str, style: str, titles: Iterable[str] = ()) -> str:
        rows = [
            (name, *(task_cell(summary, measure, name, dice, style) for dice in summary.tasks))
            for name in summary.names
        ]
        return _table(("algorithm", *(titles or map(task_name, summary.tasks))), rows)

    return [
        "## Margin against expert",
        "The mean over seeds, in points a game.",
        table("margin", "+.2f"),
        "![Margin against training steps](curves-steps.png)",
        "![Margin against training time](curves-time.png)",
        "The dashed line is `expert`. Each point is the mean of the seeds' margins after some number of steps, and in "
        "the second picture it stands at their mean time. Where a learning rate falls over the budget, an early point "
        "is not what a smaller budget would give.",
        "## Regret",
        "Points lost per decision against exact play. Own games are the bot's games against `perfect`. A task too "
        "large to solve uses the shipped endgames of 12-dice games, whatever its own number of dice: they test the "
        "end of a game only, and the two kinds of regret cannot be compared.",
        table("regret", ".3f", [f"{task_name(dice)}, {summary.regret_source(dice)}" for dice in summary.tasks]),
        "![Regret](regret.png)",
        "## Training time",
        "Wall seconds on one thread, without setting up, compiling, scoring and saving. They depend on the machine "
        "and its load.",
        table("seconds", ".1f"),
    ]


def _method(summary: Summary) -> list[str]:
    scoring = summary.benchmark.scoring
    algorithms = {run.job.name: run.job.settings["algorithm"] for run in summary.runs}
    steps = [
        (name, algorithm, _STEPS.get(algorithm, "what the algorithm counts as one"), _steps_taken(summary, name))
        for name, algorithm in algorithms.items()
    ]
    anchors = [
        (task_name(dice), shown(Estimate(anchor.margin, anchor.low, anchor.high), "+.2f"))
        for dice, anchor in summary.anchors.items()
    ]
    truncated = sum(run.result.scores.truncated for run in summary.runs if run.result.scores)
    return [
        "## Method",
        _table(("name", "algorithm", "a step is", "steps taken"), steps, 3),
        f"Each run's last bot plays {scoring.games:,} games against `{OPPONENT}`, in pairs with the seats swapped and "
        f"with the luck of the rolls taken out. All are scored on the seed {scoring.seed}, on which none trained. "
        "Whatever scoring error they share is in no interval over seeds. Games stopped for endless rolling, and scored "
        f"as the board stood: {truncated:,}. A point of a run's curve is {scoring.curve_games:,} other games.",
        f"The scale's 0 is `random`'s margin in {scoring.anchor_games:,} games, and is taken as exact:",
        _table(("task", "random against expert"), anchors),
        f"The intervals of the IQM and the chances are percentiles of {RESAMPLES:,} bootstrap samples, which redraw "
        "the seeds within each task (Agarwal et al., 2021). They hold for these tasks, not for others. The other "
        "intervals over seeds are Student's. `results.json` has the command, the machines and every setting.",
    ]


def _steps_taken(summary: Summary, name: str) -> str:
    taken = [run.result.scores.steps for run in summary.finished(name) if run.result.scores]
    return " to ".join(f"{steps:,}" for steps in sorted({min(taken), max(taken)})) if taken else "no runs"


def _draws_pairs(summary: Summary) -> bool:
    return 0 < len(summary.improvement) <= _MAX_PAIRS_DRAWN


def _draw(summary: Summary, folder: Path) -> None:
    paths = {picture: [folder / f"{picture}.{ending}" for ending in _FORMATS] for picture in _PICTURES}
    names, tasks = summary.names, summary.tasks

    iqm = plots.Estimates("All tasks", {name: summary.iqm.get(name) for name in names}, [1])
    plots.draw_estimates([iqm], "Interquartile mean of the score (random is 0, expert is 1)", paths["iqm"])
    if _draws_pairs(summary):
        rows: dict[str, Estimate | None] = {" beats ".join(pair): each for pair, each in summary.improvement.items()}
        chances = plots.Estimates("All tasks", rows, [0.5])
        plots.draw_estimates([chances], "Chance of the higher score", paths["improvement"], coloured=False)

    for picture, x, x_label in (("curves-steps", "steps", plots.STEPS), ("curves-time", "seconds", plots.SECONDS)):
        panels = [
            plots.Curves(task_name(dice), {name: summary.curve(x, name, dice) for name in names}, 0) for dice in tasks
        ]
        plots.draw_curves(panels, x_label, "Margin against expert (points)", paths[picture])

    regrets = [
        plots.Estimates(
            f"{task_name(dice)}\n({summary.regret_source(dice)})",
            {name: summary.mean("regret", name, dice) for name in names},
            [0],
        )
        for dice in tasks
    ]
    plots.draw_estimates(regrets, "Regret (points per decision; lower is better)", paths["regret"])


def _table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> str:
    rule = ["---" if index < text_columns else "--:" for index in range(len(header))]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *(map(_plain, row) for row in rows)))


def _plain(text: str) -> str:
    """Text that Markdown shows as it is, in a table's cell."""
    return re.sub(r"[\\`*_\[\]<>|&~$@]|:(?=\S)|(?<=www)\.", r"\\\g<0>", " ".join(text.split()))
