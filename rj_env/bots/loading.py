"""From whatever names a player to a `Bot`."""

import os
import pkgutil
import sys
from collections.abc import Iterable, Mapping, Set
from pathlib import Path
from typing import Any

import numpy as np

from rj_env.bots import ladder, names
from rj_env.bots.bot import Bot, Chances, ExportSpec, Origin, Scores, evenly
from rj_env.bots.bot_file import FILE_NAME, read_bot
from rj_env.bots.command_bot import CommandBot
from rj_env.bots.expectimax import ValueBot
from rj_env.bots.foreign import FunctionBot, Policy, PredictingBot
from rj_env.bots.network_bot import HAVE_VALUES, NetworkBot, PolicyBot, own_network
from rj_env.bots.tree_bot import TreeBot
from rj_env.errors import InputError, checked_seed, one_or_many, quoted, suggestion
from rj_env.game import arrays
from rj_env.game.arrays import Flags
from rj_env.game.rules import PositionArray
from rj_env.plugins import is_reference, resolve, takes

BotLike = Bot | str | os.PathLike[str] | Policy | Any
"""Whatever `load_bot` takes. `Any` stands for a torch module or an SB3 model."""

_MAX_NAME = 4096
_TIE = 1e-6  # of a vote
_NO_BOT_FILES = {
    ".pt": "For a run's checkpoint, give its folder. For a torch module, see rj_training.networks.freeze.",
    ".py": "Name a function, a torch module or a Bot in it as module:callable.",
}
# What needs torch is left to these. They are imported only for a caller who brings such an object, or trusts a file.
_FREEZE = "rj_training.networks:freeze"
_FOLLOW_SB3 = "rj_training.sb3.models:follow"
_LOAD_SB3 = "rj_training.sb3:as_bot"


class Team(Bot):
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
        if not 1 <= len(sources := one_or_many(members)) <= names.MAX_MEMBERS:
            raise InputError(f"A team has 1 to {names.MAX_MEMBERS} members, not {len(sources)}.")
        bots = [load_bot(source) for source in sources]
        for bot in bots:
            bot.check_no_memory("A team")
        # The order breaks ties, and that of a set changes from process to process.
        self.members = self._members = sorted(bots, key=lambda bot: bot.name) if isinstance(members, Set) else bots
        self.name = "+".join(member.name for member in self.members)

    def scores(self, positions: PositionArray) -> Scores:
        """The votes. A move that loses a tie gets a millionth less, so that the best is one which the team plays."""
        votes, chosen = self._count(positions)
        return np.where(chosen, votes, np.minimum(votes, votes.max(axis=1, keepdims=True) - _TIE))

    def probabilities(self, positions: PositionArray) -> Chances:
        return evenly(self._count(positions)[1])

    def _count(self, positions: PositionArray) -> tuple[Scores, Flags]:
        """Each move's votes, and the moves that are left once the members have broken ties."""
        ballots = [member.checked_probabilities(positions) for member in self.members]
        leading = legal = arrays.masks(positions)
        for votes in (total := sum(ballots), *ballots):
            counted = np.where(leading, votes, -1)
            leading = counted >= counted.max(axis=1, keepdims=True) - 1e-9
        return np.where(legal, total, -np.inf), leading

    def export_spec(self) -> ExportSpec:
        raise InputError("It is a team. Export each member, and count their votes.")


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
    """A bot from a level's name, a bot file, a run folder, an ONNX file, "module:callable", a function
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


def _named(bot: Bot, name: str, seed: int, **origin: Any) -> Bot:
    bot = bot.named(name, seed)
    bot.origin = Origin(name, **origin)
    return bot


def _with_options(bare: Bot, bot: Bot, options: str, seed: int) -> Bot:
    bot = bot.named(bare.name + options, seed)
    bot.origin = bare.origin._replace(name=bare.origin.name and bare.origin.name + options)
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
    if hasattr(source, "predict") and not (is_network(source) and not hasattr(source, "action_space")):
        return PredictingBot(source, show_rules)
    if is_network(source):
        return pkgutil.resolve_name(_FREEZE)(source)
    if callable(source) and not isinstance(source, type):
        return FunctionBot(source, show_rules)
    raise InputError(f"{quoted(source)} is no bot. Give a name, a file, a Bot, a function, a torch module or a model.")


def is_network(source: Any) -> bool:
    """Whether it is for `freeze`. A torch module that needs the masks too is a function that gives actions."""
    is_module = _is_a(source, "torch.nn", "Module") and hasattr(source, "forward")
    return is_module and (takes(source.forward, 1) or hasattr(source, "first_state"))


def _is_a(source: Any, module: str, name: str) -> bool:
    """`isinstance`, without importing anything."""
    return module in sys.modules and isinstance(source, getattr(sys.modules[module], name))


def _from_name(name: str, seed: int, trusted: bool, show_rules: bool) -> Bot:
    if len(name) > _MAX_NAME:
        raise InputError(f"A bot's name has at most {_MAX_NAME:,} characters.")
    name = name.strip()
    if level := ladder.versioned(name):
        if name.lower() != level and Path(name, FILE_NAME).exists():
            raise InputError(
                f"{name!r} is both a level of the ladder and a run folder here. Write {level} or ./{name}."
            )
        return _named(ladder.LEVELS[level](), level, seed)
    if (path := names.path_in(name)) == name:
        return _from_path(name, seed, trusted)
    if path is None and names.is_command(name):
        return _named(CommandBot(name), name, seed)
    if path is None and "+" in name:
        members = names.members_in(name)
        for member in members:
            names.refuse_command(member)
        team = Team([load_bot(member, trusted=trusted, show_rules=show_rules) for member in members])
        return _named(team, team.name, seed)
    if "@" in name:
        base = path or name.partition("@")[0]
        options = {"trusted": trusted} | names.options_in(name[len(base) + 1 :])
        return load_bot(base, seed, show_rules=show_rules, **options)
    if is_reference(name):
        names.refuse_command(found := resolve(name))
        bot = load_bot(found() if isinstance(found, type) and issubclass(found, Bot) else found, show_rules=show_rules)
        return _named(bot, name, seed, reference=name)
    hint = suggestion(name, ladder.LEVELS if "-v" in name.lower() else ladder.LADDER)
    raise InputError(f"Unknown bot {quoted(name)}: no level of the ladder, file or folder has that name. {hint}")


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
