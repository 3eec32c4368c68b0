"""Finds a user's own code by the name "module:callable"."""

import functools
import importlib
import re
import sys
from pathlib import Path
from typing import Any

from rj_env.errors import InputError


def is_reference(name: str) -> bool:
    return re.fullmatch(r"[^\W\d][\w.]*:[^\W\d][\w.]*", name) is not None


def resolve(reference: str) -> Any:
    """Import the module, from the current folder too, and return the object. This runs the module's code."""
    module_name, _, attributes = reference.partition(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        module = importlib.import_module(module_name)
    except (ImportError, SyntaxError) as error:
        raise InputError(f"Cannot import {module_name!r} for {reference!r}: {error}.") from None
    try:
        return functools.reduce(getattr, attributes.split("."), module)
    except AttributeError:
        raise InputError(f"The module {module_name!r} has no {attributes!r}.") from None
