"""A bot to and from its network's file."""

import warnings
from collections.abc import Mapping

from rj_env.bots.bot import Bot
from rj_env.bots.expectimax import ValueBot
from rj_env.bots.network_bot import NetworkBot, own_network
from rj_env.bots.policy import PolicyBot
from rj_env.errors import RunWarning, prefixed
from rj_env.files import PathLike, write_whole
from rj_env.game.dice import DiceLike
from rj_env.game.families import RulesLike
from rj_env.networks import file
from rj_env.networks.network import Network

FILE_NAME = "bot.safetensors"  # in a run folder
ONNX_FORMAT = "rj-onnx"  # in an export's metadata; here, so that knowing one by it needs no import of onnx


def save_bot(
    bot: Bot,
    path: PathLike,
    notes: Mapping[str, object] | None = None,
    *,
    dice: DiceLike | None = None,
    rules: RulesLike = None,
) -> None:
    """Write a bot's network, with `notes` added to the metadata. Search and sampling are chosen on loading.

    `dice` and `rules` say what it was trained with, which a run's bot knows by itself.
    """
    if isinstance(bot, Bot) and not (dice is None and rules is None):
        own = bot.learned
        bot = bot.with_learned(own.dice if dice is None else dice, own.rules if rules is None else rules)
    write_whole(path, to_bytes(bot, notes))


def read_bot(path: PathLike) -> NetworkBot:
    bot = bare_bot(file.read_network(path))
    if step := file.read_notes(path).get("unfinished"):
        warnings.warn(f"{path} is the bot of {step[:80]}: its run has not finished.", RunWarning, stacklevel=2)
    return bot


def to_bytes(bot: Bot, notes: Mapping[str, object] | None = None) -> bytes:
    with prefixed("Cannot keep this bot in a file."):
        return file.to_bytes(own_network(bot), notes)


def from_bytes(content: bytes) -> NetworkBot:
    return bare_bot(file.from_bytes(content))


def bare_bot(network: Network) -> NetworkBot:
    """Plays the network's best score or, if it gives none, looks one move ahead."""
    return PolicyBot(network) if network.gives_scores else ValueBot(network)
