"""Whether a stored run may go on with these settings."""

import warnings
from collections.abc import Mapping

from rj_env.errors import InputError, RunWarning
from rj_env.networks.file import read_notes
from rj_training import config
from rj_training.runs.checkpoint import read_checkpoint
from rj_training.runs.folder import RunFolder
from rj_training.runs.progress import State
from rj_training.runs.settings import Settings

_MAY_CHANGE = {"version", "steps", "device", "threads", "checkpoint_seconds"}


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
