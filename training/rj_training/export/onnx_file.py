"""A bot as one ONNX file: choose the graph, try it against the original, and only then write it."""

import functools
import sys
from pathlib import Path
from typing import Any

import numpy as np

from rj_env.bots import Bot, BotLike, PolicyBot, Team, ValueBot
from rj_env.bots.foreign import FunctionBot, ModelPolicy
from rj_env.bots.onnx_bot import FORMAT, FORMAT_VERSION, ILLEGAL, MAX_BYTES, OnnxBot, OnnxModel
from rj_env.bots.plain import GreedyBot, PerfectBot, RandomBot
from rj_env.errors import InputError
from rj_env.files import PathLike, write_whole
from rj_env.game import Position, arrays
from rj_env.game.rules import FACES, MAX_DICE, Bytes
from rj_training.export.onnx_graph import Graph, Tensor
from rj_training.export.onnx_networks import policy_scores, value_scores
from rj_training.export.onnx_rules import Board
from rj_training.loading import load_any_bot

TRIALS = 1000
TOLERANCE = 1e-4  # of the largest score: float32 sums differ with their order

_TRACING = (
    "A torch module must use no randomness and treat the rows of a batch apart. In it, write x.shape[0] for len(x), "
    "and torch.where for an `if` on a tensor."
)
_INTERFACE = {
    "input": "position, int64 [batch, 3, 2, 6]. Planes: each column's height; 1 where the other side's die is on top; "
    "the count of loose dice. Then the colour, the mover's first. Then the face, 1 to 6.",
    "output": "scores, float32 [batch, 48]. Play the largest; of equals, the first. Illegal moves are at most -1e9.",
    "actions": "kind * 12 + die * 6 + face - 1. Kind: 0 place, 1 stack on the mover's square, 2 stack on the other "
    "side's square, 3 roll. Die: 0 the mover's colour, 1 the other side's.",
    "format": FORMAT,
    "format_version": str(FORMAT_VERSION),  # last in the file, so that no cut goes unnoticed
}


def export_onnx(bot: BotLike, path: PathLike) -> None:
    """Write `bot` as one ONNX file, from the bare position to 48 move scores.

    `bot` is anything that `load_bot` takes, an SB3 `.zip`, or a torch module from observations [n, 112] to scores
    [n, 48]. The file must first agree with it on 1,000 positions; after any failure `path` is as it was.
    """
    original, board, path = _as_bot(bot), Board(Graph()), Path(path).expanduser()
    if path.is_dir() or path.suffix.lower() != ".onnx":
        raise InputError(f"{path} is no .onnx file, so it would not load back. Give a file name such as bot.onnx.")
    try:
        scorer = _scorer(original)
        scores = board.masked(_scores(board, scorer))
        meaning = "margin" if scorer.scores_are_margins else "preference"
        content = board.graph.to_bytes(scores, {"scores": meaning, **_INTERFACE})
        if len(content) > MAX_BYTES:
            raise InputError(f"The file would be larger than the limit of {MAX_BYTES / 1e6:g} MB.")
        _compare(OnnxModel(content), scorer, original)
    except InputError as error:
        raise InputError(f"Cannot export {original.name} as ONNX. {error}") from error.__cause__
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, content)


def _as_bot(source: Any) -> Bot:
    """torch takes seconds to import, so only its users wait for it."""
    if "torch" in sys.modules and isinstance(source, sys.modules["torch"].nn.Module):
        from rj_training.export.onnx_torch import ModuleBot

        return ModuleBot(source)
    return load_any_bot(source)


def _scorer(bot: Bot) -> Bot:
    """The bot whose scores the file gives. An SB3 model only names its move, so for that it is the network inside."""
    if isinstance(bot, FunctionBot) and isinstance(bot.function, ModelPolicy):
        from rj_training.export.onnx_torch import ModuleBot, sb3_network

        return ModuleBot(sb3_network(bot.function))
    return bot


def _scores(board: Board, bot: Bot) -> Tensor:
    if isinstance(bot, ValueBot) and bot.depth == 1 and not bot.exact:
        return value_scores(board, bot.network)
    if isinstance(bot, PolicyBot) and not bot.sample:
        return policy_scores(board, bot)
    if isinstance(bot, GreedyBot):
        return board.margins_after()
    if hasattr(bot, "traced_scores"):
        return bot.traced_scores(board)
    raise InputError(_refusal(bot))


def _refusal(bot: Bot) -> str:
    """Why `bot` is no graph, and the nearest thing that works."""
    engine = "or run it as an engine with `rj analyse - --json --bot BOT`"
    if isinstance(bot, ValueBot):
        reason = f"It searches {bot.depth} moves deep" if bot.depth > 1 else "Its exact endgames need the solver"
        return (
            f"{reason}, and a graph looks one move ahead. Export the same network without @depth and @exact "
            f"(for master, that is expert), {engine}."
        )
    if isinstance(bot, PerfectBot):
        return f"It needs the solver, which is no network. Export expert, {engine}."
    if isinstance(bot, RandomBot):
        return "It plays by chance, and a graph does not. Export greedy, and draw among the moves above -1e9."
    if isinstance(bot, PolicyBot):
        return "It samples its move, and a graph does not. Export it without @sample, and draw by the scores' softmax."
    if isinstance(bot, Team):
        return f"It is a team, and a file holds one network. Export each member and count their votes, {engine}."
    if isinstance(bot, OnnxBot):
        return "It is an ONNX file already. Copy that."
    return f"It is Python code, which a graph cannot hold. Pass its torch module to export_onnx, {engine}."


def _compare(model: OnnxModel, scorer: Bot, original: Bot) -> None:
    """Refuse a file that masks or scores a move otherwise, or in which the original's move is not (nearly) the best."""
    positions = trial_positions()
    legal, expected = arrays.masks(positions), scorer.scores(positions)
    if not np.all((expected[legal] > ILLEGAL) & (expected[legal] < np.inf)):
        raise InputError("Its scores of legal moves must be finite and above -1e9. Check its weights for NaN.")
    try:
        found = np.concatenate([model.run(positions[:1]), model.run(positions[1:])])  # frontends send one at a time
    except InputError as error:
        raise InputError(f"{error} {_TRACING}") from None
    slack = TOLERANCE * np.abs(expected[legal]).max()
    wrong = np.where(legal, np.abs(found - expected) > slack, found > ILLEGAL).any(axis=1)
    wrong |= found[np.arange(len(found)), original.act(positions, np.zeros(len(found)))] < found.max(axis=1) - 2 * slack
    if wrong.any():
        raise InputError(
            f"The graph disagrees with the original in {wrong.sum():,} of {len(wrong):,} positions, such as "
            f"{str(Position(positions[wrong.argmax()]))!r}. {_TRACING}"
        )


@functools.cache
def trial_positions() -> Bytes:
    """Live positions from every stage of random games, with every number of dice."""
    random, dice = np.random.default_rng(0), np.arange(TRIALS) % MAX_DICE + 1
    positions = np.concatenate([arrays.openings(1, count, seed) for seed, count in enumerate(dice.tolist())])
    moves = random.integers(4 * dice)  # about as many as a random game has
    for move in range(moves.max()):
        actions = RandomBot().act(positions, random.random(TRIALS))
        after = arrays.play(positions, actions, random.integers(1, FACES + 1, TRIALS))
        positions = np.where(((move < moves) & ~arrays.is_over(after))[:, None], after, positions)
    return positions
