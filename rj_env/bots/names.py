"""The text that names a bot: its parts, what a stored one may not hold, and its form in files that people share."""

import os
import re
from pathlib import PureWindowsPath
from typing import Any

from rj_env.bots.bot import Bot
from rj_env.errors import InputError, one_of, quoted

COMMAND = "cmd="
MAX_MEMBERS = 64  # of a team

_SEARCH_OPTIONS, _FLAGS = ("depth", "exact", "simulations"), ("sample", "trusted")
_TRUST = re.compile(r"@\s*trusted\b(=\w+)?", re.IGNORECASE)


def is_command(name: object) -> bool:
    return isinstance(name, str) and name.strip().startswith(COMMAND)


def refuse_command(name: object) -> None:
    """For a name in the user's own config, or in a part of another name."""
    if is_command(name):
        raise InputError(
            f"{quoted(name)} is a command, which is run only as a bot's whole name on the command line or in Python. "
            f'Elsewhere, put `bot = rj_env.load_bot("{COMMAND}...")` in a module of yours, and name it module:bot.'
        )


def refuse_stored(name: object) -> None:
    """For a name in a file that someone else may have written: opening that must run nothing."""
    refuse_command(name)
    if isinstance(name, str) and _TRUST.search(name):
        raise InputError(
            f"{quoted(name)} comes from a stored file, which cannot grant trust. If you trust it, name it yourself."
        )


def short_name(bot: Bot | str | os.PathLike[str]) -> str:
    """For files that people share: the name without a command's arguments, or any folder above the current one."""
    if isinstance(bot, Bot):
        players = [member for member in bot.with_members() if len(member.with_members()) == 1]
        name, sources = bot.name, [player.origin.name or player.name for player in players]
    else:
        name = os.fspath(bot).strip()
        sources = [name] if is_command(name) else members_in(name)
    for source in sorted(sources, key=len, reverse=True):
        whole = source if is_command(source) else without_options(source).strip()
        name = name.replace(whole, _shortened(whole))
    return _TRUST.sub("", name)


def _shortened(source: str) -> str:
    if is_command(source):
        program = re.findall(r"""[^\s'"]+|"[^"]*|'[^']*|$""", source.removeprefix(COMMAND))[0].lstrip("'\"")
        return COMMAND + PureWindowsPath(program).name.partition("=")[0]
    path = PureWindowsPath(source)  # which knows both kinds of slash
    return path.name if path.root or source.startswith("~") or ".." in path.parts else source


def without_options(name: str) -> str:
    return re.sub(rf"(@({'|'.join(_SEARCH_OPTIONS + _FLAGS)})(=\w+)?)+$", "", name)


def options_in(text: str) -> dict[str, Any]:
    """The arguments of `load_bot` that text such as "depth=3@exact=6" stands for."""
    options: dict[str, Any] = {}
    for option in text.split("@"):
        key, _, value = (part.strip() for part in option.partition("="))
        if (key := one_of("bot option", key, _SEARCH_OPTIONS + _FLAGS)) in _FLAGS:
            options[key] = one_of(f"value for {key}", value or "true", ("true", "false")) == "true"
        else:
            options[key] = int(value) if value.isdecimal() and len(value) < 9 else value
    return options


def path_in(name: str) -> str | None:
    """The longest existing path that `name` begins with, if only options follow it. A path may hold "+" and "@"."""
    while not (name.strip() and os.path.exists(os.path.expanduser(name.strip()))):  # noqa: PTH110, PTH111 - never raise
        name, at, option = name.rpartition("@")
        if not at or "+" in option:
            return None
    return name


def members_in(name: str) -> list[str]:
    """A team's name, cut at each "+" that is no part of an existing path."""
    pieces, members = name.split("+"), []
    while pieces:
        ends = range(min(len(pieces), MAX_MEMBERS), 1, -1)
        end = next((end for end in ends if path_in("+".join(pieces[:end]))), 1)
        members.append("+".join(pieces[:end]))
        del pieces[:end]
    return members
