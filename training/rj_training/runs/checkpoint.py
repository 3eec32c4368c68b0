"""A run's checkpoint: the algorithm's state, with how far the run has come and what it was started with."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from rj_env.errors import InputError, one_or_many
from rj_env.files import PathLike, replacing
from rj_env.upgrade.runs import CHECKPOINT_VERSION, upgrade_checkpoint
from rj_training.networks.copying import load_weights
from rj_training.runs.memory import is_out_of_memory
from rj_training.runs.settings import State

CHECKPOINT_FILE = "checkpoint.pt"
_PARTS = {"steps": int, "seconds": float, "curves": list, "state": object}
_WORTH_SHARING = 10**6  # bytes


def read_checkpoint(folder: PathLike) -> State:
    """The checkpoint in a run folder, on the CPU and with no code run: "steps", "seconds", "curves" and "state"."""
    path = Path(folder, CHECKPOINT_FILE).expanduser()
    if not path.parent.is_dir():
        raise InputError(f"{folder} is not a folder. Name a run folder, which holds a {CHECKPOINT_FILE}.")
    if not path.is_file():
        raise InputError(f"{folder} has no {CHECKPOINT_FILE}. `rj train` writes one.")
    with path.open("rb") as file:
        try:
            checkpoint = upgrade_checkpoint(torch.load(file, map_location="cpu", weights_only=True))
            if not all(isinstance(checkpoint[key], kind) for key, kind in _PARTS.items()):
                raise TypeError
        except InputError as error:
            raise InputError(f"Cannot use {path}. {error}") from None
        except Exception as error:  # a damaged file can raise anything
            if is_out_of_memory(error):
                raise
            raise InputError(f"{path} is damaged, or is not a checkpoint ({type(error).__name__}).") from None
    return checkpoint


def write_checkpoint(path: Path, checkpoint: State) -> None:
    with replacing(path) as file:
        try:
            torch.save(_tensors({"version": CHECKPOINT_VERSION} | checkpoint), file)
        except RuntimeError as error:  # torch reports a full disk as an error of its own
            raise error.__context__ if isinstance(error.__context__, OSError) else error from None


def unreadable_parts(path: Path) -> list[str]:
    """The classes in a checkpoint that `read_checkpoint` would refuse to make."""
    return sorted(torch.serialization.get_unsafe_globals_in_checkpoint(path))


def start_from(network: nn.Module, folder: str) -> None:
    checkpoint = read_checkpoint(folder)
    try:
        load_weights(network, checkpoint["state"]["network"])
    except (RuntimeError, TypeError, AttributeError, KeyError):
        theirs = checkpoint["settings"] or {}
        keys = [key for key in ("algorithm", "network", "hidden", "show_rules") if theirs.get(key)]
        made_by = " ".join(f"{key}={','.join(map(str, one_or_many(theirs[key])))}" for key in keys)
        raise InputError(
            f"The weights of start_from={folder} do not fit this run's network. "
            f"Use the same network as it did: {made_by or 'see its config.yaml'}."
        ) from None


def _tensors(value: Any) -> Any:
    """With NumPy's arrays and numbers as torch's and Python's, so that loading needs to unpickle nothing else."""
    if isinstance(value, Mapping):
        return {key: _tensors(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(_tensors, value))
    if isinstance(value, np.ndarray):  # a replay buffer may not fit in memory twice
        shared = value.nbytes > _WORTH_SHARING and value.flags.carray
        return torch.from_numpy(value if shared else value.copy())
    return value.item() if isinstance(value, np.generic) else value
