"""Bot files: safetensors that hold one network and a few words of metadata, and never code."""

import json
from collections.abc import Callable, Mapping

import numpy as np
import safetensors
import safetensors.numpy

from rj_env.errors import InputError, check_version, quoted
from rj_env.files import PathLike, read_bytes
from rj_env.game import observation
from rj_env.networks.dense import DenseNetwork
from rj_env.networks.graph import GraphNetwork
from rj_env.networks.network import Network
from rj_env.networks.rows import ValueNetwork

FORMAT = "rj-bot"
FORMAT_VERSION = 2
MAX_BYTES = 256 * 10**6

# A reader takes the metadata, and removes from the tensors those that it uses.
_READERS: dict[str, Callable[[Mapping[str, str], dict[str, np.ndarray]], Network]] = {
    DenseNetwork.KIND: DenseNetwork.from_stored,
    ValueNetwork.KIND: ValueNetwork.from_stored,
    GraphNetwork.KIND: GraphNetwork.from_stored,
}


def read_network(path: PathLike) -> Network:
    content = read_bytes(path, "bot file", MAX_BYTES)
    try:
        return from_bytes(content)
    except InputError as error:
        raise InputError(f"Cannot load the bot file {path}. {error}") from None


def to_bytes(network: Network, notes: Mapping[str, object] | None = None) -> bytes:
    """The same network always gives the same bytes. One that could not be loaded again is refused."""
    kind, version, words, tensors = network.stored()
    metadata = {"format": FORMAT, "format_version": version, "observation_version": observation.VERSION, "kind": kind}
    notes = {key: value for key, value in (notes or {}).items() if key != "objective" or version == 1}
    words = {key: str(value) for key, value in (notes | metadata | words).items()}
    content = safetensors.numpy.save({key: np.ascontiguousarray(array) for key, array in tensors.items()}, words)
    if len(content) > MAX_BYTES:
        raise InputError(
            f"The network takes {len(content) / 1e6:.0f} MB, and a bot file holds at most {MAX_BYTES / 1e6:g} MB. "
            "Use a smaller one, such as fewer or narrower hidden layers."
        )
    header, length = _header(content)  # the library writes the metadata in a random order
    ordered = json.dumps(header, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()
    return content[:8] + ordered.ljust(length) + content[8 + length :]


def from_bytes(content: bytes) -> Network:
    try:
        tensors = safetensors.numpy.load(content)
        metadata = _header(content)[0].get("__metadata__") or {}
    except (safetensors.SafetensorError, KeyError, ValueError, TypeError) as error:
        raise InputError(f"It is cut short, damaged, or not a safetensors file of floats ({error}).") from None
    if metadata.get("format") != FORMAT:
        raise InputError("It holds tensors, but not a Rough Justice bot. `rj train` and `save_bot` write those.")
    check_version("format", metadata.get("format_version"), FORMAT_VERSION)
    check_version("observation", metadata.get("observation_version"), observation.VERSION, oldest=0)
    if int(metadata["format_version"]) == 1:
        metadata.pop("objective", None)  # there it is only somebody's note
    if metadata.get("kind") not in _READERS:
        raise InputError(f"Its kind is {quoted(metadata.get('kind'))}, and must be one of {', '.join(_READERS)}.")
    network = _READERS[metadata["kind"]](metadata, tensors)
    if tensors:
        raise InputError(f"The network has the wrong shape: the tensor {quoted(min(tensors))} has no place in it.")
    return network


def _header(content: bytes) -> tuple[dict, int]:
    length = int.from_bytes(content[:8], "little")
    return json.loads(content[8 : 8 + length]), length
