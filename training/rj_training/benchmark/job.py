"""One training of a benchmark: what defines it, where its files go, and how it is performed."""

import dataclasses
import hashlib
import random
import re
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from torch import nn

import rj_env
from rj_env import provenance
from rj_env.bots import Bot
from rj_env.bots.network_bot import own_network
from rj_env.envs import TwoSeatBatch
from rj_env.envs.vector import RoughJusticeVectorEnv
from rj_env.errors import InputError
from rj_env.game.dice import DiceLike
from rj_env.plugins import is_reference
from rj_env.tasks import Task
from rj_env.tasks.meter import Cost, trained_levels
from rj_env.tasks.task import EXPERT, ResultFile, Run, is_kept
from rj_training.algorithms import NAMES, prepare
from rj_training.config import differences
from rj_training.runs import Progress, Settings, State, fingerprints
from rj_training.runs.curves import Point, Scorer, read_curves
from rj_training.runs.folder import RunFolder, read_cautions
from rj_training.runs.learners import LearnerSettings
from rj_training.runs.settings import Algorithm
from rj_training.runs.training import run

_CURVES = {"margin": "margin", "low": "low", "high": "high", "win_rate": "wins", "truncated_share": "truncated"}


@dataclasses.dataclass(frozen=True)
class Job:
    runs: list[Run]  # one for each task that scores it, as yet without an outcome
    values: dict[str, Any]  # the run's config
    checked: dict[str, Any]  # the same with every default
    typed: list[str]  # the dotted keys that the benchmark's config gives its entry
    code: dict[str, bytes]  # the user's modules
    digests: dict[str, str]  # of those, and of all else that it reads
    unreadable: str | None = None  # why there are no `digests`: such a run can be reported again, but not made

    def __str__(self) -> str:
        return str(self.runs[0])

    @property
    def name(self) -> str:
        return self.runs[0].algorithm

    @property
    def training(self) -> Task:
        return self.runs[0].task.training

    @property
    def is_supported(self) -> bool:
        return self.runs[0].status != "unsupported"

    @property
    def device(self) -> str:
        return self.checked["device"]

    @property
    def needs_gpu(self) -> bool:
        return self.device.startswith("cuda")

    @property
    def folder(self) -> Path:
        """The run folder, from the benchmark's."""
        return Path("runs", folder_name(self.name), self.training.folder, f"seed-{self.runs[0].seed}")

    @property
    def log(self) -> Path:
        return Path("logs", folder_name(self.name), f"{self.training.folder}-seed-{self.runs[0].seed}.txt")

    def perform(self, root: Path) -> None:
        """Train and score in this process, and leave the result in the job's folder under `root`."""
        try:
            _trained_and_scored(self, RunFolder(root / self.folder)).write(root / self.folder)
        except Exception as error:  # a user's algorithm can raise anything
            traceback.print_exc()
            self.write_failure(root, error)

    def write_failure(self, root: Path, cause: Exception | str) -> None:
        ResultFile(runs=[each.failed(cause) for each in self.runs]).write(root / self.folder)


class _Metered:
    """Stands in for an algorithm, and counts only while that one runs: never in the run's own scoring and saving."""

    def __init__(self, algorithm: Algorithm) -> None:
        self._algorithm = algorithm
        self.player: Any = None
        self.cost = Cost()

    def __call__(self, settings: Settings, state: State | None) -> Iterator[Progress]:
        start = Cost.so_far(with_children=False)
        rounds = self._algorithm(settings, state)
        for progress in rounds if isinstance(rounds, Iterator) else [rounds]:
            end = Cost.so_far(with_children=False)
            if isinstance(progress, Progress) and progress.steps:
                self.player = progress.bot
            else:  # as in a run's seconds, setting up is left out
                end.cpu_seconds = start.cpu_seconds
            self.cost.add(start, end)
            yield progress
            start = Cost.so_far(with_children=False)


def folder_name(name: str) -> str:
    """A simple name as it is. Any other is cut down to what every file system takes, and kept apart by a digest."""
    simple = re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-")
    if simple == name.lower() and not re.fullmatch(r"con|prn|aux|nul|(com|lpt)\d", simple):
        return simple
    return f"{simple[:30]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}".lstrip("-")


def compile_environments(dice: DiceLike) -> None:
    """Step the environments, since a user's algorithm may first do so in a round that is timed."""
    for opponent in ("greedy-v1", EXPERT):
        games = RoughJusticeVectorEnv(64, opponent, dice, autoreset_mode="SameStep")
        games.reset(seed=0)
        for _ in range(24):
            games.step(games.action_masks().argmax(axis=1))
    batch = TwoSeatBatch(64, dice)
    batch.step(batch.reset(seed=0)[1].argmax(axis=1))


def _trained_and_scored(job: Job, files: RunFolder) -> ResultFile:
    settings, algorithm = _prepared(job)
    metered, [opponent] = _Metered(algorithm), settings.curves.opponents

    def watch(steps: int, total: int, point: Point | None) -> None:
        if point:
            print(f"{steps:,} steps, {point['seconds']:.0f} s: margin {point[f'margin/{opponent}']:+.2f}", flush=True)

    bot = run(settings, metered, files, resume=False, watch=watch, traces_stalls=False)
    if kept := is_kept(bot, files.bot):  # otherwise the checkpoint is the only copy of what it learned
        files.keep_only_weights()  # a benchmark never resumes a run, and DQN's checkpoint holds its replay buffer
    scorer, machine = Scorer(settings), provenance.machine()
    curve = [_stored_point(point, scorer, opponent) for point in read_curves(files.path)]
    outcome = {
        "steps": int(curve[-1]["steps"]),
        "counted_steps": round(metered.cost.steps),
        "seconds": curve[-1]["seconds"],
        "cpu_seconds": metered.cost.cpu_seconds,
        "processor": machine["processor"],
        "parameters": _parameters(settings, metered.player, bot),
        "trained_against": trained_levels(metered.cost.opponents),
        "kept": kept,
        "stalling": read_cautions(files.path).get("stalling"),
        "curve": curve,
    }
    return ResultFile(runs=[each.changed(**outcome).scored(bot) for each in job.runs], machine=machine)


def _prepared(job: Job) -> tuple[Settings, Algorithm]:
    """Refuses to train anything but what was planned."""
    if rj_env.__version__ != (release := job.runs[0].entry.release):
        raise InputError(f"This machine has rj-env {rj_env.__version__}, and the benchmark needs {release}.")
    if is_reference(job.checked["algorithm"]):
        compile_environments(job.checked["dice"])
    random.seed(job.checked["seed"])
    np.random.seed(job.checked["seed"] % 2**32)  # noqa: NPY002 - for users' modules that draw when they are imported
    settings, algorithm = prepare(job.values)
    if changes := differences(job.checked, settings.model_dump(mode="json")):
        raise InputError(f"The default settings changed after the benchmark started: {', '.join(changes)}.")
    if changes := differences(job.digests, fingerprints.digests(settings)):
        raise InputError(f"These are not what they were when the benchmark started: {', '.join(changes)}.")
    return settings, algorithm


def _stored_point(point: Point, scorer: Scorer, opponent: str) -> Point:
    """In results, the algorithm's own curves, and no others, have a / in their names."""
    when = {key: point[key] for key in ("steps", "seconds")}
    own = [key for key in point if not (key in when or scorer.measures(key))]
    measured = {key: point[f"{name}/{opponent}"] for key, name in _CURVES.items()}
    return when | measured | {key if "/" in key else f"train/{key}": point[key] for key in own}


def _parameters(settings: Settings, player: Any, bot: Bot) -> int | None:
    """Of the module that was trained if that is known, or else the weights in the bot's file, if it has one."""
    if settings.algorithm in NAMES and isinstance(settings, LearnerSettings):  # some yield only a part of theirs
        player = settings.build_network()
    if isinstance(player, nn.Module):
        return sum(each.numel() for each in player.parameters())
    try:
        network = own_network(bot)
        if graph := network.onnx_bytes():
            import onnx  # slow to import, and the command's own process never needs it

            weights = map(onnx.numpy_helper.to_array, onnx.load_from_string(graph).graph.initializer)
            return sum(each.size for each in weights if each.dtype.kind == "f")
        return sum(each.size for each in network.stored().tensors.values())
    except InputError:
        return None
