"""A bot to and from its network's file, and from an ONNX model."""

import os
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from rj_env.bots.bot import Bot
from rj_env.bots.expectimax import ValueBot
from rj_env.bots.network_bot import PolicyBot, own_network
from rj_env.bots.recurrent import RecurrentNetworkBot
from rj_env.errors import InputError, RunWarning, prefixed
from rj_env.files import PathLike, write_whole
from rj_env.game.dice import DiceLike
from rj_env.game.families import RulesLike
from rj_env.networks import file
from rj_env.networks.network import Network, Weights
from rj_env.networks.recurrent import RecurrentNetwork

if TYPE_CHECKING:
    from rj_env.networks.onnx_import import ModelLike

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


def from_onnx(
    model: "ModelLike", *, objective: str | None = None, first_state: ArrayLike | None = None, reward: str = "dense"
) -> Bot:
    """A bot that plays the legal move which an ONNX model scores highest. It can be saved and exported.

    `model` is a path, bytes or an `onnx.ModelProto`, from any framework. Its inputs and outputs are float32 and count
    by their order, whatever their names. It leads from observations [n, 112], or [n, 128] with the rules, to scores
    [n, 48]. With an `objective`, its second output is the mover's values [n] or [n, 1]: for "margin" the points still
    to come, and for "win" P(win) − P(loss). The bot keeps none of the model's names and notes.

    With a `first_state`, it is one turn of a `RecurrentBot` that is told this `reward`. It then leads from
    observations, rewards [n], new_games [n] as 0 or 1, and states [n, ...] to scores and the next states.
    """
    from rj_env.networks import onnx_import  # onnx is slow to import

    with prefixed(f"Cannot load the ONNX {f'file {model}' if isinstance(model, str | os.PathLike) else 'model'}."):
        if first_state is None:
            return PolicyBot(onnx_import.graph_network(model, objective))
        if objective:
            raise InputError("A bot with a memory has no values. Leave out the objective.")
        return RecurrentNetworkBot(onnx_import.recurrent_network(model, first_state, reward))


def read_bot(path: PathLike) -> Bot:
    bot = bare_bot(file.read_network(path))
    if step := file.read_notes(path).get("unfinished"):
        warnings.warn(f"{path} is the bot of {step[:80]}: its run has not finished.", RunWarning, stacklevel=2)
    return bot


def to_bytes(bot: Bot, notes: Mapping[str, object] | None = None) -> bytes:
    with prefixed("Cannot keep this bot in a file."):
        network = bot.network.with_learned(bot.learned) if isinstance(bot, RecurrentNetworkBot) else own_network(bot)
        return file.to_bytes(network, notes)


def from_bytes(content: bytes) -> Bot:
    return bare_bot(file.from_bytes(content))


def bare_bot(network: Weights) -> Bot:
    """Plays the network's best score or, if it gives none, looks one move ahead."""
    if isinstance(network, RecurrentNetwork):
        return RecurrentNetworkBot(network)
    assert isinstance(network, Network)
    return PolicyBot(network) if network.gives_scores else ValueBot(network)
