"""The state of a batch of games.

Version 1 is that of releases 1.0.0 and 1.1.0; the first wrote neither its version nor each game's dice. Version 2 added
other rules, and version 3 the series and each game's own rules.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rj_env.errors import check_version

VERSION = 3


def upgrade(state: Mapping[str, Any], count: int, dice: tuple[int, int, int]) -> dict[str, Any]:
    """The newest form of the state of `count` games, for a batch that was made with these `dice`."""
    version = state.get("version", 1)
    check_version("state", version, VERSION)
    if int(version) == VERSION:
        return dict(state)
    rules, zeros = state.get("rules") or "published", np.zeros(count, np.int64)
    games = dict.fromkeys(("family", "earlier", "game", "final_game"), zeros) | {"dice": np.full((count, 3), dice)}
    added = {"version": VERSION, "rules": rules, "families": [rules], "series": 1, "games": games | state["games"]}
    return {"steps": zeros, **state, **added}
