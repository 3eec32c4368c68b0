"""From a preset, a file or a dict, with `key=value` overrides, to checked settings."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

import pydantic

from rj_env.errors import InputError, check_version, one_or_many, quoted, suggestion
from rj_env.files import PathLike, read_text
from rj_training.runs import other_names, plain_yaml
from rj_training.runs.settings import CONFIG_VERSION, Settings

Model = TypeVar("Model", bound=pydantic.BaseModel)

MAX_BYTES = 100_000
_FAULTS_SHOWN = 12  # as many as another library's config brings
_PACKAGE = Path(__file__).parents[1]


def presets() -> dict[str, Path]:
    """The shipped configs by name. A wheel holds them in the package, and a checkout at its top."""
    folder = _PACKAGE / "presets" if (_PACKAGE / "presets").is_dir() else _PACKAGE.parents[1] / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def is_preset(source: PathLike | Mapping[str, Any]) -> bool:
    return not isinstance(source, Mapping) and Path(_path(source)).resolve() in map(Path.resolve, presets().values())


def read(source: PathLike | Mapping[str, Any], overrides: Iterable[str] = ()) -> dict[str, Any]:
    """The config's values, not yet checked. Those from text are still text."""
    values = dict(source) if isinstance(source, Mapping) else _read_file(source)
    changes: dict[str, Any] = {}
    for override in one_or_many(overrides):
        key, equals, text = override.partition("=")
        if not (equals and key.strip()):
            raise InputError(f"An override is written key=value, as in steps=1e6, not {quoted(override)}.")
        where = f"the override {quoted(override)}"
        bracketed = text.strip().startswith(("[", "{", "'", '"'))
        plain_yaml.put(changes, key, plain_yaml.parse(text, where) if bracketed else text.strip(), where)
    values = merged(values, changes)
    try:
        check_version("config", str(values.get("version", CONFIG_VERSION)).strip().removesuffix(".0"), CONFIG_VERSION)
    except InputError as error:
        raise InputError(f"Cannot use the config. {error}") from None
    return values


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes`, section by section."""
    result = dict(base)
    for key, value in changes.items():
        both = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if both else value
    return result


def flat(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """With dotted keys in place of sections."""
    result: dict[str, Any] = {}
    for key, value in values.items():
        result |= flat(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
    return result


def nested(values: Mapping[str, Any]) -> dict[str, Any]:
    """With sections in place of dotted keys."""
    result: dict[str, Any] = {}
    for key, value in values.items():
        plain_yaml.put(result, key, value, "the settings")
    return result


def as_stored(kind: type[Settings], stored: Mapping[str, Any]) -> dict[str, Any]:
    """A stored run's values, with the first release's for the keys that it lacks."""
    return merged(nested(kind.first_defaults), stored)


def kept_from(kind: type[Settings], stored: Mapping[str, Any]) -> dict[str, Any]:
    """What a stored run has for the keys whose defaults may have changed since."""
    values = flat(stored)
    return nested({key: values.get(key, first) for key, first in kind.first_defaults.items()})


def is_stored(kind: type[Settings], values: Mapping[str, Any]) -> bool:
    """Whether a config is a run's own, or a copy of it: only those state every key of the first release."""
    keys = _keys(kind)
    leaves = {key for key in keys if not any(other.startswith(f"{key}.") for other in keys)}
    return leaves <= flat(values).keys() | kind.first_defaults.keys()


def differences(then: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    """Such as "dice (3 then, 4 now)", for each key that differs."""
    keys = {**then, **now}
    return [f"{key} ({then.get(key)} then, {now.get(key)} now)" for key in keys if then.get(key) != now.get(key)]


def validated(kind: type[Model], values: Mapping[str, Any]) -> Model:
    """The settings, or one message that names the first few faults."""
    try:
        return kind.model_validate(values)
    except pydantic.ValidationError as error:
        faults = dict.fromkeys(_fault(kind, each) for each in error.errors()[:_FAULTS_SHOWN])
        raise InputError(f"Bad config: {' '.join(faults)}") from None


def _path(source: PathLike) -> str:
    """A file wins over a preset of the same name."""
    path, name = os.path.expanduser(source), os.fspath(source).strip().lower()  # noqa: PTH111
    if not os.path.isfile(path) and name in presets():  # noqa: PTH113 - unlike Path's, it never raises
        return str(presets()[name])
    if not os.path.exists(path):  # noqa: PTH110
        raise InputError(
            f"No config file or preset is called {quoted(os.fspath(source))}. {suggestion(name, presets())}"
        )
    return path


def _read_file(source: PathLike) -> dict[str, Any]:
    path = _path(source)
    values = plain_yaml.parse(read_text(path, "config", MAX_BYTES), f"the config {source}")
    if not isinstance(values, dict):
        raise InputError(f"The config {source} must be lines of `key: value`, with a space after the colon.")
    return values


def _fault(kind: type[pydantic.BaseModel], error: Mapping[str, Any]) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        return f"Unknown key {quoted(key)}. {_nearest(key, _keys(kind))}"
    if error["type"] == "missing":
        return f"The key {key!r} is missing."
    if isinstance(cause := error.get("ctx", {}).get("error"), InputError):  # a sentence of its own
        return str(cause) if not key or str(cause).startswith(key) else f"{key}: {cause}"
    reason = error["msg"].removeprefix("Value error, ").replace("Input should", "must")
    if error["type"] == "model_type":
        reason = "must be a section of keys"
    return f"{key} is {quoted(error['input'])}, but {reason[0].lower()}{reason[1:]}." if key else f"{reason}."


def _nearest(key: str, known: list[str]) -> str:
    """A key that is right but for its section, or in another library, wins over one that only looks alike."""
    elsewhere = [each for each in known if each.rpartition(".")[2] == key.rpartition(".")[2]]
    return f"Did you mean {elsewhere[0]!r}?" if elsewhere else other_names.hint(key, known) or suggestion(key, known)


def _keys(kind: Any, prefix: str = "") -> list[str]:
    if not (isinstance(kind, type) and issubclass(kind, pydantic.BaseModel)):
        return [key for inner in get_args(kind) for key in _keys(inner, prefix)]
    fields = kind.model_fields.items()
    return [key for name, field in fields for key in (prefix + name, *_keys(field.annotation, f"{prefix}{name}."))]
