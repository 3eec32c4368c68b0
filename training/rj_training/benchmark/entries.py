"""The `algorithms` of a benchmark's config: its entries, the overrides of them, and what they inherit."""

import contextlib
import os
import re
from collections.abc import Collection, Mapping
from typing import Any

from rj_env.bots.names import refuse_stored
from rj_env.errors import InputError, one_or_many, prefixed, quoted, suggestion
from rj_env.plugins import is_importable, reference_to
from rj_training import config
from rj_training.algorithms import find
from rj_training.config import aliases
from rj_training.config.sections import undotted
from rj_training.config.values import texts_in
from rj_training.reports.results import read_results

Values = dict[str, Any]

MAX_NAME = 60
SETTINGS_FROM = "settings_from"


def overridden(values: Values, overrides: config.Overrides, known: Collection[str]) -> Values:
    """The config with a section for each entry, and with our keys for their aliases. `known` are the top-level keys.

    `algorithms=a,b` chooses entries before `algorithms.a.x=1` acts.
    """
    choosing, changing = _split(overrides)
    values, changes = (aliases.translated(_with_names(each), known) for each in (values, config.read({}, changing)))
    listed = _sections(values.get("algorithms", {}), {})
    choice = _with_names(config.read({}, choosing)).get("algorithms", {})
    chosen = listed if isinstance(choice, Mapping) else _sections(choice, listed)
    layers = {key: [section] for key, section in chosen.items()}
    for key, value in choice.items() if isinstance(choice, Mapping) else ():
        _stack(layers, key, value)
    for key, value in changes.get("algorithms", {}).items():
        if choosing and key not in layers:
            typed = choosing if isinstance(choosing, Mapping) else choosing[0]
            raise InputError(f"An override changes the entry {quoted(key)}, which {quoted(typed)} leaves out.")
        _stack(layers, key, value)
    sections = {key: _merged(key, each) for key, each in layers.items()}
    if key_of(str(values.get("baseline"))) in listed.keys() - sections.keys():  # the choice has left it out
        values.pop("baseline", None)
    return config.merged(values, changes) | {"algorithms": sections}


def blamed(name: str) -> contextlib.AbstractContextManager[None]:
    return prefixed(f"In the entry {quoted(name)}:")


def key_of(name: str) -> str:
    """As an override's key is read."""
    return re.sub(r"[-.]", "_", name.strip().lower())


def keys_for(values: Values) -> list[str]:
    """The dotted keys of the algorithm that these settings name."""
    return config.keys_of(find(values)[1])


def _split(overrides: config.Overrides) -> tuple[Any, Any]:
    """Those that set `algorithms` itself, and the others."""
    if isinstance(overrides, Mapping):
        others = {key: value for key, value in overrides.items() if key != "algorithms"}
        return {key: overrides[key] for key in overrides.keys() - others.keys()}, others
    texts = one_or_many(overrides)
    choosing = [text for text in texts if str(text).partition("=")[0].strip().lower() == "algorithms"]
    return choosing, [text for text in texts if text not in choosing]


def _with_names(value: Any) -> Any:
    """A dict from Python as a config file would have it, with names for its classes, functions and paths."""
    if isinstance(value, Mapping):
        return {key: _with_names(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_with_names, value))
    name = reference_to(value) if callable(value) else value
    if (callable(value) and not is_importable(value)) or (isinstance(name, str) and name.startswith("__main__:")):
        raise InputError(
            f"Each run has a process of its own, which cannot import {name}. Define it at the top level of a module, "
            "outside the script or the notebook."
        )
    return os.fspath(name) if isinstance(name, os.PathLike) else name


def _stack(layers: dict[str, list[Values]], key: str, value: Any) -> None:
    """A section changes an entry, and an algorithm's name replaces it."""
    layers[key] = [*(layers.get(key, []) if isinstance(value, Mapping) else []), _section(value)]


def _merged(key: str, layers: list[Values]) -> Values:
    """An entry's section from the config, and from each override of it. A later one may use another alias."""
    with blamed(str(layers[0].get("name", key))):
        layers = list(map(undotted, layers))
        if (section := config.merged(*layers)).get(SETTINGS_FROM) and "algorithm" not in section:
            layers[0]["algorithm"] = section["algorithm"] = inherited(section[SETTINGS_FROM])["algorithm"]
        varies = isinstance(section.get("grid"), Mapping) and "algorithm" in section["grid"]
        known = [] if varies else keys_for({"algorithm": key} | section)
        for layer in layers:
            if isinstance(layer.get("grid"), Mapping):
                layer["grid"] = aliases.translated(layer["grid"], known)
        return config.merged(*(aliases.translated(layer, known) for layer in layers))


def _sections(algorithms: Any, known: Values) -> Values:
    """The algorithms as a section each. In a list, a bare name means the `known` section of that name, if any."""
    if isinstance(algorithms, Mapping):
        return {key: _section(value) for key, value in algorithms.items()}
    sections: Values = {}
    for item in algorithms if isinstance(algorithms, list) else filter(str.strip, str(algorithms).split(",")):
        section = _section(item)
        if "algorithm" not in section:
            raise InputError(f"{quoted(item)} in the list of algorithms is neither a name nor has the key 'algorithm'.")
        name = str(section.get("name", section["algorithm"]))
        key = key_of(name)
        if key in sections:
            raise InputError(f"The algorithm {quoted(key)} is listed twice. Give each entry a name of its own.")
        sections[key] = known[key] if key in known and isinstance(item, str) else {"name": name} | section
    return sections


def _section(value: Any) -> Values:
    """An entry is a section of settings, the name of an algorithm, or empty."""
    if isinstance(value, Mapping):
        return dict(value)
    return {"algorithm": str(value).strip()} if str(value or "").strip() not in ("", "~", "null") else {}


def name_of(key: str, section: Values) -> str:
    name = section.get("name", key)
    if not (isinstance(name, str) and 1 <= len(name.strip()) <= MAX_NAME and name.strip().isprintable()):
        raise InputError(f"An entry's name is 1 to {MAX_NAME} printable characters, not {quoted(name)}.")
    return name.strip()


def inherited(source: object) -> Values:
    """The stored settings of an entry of some results, such as "published-v3/pqn", without its digests."""
    if source is None:
        return {}
    place, _, name = str(source).rpartition("/")
    if not place:
        raise InputError(
            f"{SETTINGS_FROM} is results and one of their entries, as published-v3/pqn, not {quoted(source)}."
        )
    results = read_results(place)
    stored = {name: entry.settings for name, entry in results.entries.items() if entry.settings}
    stored |= {name: stored[point] for name, point in results.chosen.items() if point in stored}
    if name not in stored:
        raise InputError(f"{place} has no entry {quoted(name)} with settings. {suggestion(name, stored)}")
    for text in texts_in(stored[name]):
        refuse_stored(text)
    return {key: value for key, value in stored[name].items() if key.isidentifier() and key != "device"}
