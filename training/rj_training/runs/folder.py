"""The run folder. Each file in it is replaced whole, and the checkpoint alone says how far the run has come."""

import contextlib
import datetime
import itertools
import json
import shutil
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from rj_env.bots import bot_file
from rj_env.errors import DivergedError, InputError, RunWarning, prefixed
from rj_env.files import PathLike, read_json, write_whole
from rj_env.networks.file import read_notes
from rj_env.own_code import Code
from rj_env.provenance import command, machine, without_home
from rj_env.upgrade.runs import RECORD_VERSION, upgrade_config
from rj_training import config, overwriting
from rj_training.runs.checkpoint import CHECKPOINT_FILE, read_checkpoint, unreadable_parts, write_checkpoint
from rj_training.runs.curves import CURVES_FILE, write_curves
from rj_training.runs.settings import Settings, State

_MAY_CHANGE = {"version", "steps", "device", "threads", "checkpoint_seconds"}


class RunFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).expanduser()
        self.config, self.record = self.path / "config.yaml", self.path / "run.json"
        self.checkpoint, self.bot = self.path / CHECKPOINT_FILE, self.path / bot_file.FILE_NAME
        self.curves, self.tensorboard = self.path / CURVES_FILE, self.path / "tensorboard"
        self.bots, self.code = self.path / "bots", self.path / "code"
        self.has_learned = False
        self._copies: list[Path] = []
        self._said: dict[str, str | None] = {}

    @contextlib.contextmanager
    def claimed(self, settings: Settings) -> Iterator[bool]:
        """Lock the folder for this process, and say whether it holds a run, or any part of one."""
        parts = [self.config, self.checkpoint, self.bot, self.curves, self.tensorboard]
        parts += [self.bots] * settings.keep_bots
        with overwriting.RUN.locked(self.path, (path.name for path in parts)):
            self.read_record()  # a user's own file of that name is refused
            holds_run = self.record.exists() and any(path.exists() for path in parts)
            try:
                yield holds_run
            except Exception as error:
                # A run that could not start must not block the corrected command.
                if not (holds_run or self.has_learned or isinstance(error, DivergedError)):
                    self._remove([*self._copies, *parts, self.record])  # the record marks the folder, so it goes last
                raise

    def describe(self, settings: Settings, algorithm_digest: str | None, codes: Sequence[Code]) -> None:
        """Write the config, add this start to the record, and copy the files that the user named.

        Those that they import are only listed, since one may hold secrets.
        """
        time = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
        sources = {code.digest: list(code.files) for code in codes}
        start = {"time": time, "command": command()} | machine() | {"code": algorithm_digest, "sources": sources}
        self._update_record(starts=[*self.read_record()["starts"], start])
        write_whole(self.config, yaml.safe_dump(settings.model_dump(mode="json"), sort_keys=False))
        for digest, files, name in codes:
            if name and not (copy := self.code / digest / name).exists():
                self._copies += [path for path in (self.code / digest, self.code) if not path.exists()]
                copy.parent.mkdir(parents=True, exist_ok=True)
                write_whole(copy, files[name])

    def save(self, checkpoint: State) -> None:
        """Write the checkpoint, if the algorithm has a state, and the curves."""
        if checkpoint["state"] is not None:
            write_checkpoint(self.checkpoint, checkpoint)
            classes = ", ".join(unreadable_parts(self.checkpoint))
            advice = "Keep Progress.state to dicts, lists, tensors, arrays, numbers, bytes and text."
            self.caution(
                "no_resuming", f"The run cannot resume: its state holds {classes}. {advice}" if classes else None
            )
        write_curves(self.curves, checkpoint["curves"])

    def save_bot(self, content: bytes, steps: int | None = None) -> None:
        """Write the run's own bot file, or the one of a point of the curves."""
        path = self.bot if steps is None else self.bots / f"{steps}{self.bot.suffix}"
        path.parent.mkdir(exist_ok=True)
        write_whole(path, content)

    def retire_bot(self) -> None:
        """Move an earlier bot aside, so that the folder's name does not play it for the latest."""
        if self.bot.exists():
            names = (self.bot.with_stem(f"earlier-bot-{number}") for number in itertools.count(1))
            self.bot.rename(next(name for name in names if not name.exists()))

    def caution(self, kind: str, sentence: str | None) -> None:
        """Record what a reader of this run must know, and warn of it once. None withdraws it."""
        if kind in self._said and bool(self._said[kind]) == bool(sentence):
            return
        self._said[kind], before = sentence, read_cautions(self.path)
        cautions = {key: without_home(words) for key, words in (before | {kind: sentence}).items() if words}
        if cautions != before:
            self._update_record(cautions=cautions)
        if sentence:
            warnings.warn(f"{self.path}: {sentence}", RunWarning, stacklevel=1)

    def stored_settings(self) -> dict[str, Any]:
        """Those of its run, if it holds one: as the checkpoint has them, or else as config.yaml does."""
        if not self.record.exists():
            return {}
        if self.checkpoint.exists() and (settings := read_checkpoint(self.path)["settings"]):
            return settings
        if not self.config.is_file():
            return {}
        values, notes = config.read(self.config), read_notes(self.bot)
        unedited = {key: notes[key] for key in ("dice", "seed") if key in notes}
        with prefixed(f"Cannot use {self.config}."):
            return upgrade_config(values) | unedited

    def keep_only_weights(self) -> None:
        """Cut the checkpoint down to what `start_from` reads, or remove it if it has no such part."""
        checkpoint = {}
        with contextlib.suppress(InputError):
            checkpoint = read_checkpoint(self.path)
        if isinstance(state := checkpoint.get("state"), dict) and "network" in state:
            cut = {"state": {"network": state["network"]}, "streams": None, "only_weights": True}
            write_checkpoint(self.checkpoint, checkpoint | cut)
        else:
            self.checkpoint.unlink(missing_ok=True)

    def read_record(self) -> dict[str, Any]:
        if not self.record.exists():
            return {"version": RECORD_VERSION, "starts": [], "cautions": {}}
        record = read_json(self.record, "run record", RECORD_VERSION)
        if not (isinstance(record.get("starts"), list) and isinstance(record.get("cautions", {}), dict)):
            raise InputError(f"{self.record} is not a run's record. Use another folder.")
        return record

    @staticmethod
    def _remove(paths: list[Path]) -> None:
        for path in paths:
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)

    def _update_record(self, **changes: Any) -> None:
        write_whole(self.record, json.dumps(self.read_record() | changes, indent=2) + "\n")


def read_cautions(folder: PathLike) -> dict[str, str]:
    """A sentence for each caution that holds for a run, under its kind, such as "not_kept" or "stalling"."""
    return RunFolder(folder).read_record().get("cautions", {})


def checkpoint_to_resume(folder: RunFolder, settings: Settings, origin: State) -> State | None:
    """None if the run never reached its first checkpoint. `origin` is what a checkpoint would record today."""
    checkpoint = read_checkpoint(folder.path) if folder.checkpoint.exists() else None
    notes = read_notes(folder.bot)
    if checkpoint is None and (folder.curves.exists() or (folder.bot.exists() and notes.get("steps") != "0")):
        raise InputError(f"{folder.path} has no checkpoint, so its run cannot go on. Use a new folder.")
    if checkpoint and checkpoint["only_weights"]:
        raise InputError(
            f"{folder.path} keeps only its weights, as a benchmark's runs do, so it cannot go on. "
            f"Use a new folder, and begin there with start_from={folder.path}."
        )

    stored = (checkpoint and checkpoint["settings"]) or folder.stored_settings()
    if not stored:
        raise InputError(f"{folder.config} is missing, and nothing else says how the run was made. Put it back.")
    before = config.validated(type(settings), stored)
    then, now = (config.flat(each.model_dump(exclude=_MAY_CHANGE)) for each in (before, settings))
    if changed := config.differences(then, now):
        raise InputError(
            f"Cannot resume with other settings: {', '.join(changed)}. Give them as they were, or use a new folder."
        )
    if checkpoint:
        if settings.steps != before.steps and settings.steps < checkpoint["steps"]:
            raise InputError(f"The run has taken {checkpoint['steps']:,} steps, more than steps={settings.steps}.")
        if checkpoint["fingerprints"] is not None:
            _check_dependencies(checkpoint["fingerprints"], origin["fingerprints"])
        if checkpoint["code"] not in (None, origin["code"]):  # mending a crash is a reason to resume
            warnings.warn(
                f"The code of {settings.algorithm} has changed since step {checkpoint['steps']:,}, so the run may not "
                f"end as an unbroken one would. {folder.record} keeps a digest of each start's code.",
                RunWarning,
                stacklevel=1,
            )
    return checkpoint


def _check_dependencies(then: Mapping[str, str | None], now: Mapping[str, str]) -> None:
    """A digest that is None was not recorded."""
    if changed := [name for name in {**then, **now} if then.get(name, "") not in (None, now.get(name, ""))]:
        raise InputError(
            f"Cannot resume, since this is not what it was when the run began: {', '.join(changed)}. Put it back as it "
            "was and resume from the same working folder, or use a new folder."
        )
