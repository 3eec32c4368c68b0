"""A config's values, as nested sections or under dotted keys."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from rj_env.errors import InputError, quoted

MAX_DEPTH = 16


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Each layer on top of those before it, section by section."""
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            both = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
            result[key] = merged(result[key], value) if both else value
    return result


def flat(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """With dotted keys in place of sections."""
    result: dict[str, Any] = {}
    for key, value in values.items():
        result |= flat(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
    return result


def nested(values: Mapping[str, Any] | Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """With sections in place of dotted keys. A key may be in any letter case and have - for _, but not come twice."""
    result: dict[str, Any] = {}
    for key, value in values.items() if isinstance(values, Mapping) else values:
        for part in reversed(key.split(".", MAX_DEPTH)):
            value = {part.strip().lower().replace("-", "_"): value}
        result = _joined(result, value)
    return result


def undotted(values: Mapping[str, Any]) -> dict[str, Any]:
    """A dict's dotted keys, such as a sweep gives, moved into their sections. All other keys stay as they are."""
    dotted = {key: value for key, value in values.items() if "." in str(key)}
    return _joined({key: value for key, value in values.items() if key not in dotted}, nested(dotted))


def _joined(values: dict[str, Any], more: Mapping[str, Any]) -> dict[str, Any]:
    for key, value in more.items():
        if key in values and not (isinstance(value, Mapping) and isinstance(values[key], Mapping)):
            raise InputError(f"The key {quoted(key)} is repeated. Keep one of them.")
        values[key] = _joined(dict(values[key]), value) if key in values else value
    return values


def builtin(value: Any) -> Any:
    """With Python's own dicts, lists and numbers in place of those of Hydra or NumPy."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return {key: builtin(each) for key, each in value.items()}
    if isinstance(value, Sequence) and not isinstance(value, str | bytes | tuple):
        return list(map(builtin, value))
    return value


def differences(then: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    """Such as "dice (3 then, 4 now)", for each key that differs."""
    changed = [key for key in {**then, **now} if then.get(key) != now.get(key)]
    return [f"{key} ({then.get(key)!s:.200} then, {now.get(key)!s:.200} now)" for key in changed]
