"""The algorithms, a file each, and `train`, which runs one from a config.

A file here defines a `Settings` class and a generator `train(settings, state)`. So can a module of the user's own.
"""

import importlib
import pkgutil
import sys
from collections.abc import Mapping
from typing import Any

from rj_env.bots import Bot
from rj_env.bots.names import refuse_stored
from rj_env.errors import InputError, check_version, one_of, prefixed
from rj_env.files import PathLike
from rj_env.plugins import is_reference, reference_to, resolve, takes
from rj_env.upgrade.runs import CONFIG_VERSION
from rj_training.install import needs_everything

with needs_everything():
    from rj_training.config import (
        Overrides,
        Source,
        aliases,
        flat,
        keys_of,
        merged,
        overridden,
        preset_name,
        read,
        validated,
    )
    from rj_training.config.values import texts_in
    from rj_training.runs import Settings
    from rj_training.runs.folder import RunFolder
    from rj_training.runs.settings import Algorithm
    from rj_training.runs.training import Watch, run

__all__ = ["train"]

NAMES = [module.name for module in pkgutil.iter_modules(__path__)]


def train(
    config: Source, out: PathLike, overrides: Overrides = (), *, resume: bool = False, watch: Watch | None = None
) -> Bot:
    """Train into the run folder `out`, and return the last bot, which knows its dice and rules.

    `config` is a file, a preset's name or a dict. `overrides` is a dict, or texts such as "steps=1e6". In a dict,
    `network` may be a class and `algorithm` a function. With `resume`, both go on top of the run's stored settings.
    `watch` is told the steps taken, the steps to take, and each new point of the curves.

    A dict's keys may be dotted. Between two points of the curves, `watch` gets None. An exception in it, as when a
    trial is pruned, saves the run and ends it. Runs in threads of one process take turns, so that each gives the bot of
    its seed; for speed, use processes.
    """
    folder = RunFolder(out)
    return run(*resolved(config, overrides, folder if resume else None), folder, resume=resume, watch=watch)


def resolved(config: Source, overrides: Overrides, resumed: RunFolder | None) -> tuple[Settings, Algorithm]:
    """`prepare` of a config and its overrides, on top of the settings of any run that they resume."""
    given, changes = read(config), overridden(overrides)
    if not (resumed and (stored := resumed.stored_settings())):
        return prepare(given, changes)
    if preset := preset_name(config):  # presets get tuned, as defaults do
        given = {"algorithm": preset} if preset in NAMES else {}
    if "algorithm" in (typed := merged(given, changes)) and (name := find(typed)[0]) != stored.get("algorithm"):
        raise InputError(f"{resumed.path} holds a run of {stored.get('algorithm')}, not of {name}.")
    settings, algorithm = prepare(stored, given, changes)
    _check_trust(settings, typed)
    return settings, algorithm


def prepare(*layers: Mapping[str, Any]) -> tuple[Settings, Algorithm]:
    """The checked settings of configs, each on top of those before it, and the algorithm that they name."""
    for layer in layers:
        with prefixed("Cannot use the config."):
            check_version("config", str(layer.get("version", CONFIG_VERSION)).removesuffix(".0"), CONFIG_VERSION)
    name, kind, algorithm = find(merged(*layers))
    values = merged(*(aliases.translated(layer, keys_of(kind)) for layer in layers))
    try:
        return validated(kind, values | {"version": CONFIG_VERSION, "algorithm": name}), algorithm
    except InputError as error:
        if "algorithm" in values or values.keys() <= kind.model_fields.keys():
            raise
        raise InputError(f"{error} The learner is {name}, unless the config names another: algorithm=ppo.") from None


def find(values: Mapping[str, Any]) -> tuple[str, type[Settings], Algorithm]:
    """The algorithm that a config names: its name, its class of settings, and its generator."""
    if "algorithms" in values:
        raise InputError("A config with the key 'algorithms' is for `rj benchmark`. A single run has one 'algorithm'.")
    given = values.get("algorithm", Settings().algorithm)
    name = reference_to(given) if callable(given) else str(given).strip()
    if is_reference(name):
        algorithm = resolve(name)
        if not takes(algorithm, 2):
            raise InputError(f"The algorithm {name!r} must be a generator function train(settings, state).")
        module = sys.modules.get(name.partition(":")[0])
    else:
        name = one_of("algorithm", name, NAMES)
        module = importlib.import_module(f"{__name__}.{name}")
        algorithm = module.train
    kind = getattr(module, "Settings", Settings)
    if not (isinstance(kind, type) and issubclass(kind, Settings)):
        raise InputError(f"The class Settings in {name.partition(':')[0]} must extend rj_training.runs.Settings.")
    return name, kind, algorithm


def _check_trust(settings: Settings, typed: Mapping[str, Any]) -> None:
    """A run folder may come from anyone, so only the user can name a file as trusted."""
    known = keys_of(type(settings))
    typed_keys = flat(aliases.translated(typed, known)).keys()
    for key in set(settings.bot_keys) - typed_keys:
        for name in texts_in(settings.value_of(key)):
            with prefixed(f"Cannot resume without being given {key} again."):
                refuse_stored(name)
