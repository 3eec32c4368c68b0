"""What every format checks before it writes, and the writing of a folder that people go on to edit."""

import contextlib
import itertools
import warnings
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from rj_env.bots import Bot, BotLike, load_bot
from rj_env.bots.learned import refuse_other_rules
from rj_env.errors import InputError, RunWarning
from rj_env.files import replacing_folder
from rj_env.game import arrays
from rj_env.game.rules import PositionArray
from rj_env.networks import agreement
from rj_env.networks.onnx_graph import ILLEGAL

COPIES = "earlier-exports"  # in an exported folder

Unedited = Mapping[str, bool | None]
"""For each file of an earlier export, whether it is as it was written. None if it has no checksum to tell by."""


def opened_bot(bot: BotLike) -> Bot:
    """As it plays now."""
    return load_bot(bot)._snapshot()


@contextlib.contextmanager
def exporting(bot: Bot, form: str) -> Iterator[None]:
    """Refuses a bot that no format takes, and words every refusal from inside."""
    try:
        bot.check_no_memory("An export")
        for member in bot.with_members():
            refuse_other_rules("It learned other rules. An export", member.learned.rules)
        yield
    except InputError as error:
        engine = "" if bot.has_memory else " Any bot can run as an engine, with `rj analyse - --json --bot BOT`."
        raise InputError(f"Cannot export {bot.name} as {form}. {error}{engine}") from error.__cause__


def checked_scores(bot: Bot, positions: PositionArray) -> np.ndarray:
    """Refuses `scores` by which a frontend could not tell the legal moves."""
    scores = bot.scores(positions)
    legal = scores[arrays.masks(positions)]
    if not np.all((legal > ILLEGAL) & (legal < np.inf)):
        raise InputError("Its scores of legal moves must be finite and above -1e9. Check its weights for NaN.")
    return scores


def check_agreement(found: np.ndarray, expected: np.ndarray) -> None:
    """Both have a row for each of the `sample_positions`."""
    advice = "Keep the network's steps finite and in float32."
    agreement.check_agreement(
        found, expected, agreement.sample_positions(), "The export disagrees with the original", advice
    )


def is_unedited(content: bytes, crc32: object) -> bool | None:
    """Git's changing of the line ends, on Windows, is no edit."""
    return None if crc32 is None else crc32 in (zlib.crc32(content), zlib.crc32(content.replace(b"\r\n", b"\n")))


def write_folder(folder: Path, files: Mapping[str, bytes], earlier: Unedited) -> None:
    """Put `files` in place of the `earlier` ones, all or none, and lose nobody's edits."""
    if edited := next((name for name, unedited in earlier.items() if unedited is False), None):
        raise InputError(
            f"{folder / edited} has been edited since it was exported, and the edits would be lost. "
            "Export to another folder, and carry them over."
        )
    places = (f"{COPIES}/{number}" for number in itertools.count(1))
    place = next(each for each in places if not (folder / each).exists())
    copies = {f"{place}/{name}": (folder / name).read_bytes() for name in earlier if earlier[name] is None}
    with replacing_folder(folder, earlier) as new:
        for name, content in {**files, **copies}.items():
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            (new / name).write_bytes(content)
    if copies:
        message = f"The earlier export may hold edits of yours, so a copy of it is in {folder / place}."
        warnings.warn(message, RunWarning, stacklevel=3)
