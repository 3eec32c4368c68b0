"""Moved."""

from rj_env.bots.expectimax import exact_scores
from rj_env.bots.ladder import GreedyBot, PerfectBot, RandomBot

__all__ = ["GreedyBot", "PerfectBot", "RandomBot", "exact_scores"]
