"""How a summary is worded, alike in the terminal, the report and the LaTeX table."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from rj_env.arena.display import Table
from rj_env.game.dice import Dice
from rj_env.tasks import Task
from rj_env.tasks.task import Run
from rj_training.reports.pooling import changes
from rj_training.reports.results import BASELINES, trainings
from rj_training.reports.statistics import FEWEST_SEEDS, Estimate, verdict
from rj_training.reports.summary import NOT_TAKEN, Summary

CAUTION_MARK = "*"
_SIMULATED_SEEDS = 5
_KEYS_SHOWN = 8


def shown(found: Estimate | None, style: str, is_brief: bool = False) -> str:
    if found is None:
        return "none"
    value, low, high = found
    return f"{value:{style}}" + ("" if low is None or is_brief else f" ({low:{style}} to {high:{style}})")


def style_of(summary: Summary, task: Task | None) -> str:
    """In which a score is written."""
    return ".2f" if summary.covered(task)[0].random_gap else "+.2f"


def overall_title(summary: Summary) -> str:
    count = len(summary.overall_tasks)
    return "overall" if summary.suite else f"mean of {count} task{'s' * (count > 1)}"


def overall_unit(summary: Summary) -> str:
    return "halvings" if summary.overall_tasks[0].random_gap else "points"


def overall_words(summary: Summary) -> str:
    """What the overall figures are over."""
    tasks = summary.overall_tasks
    return summary.suite or (str(tasks[0]) if len(tasks) == 1 else f"{len(tasks)} tasks")


def units(summary: Summary) -> list[str]:
    """A sentence for each kind of score in the report."""
    sentences = {
        True: "Scores are halvings: how often random's gap to the best known play was halved.",
        False: "On a task of your own, a score is the margin against its opponent, in points a game.",
    }
    return list(dict.fromkeys(sentences[bool(task.random_gap)] for task in summary.tasks))


def marks(summary: Summary, name: str) -> list[str]:
    """What helped an entry, or could not be checked."""
    runs = summary.runs(name, summary.tasks)
    levels = ", ".join(sorted({level for run in runs for level in run.trained_against}))
    found = {
        "uses the rules": any(run.uses_rules for run in runs),
        f"trained against {levels}": levels,
        "declared steps": any(run.steps_declared for run in runs),
        "over budget": any(run.over_budget for run in runs),
    }
    return [mark for mark, holds in found.items() if holds]


def label(summary: Summary, name: str) -> str:
    return f"{name} ({'; '.join(found)})" if (found := marks(summary, name)) else name


def finished_cell(summary: Summary, name: str) -> str:
    runs = trainings(run for run in summary.runs(name, summary.tasks) if run.status != "unsupported")
    return f"{sum(run.status == 'finished' for run in runs)} of {len(runs)}"


def score_cell(summary: Summary, name: str, task: Task | None, is_brief: bool = False) -> str:
    """A mean over seeds, which says so if some of them failed or have a caution."""
    if task and summary.obstacle(name, task) == NOT_TAKEN:
        return NOT_TAKEN
    failed = sum(run.status == "failed" for run in summary.runs(name, [task] if task else []))
    text = shown(summary.score(name, task), style_of(summary, task), is_brief)
    return text + CAUTION_MARK * bool(task and summary.caution(name, task)) + f", {failed} failed" * bool(failed)


def by_task(summary: Summary, names: Iterable[str], tasks: Sequence[Task], cell: Callable[[str, Task], str]) -> Table:
    return Table(["entry", *map(str, tasks)], [[name, *(cell(name, task) for task in tasks)] for name in names])


def scores_table(summary: Summary, names: Iterable[str], is_brief: bool = False) -> Table:
    """With `is_brief`, only the overall score has its interval."""
    overall: list[None] = [None] * (len(summary.overall_tasks) > 1)
    rows = [
        [label(summary, name), finished_cell(summary, name)]
        + [score_cell(summary, name, task, is_brief and task is not None) for task in (*overall, *summary.tasks)]
        for name in names
    ]
    return Table(["entry", "runs", *(overall_title(summary) for _ in overall), *map(str, summary.tasks)], rows)


def overall_table(summary: Summary) -> Table:
    """Each entry's one difference from the baseline, its verdict, and what it cost."""

    def row(name: str) -> list[str]:
        found, ratio = summary.differences.get((name, None)), summary.cpu_ratio(name)
        time = f"{ratio[0]:.2f}×{'' if ratio[1] else ', other processor'}" if ratio else "–"
        if not found:
            return [label(summary, name), f"no verdict: {summary.why_no_verdict(name, None)}", "–", time]
        return [label(summary, name), verdict(found), shown(found, "+.2f"), time]

    header = ["entry", "verdict", f"difference in {overall_unit(summary)}", "CPU time"]
    return Table(header, [row(name) for name in summary.ranking if name in summary.compared], 2)


def verdicts_table(summary: Summary, is_brief: bool = False) -> Table:
    def cell(name: str, task: Task) -> str:
        found = summary.differences.get((name, task))
        return (
            f"{verdict(found)}: {shown(found, '+.2f', is_brief)}" if found else str(summary.why_no_verdict(name, task))
        )

    return by_task(summary, [name for name in summary.ranking if name in summary.compared], summary.tasks, cell)


def grids_best(summary: Summary) -> Iterator[str]:
    for grid, names in summary.grids.items():
        if len(names) > 1 and summary.obstacle(names[0], None):
            yield f"The grid of {grid} has no best: each point has a run that is missing, failed or over budget."
        elif chosen := summary.results.chosen.get(grid):
            yield f"Tuning {grid} chose {chosen}, of {len(names)} tried."
        elif len(names) > 1:
            edges = ", ".join(summary.edges(grid))
            advice = f"It is at the grid's edge in {edges}: widen the grid there." if edges else "It is at no edge."
            yield f"The best of the grid of {grid} is {names[0]}. {advice}"


def newcomers_changes(summary: Summary) -> Iterator[str]:
    """For each entry from another source than the baseline's, the settings in which the two differ."""
    sources, baseline = {run.algorithm: run.source for run in summary.results.runs}, str(summary.baseline)
    for name in summary.compared:
        entry, theirs = summary.entries[name], summary.entries[baseline]
        if sources[name] != sources[baseline] and entry.settings and theirs.settings:
            keys = list(changes(entry, theirs))
            words = ", ".join(keys) if len(keys) <= _KEYS_SHOWN else f"{len(keys)} settings"
            yield f"{name} differs from {baseline} in {words or 'no setting'}."
            if sources[baseline] in BASELINES and (theirs.settings.keys() & keys) - {"algorithm"}:
                place = f"{sources[baseline]}/{theirs.given_name or baseline}"
                yield f"To start {name} from the baseline's settings, give it `settings_from: {place}`."


def learners(summary: Summary) -> list[str]:
    """A sentence for each network and optimiser, if entries differ in those as well as in their algorithm."""
    settings = {name: summary.entries[name].settings for name in summary.featured}
    groups: dict[str, list[str]] = {}
    for name, each in settings.items():
        if "optimiser" in each:
            groups.setdefault(f"{each.get('network', 'its own network')} and {each['optimiser']}", []).append(name)
    algorithms = {str(settings[name].get("algorithm")) for names in groups.values() for name in names}
    return [f"{', '.join(names)}: {used}." for used, names in groups.items() if len(groups) > 1 and len(algorithms) > 1]


def cautions(summary: Summary) -> list[str]:
    """What must be said wherever the figures are shown."""
    return [*_on_the_comparison(summary), *_on_the_runs(summary.results.runs)]


def _on_the_comparison(summary: Summary) -> Iterator[str]:
    counts = [len(runs) for name in summary.names for task in summary.tasks if (runs := summary.runs(name, [task]))]
    if min(counts) == 1:
        yield "One seed gives no intervals, and cannot show that one entry is better than another."
    if summary.compared and min(counts) < _SIMULATED_SEEDS:
        yield (
            f"A verdict needs {FEWEST_SEEDS} seeds of each entry, and with fewer than {_SIMULATED_SEEDS} it may be "
            "wrong more often than 1 time in 20 if runs can fail or stall."
        )
    if beside := [str(task) for task in summary.tasks if task not in summary.overall_tasks]:
        yield f"The figures over {overall_words(summary)} leave out {'; '.join(beside)}."
    for name in summary.names:
        if not summary.score(name, None) and len(summary.overall_tasks) > 1:
            yield f"{name} has no overall score: {summary.obstacle(name, None)}."
    if any(Dice.read(task.scored_on.dice).is_handicap for task in summary.tasks):
        yield "Under a handicap, equal play has no margin of 0."
    if any(len(points) > 1 for points in summary.grids.values()):
        yield "The best of a grid was picked on these seeds, which flatters it. Report it from other seeds."
    if groups := learners(summary):
        yield " ".join(["Networks or optimisers differ too, so a difference is not the algorithm's alone.", *groups])
    if not summary.times_compare:
        yield f"The runs' processors differ ({', '.join(summary.processors)}), so a ratio of CPU time is only rough."


def _on_the_runs(runs: list[Run]) -> Iterator[str]:
    if over := [run for run in runs if run.over_budget]:
        yield f"The budget was passed by more than a tenth in {_counted(over)}. Such a run gets no verdict."
    if declared := [run for run in runs if run.steps_declared]:
        yield f"The steps of {_counted(declared)} are declared: our environments counted fewer, or none."
    if under := [run for run in runs if (run.counted_steps or 0) > (run.steps or 0)]:
        run = max(under, key=lambda run: run.most_steps - (run.steps or 0))
        yield (
            f"Warning: more steps were counted than reported in {_counted(under)}. On {run.task.training} with seed "
            f"{run.seed}, it reported {run.steps:,} steps, and the environment counted {run.counted_steps:,}."
        )
    if doubted := [run for run in runs if run.score and run.score.caution]:
        remedy = "" if all(run.task.random_gap for run in doubted) else " Raise scoring.games."
        yield (
            f"{CAUTION_MARK} The score of {_counted(doubted)} has a caution. Runs share their scoring dice, so the "
            f"interval over seeds may not show that error either.{remedy}"
        )
    if stalling := [run for run in runs if run.stalling]:
        yield f"Training ended in a stall in {_counted(stalling)}."
    if lost := [run for run in runs if run.score and run.kept is False]:
        yield (
            f"The agent could not be kept as it was scored in {_counted(lost)}. A bot file holds a network, but no "
            "plain function, search or sampling."
        )


def _counted(runs: list[Run]) -> str:
    count = len(trainings(runs))
    return f"{count} run{'s' * (count > 1)} of {', '.join(dict.fromkeys(run.algorithm for run in runs))}"
