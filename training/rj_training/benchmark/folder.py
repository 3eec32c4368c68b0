"""A benchmark's folder: its lock, and the finished runs that can be reused."""

import contextlib
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import rj_env
from rj_env.bots import load_bot
from rj_env.errors import InputError, quoted
from rj_env.files import PathLike, write_whole
from rj_env.tasks.task import RESULT_FILE, ResultFile, Run
from rj_env.upgrade.results import VERSION
from rj_training import config, overwriting
from rj_training.benchmark.job import Job
from rj_training.reports.folder import BENCHMARK, BENCHMARK_MARKER, FILES, check_replaceable
from rj_training.reports.results import SUBMITTED_RUNS
from rj_training.runs.folder import RunFolder

_OF_TRAINING = {"steps", "trained_on", "curve_points", "curve_games"}  # of a task; other terms need only new scoring


class BenchmarkFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).expanduser()

    @contextlib.contextmanager
    def claimed(self, jobs: Sequence[Job] = ()) -> Iterator[None]:
        """Lock the folder for this process, which may write these jobs' files and the report."""
        if any(self.path.glob(SUBMITTED_RUNS)):
            raise InputError(f"{self.path} holds runs of `task.run`. Use a new folder, and `rj compare` the two.")
        with BENCHMARK.locked(self.path, [*FILES, *(path for job in jobs for path in (job.folder, job.log))]):
            write_whole(self.path / BENCHMARK_MARKER, json.dumps({"version": VERSION}) + "\n")
            check_replaceable(self.path)
            yield

    def result(self, job: Job) -> ResultFile:
        return ResultFile.read(self.path / job.folder, job.training)

    def missing(self, jobs: Sequence[Job]) -> list[Job]:
        """The runs still to make. Those of another release can be reported again, but are never mixed with new ones."""
        finished = [(job, self._finished(job)) for job in jobs if job.is_supported]
        missing = [job for job, run in finished if not run]
        if missing and (others := {run.entry.release for _, run in finished if run} - {rj_env.__version__}):
            raise InputError(
                f"{self.path} holds runs from rj-env {quoted(min(others))}, and this is {rj_env.__version__}. Add runs "
                "with that release, or use a new folder and put the two together with `rj compare`."
            )
        for job in missing:
            if job.unreadable:
                raise InputError(f"In the entry {quoted(job.name)}: {job.unreadable}")
        return missing

    def completed(self, job: Job, watch: Callable[[str], None]) -> ResultFile:
        """With a run for each of the job's tasks. The kept bot is scored on any task whose terms are new."""
        if not job.is_supported:
            return ResultFile(runs=job.runs)
        result = self.result(job)
        first, runs = result.runs[0], {run.task.name: run for run in result.runs}
        if unscored := _unscored(job, result):
            watch(f"Scoring the bot of {job}.")
            bot = load_bot(self.path / job.folder)
            runs |= {run.task.name: first.changed(task=run.task, extra={}).scored(bot) for run in unscored}
            ResultFile(runs=list(runs.values()), machine=result.machine).write(self.path / job.folder)

        def placed(planned: Run) -> Run:
            run = runs[planned.task.name] if first.score else planned.failed(str(first.error))
            words = {"grid": planned.entry.grid, "step_meaning": run.entry.step_meaning or planned.entry.step_meaning}
            return run.changed(
                algorithm=job.name,
                entry=run.entry.model_copy(update=words),
                uses_rules=run.uses_rules or planned.uses_rules,
                folder=job.folder.as_posix(),
                log=job.log.as_posix(),
            )

        return ResultFile(runs=list(map(placed, job.runs)), machine=result.machine)

    def set_aside(self, job: Job) -> Path | None:
        """Move what an earlier attempt left, which may be a trained bot or the user's notes. Gives its new place."""
        old = self.path / job.folder
        if not old.exists() or (old.is_dir() and not any(old.iterdir())):
            return None
        return overwriting.set_aside(old, self.path / overwriting.ASIDE_FOLDER / job.folder.relative_to("runs"))

    def _finished(self, job: Job) -> Run | None:
        """The job's finished run, if the folder has it. One that was made in another way is refused."""
        if (
            not (self.path / job.folder / RESULT_FILE).exists()
            or not (run := (result := self.result(job)).runs[0]).score
        ):
            return None
        remedy = f"Use a new folder, rename the entry, or move {self.path / job.folder.parents[1]} elsewhere."
        if changes := _changes(job, run):
            raise InputError(
                f"{self.path} holds runs of {quoted(job.name)} that differ in {', '.join(changes[:5])}. {remedy}"
            )
        if (unscored := _unscored(job, result)) and not (run.kept and RunFolder(self.path / job.folder).bot.exists()):
            raise InputError(
                f"{job} is finished, and kept no agent that could be scored anew on {unscored[0].task}. {remedy}"
            )
        return run


def _unscored(job: Job, result: ResultFile) -> list[Run]:
    """Those of a finished job that have no score under their task's terms."""
    scored = [run.task for run in result.runs]
    return [run for run in job.runs if run.task not in scored] if result.runs[0].score else []


def _changes(job: Job, finished: Run) -> list[str]:
    """How a finished run differs from what is asked for. Another release had its own defaults and digests."""
    then, now = (config.flat(run.entry.settings) for run in (finished, job.runs[0]))
    keys = [key for key in now if (key in then if finished.entry.release == rj_env.__version__ else key in job.typed)]
    return config.differences(
        {key: then.get(key) for key in keys} | finished.task.model_dump(include=_OF_TRAINING),
        {key: now[key] for key in keys} | job.training.model_dump(include=_OF_TRAINING),
    )
