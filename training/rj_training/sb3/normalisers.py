"""Finds the `VecNormalize` statistics that an SB3 model was trained behind, if any."""

import copy
import os
import pickle
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from stable_baselines3.common.running_mean_std import RunningMeanStd
from stable_baselines3.common.vec_env import VecNormalize

from rj_env.errors import InputError, quoted
from rj_env.files import PathLike, read_bytes
from rj_env.game.observation import MARGIN_UNIT
from rj_training.sb3.internals import last_seen

NormaliserLike = VecNormalize | PathLike | Literal[False] | None

_REMEDY = "rj_training.sb3.as_bot(model, normaliser)"
_TOLERANCE = 1e-3  # in steps of the margin


class Statistics(NamedTuple):
    """What a `VecNormalize` does to one part of an observation. It shares the `moments`, and can be copied."""

    moments: RunningMeanStd
    epsilon: float
    limit: float

    @property
    def deviation(self) -> np.ndarray:
        return np.sqrt(self.moments.var + self.epsilon)

    def normalised(self, raw: np.ndarray) -> np.ndarray:
        return np.clip((raw - self.moments.mean) / self.deviation, -self.limit, self.limit).astype(np.float32)

    def made(self, normalised: np.ndarray) -> bool:
        """Whether undoing it gives observations of this game, wherever it has not clipped them."""
        return _is_raw((normalised * self.deviation + self.moments.mean)[np.abs(normalised) < self.limit])

    def before(self, raw: np.ndarray) -> "Statistics":
        """As it was before its update by these observations, which a negative count undoes."""
        moments = copy.deepcopy(self.moments)
        moments.update_from_moments(raw.mean(axis=0), raw.var(axis=0), -len(raw))
        moments.var = np.abs(moments.var)
        return self._replace(moments=moments)


def statistics_of(model: Mapping[str, Any], given: NormaliserLike, path: Path | None = None) -> dict[str, Statistics]:
    """Those to play with, by the observation's keys. `model` holds its attributes, and `path` is its file."""
    if given is False:
        return {}
    last, raw, own = last_seen(model)
    # A new environment wipes the last observation, but not the raw copy that off-policy and normalised models keep.
    unknown = last is None and raw is not None
    rescaled = last is not None and not all(map(_is_raw, _parts(last).values()))
    if given is None and path and rescaled:
        given = _found_beside(path, _parts(last))
    normaliser = own if given is None else _loaded(given)
    statistics = _statistics(normaliser) if normaliser else {}
    if statistics and not (unknown and all(part.moments.count < 1 for part in statistics.values())):
        return statistics
    if rescaled:
        beside = f", or keep it as {_own_files(path)[0]}" if path else ""
        raise InputError(
            "This model was trained behind a normaliser, and its statistics are missing. "
            f"Pass its VecNormalize to {_REMEDY}{beside}."
        )
    if unknown and (statistics or normaliser is None):
        raise InputError(
            "This model was given a new environment, so it cannot show whether it was trained behind a normaliser. If "
            "it was not, call rj_training.sb3.as_bot(model, normaliser=False). If it was, pass its statistics."
        )
    return {}


def _found_beside(path: Path, last: dict[str, np.ndarray]) -> VecNormalize | None:
    """The normaliser near the model's file that made its `last` observations. Another run may have left its own."""
    files = [file for file in _own_files(path) if file.is_file()]
    for normaliser in map(_loaded, files):
        raw, statistics = _parts(normaliser.get_original_obs()), _statistics(normaliser)
        fits = statistics and all(key in last and last[key].shape == raw[key].shape for key in statistics)
        # A callback saves a model between the update of the statistics and that of its last observations.
        if fits and all(s.made(last[key]) or s.before(raw[key]).made(last[key]) for key, s in statistics.items()):
            return normaliser
    if files:
        raise InputError(
            f"{files[0]} does not hold the statistics that {path.name} was saved with: they are another run's, or from "
            f"another moment. Name the right ones, or these if you are sure of them, in {_REMEDY}."
        )
    return None


def _own_files(path: Path) -> list[Path]:
    """Where SB3 or RL Zoo keeps the statistics from the moment that `path` was saved."""
    if checkpoint := re.fullmatch(r"(.*)_(\d+_steps)", path.stem):
        prefix, steps = checkpoint.groups()
        by_zoo = sorted(path.parent.glob(f"*/*vecnormalize_{steps}.pkl"))
        return [path.with_name(f"{prefix}_vecnormalize_{steps}.pkl"), *by_zoo]
    return [path.with_name("vecnormalize.pkl"), path.with_suffix("") / "vecnormalize.pkl"]


def _is_raw(numbers: np.ndarray) -> bool:
    """Every number of an observation is a multiple of the margin's step."""
    steps = numbers * float(MARGIN_UNIT)
    return bool(np.all(np.abs(steps - steps.round()) < _TOLERANCE))


def _statistics(normaliser: VecNormalize) -> dict[str, Statistics]:
    parts = _parts(normaliser.obs_rms) if normaliser.norm_obs else {}
    limit = min(float(normaliser.clip_obs), 1e30)  # a graph holds no infinity
    return {key: Statistics(part, normaliser.epsilon, limit) for key, part in parts.items()}


def _parts(whole: Any) -> dict[str, Any]:
    """By the keys of a dict observation, or else under the key ""."""
    return whole if isinstance(whole, dict) else {"": whole}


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
