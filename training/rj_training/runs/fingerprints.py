"""Digests of what settings only name: other bots, and the user's own code."""

import ast
import contextlib
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from rj_env.bots import Bot, Team, bot_file, ladder
from rj_env.errors import InputError, one_or_many
from rj_env.plugins import is_reference, resolve
from rj_training.runs.own_code import sources
from rj_training.runs.settings import Settings


def fingerprints(settings: Settings) -> dict[str, str]:
    """A digest for each name under `bot_keys` and `code_keys`, keyed as "runs/rival in pool.fixed".

    Rungs have none, since they never change. A bot that cannot be loaded is refused.
    """
    digests = {}
    for key in settings.bot_keys:
        for name, bot in zip(one_or_many(settings.value_of(key) or []), settings.load_bots(key), strict=True):
            if parts := list(_parts(bot)):
                digests[f"{name} in {key}"] = _digest(*parts)
    for key in settings.code_keys:
        if is_reference(name := str(settings.value_of(key))):
            digests[f"{name} in {key}"] = code_digest(name)
    return digests


def code_digest(reference: str) -> str:
    """Of the files behind "module:callable". Comments, layout and line ends do not count."""
    resolve(reference)
    return _digest(*map(_statements, sources(reference).values()))


def _parts(bot: Bot) -> Iterator[bytes]:
    """What `bot` was loaded from. Its name is that of its source, followed by any @options."""
    source = bot.name
    while not ladder.versioned(source):
        if os.path.exists(path := os.path.expanduser(source)):  # noqa: PTH110, PTH111 - these never raise
            with (Path(path, bot_file.FILE_NAME) if Path(path).is_dir() else Path(path)).open("rb") as file:
                yield hashlib.file_digest(file, "sha256").digest()
            return
        if is_reference(source):
            yield code_digest(source).encode()
            with contextlib.suppress(InputError):  # the code may have read weights from anywhere
                yield bot_file.to_bytes(bot)
            break
        if isinstance(bot, Team) or "@" not in source:
            break
        source = source.rpartition("@")[0]
    for member in bot.members if isinstance(bot, Team) else ():
        yield from _parts(member)


def _statements(source: bytes) -> bytes:
    try:
        return ast.unparse(ast.parse(source)).encode()
    except SyntaxError:  # in a file that is named by an import which never runs
        return source


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()[:12]
