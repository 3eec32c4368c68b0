"""From stored results: one report of several sources, or a picture of one's curves."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from rj_env.errors import InputError, one_or_many, quoted, suggestion
from rj_env.files import PathLike, write_whole
from rj_env.provenance import without_home
from rj_env.text import printable
from rj_env.upgrade.results import VERSION
from rj_training.charts.panels import MAX_PANELS, SECONDS, STEPS, draw_curves
from rj_training.charts.style import check_target
from rj_training.reports import pictures
from rj_training.reports.folder import BENCHMARK, COMPARISON, COMPARISON_MARKER, FILES, Report, write_report
from rj_training.reports.pooling import Source, pooled
from rj_training.reports.results import RESULTS_FILE, SUBMITTED_RUNS, read_results
from rj_training.reports.summary import Summary


def compare(sources: PathLike | Iterable[PathLike], out: PathLike, *, baseline: str | None = None) -> Report:
    """Write one report into the folder `out`, from folders of `task.run` or `rj benchmark`, or their `results.json`.

    A source may also be our baselines: "published-v3" for the suite, and "published-v1" for 4, 8 and 12 dice.
    `baseline` names the entry against which the others get verdicts. By default it is the sources' own.
    """
    if not (sources := one_or_many(sources)):
        raise InputError("A comparison needs a source, such as a benchmark's folder or published-v3.")
    folder, paths = Path(out).expanduser(), [Path(source).expanduser().resolve() for source in sources]
    homes = [path.parent if path.is_file() else path for path in paths]
    if BENCHMARK.is_ours(folder) or any(folder.glob(SUBMITTED_RUNS)) or folder.resolve() in homes:
        raise InputError(f"{folder} holds runs or a source, and must stay as it is. Write to a new folder.")
    read = read_sources(sources)
    results = pooled(read, baseline)
    with COMPARISON.locked(folder, FILES):
        write_whole(folder / COMPARISON_MARKER, json.dumps({"version": VERSION}) + "\n")
        return write_report(results, folder)


def read_sources(sources: Sequence[PathLike]) -> list[Source]:
    """Each is labelled by as little of its path as tells it from the others."""
    paths = [Path(source).expanduser() for source in sources]
    paths = [path.resolve() if path.exists() else path for path in paths]
    parts = [Path(without_home(str(path.parent if path.name == RESULTS_FILE else path))).parts for path in paths]

    def label(own: tuple[str, ...]) -> str:
        ends = (own[-count:] for count in range(1, len(own)))
        unique = (end for end in ends if all(other == own or other[-len(end) :] != end for other in parts))
        return printable(Path(*next(unique, own)).as_posix())

    return [Source(label(own), read_results(source)) for own, source in zip(parts, sources, strict=True)]


def plot_means(source: PathLike, out: Path, curves: Iterable[str], time: bool) -> None:
    """Draw these curves of a benchmark or a comparison as means over seeds, with a panel for each task."""
    check_target(out := out.expanduser())
    summary, curves = Summary(read_results(source)), list(dict.fromkeys(map(str.strip, curves)))
    known = list(dict.fromkeys(key for run in summary.results.runs for point in run.curve for key in point))
    known = [key for key in known if key not in ("steps", "seconds", "low", "high")]
    if unknown := [key for key in curves if key not in known]:
        raise InputError(f"No entry of {source} has the curve {quoted(unknown[0])}. {suggestion(unknown[0], known)}")
    panels = [panel for key in curves for panel in pictures.curves(summary, "seconds" if time else "steps", key)]
    if not 0 < len(panels) <= MAX_PANELS:
        raise InputError(
            f"A picture holds 1 to {MAX_PANELS} panels, not {len(panels):,}. Choose other or fewer curves."
        )
    out.parent.mkdir(parents=True, exist_ok=True)
    draw_curves(panels, SECONDS if time else STEPS, [out])
