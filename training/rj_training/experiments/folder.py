"""A benchmark's folder: the lock, the results that can be reused, and the measured ends of the scale."""

import contextlib
import itertools
import json
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import pydantic

from rj_env import play_match
from rj_env.errors import InputError, check_version, quoted
from rj_env.files import PathLike, read_text, write_whole
from rj_training.experiments import job as jobs
from rj_training.experiments.job import Job, Result, Scoring
from rj_training.runs.config import differences
from rj_training.runs.locking import locked

Model = TypeVar("Model", bound=pydantic.BaseModel)

VERSION = 1
ANCHORS_FILE = "anchors.json"  # it also marks the folder as a benchmark's


class Anchor(pydantic.BaseModel):
    """The margin of `random` against `expert`, which is a score of 0."""

    dice: int
    games: int
    seed: int
    margin: float
    low: float
    high: float


class _Anchors(pydantic.BaseModel):
    version: int = VERSION
    anchors: list[Anchor] = []


class BenchmarkFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).expanduser()
        self._anchors = self.path / ANCHORS_FILE

    @contextlib.contextmanager
    def claimed(self) -> Iterator[None]:
        """Lock the folder for this process."""
        with locked(self.path, self._anchors, "benchmark"):
            self._keep_anchors(self._kept_anchors())
            yield

    def result(self, job: Job) -> Result:
        return _read(self.path / job.folder / jobs.RESULT_FILE, Result, jobs.VERSION)

    def missing(self, jobs: Sequence[Job]) -> list[Job]:
        """The runs still to make. Those of another release can be reported again, but are never mixed with new ones."""
        finished = [self.is_finished(job) for job in jobs]
        missing = [job for job, done in zip(jobs, finished, strict=True) if not done]
        for job in itertools.compress(jobs, finished):
            if missing and (release := self.result(job).release) != job.release:
                raise InputError(
                    f"{self.path} holds runs from rj-env {quoted(release)}, and this is {job.release}. "
                    "Add runs to it with that release, or give --out a new folder."
                )
        return missing

    def is_finished(self, job: Job) -> bool:
        """Whether the folder has this run's scores. Those of a run made in another way are refused."""
        if not (self.path / job.folder / jobs.RESULT_FILE).exists():
            return False
        result = self.result(job)
        if result.scores and (changes := differences(result.recipe, job.recipe)):
            raise InputError(
                f"{self.path} holds runs of {quoted(job.name)} that differ in {', '.join(changes[:5])}. Give --out a "
                f"new folder, give the algorithm a new name, or delete {self.path / job.folder.parents[1]}."
            )
        return result.scores is not None

    def clear(self, job: Job) -> None:
        """Remove what a failed or interrupted attempt left."""
        if (self.path / job.folder).exists():
            shutil.rmtree(self.path / job.folder)

    def anchor(self, dice: int, scoring: Scoring) -> Anchor:
        """Measured once, and then kept."""
        kept, games, seed = self._kept_anchors(), scoring.anchor_games, scoring.seed
        for anchor in kept:
            if (anchor.dice, anchor.games, anchor.seed) == (dice, games, seed):
                return anchor
        match = play_match("random-v1", jobs.OPPONENT, games, dice, seed)
        anchor = Anchor.model_validate(match, from_attributes=True)
        self._keep_anchors([*kept, anchor])
        return anchor

    def _kept_anchors(self) -> list[Anchor]:
        return _read(self._anchors, _Anchors, VERSION).anchors if self._anchors.exists() else []

    def _keep_anchors(self, anchors: list[Anchor]) -> None:
        write_whole(self._anchors, _Anchors(anchors=anchors).model_dump_json(indent=1) + "\n")


def _read(path: Path, kind: type[Model], version: int) -> Model:
    try:
        stored = json.loads(read_text(path, "file", 10**8))
        check_version("format", stored["version"], version)
        return kind.model_validate(stored)
    except InputError as error:
        raise InputError(f"Cannot use {path}. {error}") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        remedy = "Delete it, and its run is made again" if kind is Result else 'Make it {"version": 1} to measure again'
        raise InputError(f"{path} is damaged. {remedy}.") from None
