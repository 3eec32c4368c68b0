"""A static folder in which people play against a bot: the files in page/, the networks, and settings.json."""

import json
import re
import secrets
import shutil
from pathlib import Path
from typing import Any

from rj_env.bots import Bot, BotLike, PolicyBot, Team, ValueBot, bot_file, load_bot
from rj_env.bots.ladder import FORESIGHT, QUICK_LADDER
from rj_env.bots.plain import GreedyBot, PerfectBot, RandomBot
from rj_env.errors import InputError, quoted
from rj_env.files import PathLike, read_bytes
from rj_env.game.position import checked_dice
from rj_env.game.rules import DEFAULT_DICE
from rj_training.loading import load_any_bot

FORMAT = "rj-web"
FORMAT_VERSION = 1
SETTINGS = "settings.json"
MEDIA_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".bin": "application/octet-stream",  # safetensors, under a suffix that every host serves
}

_PAGE = Path(__file__).with_name("page")
_LONGEST_NAME = 32
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}  # what file browsers leave in any folder


def export_web(bot: BotLike, path: PathLike, dice: int = DEFAULT_DICE) -> None:
    """Write the folder `path`, whole or not at all. A visitor's first game has `dice` a side.

    `path` may be new, empty, or an earlier export with nothing added to it, which is replaced.
    """
    try:
        folder = Path(path).expanduser().resolve()
        _check_replaceable(folder, path)
        _write_folder(folder, site(bot, dice))
    except OSError as error:
        raise OSError(error.errno, f"Cannot write {path}: {error.strerror or error}") from None


def site(bot: BotLike, dice: int = DEFAULT_DICE) -> dict[str, bytes]:
    """The content of every file, by its path in the folder."""
    dice, bot = checked_dice(dice), load_any_bot(bot)
    _check_playable(bot)
    levels: list[dict[str, Any]] = [{"id": rung, "kind": rung} for rung in ("random", "greedy")]
    levels += [{"id": rung, "kind": "value", "foresight": share} for rung, share in FORESIGHT.items()]
    networks = {"value": load_bot("expert-v1")}
    rung = _rung(bot)
    if rung or isinstance(bot, PolicyBot):
        levels.append({"id": "expert", "kind": "value"})
    levels = [level | {"name": level["id"].title()} for level in levels]

    if not rung:
        kind = "policy" if isinstance(bot, PolicyBot) else "value"  # a value network takes the place of expert
        networks[kind] = bot
        levels.append({"id": "bot", "kind": kind, "name": _shown_name(bot), "sample": getattr(bot, "sample", False)})

    sources = sorted(file for file in _PAGE.rglob("*") if file.suffix in MEDIA_TYPES)
    files = {file.relative_to(_PAGE).as_posix(): file.read_bytes() for file in sources}
    files |= {f"{kind}.bin": bot_file.to_bytes(network) for kind, network in networks.items()}
    settings = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "dice": dice,
        "level": rung or "bot",
        "levels": levels,
        **{kind: f"{kind}.bin" for kind in networks},
        "files": [*files, SETTINGS],
    }
    return files | {SETTINGS: json.dumps(settings, indent=2).encode()}


def _check_playable(bot: Bot) -> None:
    if type(bot) is ValueBot and (bot.depth > 1 or bot.exact):
        plain = "expert" if _rung(ValueBot(bot.network)) == "expert" else "the same bot without depth and exact"
        reason = f"it searches or solves, and the page looks one move ahead. Use {plain}, which has the same network"
    elif type(bot) in (RandomBot, GreedyBot, ValueBot, PolicyBot):
        return
    elif isinstance(bot, PerfectBot):
        reason = "it needs the solver. Use expert, the strongest rung that the page plays"
    elif isinstance(bot, Team):
        reason = "it is a team. Use one of its members"
    else:
        reason = (
            "the page runs value and policy networks, and no other code or graph. Use the run folder, bot file or "
            "SB3 model behind it, or put its layers in a rj_env.bots.PolicyBot"
        )
    raise InputError(f"The web page cannot play {quoted(bot.name)}: {reason}.")


def _rung(bot: Bot) -> str | None:
    """The rung of the ladder that plays just as `bot` does, whatever it is called."""

    def identity(bot: Bot) -> object:
        return bot_file.to_bytes(bot) if isinstance(bot, ValueBot) else type(bot)

    wanted = identity(bot)
    return next((rung for rung in QUICK_LADDER if identity(load_bot(f"{rung}-v1")) == wanted), None)


def _shown_name(bot: Bot) -> str:
    """Only the last part of a path, so that the page says nothing about the machine that it came from."""
    parts = re.split(r"[/\\]", bot.name.removesuffix("@sample").rstrip("/\\"))
    name = " ".join(parts[-1].removesuffix(".safetensors").removesuffix(".zip").split()).strip(".") or "bot"
    name = name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
    return f"{name} (trained)" if name.lower() in (*QUICK_LADDER, "you") else name


def _check_replaceable(folder: Path, path: PathLike) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{path} is a file, and the web page is a folder. Choose another path.")
    if Path.cwd().resolve().is_relative_to(folder):
        raise InputError(f"Cannot replace {folder}, which holds the working folder. Name a new folder, such as web.")
    ours = _exported_paths(folder)
    for entry in folder.rglob("*"):
        name = entry.relative_to(folder).as_posix()
        if name not in ours and entry.name not in _LITTER:
            raise InputError(
                f"{path} holds {quoted(name)}, which no export wrote. Choose a new or empty folder, or move that away."
            )


def _exported_paths(folder: Path) -> set[str]:
    """The files and folders that an earlier export wrote there, if it was one."""
    try:
        settings = json.loads(read_bytes(folder / SETTINGS, "settings file", 10**6))
        files = [Path(name) for name in settings["files"]] if settings["format"] == FORMAT else []
    except (ValueError, KeyError, TypeError, RecursionError):
        return set()
    return {entry.as_posix() for file in files for entry in (file, *file.parents)}


def _write_folder(folder: Path, files: dict[str, bytes]) -> None:
    hidden = f".{folder.name[:100]}.{secrets.token_hex(4)}"
    partial, earlier = folder.with_name(f"{hidden}.partial"), folder.with_name(f"{hidden}.earlier")
    try:
        for name, content in files.items():
            (partial / name).parent.mkdir(parents=True, exist_ok=True)
            (partial / name).write_bytes(content)
        if folder.exists():
            folder.rename(earlier)
        partial.rename(folder)
    finally:
        if earlier.exists() and not folder.exists():
            earlier.rename(folder)
        for leftover in (partial, earlier):
            shutil.rmtree(leftover, ignore_errors=True)
