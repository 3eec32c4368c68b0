"""Moved."""

from rj_env.bots.network_bot import Normalisation, PolicyBot

__all__ = ["Normalisation", "PolicyBot"]
