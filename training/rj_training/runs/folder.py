"""The run folder. Each file in it is replaced whole, and the checkpoint alone says how far the run has come."""

import contextlib
import datetime
import importlib.metadata
import io
import json
import platform
import shutil
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
import yaml
from llvmlite.binding import get_host_cpu_name

from rj_env.bots import Bot, PolicyBot, ValueBot, bot_file
from rj_env.errors import InputError, check_version
from rj_env.files import PathLike, read_text, write_whole
from rj_training.runs import config
from rj_training.runs.curves import CURVES_FILE, Point, write_curves
from rj_training.runs.locking import locked
from rj_training.runs.progress import DivergedError, State
from rj_training.runs.settings import Settings

VERSION = 1
_MAY_CHANGE = {"steps", "device", "threads", "checkpoint_seconds"}  # on resuming
_LIBRARIES = ("rj-env", "gymnasium", "numba", "numpy", "sb3-contrib", "stable-baselines3", "torch")


class RunFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).expanduser()
        self.config, self.record = self.path / "config.yaml", self.path / "run.json"
        self.checkpoint, self.bot = self.path / "checkpoint.pt", self.path / bot_file.FILE_NAME
        self.tensorboard = self.path / "tensorboard"
        self._has_learned = False

    @contextlib.contextmanager
    def claimed(self, settings: Settings, resume: bool) -> Iterator[State | None]:
        """Lock the folder for this process, and give the checkpoint to go on from, if there is one."""
        with locked(self.path, self.record, "run"):
            fresh = not self.config.exists()
            checkpoint = None if fresh else self._resumed(settings, resume)
            self._describe(settings)
            try:
                yield checkpoint
            except Exception as error:
                # A run that could not start must not block the corrected command.
                if fresh and not self._has_learned and not isinstance(error, DivergedError):
                    self._clear()
                raise

    def save(self, steps: int, seconds: float, curves: list[Point], state: State | None) -> None:
        """Write the checkpoint, if the algorithm has a state, and the curves."""
        self._has_learned = steps > 0
        if state is not None:
            content = io.BytesIO()  # torch would report a full disk as an error of its own
            checkpoint = {"version": VERSION, "steps": steps, "seconds": seconds, "curves": curves, "state": state}
            torch.save(_tensors(checkpoint), content)
            write_whole(self.checkpoint, content.getvalue())
        write_curves(self.path / CURVES_FILE, curves)

    def save_bot(self, bot: Bot, settings: Settings, steps: int) -> None:
        """Write the bot, if it is a network of a kind that bot files hold."""
        if isinstance(bot, PolicyBot | ValueBot):
            bot_file.save_bot(
                bot, self.bot, settings.model_dump(include={"algorithm", "dice", "seed"}) | {"steps": steps}
            )

    def _clear(self) -> None:
        for path in (self.checkpoint, self.bot, self.path / CURVES_FILE, self.config, self.record):
            path.unlink(missing_ok=True)
        shutil.rmtree(self.tensorboard, ignore_errors=True)

    def _resumed(self, settings: Settings, resume: bool) -> State | None:
        if not resume:
            raise InputError(
                f"{self.path} already holds a run. Add --resume to go on with it, or give --out a new folder."
            )
        stored = config.read(self.config)
        if stored.get("algorithm") != settings.algorithm:
            raise InputError(f"{self.path} holds a run of {stored.get('algorithm')}, not of {settings.algorithm}.")
        before = config.validated(type(settings), stored)
        if changed := config.differences(*(each.model_dump(exclude=_MAY_CHANGE) for each in (before, settings))):
            raise InputError(
                f"Cannot resume with other settings: {', '.join(changed)}. Pass {self.config} as the config."
            )
        if not self.checkpoint.exists():
            if self.bot.exists() or (self.path / CURVES_FILE).exists():
                raise InputError(f"{self.path} has no checkpoint, so its run cannot go on. Give --out a new folder.")
            return None
        try:
            checkpoint = torch.load(self.checkpoint, map_location="cpu", weights_only=True)
            check_version("checkpoint", checkpoint["version"], VERSION)
        except InputError as error:
            raise InputError(f"Cannot resume from {self.checkpoint}. {error}") from None
        except Exception as error:  # a damaged file can raise anything
            raise InputError(
                f"{self.checkpoint} is damaged, or is not a checkpoint ({type(error).__name__})."
            ) from None
        if settings.steps != before.steps and settings.steps < checkpoint["steps"]:
            raise InputError(f"The run has taken {checkpoint['steps']:,} steps, more than steps={settings.steps}.")
        return checkpoint

    def _describe(self, settings: Settings) -> None:
        """Write the resolved config, and add this start to the record."""
        starts = []
        if self.record.exists():
            try:
                record = json.loads(read_text(self.record, "run record", 10**8))
                check_version("run folder", record["version"], VERSION)
                starts = list(record["starts"])
            except (ValueError, KeyError, TypeError) as error:
                raise InputError(f"Cannot use {self.record}. {error}") from None
        time = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
        starts.append({"time": time, "command": command()} | machine())
        write_whole(self.record, json.dumps({"version": VERSION, "starts": starts}, indent=2) + "\n")
        write_whole(self.config, yaml.safe_dump(settings.model_dump(mode="json", exclude_none=True), sort_keys=False))


def command() -> list[str]:
    """How this process was started."""
    return [Path(sys.argv[0]).name, *sys.argv[1:]]


def machine() -> dict[str, Any]:
    """What else decides a run's time and its last digits."""
    versions = {"python": platform.python_version()} | {name: importlib.metadata.version(name) for name in _LIBRARIES}
    return {"system": platform.system(), "processor": get_host_cpu_name(), "versions": versions}


def _tensors(value: Any) -> Any:
    """With NumPy's arrays and numbers as torch's and Python's, so that loading needs to unpickle nothing else."""
    if isinstance(value, Mapping):
        return {key: _tensors(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(_tensors, value))
    if isinstance(value, np.ndarray):
        return torch.from_numpy(np.array(value))
    return value.item() if isinstance(value, np.generic) else value
