"""A bot as one ONNX file: choose the graph, try it against the original, and only then write it."""

from pathlib import Path

import numpy as np

from rj_env.bots import Bot, BotLike
from rj_env.bots.bot import ExportSpec
from rj_env.bots.bot_file import ONNX_FORMAT
from rj_env.bots.network_bot import HAVE_VALUES
from rj_env.bots.onnx_bot import FORMAT_VERSION, OnnxModel
from rj_env.errors import InputError
from rj_env.files import PathLike, write_whole
from rj_env.networks.agreement import sample_positions
from rj_env.networks.file import MAX_BYTES
from rj_env.networks.network import Network
from rj_env.networks.onnx_graph import ILLEGAL, Graph, Tensor
from rj_env.networks.onnx_rules import Board
from rj_training import overwriting
from rj_training.export.checks import check_agreement, checked_scores, exporting, opened_bot

_EXPORT = overwriting.Kind("an earlier export", overwriting.marked(rf"{ONNX_FORMAT}.{{,1000}}\Z"))
_INTERFACE = {
    "input": "position, int64 [batch, 3, 2, 6]. Planes: each column's height; 1 where the other side's die is on top; "
    "the count of loose dice. Then the colour, the mover's first. Then the face, 1 to 6.",
    "output": "scores, float32 [batch, 48]. Play the largest; of equals, the first. Illegal moves are at most -1e9.",
    "actions": "kind * 12 + die * 6 + face - 1. Kind: 0 place, 1 stack on the mover's square, 2 stack on the other "
    "side's square, 3 roll. Die: 0 the mover's colour, 1 the other side's.",
}


def export_onnx(bot: BotLike, path: PathLike, *, values: bool = False) -> None:
    """Write `bot` as one ONNX file, from the bare position to 48 move scores and, with `values`, the mover's value.

    `bot` is anything that `load_bot` takes, a torch module among them. The file must first agree with it on 1,000
    positions; after any failure `path` is as it was.
    """
    original, path = opened_bot(bot), Path(path).expanduser()
    if path.is_dir() or path.suffix.lower() != ".onnx":
        raise InputError(f"{path} is no .onnx file, so it would not load back. Give a file name such as bot.onnx.")
    _EXPORT.check(path)
    with exporting(original, "ONNX"):
        content = checked_model(original, values)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, content)


def checked_model(bot: Bot, values: bool) -> bytes:
    """The content of the bot's ONNX file."""
    way, board = bot.export_spec(), Board(Graph())
    outputs, unit = [board.masked(_scores(board, way))], None
    if values:
        if not (way.network and (unit := way.network.unit)):
            raise InputError(f"It has no network that gives values. {HAVE_VALUES} Or export it without values.")
        outputs.append(way.network.onnx_values(board))
    metadata = {
        "scores": bot.score_kind,
        "score_meaning": bot.score_meaning or "",
        "value": unit.objective if unit else "",
        "value_meaning": unit.meaning if unit else "",
        "learned_dice": str(bot.learned.dice or ""),
        **_INTERFACE,
        "format": ONNX_FORMAT,  # last in the file, so that no cut goes unnoticed
        "format_version": str(FORMAT_VERSION),
    }
    content = board.graph.to_bytes(outputs, metadata)
    if len(content) > MAX_BYTES:
        raise InputError(f"The file would be larger than the limit of {MAX_BYTES / 1e6:g} MB.")
    _compare(OnnxModel(content), bot, way.network if values else None)
    return content


def _scores(board: Board, way: ExportSpec) -> Tensor:
    if way.kind == "random":
        raise InputError("It plays by chance, and a graph does not. Export greedy, and draw among the legal moves.")
    if way.sample:
        raise InputError("It samples its move, and a graph does not. Export it without @sample, and draw by softmax.")
    if way.network is None:
        return board.margins_after()
    if way.kind == "value" and way.network.gives_scores:
        return board.move_values(way.network.onnx_values)
    return way.network.onnx_scores(board)


def _compare(model: OnnxModel, original: Bot, valued: Network | None) -> None:
    """Refuse a file that masks, scores or values otherwise than the original."""
    positions = sample_positions()
    expected = checked_scores(original, positions)
    alone, others = model.outputs(positions[:1]), model.outputs(positions[1:])  # frontends send one at a time
    scores, *values = map(np.concatenate, zip(alone, others, strict=True))
    check_agreement(np.where(scores > ILLEGAL, scores, -np.inf), expected)
    if valued:
        check_agreement(values[0], valued.values(positions))
