"""From whatever names a player to a `Bot`."""

import os
from pathlib import Path
from typing import Any

from rj_env.bots import ladder
from rj_env.bots.bot import Bot
from rj_env.bots.bot_file import FILE_NAME, read_bot
from rj_env.bots.foreign import FunctionBot, ModelPolicy, Policy
from rj_env.bots.policy import PolicyBot
from rj_env.bots.search import ValueBot
from rj_env.bots.team import Team
from rj_env.errors import InputError, checked_seed, one_of, quoted, suggestion
from rj_env.plugins import is_reference, resolve

BotLike = Bot | str | os.PathLike[str] | Policy | Any  # the last is an SB3 model

_MAX_NAME = 4096
_NO_BOT_FILES = {
    ".pt": "For a run's checkpoint, give its folder. Export a torch module with rj_training.export.export_onnx.",
    ".py": "Name a function or a Bot in it as module:callable.",
}


def load_bot(
    source: BotLike, seed: int = 0, *, depth: int | None = None, exact: int | None = None, sample: bool = False
) -> Bot:
    """A bot from a ladder name, a bot file, a run folder, an ONNX file, "module:callable", a function
    `(observations, masks) -> actions`, or an SB3 model. A `Bot` is returned as it is.

    `seed` drives its random choices. A value bot takes a search `depth`, and plays exactly from `exact` loose dice.
    A policy plays its best move, or draws one with `sample`. Names can say the same, as in "runs/td@depth=3" and
    "runs/ppo@sample", and "expert+club+novice" is a team.
    """
    seed = checked_seed(seed)
    if isinstance(source, Bot):
        bot = source
    elif isinstance(source, str):
        bot = _from_name(source, seed)
    elif isinstance(source, os.PathLike):
        bot = _from_path(Path(source).expanduser()).named(os.fspath(source), seed)
    elif hasattr(source, "predict"):
        bot = FunctionBot(ModelPolicy(source))
    elif callable(source) and not isinstance(source, type):
        bot = FunctionBot(source)
    else:
        raise InputError(f"{quoted(source)} is no bot. Give a name, a file, a Bot, a function or an SB3 model.")

    if depth is not None or exact is not None:
        if not isinstance(bot, ValueBot):
            raise InputError(f"Search needs a value bot, such as expert or a td run, and {bot.name} is not one.")
        name = bot.name + "".join(f"@{k}={v}" for k, v in (("depth", depth), ("exact", exact)) if v is not None)
        depth, exact = bot.depth if depth is None else depth, bot.chosen_exact if exact is None else exact
        bot = ValueBot(bot.network, depth, exact).named(name, seed)
    if sample:
        if not isinstance(bot, PolicyBot):
            raise InputError(
                f"Sampling needs a policy network, and {bot.name} is not one. "
                "Give a ppo run, or rj_training.sb3.as_bot of an SB3 model."
            )
        bot = bot.named(f"{bot.name}@sample", seed)
        bot.sample = True
    return bot


def _from_name(name: str, seed: int) -> Bot:
    if len(name) > _MAX_NAME:
        raise InputError(f"A bot's name has at most {_MAX_NAME:,} characters.")
    name = name.strip()
    if rung := ladder.versioned(name):
        if name.lower() != rung and Path(name, FILE_NAME).exists():
            raise InputError(f"{name!r} is both a rung of the ladder and a run folder here. Write {rung} or ./{name}.")
        return ladder.RUNGS[rung]().named(rung, seed)
    if name and os.path.exists(path := os.path.expanduser(name)):  # noqa: PTH110, PTH111 - these never raise
        return _from_path(Path(path)).named(name, seed)
    if "+" in name:
        team = Team(name.split("+"))
        return team.named(team.name, seed)
    if "@" in name:
        base, *options = name.split("@")
        return load_bot(base, seed, **dict(map(_option, options)))
    if is_reference(name):
        found = resolve(name)
        return load_bot(found() if isinstance(found, type) and issubclass(found, Bot) else found).named(name, seed)
    hint = suggestion(name, ladder.RUNGS if "-v" in name.lower() else ladder.LADDER)
    raise InputError(f"Unknown bot {quoted(name)}: no rung of the ladder, file or folder has that name. {hint}")


def _from_path(path: Path) -> Bot:
    if path.suffix.lower() == ".onnx":
        from rj_env.bots.onnx_bot import OnnxBot

        return OnnxBot(path)
    if path.suffix.lower() == ".zip":
        raise InputError(f"{path} needs torch and holds pickles. Load it with rj_training.sb3.as_bot, and pass that.")
    if path.suffix.lower() in _NO_BOT_FILES and path.is_file():
        raise InputError(f"{path} is no bot file. {_NO_BOT_FILES[path.suffix.lower()]}")
    return read_bot(path / FILE_NAME if path.is_dir() else path)


def _option(text: str) -> tuple[str, Any]:
    key, _, value = (part.strip() for part in text.partition("="))
    key = one_of("bot option", key, ("depth", "exact", "sample"))
    if key != "sample":
        return key, int(value) if value.isdecimal() and len(value) < 9 else value
    return key, one_of("value for sample", value or "true", ("true", "false")) == "true"
