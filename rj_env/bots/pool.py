"""The opponents of a self-play run."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rj_env.bots import bot_file
from rj_env.bots.bot import Bot
from rj_env.bots.loading import BotLike, load_bot
from rj_env.bots.network_bot import NetworkBot
from rj_env.errors import InputError, one_or_many, real_number, whole_number

MAX_SIZE = 100
_ROLES = ("fixed", "past", "newest")
_MEMORY = 500  # about how many recent games a member's record reflects


@dataclass(eq=False)
class Member:
    bot: Bot
    wins: float = 0.5  # its share of recent games against the learner, a draw counting half

    def record(self, learner_margins: NDArray[np.integer]) -> None:
        share = float(np.mean(1 - np.sign(learner_margins))) / 2
        self.wins = share + (self.wins - share) * (1 - 1 / _MEMORY) ** len(learner_margins)


class Pool:
    """A mix of opponents. Pass it as an environment's `opponent`: each game draws one member and keeps it to the end.

    The newest self plays the share `newest` of the games. The rest go to the `fixed` opponents and the last `size`
    past selves, in proportion to their share of wins against the learner to the power `focus`: 0 treats all alike,
    and 2 favours those that the learner still loses to.
    """

    def __init__(self, fixed: Iterable[BotLike] = (), *, size: int = 8, newest: float = 0.5, focus: float = 0) -> None:
        self.size = whole_number("The pool's size", size, 0, MAX_SIZE)
        self.newest = real_number("The pool's newest", newest, 0, 1)
        self.focus = real_number("The pool's focus", focus, 0, 10)
        self.fixed = [Member(load_bot(bot)) for bot in one_or_many(fixed)]
        self.past: list[Member] = []
        self.latest: Member | None = None
        if len(self.fixed) > MAX_SIZE:
            raise InputError(f"A pool holds at most {MAX_SIZE} fixed opponents, not {len(self.fixed)}.")

    def add(self, bot: BotLike, *, keep: bool = True) -> None:
        """Make `bot` the newest self. With `keep`, it also joins the past selves, and the oldest may leave.

        A torch module or an SB3 model is copied. A function or a `Bot` of your own must hold weights that stay put.
        """
        self.latest = Member(load_bot(bot)._snapshot())
        if keep and self.size:
            self.past = [*self.past, Member(self.latest.bot)][-self.size :]

    def chances(self) -> dict[Member, float]:
        """Each member's chance of playing the next game."""
        weights = {member: max(member.wins, 0.01) ** self.focus for member in self.fixed + self.past}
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
        """The records of all members and the networks of the selves, as dicts and lists of arrays and numbers."""
        fixed = [{"role": "fixed", "wins": member.wins, "bot": None} for member in self.fixed]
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
        self.fixed = [Member(member.bot, saved["wins"]) for member, saved in zip(self.fixed, fixed, strict=True)]
        self.past, self.latest = selves[: len(past)], selves[-1] if newest else None

    def member_state(self, member: Member) -> dict[str, Any]:
        """One self, as a bot file and the way it is played."""
        content = np.frombuffer(bot_file.to_bytes(member.bot), np.uint8)
        assert isinstance(member.bot, NetworkBot)
        return {"wins": member.wins, "bot": content, "options": member.bot.options}

    def restored_member(self, saved: Mapping[str, Any]) -> Member:
        bot = bot_file.from_bytes(np.asarray(saved["bot"]).tobytes())
        return Member(load_bot(bot, **saved.get("options", {})), saved["wins"])
