"""Goes when the benchmark has moved to `rj_env.upgrade.runs`."""

from collections.abc import Mapping
from typing import Any

from rj_env.upgrade.runs import upgrade_config

VERSION = 1


def as_stored(stored: Mapping[str, Any]) -> dict[str, Any]:
    return upgrade_config(stored)
