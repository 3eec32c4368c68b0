"""The game: its rules, one `Position`, arrays of positions, and the batch of running games."""

from rj_env.game.position import Position

__all__ = ["Position"]
