"""A config's values from a preset, a file or a dict, and from overrides. They are not yet checked."""

import itertools
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from rj_env.errors import InputError, one_or_many, prefixed, quoted, suggestion
from rj_env.files import PathLike, read_text
from rj_env.text import check_commas
from rj_training.config.sections import MAX_DEPTH, builtin, merged, nested, undotted

Source = PathLike | Mapping[str, Any]
Overrides = Iterable[str] | Mapping[str, Any]

MAX_BYTES = 500_000  # the longest list of rules takes a quarter of that
MAX_VALUES = 100_000  # with aliases expanded
_PACKAGE = Path(__file__).parents[1]
_TYPED = str.maketrans({"\t": "  ", "\u00a0": " ", "\ufeff": ""} | dict(zip("“”‘’", "\"\"''", strict=True)))  # noqa: RUF001


def presets() -> dict[str, Path]:
    """The shipped configs by name. A wheel holds them in the package, and a checkout at its top."""
    folder = _PACKAGE / "presets" if (_PACKAGE / "presets").is_dir() else _PACKAGE.parents[1] / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def preset_name(source: Source) -> str | None:
    """That of the shipped config which `source` means, if it means one."""
    path = None if isinstance(source, Mapping) else Path(_path(source)).resolve()
    return next((name for name, preset in presets().items() if preset.resolve() == path), None)


def read(source: Source, overrides: Overrides = ()) -> dict[str, Any]:
    """Values that come from text are still text."""
    values = undotted(builtin(source)) if isinstance(source, Mapping) else _read_file(source)
    return merged(values, overridden(overrides))


def overridden(overrides: Overrides) -> dict[str, Any]:
    """The values that a dict, or texts such as "steps=1e6", set."""
    if isinstance(overrides, Mapping):
        return undotted(builtin(overrides))
    return nested(map(_override, map(str, one_or_many(overrides))))


def _override(override: str) -> tuple[str, Any]:
    key, equals, text = map(str.strip, override.partition("="))
    if not (equals and key):
        raise InputError(f"An override is written key=value, as in steps=1e6, not {quoted(override)}.")
    with prefixed(f"Cannot read the override {quoted(override)}."):
        return key, _parsed(text) if text.startswith(("[", "{", "'", '"')) else text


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
    text = read_text(_path(source), "config", MAX_BYTES)
    with prefixed(f"Cannot read the config {source}."):
        if not isinstance(values := _parsed(text), dict):
            raise InputError("It must be lines of `key: value`, with a space after the colon.")
    return values


class _Loader(yaml.BaseLoader):
    """Leaves each value as text, since YAML's own types would read 1e-3 as text and 010 as 8."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        values, seen = super().construct_mapping(node, deep), set()
        for key, _ in node.value:
            if key.value in seen:
                raise InputError(f"The key {quoted(key.value)} is repeated in line {key.start_mark.line + 1}.")
            seen.add(key.value)
        return values


def _parsed(text: str) -> Any:
    try:
        for bracketed in re.findall(r"[\[{][^\[\]{}]*", re.sub(r"(^|\s)#.*", "", text)):
            check_commas(bracketed + "]")  # YAML would read [1,024] as two numbers
    except ValueError as error:
        raise InputError(f"In it, {error}.") from None
    try:
        return _in_sections(yaml.load(text.translate(_TYPED), _Loader), itertools.count())
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"In line {line}: {error.problem}.") from None
    except yaml.YAMLError:
        raise InputError("It is not text. Save it as UTF-8.") from None
    except RecursionError:
        raise InputError(f"It nests deeper than {MAX_DEPTH} levels.") from None


def _in_sections(value: Any, count: Iterator[int], depth: int = 0, replaced: Collection[str] = ()) -> Any:
    """With sections for dotted keys, on top of what `<<` inherits. A mapping's `replaced` keys are left out."""
    if depth > MAX_DEPTH:
        raise RecursionError
    if next(count) > MAX_VALUES:
        raise InputError(f"With its aliases it has more than {MAX_VALUES:,} values.")
    if isinstance(value, list):
        return [_in_sections(item, count, depth + 1) for item in value]
    if not isinstance(value, dict):
        return value
    keys = [key for key in value if key != "<<" and key not in replaced]
    own = {key: _in_sections(value[key], count, depth + 1) for key in keys}
    bases = value.get("<<", [])
    bases = bases if isinstance(bases, list) else [bases]
    if not all(isinstance(base, dict) for base in bases):
        raise InputError("After << comes a section or a list of them, as in `<<: *base`.")
    return merged(*(_in_sections(base, count, depth + 1, {*own, *replaced}) for base in reversed(bases)), nested(own))
