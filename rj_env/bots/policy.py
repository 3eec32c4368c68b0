"""Moved."""

from rj_env.bots.network_bot import PolicyBot
from rj_env.networks.dense import Normalisation

__all__ = ["Normalisation", "PolicyBot"]
