"""Finds the `VecNormalize` statistics that an SB3 model was trained behind, if any."""

import copy
import os
import pickle
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
from stable_baselines3.common.vec_env import VecNormalize

from rj_env.errors import InputError, quoted
from rj_env.files import PathLike, read_bytes
from rj_env.game.observation import MARGIN_UNIT
from rj_training.sb3.internals import last_seen

NormaliserLike = VecNormalize | PathLike | Literal[False] | None

_REMEDY = "rj_training.sb3.as_bot(model, normaliser)"
_TOLERANCE = 1e-3  # in steps of the margin


def normaliser_of(model: Mapping[str, Any], given: NormaliserLike, path: Path | None = None) -> VecNormalize | None:
    """The statistics to play with, or None for raw observations. `model` holds its attributes, and `path` its file."""
    if given is False:
        return None
    last, raw, own = last_seen(model)
    # A new environment wipes the last observation, but not the raw copy that off-policy and normalised models keep.
    unknown = last is None and raw is not None
    rescaled = last is not None and not all(map(_is_raw, _parts(last)))
    if given is None and path and rescaled:
        given = _found_beside(path, last)
    normaliser: Any = own if given is None else _loaded(given)
    rescales = normaliser is not None and normaliser.norm_obs
    if rescales and not (unknown and all(part.count < 1 for part in _parts(normaliser.obs_rms))):
        return normaliser
    if rescaled:
        beside = f", or keep it as {_own_files(path)[0]}" if path else ""
        raise InputError(
            "This model was trained behind a normaliser, and its statistics are missing. "
            f"Pass its VecNormalize to {_REMEDY}{beside}."
        )
    if unknown and (rescales or normaliser is None):
        raise InputError(
            "This model was given a new environment, so it cannot show whether it was trained behind a normaliser. If "
            "it was not, call rj_training.sb3.as_bot(model, normaliser=False). If it was, pass its statistics."
        )
    return None


def _found_beside(path: Path, last: Any) -> VecNormalize | None:
    """The statistics near the model's file that made its `last` observations. Another run may have left its own."""
    files = [file for file in _own_files(path) if file.is_file()]
    for normaliser in map(_loaded, files):
        if not normaliser.norm_obs or _shapes(normaliser.get_original_obs()) != _shapes(last):
            continue
        # A callback saves a model between the update of the statistics and that of its last observations.
        if _made(normaliser, last) or _made(_one_step_earlier(normaliser), last):
            return normaliser
    if files:
        raise InputError(
            f"{files[0]} does not hold the statistics that {path.name} was saved with: they are another run's, or from "
            f"another moment. Name the right ones, or these if you are sure of them, in {_REMEDY}."
        )
    return None


def _made(normaliser: VecNormalize, normalised: Any) -> bool:
    """Whether undoing it gives observations of this game, wherever it has not clipped them."""
    pairs = zip(_parts(normaliser.unnormalize_obs(normalised)), _parts(normalised), strict=True)
    return all(_is_raw(part[np.abs(seen) < normaliser.clip_obs]) for part, seen in pairs)


def _one_step_earlier(normaliser: VecNormalize) -> VecNormalize:
    """Its last update is undone by the same observations with a negative count."""
    earlier: Any = copy.deepcopy(normaliser)
    statistics, raw = earlier.obs_rms, earlier.get_original_obs()
    pairs = [(statistics[key], raw[key]) for key in statistics] if isinstance(statistics, dict) else [(statistics, raw)]
    for moments, batch in pairs:
        moments.update_from_moments(batch.mean(axis=0), batch.var(axis=0), -len(batch))
        moments.var = np.abs(moments.var)
    return earlier


def _is_raw(numbers: np.ndarray) -> bool:
    """Every number of an observation is a multiple of the margin's step."""
    steps = numbers * float(MARGIN_UNIT)
    return bool(np.all(np.abs(steps - steps.round()) < _TOLERANCE))


def _own_files(path: Path) -> list[Path]:
    """Where the statistics from the moment that `path` was saved may be. A checkpoint never gets the final ones."""
    if checkpoint := re.fullmatch(r"(.*)_(\d+_steps)", path.stem):
        prefix, steps = checkpoint.groups()
        by_zoo = sorted(path.parent.glob(f"*/*vecnormalize_{steps}.pkl"))
        return [path.with_name(f"{prefix}_vecnormalize_{steps}.pkl"), *by_zoo[: len(by_zoo) == 1]]
    return [path.with_name("vecnormalize.pkl"), path.with_suffix("") / "vecnormalize.pkl"]  # the second is RL Zoo's


def _parts(whole: Any) -> list[Any]:
    return list(whole.values()) if isinstance(whole, dict) else [whole]


def _shapes(observations: Any) -> Any:
    if isinstance(observations, dict):
        return {key: part.shape for key, part in observations.items()}
    return observations.shape


def _loaded(normaliser: Any) -> VecNormalize:
    source = normaliser
    if isinstance(source, str | os.PathLike):
        content = read_bytes(source, "VecNormalize file", 10**9)
        try:
            normaliser = pickle.loads(content)
        except Exception as error:  # unpickling can raise anything
            raise InputError(f"Cannot load {source} as VecNormalize statistics: {error!r}.") from None
    if not isinstance(normaliser, VecNormalize):
        raise InputError(f"{quoted(source)} does not hold VecNormalize statistics.")
    return normaliser
