"""Digests of what settings only name: other bots, the user's own code, and the weights to start from."""

import contextlib
import hashlib
from collections.abc import Iterator
from pathlib import Path

from rj_env.bots import Bot, bot_file
from rj_env.errors import InputError, one_or_many
from rj_env.own_code import Code, code_of, digest
from rj_env.plugins import is_reference
from rj_training.runs.checkpoint import CHECKPOINT_FILE
from rj_training.runs.settings import Settings


def fingerprints(settings: Settings) -> dict[str, str]:
    """A digest for each name under `bot_keys` and `code_keys`, keyed as "runs/rival in pool.fixed".

    Levels have none, since they never change. A bot that cannot be loaded is refused.
    """
    found = {}
    for key in settings.bot_keys:
        for name, bot in zip(one_or_many(settings.value_of(key) or []), settings.load_bots(key), strict=True):
            if parts := list(_parts(bot)):
                found[f"{name} in {key}"] = digest(parts)
    for key in settings.code_keys:
        if is_reference(name := str(settings.value_of(key))):
            found[f"{name} in {key}"] = code_of(name).digest
    return found


def digests(settings: Settings) -> dict[str, str]:
    """Of all that decides a run beside its settings: `fingerprints`, a user's algorithm, and `start_from`."""
    found = fingerprints(settings)
    if is_reference(settings.algorithm):
        found[f"{settings.algorithm} in algorithm"] = code_of(settings.algorithm).digest
    if start := getattr(settings, "start_from", None):
        if (checkpoint := Path(str(start), CHECKPOINT_FILE).expanduser()).is_file():
            found[f"{start} in start_from"] = _file_digest(checkpoint).hex()[:12]
        elif not is_reference(settings.algorithm):  # a user's own may mean anything by that key
            raise InputError(f"start_from must be a run folder, and {start} has no {CHECKPOINT_FILE}.")
    return found


def codes(settings: Settings) -> list[Code]:
    """That behind each "module:callable" which is the algorithm, a network, a bot or a member of a team."""
    bots = [part for key in settings.bot_keys for bot in settings.load_bots(key) for part in bot.with_members()]
    names = [*map(settings.value_of, ("algorithm", *settings.code_keys)), *(bot.origin.reference for bot in bots)]
    return [code_of(name) for name in dict.fromkeys(map(str, names)) if is_reference(name)]


def own_files(settings: Settings) -> dict[str, bytes]:
    """All the files of `codes`, which another machine needs."""
    return {path: content for code in codes(settings) for path, content in code.files.items()}


def _parts(bot: Bot) -> Iterator[bytes]:
    """What `bot` was loaded from."""
    for part in bot.with_members():
        if part.origin.file:
            yield _file_digest(part.origin.file)
        if part.origin.reference:
            yield code_of(part.origin.reference).digest.encode()
            with contextlib.suppress(InputError):  # the code may have read weights from anywhere
                yield bot_file.to_bytes(part)


def _file_digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
