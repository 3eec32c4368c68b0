"""Bot files: safetensors that hold one network and a few words of metadata, and never code."""

import contextlib
import json
import math
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from rj_env.errors import InputError, check_version, prefixed, quoted
from rj_env.files import PathLike, read_bytes
from rj_env.game import observation
from rj_env.game.dice import Dice
from rj_env.game.families import Family
from rj_env.game.rule_set import PUBLISHED
from rj_env.networks.graph import GraphNetwork, dense_network
from rj_env.networks.layers import take_layers
from rj_env.networks.network import Learned, Weights
from rj_env.networks.recurrent import RecurrentNetwork
from rj_env.networks.rows import RowsNetwork
from rj_env.units import OBJECTIVES, Unit
from rj_env.upgrade.bot_files import VERSION, upgrade

FORMAT = "rj-bot"
MAX_BYTES = 256 * 10**6
_KEYS = ("kind", "objective", "score_unit", "show_rules", "learned_dice", "learned_rules")

# A reader takes the metadata, and removes from the tensors those that it uses.
_READERS: dict[str, Callable[[Mapping[str, str], dict[str, np.ndarray]], Weights]] = {
    RowsNetwork.KIND: RowsNetwork.from_stored,
    GraphNetwork.KIND: GraphNetwork.from_stored,
    RecurrentNetwork.KIND: RecurrentNetwork.from_stored,
}


def read_network(path: PathLike) -> Weights:
    content = read_bytes(path, "bot file", MAX_BYTES)
    with prefixed(f"Cannot load the bot file {path}."):
        return from_bytes(content, Path(path).absolute())


def read_notes(path: PathLike) -> dict[str, str]:
    """A bot file's metadata, or nothing if there is no such file to read. A pipe could not be read again."""
    if Path(path).is_file():
        with contextlib.suppress(OSError, safetensors.SafetensorError), safetensors.safe_open(path, "numpy") as opened:
            return opened.metadata() or {}
    return {}


def to_bytes(network: Weights, notes: Mapping[str, object] | None = None) -> bytes:
    """The same network always gives the same bytes. One that could not be loaded again is refused."""
    kind, own_words, tensors = network.stored()
    (dice, rules), score_unit = network.learned, network.score_unit
    words = {key: str(note) for key, note in (notes or {}).items()} | own_words
    words |= {
        "format": FORMAT,
        "format_version": str(VERSION),
        "observation_version": str(observation.VERSION),
        "kind": kind,
        "objective": network.objective or "",
        "score_unit": json.dumps(score_unit and score_unit._replace(scale=float(score_unit.scale))._asdict()),
        "show_rules": json.dumps(bool(network.show_rules)),
        "learned_dice": str(dice or ""),
        "learned_rules": (rules.written or str(PUBLISHED)) if rules else "",
    }
    content = safetensors.numpy.save({key: np.ascontiguousarray(array) for key, array in tensors.items()}, words)
    if len(content) > MAX_BYTES:
        raise InputError(
            f"The network takes {len(content) / 1e6:.0f} MB, and a bot file holds at most {MAX_BYTES / 1e6:g} MB. "
            "Use a smaller one, such as fewer or narrower hidden layers."
        )
    header, length = _header(content)  # the library writes the metadata in a random order
    ordered = json.dumps(header, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()
    return content[:8] + ordered.ljust(length) + content[8 + length :]


def from_bytes(content: bytes, path: Path | None = None) -> Weights:
    """`path` is where the content lies, if anywhere."""
    try:
        tensors = safetensors.numpy.load(content)
        words = _header(content)[0].get("__metadata__") or {}
    except (safetensors.SafetensorError, KeyError, ValueError, TypeError) as error:
        raise InputError(f"It is cut short, damaged, or not a safetensors file of floats ({error}).") from None
    if words.get("format") != FORMAT:
        raise InputError("It holds tensors, but not a Rough Justice bot. `rj train` and `save_bot` write those.")
    check_version("observation", words.get("observation_version"), observation.VERSION, oldest=0)
    return _built(*upgrade(words, tensors, path, _built, _dense_graph))


def _built(words: Mapping[str, str], tensors: Mapping[str, np.ndarray]) -> Weights:
    if missing := [key for key in _KEYS if key not in words]:
        raise InputError(f"It is damaged: its metadata lacks {missing[0]!r}.")
    if words["kind"] not in _READERS:
        raise InputError(f"Its kind is {quoted(words['kind'])}, and must be one of {', '.join(_READERS)}.")
    network = _READERS[words["kind"]](words, unused := dict(tensors))
    if unused:
        raise InputError(f"The network has the wrong shape: the tensor {quoted(min(unused))} has no place in it.")
    if network.show_rules != (words["show_rules"] == "true"):
        raise InputError(
            f"The network has the wrong shape: it must take {observation.size(not network.show_rules)} inputs."
        )
    dice, rules = words["learned_dice"], words["learned_rules"]
    network.learned = Learned(Dice.read(dice).written if dice else None, Family.read(rules) if rules else None)
    network.score_unit = _score_unit(words["score_unit"])
    return network


def _dense_graph(tensors: dict[str, np.ndarray], activation: str) -> bytes:
    return dense_network(take_layers(tensors), activation).onnx_bytes()


def _score_unit(text: str) -> Unit | None:
    try:
        unit = None if text == "null" else Unit(**json.loads(text))
        if not unit or (unit.objective in OBJECTIVES and 0 < unit.scale < math.inf):
            return unit
    except (ValueError, TypeError, RecursionError):
        pass
    raise InputError(f"It is damaged: {quoted(text)} is no unit of scores.")


def _header(content: bytes) -> tuple[dict, int]:
    length = int.from_bytes(content[:8], "little")
    return json.loads(content[8 : 8 + length]), length
