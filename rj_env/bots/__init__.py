"""Players: the protocol, networks, search, the ladder, teams and the self-play pool."""

from rj_env.bots.bot import Bot
from rj_env.bots.bot_file import save_bot
from rj_env.bots.ladder import LADDER
from rj_env.bots.loading import BotLike, Team, load_bot
from rj_env.bots.policy import PolicyBot
from rj_env.bots.pool import Pool
from rj_env.bots.search import ValueBot

__all__ = ["LADDER", "Bot", "BotLike", "PolicyBot", "Pool", "Team", "ValueBot", "load_bot", "save_bot"]
