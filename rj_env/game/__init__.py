"""The game: its rules, one `Position`, and arrays of positions. Start at `plain_rules.py`."""

from rj_env.game.position import Position

__all__ = ["Position"]
