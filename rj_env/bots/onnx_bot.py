"""An exported ONNX file as a bot."""

import numpy as np

from rj_env.bots.bot import Bot, ExportSpec, Scores
from rj_env.bots.bot_file import ONNX_FORMAT, from_onnx
from rj_env.bots.learned import check_published
from rj_env.errors import InputError, check_version, prefixed
from rj_env.files import PathLike, read_bytes
from rj_env.game import Position, arrays
from rj_env.game.rules import ACTIONS, PositionArray
from rj_env.networks.file import MAX_BYTES
from rj_env.networks.network import Learned
from rj_env.networks.onnx_graph import INPUT, OUTPUTS
from rj_env.networks.onnx_session import Session, parsed
from rj_env.units import OBJECTIVES, Unit

FORMAT_VERSION = 2

_CHUNK = 64  # positions run at once; a value bot's look-ahead takes about 0.3 MB for each
_NOTHING = np.empty((0, ACTIONS), np.float32), np.empty(0, np.float32)


def read_onnx(path: PathLike) -> Bot:
    """An export of ours, or else a network from observations to scores."""
    content = read_bytes(path, "ONNX file", MAX_BYTES)
    with prefixed(f"Cannot load the ONNX file {path}."):
        if _metadata(content).get("format") == ONNX_FORMAT:
            return OnnxBot(OnnxModel(content))
    return from_onnx(path)


class OnnxBot(Bot):
    """Plays the move that a file from `rj export` scores highest, on one thread."""

    reads_rules = False

    def __init__(self, model: "OnnxModel") -> None:
        self._model, metadata = model, model.metadata
        self.learned = Learned.of(metadata.get("learned_dice") or None, None)
        self.score_unit = Unit(kind) if (kind := metadata.get("scores")) in OBJECTIVES else None
        self.objective = metadata.get("value") if metadata.get("value") in OBJECTIVES else None

    @property
    def score_meaning(self) -> str | None:
        return super().score_meaning or self._model.metadata.get("score_meaning", "")[:200] or None

    def scores(self, positions: PositionArray) -> Scores:
        return np.where(arrays.masks(positions), self._outputs(positions)[0], -np.inf)

    def values(self, positions: PositionArray) -> Scores:
        """The mover's expected final margin or P(win) − P(loss), as `objective` says, [n]."""
        if not self.objective:
            raise InputError(f"The ONNX file {self.name} has no value. Export it with values.")
        return self._outputs(positions)[1]

    def position_value(self, position: Position, best_score: float) -> tuple[float, Unit] | None:
        if self.objective:
            return float(self.values(position.array[None])[0]), Unit(self.objective)
        return super().position_value(position, best_score)

    def _outputs(self, positions: PositionArray) -> list[Scores]:
        with prefixed(f"Cannot play the ONNX file {self.name}."):
            check_published("An exported bot", positions)
            return self._model.outputs(positions)

    def export_spec(self) -> ExportSpec:
        raise InputError("It is an ONNX file already. Export the run folder or the bot file that it came from.")


class OnnxModel:
    """The content of an export, checked and opened in onnxruntime."""

    def __init__(self, content: bytes) -> None:
        self.metadata = _metadata(content)
        check_version("format", self.metadata.get("format_version"), FORMAT_VERSION)
        self._session = Session(content, [INPUT], OUTPUTS if self.metadata.get("value") in OBJECTIVES else OUTPUTS[:1])

    def outputs(self, positions: PositionArray) -> list[Scores]:
        """The file's scores as they stand, float32 [n, 48], and any values."""
        planes = arrays.planes(positions)
        chunks = [self._session.run(planes[start : start + _CHUNK]) for start in range(0, len(planes), _CHUNK)]
        scores, *values = map(np.concatenate, zip(*chunks, strict=True)) if chunks else _NOTHING
        if np.isnan(scores).any() or np.isinf(scores[arrays.masks(positions)]).any() or not np.isfinite(values).all():
            raise InputError("Its scores or values are NaN or infinite. Check the network's weights.")
        return [scores, *values]


def _metadata(content: bytes) -> dict[str, str]:
    return {entry.key: entry.value for entry in parsed(content).metadata_props}
