"""A static folder in which people play against a bot: the files in page/, the networks, and settings.json."""

import json
import re
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from rj_env.bots import Bot, BotLike, load_bot
from rj_env.bots.bot import ExportSpec
from rj_env.bots.bot_file import FILE_NAME
from rj_env.bots.ladder import FORESIGHT, QUICK_LADDER, expert_network
from rj_env.bots.learned import chosen_game, refuse_other_rules
from rj_env.bots.names import without_options
from rj_env.errors import InputError
from rj_env.files import PARTIAL, PathLike, read_json
from rj_env.game import arrays
from rj_env.game.dice import Dice, DiceLike
from rj_env.game.families import RulesLike
from rj_env.networks.agreement import sample_positions
from rj_env.networks.file import to_bytes
from rj_env.networks.graph import SCORES, VALUES
from rj_env.networks.network import ObservationNetwork
from rj_training.export.checks import (
    COPIES,
    Unedited,
    check_agreement,
    exporting,
    is_unedited,
    opened_bot,
    write_folder,
)
from rj_training.export.steps.interpreter import interpreted
from rj_training.export.steps.translation import translated

FORMAT, VERSION = "rj-web", 2
MEDIA_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".bin": "application/octet-stream",  # safetensors, under a suffix that every host serves
}

_PAGE = Path(__file__).with_name("page")
_SETTINGS = "settings.json"
_EXPERT = "value.bin"  # gives the hints, and plays the levels from novice up
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}  # what file browsers leave in any folder
_LONGEST_NAME = 32


def export_web(bot: BotLike, path: PathLike, dice: DiceLike | None = None, *, rules: RulesLike = None) -> None:
    """Write the folder `path`, whole or not at all.

    A visitor's first game has `dice`, of a handicap White's first; by default those that the bot learned, or else 12.
    `path` may be new, empty, or an earlier export with nothing edited or added, which is replaced.
    """
    refuse_other_rules("The web page", rules)
    folder = Path(path).expanduser()
    write_folder(folder, site(bot, dice), _earlier_export(folder))


def site(bot: BotLike, dice: DiceLike | None = None) -> dict[str, bytes]:
    """The content of every file, by its path in the folder."""
    bot = opened_bot(bot)
    with exporting(bot, "a web page"):
        shipped = _shipped_level(bot)
        own, networks = ({}, {}) if shipped else _own_level(bot)
    sides = Dice.read(chosen_game([None, bot], dice).dice)  # the visitor begins as White

    levels: list[dict[str, Any]] = [{"id": name, "kind": name} for name in ("random", "greedy")]
    levels += [{"id": name, "kind": "value", "foresight": share} for name, share in FORESIGHT.items()]
    levels = [each | {"name": each["id"].title()} for each in (*levels, {"id": "expert", "kind": "value"})]

    sources = sorted(file for file in _PAGE.rglob("*") if file.suffix in MEDIA_TYPES)
    files = {file.relative_to(_PAGE).as_posix(): file.read_bytes() for file in sources}
    files |= {_EXPERT: to_bytes(expert_network()), **networks}
    uneven = {"white": sides.own, "black": sides.others, "spread": sides.spread}
    settings = {
        "format": FORMAT,
        "format_version": VERSION,
        "dice": sides.own if isinstance(sides.written, int) else uneven,
        "level": shipped or "bot",
        "levels": levels if shipped else [*levels, own],
        "value": _EXPERT,
        "files": [*files, _SETTINGS],
        "crc32": (checksums := {name: zlib.crc32(content) for name, content in files.items()}),
    }
    checksums[_SETTINGS] = zlib.crc32(_encoded(settings))  # of all but this entry
    return files | {_SETTINGS: _encoded(settings)}


def _encoded(settings: dict[str, Any]) -> bytes:
    return json.dumps(settings, indent=2).encode()


def _earlier_export(folder: Path) -> Unedited:
    """All that is in the folder must be listed in such an export's settings."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and the web page is a folder. Choose another path.")
    try:
        settings = read_json(folder / _SETTINGS, "settings file", limit=10**6)
        listed = set(settings["files"]) if settings["format"] == FORMAT else set()
        checksums = dict(settings.get("crc32", {}))
    except (ValueError, KeyError, TypeError):
        settings, listed, checksums = {}, set(), {}
    settings["crc32"] = {name: crc for name, crc in checksums.items() if name != _SETTINGS}

    earlier = {}
    for entry in folder.rglob("*"):
        name = entry.relative_to(folder).as_posix()
        is_ours = name.partition("/")[0] in (COPIES, PARTIAL) or entry.name in _LITTER
        if name in listed and entry.is_file():
            content = _encoded(settings) if name == _SETTINGS else entry.read_bytes()
            earlier[name] = is_unedited(content, checksums.get(name))
        elif entry.is_symlink() or not (is_ours or entry.is_dir()):
            raise InputError(f"{entry} is not part of an earlier export. Move it away, or write to another place.")
    return earlier


def _own_level(bot: Bot) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The entry of a network's bot among the levels, and the files that hold the network."""
    kind, network, sample = bot.export_spec()
    assert network
    level, looks_ahead = {"id": "bot", "kind": kind, "name": _shown_name(bot), "sample": sample}, kind == "value"
    if graph := network.onnx_bytes():
        steps, constants = translated(graph, VALUES if looks_ahead else SCORES)
        assert isinstance(network, ObservationNetwork)
        _try_steps(steps, constants, network, looks_ahead)
        source = {"file": "bot.bin", "steps": "bot.json", "objective": network.objective}
        return level | {"network": source}, {"bot.bin": constants, "bot.json": steps}
    return level | {"network": {"file": "bot.bin"}}, {"bot.bin": to_bytes(network)}


def _try_steps(steps: bytes, constants: bytes, network: ObservationNetwork, for_values: bool) -> None:
    observations, legal = arrays.observe(sample_positions()), arrays.masks(sample_positions())
    found, (scores, values) = interpreted(steps, constants, observations), network.run(observations)
    if for_values and values is not None:
        check_agreement(found[:, 0], values)
    else:
        check_agreement(np.where(legal, found, 0), np.where(legal, scores, 0))


def _shipped_level(bot: Bot) -> str | None:
    """The level of the page that plays just as `bot` does, whatever it is called."""

    def identity(way: ExportSpec) -> object:
        return to_bytes(way.network) if way.network and not way.network.gives_scores else way

    wanted = identity(bot.export_spec())
    return next((name for name in QUICK_LADDER if identity(load_bot(f"{name}-v1").export_spec()) == wanted), None)


def _shown_name(bot: Bot) -> str:
    """Only one part of a path, so that the page says nothing about the machine that it came from."""
    parts = re.split(r"[/\\]", without_options(bot.name).rstrip("/\\"))
    if parts[-1] == FILE_NAME and len(parts) > 1 and parts[-2] not in ("~", Path.home().name):
        parts.pop()  # every run's file has that name
    name = " ".join(parts[-1].removesuffix(".safetensors").removesuffix(".zip").split()).strip(".") or "bot"
    name = name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
    return f"{name} (trained)" if name.lower() in (*QUICK_LADDER, "you") else name
