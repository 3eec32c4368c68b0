"""Saved games, and the JSON of matches and other measures, which nothing here reads back."""

from typing import Any

from rj_env.errors import check_version

GAME_VERSION = 2
RESULT_VERSION = 3


def upgrade_game(record: dict[str, Any]) -> dict[str, Any]:
    """One line of saved games. Version 1 has the same keys, and positions of the published rules alone."""
    check_version("format", record.get("version"), GAME_VERSION)
    return record | {"version": GAME_VERSION}
