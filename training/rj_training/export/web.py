"""A static folder in which people play against a bot: the files in page/, the networks, and settings.json."""

import json
import re
import secrets
import shutil
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from rj_env.bots import Bot, BotLike, load_bot
from rj_env.bots.bot import ExportSpec
from rj_env.bots.bot_file import FILE_NAME
from rj_env.bots.ladder import FORESIGHT, QUICK_LADDER, expert_network
from rj_env.bots.loading import without_options
from rj_env.bots.published import refuse_other_rules
from rj_env.files import PathLike
from rj_env.game import arrays
from rj_env.game.dice import Dice, DiceLike
from rj_env.game.families import RulesLike
from rj_env.game.rules import DEFAULT_DICE
from rj_env.networks.agreement import sample_positions
from rj_env.networks.file import to_bytes
from rj_env.networks.graph import SCORES, VALUES
from rj_env.networks.network import ObservationNetwork
from rj_env.units import MARGIN
from rj_training.export.checks import check_agreement, exporting, opened_bot
from rj_training.export.steps.interpreter import interpreted
from rj_training.export.steps.translation import translated
from rj_training.overwriting import WEB_FORMAT, WEB_SETTINGS, check_web_folder

MEDIA_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".bin": "application/octet-stream",  # safetensors, under a suffix that every host serves
}

_PAGE = Path(__file__).with_name("page")
_VALUE, _POLICY = "value.bin", "policy.bin"  # the first gives the hints, and plays the levels from novice up
_LONGEST_NAME = 32


def export_web(bot: BotLike, path: PathLike, dice: DiceLike = DEFAULT_DICE, *, rules: RulesLike = None) -> None:
    """Write the folder `path`, whole or not at all. A visitor's first game has `dice`; of a handicap, White's first.

    `path` may be new, empty, or an earlier export with nothing added to it, which is replaced.
    """
    refuse_other_rules("The web page", rules)
    try:
        folder = Path(path).expanduser().resolve()
        files = site(bot, dice)
        check_web_folder(folder)
        _write_folder(folder, files)
    except OSError as error:
        raise OSError(error.errno, f"Cannot write {path}: {error.strerror or error}") from None


def site(bot: BotLike, dice: DiceLike = DEFAULT_DICE) -> dict[str, bytes]:
    """The content of every file, by its path in the folder."""
    sides, bot = Dice.read(dice), opened_bot(bot)
    with exporting(bot, "a web page"):
        rung = _rung(bot)
        level, networks = ({}, {}) if rung else _own_level(bot)

    levels: list[dict[str, Any]] = [{"id": name, "kind": name} for name in ("random", "greedy")]
    levels += [{"id": name, "kind": "value", "foresight": share} for name, share in FORESIGHT.items()]
    if _VALUE not in networks:
        networks[_VALUE] = to_bytes(expert_network())
        levels.append({"id": "expert", "kind": "value"})
    levels = [each | {"name": each["id"].title()} for each in levels]

    sources = sorted(file for file in _PAGE.rglob("*") if file.suffix in MEDIA_TYPES)
    files = {file.relative_to(_PAGE).as_posix(): file.read_bytes() for file in sources} | networks
    plain_dice = isinstance(sides.written, int)
    settings = {
        "format": WEB_FORMAT,
        "format_version": 1 if plain_dice and "network" not in level else 2,
        "dice": sides.own if plain_dice else {"white": sides.own, "black": sides.others, "spread": sides.spread},
        "level": rung or "bot",
        "levels": levels if rung else [*levels, level],
        **{name.removesuffix(".bin"): name for name in (_VALUE, _POLICY) if name in files},
        "files": [*files, WEB_SETTINGS],
        "crc32": {name: zlib.crc32(content) for name, content in networks.items()},
    }
    return files | {WEB_SETTINGS: json.dumps(settings, indent=2).encode()}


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
    if looks_ahead and bot.score_unit != MARGIN:  # hints are in points, so it cannot take the place of expert
        return level | {"network": {"file": "bot.bin"}}, {"bot.bin": to_bytes(network)}
    return level, {_VALUE if looks_ahead else _POLICY: to_bytes(network)}


def _try_steps(steps: bytes, constants: bytes, network: ObservationNetwork, for_values: bool) -> None:
    observations, legal = arrays.observe(sample_positions()), arrays.masks(sample_positions())
    found, (scores, values) = interpreted(steps, constants, observations), network.run(observations)
    if for_values and values is not None:
        check_agreement(found[:, 0], values)
    else:
        check_agreement(np.where(legal, found, 0), np.where(legal, scores, 0))


def _rung(bot: Bot) -> str | None:
    """The rung of the ladder that plays just as `bot` does, whatever it is called."""

    def identity(way: ExportSpec) -> object:
        return to_bytes(way.network) if way.network and not way.network.gives_scores else way

    wanted = identity(bot.export_spec())
    return next((rung for rung in QUICK_LADDER if identity(load_bot(f"{rung}-v1").export_spec()) == wanted), None)


def _shown_name(bot: Bot) -> str:
    """Only one part of a path, so that the page says nothing about the machine that it came from."""
    parts = re.split(r"[/\\]", without_options(bot.name).rstrip("/\\"))
    if parts[-1] == FILE_NAME and len(parts) > 1 and parts[-2] not in ("~", Path.home().name):
        parts.pop()  # every run's file has that name
    name = " ".join(parts[-1].removesuffix(".safetensors").removesuffix(".zip").split()).strip(".") or "bot"
    name = name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
    return f"{name} (trained)" if name.lower() in (*QUICK_LADDER, "you") else name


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
