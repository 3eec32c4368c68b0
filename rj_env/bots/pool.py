"""A mixture of bots: the opponents of a self-play run, or one side of a match."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rj_env.bots import bot_file
from rj_env.bots.bot import Bot, Chances, ExportSpec, Scores
from rj_env.bots.loading import BotLike, load_bot
from rj_env.bots.network_bot import NetworkBot
from rj_env.errors import InputError, one_or_many, real_number, whole_number
from rj_env.game.arrays import Flags
from rj_env.game.rules import PositionArray
from rj_env.units import WIN
from rj_env.upgrade.bot_files import upgrade_member

MAX_SIZE = 100
MAX_WEIGHT = 1e12
_MOST_NAMED = 4  # members in a pool's name
_ROLES = ("fixed", "past", "newest")
_MEMORY = 500  # about how many recent games a member's record reflects


@dataclass(eq=False)
class Member:
    bot: Bot
    wins: float = 0.5  # its share of recent games against the learner, a draw counting half
    weight: float = 1  # of a fixed opponent

    def record(self, learner_margins: NDArray[np.integer]) -> None:
        share = float(np.mean(1 - WIN.at_end(learner_margins))) / 2
        self.wins = share + (self.wins - share) * (1 - 1 / _MEMORY) ** len(learner_margins)


class Pool(Bot):
    """A mixture of bots. As an environment's `opponent`, each game draws one member and keeps it to the end. As a bot
    in a match, each pair of games does.

    `fixed` is a list of bots, which may have `weights`, or a dict from bots to weights. Only their ratios count.

    The newest self plays the share `newest` of the games. The rest go to the `fixed` opponents and the last `size`
    past selves, in proportion to their weight times their share of wins against the learner to the power `focus`:
    0 ignores the results, and 2 favours those that the learner still loses to. A past self has the mean of the
    weights that are above 0.

    Weights are from 0 to 10¹², and one is above 0. An environment's `opponent_index` tells which of the `members` each
    game is against, or -1 for one that has left the pool since. Where a game restarts in the step that ends it, read
    the index before that step.
    """

    _name: str | None = None

    def __init__(
        self,
        fixed: Iterable[BotLike] | Mapping[BotLike, float] = (),
        *,
        weights: Iterable[float] | None = None,
        size: int = 8,
        newest: float = 0.5,
        focus: float = 0,
    ) -> None:
        self.size = whole_number("The pool's size", size, 0, MAX_SIZE)
        self.newest = real_number("The pool's newest", newest, 0, 1)
        self.focus = real_number("The pool's focus", focus, 0, 10)
        if isinstance(fixed, Mapping):
            if weights is not None:
                raise InputError("Give a pool its weights once: in a dict of bots, or as weights beside a list.")
            weights, fixed = list(fixed.values()), list(fixed)
        if len(sources := one_or_many(fixed)) > MAX_SIZE:
            raise InputError(f"A pool holds at most {MAX_SIZE} fixed opponents, not {len(sources)}.")
        bots = [_member_bot(source) for source in sources]
        checked = checked_weights([1] * len(bots) if weights is None else weights, [bot.name for bot in bots])
        self.fixed = [Member(bot, weight=weight) for bot, weight in zip(bots, checked, strict=True)]
        self.past: list[Member] = []
        self.latest: Member | None = None

    @property
    def name(self) -> str:
        """Such as "pool(greedy-v1 25%, club-v1 75%)", unless it was given one."""
        playing = [member for member in self.fixed if member.weight]
        total = sum(member.weight for member in playing)
        parts = [f"{member.bot.name} {100 * member.weight / total:.3g}%" for member in playing]
        parts = parts if len(parts) <= _MOST_NAMED else [f"{len(parts)} bots"]
        return self._name or f"pool({', '.join(parts + ['selves'] * bool(self.latest))})"

    @name.setter
    def name(self, name: str) -> None:
        self._name = name

    @property
    def _members(self) -> list[Bot]:  # type: ignore[override]
        return [member.bot for member in self.members]

    def export_spec(self) -> ExportSpec:
        raise InputError("It is a pool, which draws a member for each game. Export its members one by one.")

    def scores(self, positions: PositionArray) -> Scores:
        raise InputError(
            f"{self.name} is a pool, which draws a member for a whole game, so it has no move for a lone position. "
            "Use one of its members, or a Team, whose members vote on each move."
        )

    def add(self, bot: BotLike, *, keep: bool = True) -> None:
        """Make `bot` the newest self. With `keep`, it also joins the past selves, and the oldest may leave.

        A torch module or an SB3 model is copied. A function or a `Bot` of your own must hold weights that stay put.
        """
        self.latest = Member(_member_bot(bot)._snapshot())
        if keep and self.size:
            self.past = [*self.past, Member(self.latest.bot)][-self.size :]

    def chances(self) -> dict[Member, float]:
        """Each member's chance of playing the next game."""
        mean = float(np.mean([member.weight for member in self.fixed if member.weight] or 1))
        priors = {member: member.weight / mean for member in self.fixed} | dict.fromkeys(self.past, 1)
        weights = {member: prior * max(member.wins, 0.01) ** self.focus for member, prior in priors.items()}
        if not (weights or self.latest):
            raise InputError("The pool is empty. Give it a fixed opponent, or add a bot before the first reset.")
        newest = 0 if not self.latest else self.newest if weights else 1
        total = sum(weights.values())
        chances = {member: (1 - newest) * weight / total for member, weight in weights.items()}
        return chances | ({self.latest: newest} if self.latest else {})

    @property
    def members(self) -> list[Member]:
        """The fixed opponents, the past selves, and the newest self."""
        return [*self.fixed, *self.past, *([self.latest] if self.latest else [])]

    def state(self) -> dict[str, Any]:
        """The members' records and weights and the selves' networks, as dicts and lists of arrays and numbers."""
        fixed = [{"role": "fixed", "wins": member.wins, "weight": member.weight, "bot": None} for member in self.fixed]
        selves = [
            {"role": "newest" if member is self.latest else "past"} | self.member_state(member)
            for member in self.members[len(fixed) :]
        ]
        return {"members": fixed + selves}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Go on from the `state` of a pool that had the same fixed opponents."""
        fixed, past, newest = ([m for m in state["members"] if m["role"] == role] for role in _ROLES)
        if len(fixed) != len(self.fixed):
            raise InputError(f"The saved pool had {len(fixed)} fixed opponents, and this one has {len(self.fixed)}.")
        selves = [self.restored_member(saved) for saved in past + newest]
        self.fixed = [
            replace(member, wins=saved["wins"], weight=upgrade_member(saved, member.weight)["weight"])
            for member, saved in zip(self.fixed, fixed, strict=True)
        ]
        self.past, self.latest = selves[: len(past)], selves[-1] if newest else None

    def member_state(self, member: Member) -> dict[str, Any]:
        """One self, as a bot file and the way it is played."""
        content = np.frombuffer(bot_file.to_bytes(member.bot), np.uint8)
        assert isinstance(member.bot, NetworkBot)
        return {"wins": member.wins, "bot": content, "options": member.bot.options}

    def restored_member(self, saved: Mapping[str, Any]) -> Member:
        bot = bot_file.from_bytes(np.asarray(saved["bot"]).tobytes())
        return Member(load_bot(bot, **upgrade_member(saved)["options"]), saved["wins"])


def checked_weights(weights: object, names: list[str]) -> list[float]:
    """A weight for each of the bots with these names."""
    if isinstance(weights, Mapping) or len(given := one_or_many(weights)) != len(names):
        raise InputError(f"The weights must be a list with a number for each of the {len(names)} bots, in their order.")
    checked = [
        real_number(f"The weight of {name}", each, 0, MAX_WEIGHT) for name, each in zip(names, given, strict=True)
    ]
    if checked and not any(checked):
        raise InputError("The weights are all 0, so no bot would play. Make at least one of them positive.")
    return checked


def mixture(bot: Bot) -> list[tuple[Bot, float]]:
    """Those who may play a game for `bot`, each with its chance: the members of a pool, or else the bot itself."""
    if not isinstance(bot, Pool):
        return [(bot, 1)]
    return [(member.bot, chance) for member, chance in bot.chances().items() if chance]


def drawn(bot: Bot, draws: Chances) -> list[tuple[Bot, Flags]]:
    """Each of the `mixture`, and which of the `draws`, [n] in [0, 1), fall to it."""
    bots, chances = zip(*mixture(bot), strict=True)
    which = np.searchsorted(np.cumsum(chances[:-1]), draws, side="right")
    return [(each, which == index) for index, each in enumerate(bots)]


def _member_bot(source: BotLike) -> Bot:
    if isinstance(bot := load_bot(source), Pool):
        raise InputError(f"A pool cannot be a member of a pool. List the members of {bot.name}, with their weights.")
    bot.check_no_memory("A pool")
    return bot
