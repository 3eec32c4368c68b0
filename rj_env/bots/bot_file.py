"""Bot files: safetensors that hold weights and a few words of metadata, and never code."""

import itertools
import json
import math
from collections.abc import Mapping

import numpy as np
import safetensors
import safetensors.numpy

from rj_env.bots.bot import Bot
from rj_env.bots.policy import Normalisation, PolicyBot
from rj_env.bots.search import ValueBot
from rj_env.errors import InputError, check_version, quoted
from rj_env.files import PathLike, read_bytes, write_whole
from rj_env.game import observation
from rj_env.networks.rows import ValueNetwork

FORMAT = "rj-bot"
FORMAT_VERSION = 1
FILE_NAME = "bot.safetensors"  # in a run folder
MAX_BYTES = 256 * 10**6
MAX_WEIGHT = 1e18  # one flipped bit can make a weight so large that every score overflows


def save_bot(bot: Bot, path: PathLike, notes: Mapping[str, object] | None = None) -> None:
    """Write a network's weights, with `notes` added to the metadata. Search and sampling are chosen on loading."""
    write_whole(path, to_bytes(bot, notes))


def read_bot(path: PathLike) -> Bot:
    content = read_bytes(path, "bot file", MAX_BYTES)
    try:
        return from_bytes(content)
    except InputError as error:
        raise InputError(f"Cannot load the bot file {path}. {error}") from None


def to_bytes(bot: Bot, notes: Mapping[str, object] | None = None) -> bytes:
    """The same bot always gives the same bytes."""
    metadata = {"format": FORMAT, "format_version": FORMAT_VERSION, "observation_version": observation.VERSION}
    tensors: dict[str, np.ndarray]
    if isinstance(bot, ValueBot):
        metadata["kind"], layers, tensors = "value", bot.network.layers, {"rows": bot.network.rows}
    elif isinstance(bot, PolicyBot):
        metadata |= {"kind": "policy", "activation": bot.activation}
        layers, tensors = bot.layers, bot.normalisation._asdict() if bot.normalisation else {}
    else:
        raise InputError(
            f"Only a network can be saved, not {quoted(bot)}. For an SB3 model, see rj_training.sb3.as_bot."
        )
    for index, (weight, bias) in enumerate(layers):
        tensors |= {f"layers.{index}.weight": weight, f"layers.{index}.bias": bias}
    words = {key: str(value) for key, value in {**(notes or {}), **metadata}.items()}
    content = safetensors.numpy.save({key: np.ascontiguousarray(array) for key, array in tensors.items()}, words)

    header, length = _header(content)  # the library writes the metadata in a random order
    ordered = json.dumps(header, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()
    return content[:8] + ordered.ljust(length) + content[8 + length :]


def from_bytes(content: bytes) -> Bot:
    try:
        tensors = safetensors.numpy.load(content)
        metadata = _header(content)[0].get("__metadata__") or {}
    except (safetensors.SafetensorError, KeyError, ValueError, TypeError) as error:
        raise InputError(f"It is cut short, damaged, or not a safetensors file of floats ({error}).") from None
    if metadata.get("format") != FORMAT:
        raise InputError("It holds tensors, but not a Rough Justice bot. `rj train` and `save_bot` write those.")
    check_version("format", metadata.get("format_version"), FORMAT_VERSION)
    check_version("observation", metadata.get("observation_version"), observation.VERSION, oldest=0)
    if any(tensor.dtype.kind != "f" for tensor in tensors.values()):
        raise InputError("Its weights must be floating-point numbers.")
    for name, tensor in tensors.items():
        if name != "limit" and MAX_WEIGHT < float(np.abs(tensor).max(initial=0)) < math.inf:  # limit only clips
            raise InputError(f"Its tensor {quoted(name)} has weights beyond {MAX_WEIGHT:g}: it is damaged or diverged.")

    def take(name: str) -> np.ndarray:
        if name not in tensors:
            raise InputError(f"The network has the wrong shape: the tensor {name!r} is missing.")
        return tensors.pop(name)

    indices = itertools.takewhile(lambda index: f"layers.{index}.weight" in tensors, itertools.count())
    layers = [(take(f"layers.{index}.weight"), take(f"layers.{index}.bias")) for index in indices]
    bot: Bot
    if metadata.get("kind") == "value":
        bot = ValueBot(ValueNetwork(take("rows"), layers))
    elif metadata.get("kind") == "policy":
        normalisation = Normalisation(*map(take, Normalisation._fields)) if "mean" in tensors else None
        bot = PolicyBot(layers, metadata.get("activation", ""), normalisation)
    else:
        raise InputError(f"Its kind is {quoted(metadata.get('kind'))}, and must be 'policy' or 'value'.")
    if tensors:
        raise InputError(f"The network has the wrong shape: the tensor {quoted(min(tensors))} has no place in it.")
    return bot


def _header(content: bytes) -> tuple[dict, int]:
    length = int.from_bytes(content[:8], "little")
    return json.loads(content[8 : 8 + length]), length
