"""Players: the protocol, networks, search, the ladder, teams and the self-play pool."""

from rj_env.bots.bot import Bot
from rj_env.bots.bot_file import from_onnx, save_bot
from rj_env.bots.expectimax import ValueBot
from rj_env.bots.ladder import LADDER
from rj_env.bots.loading import BotLike, Team, load_bot
from rj_env.bots.mcts import Searched, tree_search
from rj_env.bots.network_bot import PolicyBot
from rj_env.bots.pool import Pool
from rj_env.bots.recurrent import RecurrentBot
from rj_env.bots.tree_bot import TreeBot

__all__ = [
    "LADDER",
    "Bot",
    "BotLike",
    "PolicyBot",
    "Pool",
    "RecurrentBot",
    "Searched",
    "Team",
    "TreeBot",
    "ValueBot",
    "from_onnx",
    "load_bot",
    "save_bot",
    "tree_search",
]
