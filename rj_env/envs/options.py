"""Reads the options of a reset."""

import warnings
from collections.abc import Mapping
from typing import Any

from rj_env.errors import InputError, quoted, suggestion

Options = Mapping[str, Any] | None

_PASSED_ON = ("options", "minari_autoseed")  # by PettingZoo's api_test and Minari's collector, which users cannot help


def read_options(options: Options, *known: str) -> list[Any]:
    """The value of each `known` option, or None. Another may be meant for a wrapper, so it gets only a warning."""
    if options is None:
        return [None] * len(known)
    if not isinstance(options, Mapping):
        raise InputError(f"The options of reset are a dict, not {quoted(options)}.")
    for name in options:
        if name not in known and not (name in _PASSED_ON and isinstance(options[name], int)):
            advice = suggestion(name, known) if known else "This environment has none."
            warnings.warn(f"reset ignores the unknown option {quoted(name)}. {advice}", stacklevel=3)
    return [options.get(name) for name in known]
