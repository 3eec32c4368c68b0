"""The algorithms, a file each, and `train`, which runs one from a config.

A file here defines a `Settings` class and a generator `train(settings, state)`. So can a module of the user's own.
"""

import importlib
import inspect
import pkgutil
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from rj_env.bots import Bot
from rj_env.errors import InputError, one_of, one_or_many
from rj_env.files import PathLike
from rj_env.plugins import is_reference, resolve
from rj_training.install import needs_everything

with needs_everything():
    from rj_training.runs import Settings, config
    from rj_training.runs.checkpoint import read_checkpoint
    from rj_training.runs.curves import Point
    from rj_training.runs.folder import RunFolder
    from rj_training.runs.progress import Algorithm
    from rj_training.runs.training import run

__all__ = ["train"]

NAMES = [module.name for module in pkgutil.iter_modules(__path__)]


def train(
    source: PathLike | Mapping[str, Any],
    out: PathLike,
    overrides: Iterable[str] = (),
    *,
    resume: bool = False,
    watch: Callable[[int, int, Point | None], None] | None = None,
) -> Bot:
    """Train into the run folder `out`, from a config file, a preset's name or a dict, with `key=value` overrides.

    `watch` is told the steps taken, the steps to take, and each new point of the curves.
    """
    folder, overrides = RunFolder(out), one_or_many(overrides)
    values = config.read(source, overrides)
    name, kind, _ = find(values)
    stored = _stored_settings(folder) if resume and kind.first_defaults else {}
    if stored.get("algorithm") == name:
        typed = config.read({}, overrides) if config.is_preset(source) else values  # presets get tuned, as defaults do
        values = config.merged(config.merged(values, config.kept_from(kind, stored)), typed)
    elif config.is_stored(kind, values):
        values = config.as_stored(kind, values)
    return run(*prepare(values), folder, resume=resume, watch=watch)


def prepare(values: Mapping[str, Any], stored: Mapping[str, Any] | None = None) -> tuple[Settings, Algorithm]:
    """The checked settings of a config, and the algorithm that they name.

    `stored` is the settings of a run to go on with or to match. It gives the keys of `first_defaults` that are unset.
    """
    name, kind, algorithm = find(values)
    kept = {} if stored is None else config.kept_from(kind, stored)
    return config.validated(kind, config.merged(kept, values) | {"algorithm": name}), algorithm


def find(values: Mapping[str, Any]) -> tuple[str, type[Settings], Algorithm]:
    """The algorithm that a config names: its name, its class of settings, and its generator."""
    if "algorithms" in values:
        raise InputError("A config with the key 'algorithms' is for `rj benchmark`. A single run has one 'algorithm'.")
    name = str(values.get("algorithm", Settings().algorithm)).strip()
    if is_reference(name):
        algorithm = resolve(name)
        try:
            inspect.signature(algorithm).bind(None, None)
        except (TypeError, ValueError):
            raise InputError(f"The algorithm {name!r} must be a generator function train(settings, state).") from None
        module = sys.modules[name.partition(":")[0]]
    else:
        name = one_of("algorithm", name, NAMES)
        module = importlib.import_module(f"{__name__}.{name}")
        algorithm = module.train
    kind = getattr(module, "Settings", Settings)
    if not (isinstance(kind, type) and issubclass(kind, Settings)):
        raise InputError(f"The class Settings in {module.__name__} must extend rj_training.runs.Settings.")
    return name, kind, algorithm


def _stored_settings(folder: RunFolder) -> dict[str, Any]:
    if not folder.record.exists():
        return {}
    return folder.stored_settings(read_checkpoint(folder.path) if folder.checkpoint.exists() else None)
