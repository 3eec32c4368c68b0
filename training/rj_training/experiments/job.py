"""One run of a benchmark: what defines it, where its files go, and how it is trained and scored."""

import dataclasses
import hashlib
import json
import random
import re
import traceback
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field

import rj_env
from rj_env.arena import measure_regret, play_match
from rj_env.bots.ladder import expert_network
from rj_env.envs.vector import RoughJusticeVectorEnv
from rj_env.errors import InputError
from rj_env.files import write_whole
from rj_env.game.rules import DEFAULT_DICE
from rj_env.networks.rows_games import self_play
from rj_training.algorithms import prepare
from rj_training.experiments.own_code import sources
from rj_training.runs.config import differences
from rj_training.runs.curves import Point, read_curves
from rj_training.runs.folder import RunFolder, machine
from rj_training.runs.settings import Section, Seed, Whole
from rj_training.runs.training import run

VERSION = 1
RESULT_FILE = "result.json"
OPPONENT = "expert-v1"
_SOLVED_DICE = 5  # the table for 6 would not fit many times in one machine

MatchGames = Annotated[Whole, Field(ge=4, le=10**6, multiple_of=2)]


class Scoring(Section):
    seed: Seed = 1_000_000_007
    games: MatchGames = 10_000
    regret_games: MatchGames = 2000
    anchor_games: Annotated[MatchGames, Field(ge=1000)] = 100_000
    curve_points: Annotated[Whole, Field(ge=1, le=1000)] = 10
    curve_games: MatchGames = 1000


class Scores(BaseModel):
    """Of a run's last bot. Its intervals show the error of scoring that one bot, and nothing about other seeds."""

    steps: int
    seconds: float
    margin: float
    margin_low: float
    margin_high: float
    plain_margin: float
    win_rate: float
    truncated: int
    regret: float
    regret_low: float
    regret_high: float
    regret_source: str


class Result(BaseModel):
    """A finished run has `scores`, and a failed one an `error`."""

    version: int = VERSION
    release: str = Field(default_factory=lambda: rj_env.__version__)
    recipe: dict[str, Any]
    error: str | None = None
    scores: Scores | None = None
    curve: list[Point] = []
    machine: dict[str, Any] | None = None


@dataclasses.dataclass(frozen=True)
class Job:
    name: str
    values: dict[str, Any]  # the run's config
    settings: dict[str, Any]  # the same, checked and with every default
    scoring: Scoring
    code: dict[str, bytes]  # the user's modules
    release: str = dataclasses.field(default_factory=lambda: rj_env.__version__)

    @property
    def dice(self) -> int:
        return self.settings["dice"]

    @property
    def seed(self) -> int:
        return self.settings["seed"]

    @property
    def folder(self) -> Path:
        """The run folder, from the benchmark's."""
        return Path("runs", folder_name(self.name), f"dice-{self.dice}", f"seed-{self.seed}")

    @property
    def log(self) -> Path:
        return Path("logs", folder_name(self.name), f"dice-{self.dice}-seed-{self.seed}.txt")

    @property
    def recipe(self) -> dict[str, Any]:
        """All that decides the result, within one release."""
        scoring = self.scoring.model_dump(include={"seed", "games", "regret_games"})
        return (
            {key: value for key, value in self.settings.items() if key != "checkpoint_seconds"}
            | {f"scoring.{key}": value for key, value in scoring.items()}
            | {f"code in {path}": hashlib.sha256(text).hexdigest()[:12] for path, text in self.code.items()}
        )

    def __str__(self) -> str:
        return f"{self.name}, {task_name(self.dice)}, seed {self.seed}"


def task_name(dice: int) -> str:
    return "1 die" if dice == 1 else f"{dice} dice"


def folder_name(name: str) -> str:
    """A plain name as it is. Any other is cut down to what every file system takes, and kept apart by a digest."""
    plain = re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-")
    if plain == name.lower() and not re.fullmatch(r"con|prn|aux|nul|(com|lpt)\d", plain):
        return plain
    return f"{plain[:30]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}".lstrip("-")


def perform(job: Job, root: Path) -> None:
    """Train and score in this process, and leave the result in the job's folder under `root`."""
    try:
        result = _trained_and_scored(job, root / job.folder)
    except Exception as error:  # a user's algorithm can raise anything
        traceback.print_exc()
        result = Result(recipe=job.recipe, error=f"{type(error).__name__}: {error}"[:500])
    write_result(job, root, result)


def write_result(job: Job, root: Path, result: Result) -> None:
    (root / job.folder).mkdir(parents=True, exist_ok=True)
    write_whole(root / job.folder / RESULT_FILE, json.dumps(result.model_dump(), indent=1) + "\n")


def _compile(dice: int) -> None:
    """Play a little in each way that algorithms do, so that no run's training time includes Numba's compiling."""
    self_play(expert_network(), 64, 0, dice=dice, other_sizes=0.0, trace=0.5, random_moves=0.0, temperature=0.0)
    for opponent in ("greedy-v1", OPPONENT):
        games = RoughJusticeVectorEnv(64, opponent, dice, autoreset_mode="SameStep")
        games.reset(seed=0)
        for _ in range(2 * dice):
            games.step(games.action_masks().argmax(axis=1))


def _trained_and_scored(job: Job, folder: Path) -> Result:
    if rj_env.__version__ != job.release:
        raise InputError(f"This machine has rj-env {rj_env.__version__}, and the benchmark needs {job.release}.")
    _compile(job.dice)
    random.seed(job.seed)
    np.random.seed(job.seed % 2**32)  # noqa: NPY002 - for users' algorithms that draw from the global generators
    settings, algorithm = prepare(job.values)
    if changes := differences(job.settings, settings.model_dump(mode="json")):
        raise InputError(f"The default settings changed after the benchmark started: {', '.join(changes)}.")
    if sources(settings.algorithm) != job.code:
        raise InputError(f"The code of {settings.algorithm} is not what it was when the benchmark started.")

    def watch(steps: int, total: int, point: Point | None) -> None:
        if point:
            print(f"{steps:,} steps, {point['seconds']:.0f} s: margin {point[f'margin/{OPPONENT}']:+.2f}", flush=True)

    files = RunFolder(folder)
    bot = run(settings, algorithm, files, resume=False, watch=watch)
    files.checkpoint.unlink(missing_ok=True)  # a benchmark never resumes a run, and DQN's holds its replay buffer
    match = play_match(bot, OPPONENT, job.scoring.games, job.dice, job.scoring.seed)
    regret_dice = job.dice if job.dice <= _SOLVED_DICE else DEFAULT_DICE
    regret = measure_regret(bot, job.scoring.regret_games, regret_dice, job.scoring.seed)
    curve = [
        {"steps": point["steps"], "seconds": point["seconds"]}
        | {key: point[f"{key}/{OPPONENT}"] for key in ("margin", "low", "high")}
        for point in read_curves(folder)
    ]
    scores = Scores(
        steps=int(curve[-1]["steps"]),
        seconds=curve[-1]["seconds"],
        margin=match.margin,
        margin_low=match.low,
        margin_high=match.high,
        plain_margin=match.plain_margin,
        win_rate=match.win_rate,
        truncated=match.truncated,
        regret=regret.regret,
        regret_low=regret.low,
        regret_high=regret.high,
        regret_source=regret.source,
    )
    return Result(recipe=job.recipe, scores=scores, curve=curve, machine=machine())
