"""From whatever names a player to a `Bot`."""

import os
import pkgutil
import re
import sys
from collections.abc import Iterable, Mapping, Set
from pathlib import Path, PureWindowsPath
from typing import Any

from rj_env.bots import ladder
from rj_env.bots.bot import Bot, Origin
from rj_env.bots.bot_file import FILE_NAME, read_bot
from rj_env.bots.command_bot import PREFIX, CommandBot, is_command, refuse_command
from rj_env.bots.expectimax import ValueBot
from rj_env.bots.foreign import FunctionBot, Policy, PredictingBot
from rj_env.bots.network_bot import HAVE_VALUES, NetworkBot, own_network
from rj_env.bots.policy import PolicyBot
from rj_env.bots.tree_bot import TreeBot
from rj_env.bots.vote import Vote
from rj_env.errors import InputError, checked_seed, one_of, one_or_many, quoted, suggestion
from rj_env.plugins import is_reference, resolve, takes

BotLike = Bot | str | os.PathLike[str] | Policy | Any
"""Whatever `load_bot` takes. `Any` stands for a torch module or an SB3 model."""

MAX_MEMBERS = 64
_MAX_NAME = 4096
_OPTIONS = ("depth", "exact", "sample", "simulations", "trusted")
_TRUST = re.compile(r"@\s*trusted\b(=\w+)?", re.IGNORECASE)
_NO_BOT_FILES = {
    ".pt": "For a run's checkpoint, give its folder. For a torch module, see rj_training.networks.freeze.",
    ".py": "Name a function, a torch module or a Bot in it as module:callable.",
}
# What needs torch is left to these. They are imported only for a caller who brings such an object, or trusts a file.
_FREEZE = "rj_training.networks:freeze"
_FOLLOW_SB3 = "rj_training.sb3.models:follow"
_LOAD_SB3 = "rj_training.sb3:as_bot"


class Team(Vote):
    """Several bots that play one side, by the move with the most votes.

    A member that plays at random splits its vote by its chances. A tie goes to the earliest member that prefers one of
    the tied moves, and is otherwise drawn. There are no weights: list a bot twice for two votes.
    """

    def __init__(self, members: Iterable[BotLike]) -> None:
        if isinstance(members, Mapping):
            raise InputError(
                "A team takes a list, and no weights: each member has one vote. List a bot twice to give it two. "
                "For a mixture that draws one bot for each game, use a Pool."
            )
        sources = one_or_many(members)
        _check_team_size(len(sources))
        bots = [load_bot(source) for source in sources]
        # The order breaks ties, and that of a set changes from process to process.
        super().__init__(sorted(bots, key=lambda bot: bot.name) if isinstance(members, Set) else bots)


def load_bot(
    source: BotLike,
    seed: int = 0,
    *,
    depth: int | None = None,
    exact: int | None = None,
    sample: bool = False,
    simulations: int | None = None,
    show_rules: bool = False,
    trusted: bool = False,
) -> Bot:
    """A bot from a ladder name, a bot file, a run folder, an ONNX file, "module:callable", a function
    `(observations, masks) -> actions`, a torch module, or an SB3 model. A `Bot` is returned as it is.

    `seed` drives its random choices. A network with values takes a search `depth` or a number of `simulations`, and
    plays exactly from `exact` loose dice. One with scores plays its best move, or draws one with `sample`. Names can
    say the same, as in "runs/td@depth=3" and "runs/ppo@sample", and "expert+club+novice" is a team.
    A function gets observations with the rules if `show_rules` is set; any other bot knows which kind it takes.

    An SB3 `.zip` can run code, so it opens only if it is `trusted`, or named "model.zip@trusted". "cmd=COMMAND" runs a
    program. So give no name that a stranger chose.
    """
    seed = checked_seed(seed)
    if isinstance(source, Bot):
        bot = source
    elif isinstance(source, str):
        bot = _from_name(source, seed, trusted, show_rules)
    elif isinstance(source, os.PathLike):
        bot = _from_path(os.fspath(source), seed, trusted)
    else:
        bot = _from_object(source, show_rules)
        bot.seed = seed
    search = {"depth": depth, "simulations": simulations, "exact": exact}
    if search := {key: value for key, value in search.items() if value is not None}:
        bot = _with_options(bot, _searching(bot, search), "".join(f"@{k}={v}" for k, v in search.items()), seed)
    if sample:
        bot = _with_options(bot, _sampling(bot), "@sample", seed)
    return bot


def without_options(name: str) -> str:
    return re.sub(rf"(@({'|'.join(_OPTIONS)})(=\w+)?)+$", "", name)


def short_name(bot: Bot | str | os.PathLike[str]) -> str:
    """For files that people share: the name without a command's arguments, or any folder above the current one."""
    if isinstance(bot, Bot):
        name, sources = bot.name, [member.origin.name or member.name for member in bot.with_members()]
    else:
        name = os.fspath(bot).strip()
        sources = [name] if is_command(name) else _members(name)
    for source in sorted(map(without_options, sources), key=len, reverse=True):
        name = name.replace(source, _shortened(source))
    return _TRUST.sub("", name)


def _shortened(source: str) -> str:
    if is_command(source):
        program = re.match(r"""\s*("[^"]*|'[^']*|\S*)""", source.strip().removeprefix(PREFIX))
        return PREFIX + PureWindowsPath(program[1].lstrip("'\"") if program else "").name
    path = PureWindowsPath(source)  # which knows both kinds of slash
    return path.name if path.root or source.startswith("~") or ".." in path.parts else source


def refuse_stored(name: object) -> None:
    """For a name in a file that someone else may have written: opening that must run nothing."""
    refuse_command(name)
    if isinstance(name, str) and _TRUST.search(name):
        raise InputError(
            f"{quoted(name)} comes from a stored file, which cannot grant trust. If you trust it, name it yourself."
        )


def _named(bot: Bot, name: str, seed: int, **origin: Any) -> Bot:
    bot = bot.named(name, seed)
    bot.origin = Origin(name, **origin)
    return bot


def _with_options(plain: Bot, bot: Bot, options: str, seed: int) -> Bot:
    bot = bot.named(plain.name + options, seed)
    bot.origin = plain.origin._replace(name=plain.origin.name and plain.origin.name + options)
    return bot


def _searching(bot: Bot, search: dict[str, Any]) -> Bot:
    bot.check_no_memory("Search")
    if not (isinstance(bot, NetworkBot) and bot.objective):
        raise InputError(f"Search needs a value bot, and {bot.name} has no network that gives values. {HAVE_VALUES}")
    if "depth" in search and "simulations" in search:
        raise InputError("depth is for expectimax and simulations for tree search. Give one of them.")
    kind = next((key for key in ("depth", "simulations") if key in search), None)
    search = (bot.options if kind is None or kind in bot.options else {}) | search
    search.pop("sample", None)
    return (TreeBot if "simulations" in search else ValueBot)(own_network(bot), **search)


def _sampling(bot: Bot) -> PolicyBot:
    bot.check_no_memory("Sampling")
    if not isinstance(bot := bot._snapshot(), PolicyBot):
        raise InputError(
            f"Sampling needs a policy network without search, and {bot.name} is not one. "
            "Give a network that scores the moves, such as a ppo or pqn run."
        )
    bot = bot.named(bot.name)
    bot.sample = True
    return bot


def _from_object(source: Any, show_rules: bool) -> Bot:
    if _is_a(source, "stable_baselines3.common.base_class", "BaseAlgorithm"):
        return pkgutil.resolve_name(_FOLLOW_SB3)(source)
    if hasattr(source, "predict") and not (_is_network(source) and not hasattr(source, "action_space")):
        return PredictingBot(source, show_rules)
    if _is_network(source):
        return pkgutil.resolve_name(_FREEZE)(source)
    if callable(source) and not isinstance(source, type):
        return FunctionBot(source, show_rules)
    raise InputError(f"{quoted(source)} is no bot. Give a name, a file, a Bot, a function, a torch module or a model.")


def _is_network(source: Any) -> bool:
    """A torch module that needs the masks too is a function from observations and masks to actions."""
    return _is_a(source, "torch.nn", "Module") and hasattr(source, "forward") and takes(source.forward, 1)


def _is_a(source: Any, module: str, name: str) -> bool:
    """`isinstance`, without importing anything."""
    return module in sys.modules and isinstance(source, getattr(sys.modules[module], name))


def _from_name(name: str, seed: int, trusted: bool, show_rules: bool) -> Bot:
    if len(name) > _MAX_NAME:
        raise InputError(f"A bot's name has at most {_MAX_NAME:,} characters.")
    name = name.strip()
    if rung := ladder.versioned(name):
        if name.lower() != rung and Path(name, FILE_NAME).exists():
            raise InputError(f"{name!r} is both a rung of the ladder and a run folder here. Write {rung} or ./{name}.")
        return _named(ladder.RUNGS[rung](), rung, seed)
    if (path := _path_in(name)) == name:
        return _from_path(name, seed, trusted)
    if path is None and is_command(name):
        return _named(CommandBot(name), name, seed)
    if path is None and "+" in name:
        _check_team_size(len(members := _members(name)))
        for member in members:
            refuse_command(member)
        team = Team([load_bot(member, trusted=trusted, show_rules=show_rules) for member in members])
        return _named(team, team.name, seed)
    if "@" in name:
        base = path or name.partition("@")[0]
        options = {"trusted": trusted} | dict(map(_option, name[len(base) + 1 :].split("@")))
        return load_bot(base, seed, show_rules=show_rules, **options)
    if is_reference(name):
        refuse_command(found := resolve(name))
        bot = load_bot(found() if isinstance(found, type) and issubclass(found, Bot) else found, show_rules=show_rules)
        return _named(bot, name, seed, reference=name)
    hint = suggestion(name, ladder.RUNGS if "-v" in name.lower() else ladder.LADDER)
    raise InputError(f"Unknown bot {quoted(name)}: no rung of the ladder, file or folder has that name. {hint}")


def _path_in(name: str) -> str | None:
    """The longest existing path that `name` begins with, if only options follow it. A path may hold "+" and "@"."""
    while not (name.strip() and os.path.exists(os.path.expanduser(name.strip()))):  # noqa: PTH110, PTH111 - never raise
        name, at, option = name.rpartition("@")
        if not at or "+" in option:
            return None
    return name


def _members(name: str) -> list[str]:
    """A team's name, cut at each "+" that is no part of an existing path."""
    pieces, members = name.split("+"), []
    while pieces:
        ends = range(min(len(pieces), MAX_MEMBERS), 1, -1)
        end = next((end for end in ends if _path_in("+".join(pieces[:end]))), 1)
        members.append("+".join(pieces[:end]))
        del pieces[:end]
    return members


def _check_team_size(count: int) -> None:
    if not 1 <= count <= MAX_MEMBERS:
        raise InputError(f"A team has 1 to {MAX_MEMBERS} members, not {count}.")


def _from_path(name: str, seed: int, trusted: bool) -> Bot:
    path = Path(name).expanduser()
    file = path / FILE_NAME if path.is_dir() else path
    if not file.exists() and (path / "run.json").exists():
        earlier = " or ".join(map(str, sorted(path.glob("earlier-bot-*.safetensors"))))
        raise InputError(
            f"The run {name} has no {FILE_NAME}: its last bot was not kept. See the cautions in {path / 'run.json'}."
            + (f" To play a bot from earlier in the run, name its file: {earlier}" if earlier else "")
        )
    bot = _named(_from_file(file, trusted), name, seed, file=file)
    if _is_pickled(file):
        bot.origin = bot.origin._replace(name=f"{name}@trusted")
    return bot


def _is_pickled(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def _from_file(path: Path, trusted: bool) -> Bot:
    if path.suffix.lower() == ".onnx":
        from rj_env.bots.onnx_bot import read_onnx  # onnx is slow to import

        return read_onnx(path)
    if _is_pickled(path):
        if not trusted:
            raise InputError(f"{path} holds pickles, which can run code. If you trust it, name it {path}@trusted.")
        return pkgutil.resolve_name(_LOAD_SB3)(path)
    if path.suffix.lower() in _NO_BOT_FILES and path.is_file():
        raise InputError(f"{path} is no bot file. {_NO_BOT_FILES[path.suffix.lower()]}")
    return read_bot(path)


def _option(text: str) -> tuple[str, Any]:
    key, _, value = (part.strip() for part in text.partition("="))
    key = one_of("bot option", key, _OPTIONS)
    if key not in ("sample", "trusted"):
        return key, int(value) if value.isdecimal() and len(value) < 9 else value
    return key, one_of(f"value for {key}", value or "true", ("true", "false")) == "true"
