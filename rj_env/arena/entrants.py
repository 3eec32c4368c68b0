"""The bots of a tournament: their distinct names, the anchor among them, and whether one has played before."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rj_env.bots import Bot, BotLike, load_bot
from rj_env.bots.network_bot import NetworkBot
from rj_env.bots.pool import mixture
from rj_env.errors import InputError, one_or_many
from rj_env.game.rules import PositionArray

MAX_BOTS = 64


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """Tells a bot from another of the same name, and from itself after more training."""

    name: str
    digest: str  # of its scores and chances in some positions
    code: object  # Python code may differ in rare positions alone, so it must also be the very same object

    @classmethod
    def of(cls, source: BotLike, bot: Bot, positions: PositionArray) -> "Fingerprint":
        members = [(each, chance) for member, chance in mixture(bot) for each in member.with_members()]
        digest = hashlib.sha256()
        for member, chance in members:
            digest.update(repr((chance, member.origin.name, getattr(member, "options", None))).encode())
            digest.update(np.asarray([member.scores(positions), member.checked_probabilities(positions)]).tobytes())
        is_code = not all(member.origin.name or isinstance(member, NetworkBot) for member, _ in members)
        return cls(bot.name, digest.hexdigest(), source if is_code else None)

    @property
    def key(self) -> tuple[str, str, int]:
        return self.name, self.digest, id(self.code)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy leaves the code behind, and is then no bot's."""
        return Fingerprint, (self.name, self.digest, None if self.code is None else object())


def entrants(
    bots: Iterable[BotLike], anchor: BotLike | None, positions: PositionArray
) -> tuple[list[Bot], list[Fingerprint], int, int | None]:
    """The players under distinct names; their fingerprints; how many were given; and which is the anchor."""
    if isinstance(bots, Mapping):
        raise InputError("A tournament takes a list of bots. To name one, give load_bot(bot).named(name).")
    sources = one_or_many(bots)
    given, players, anchored = len(sources), [load_bot(source) for source in sources], None
    if anchor is not None:
        reference = load_bot(anchor)
        if isinstance(anchor, str | os.PathLike):
            is_anchor = [player.name == reference.name for player in players]
        else:  # two functions or models often share a name
            is_anchor = [source is anchor for source in sources]
        if (anchored := [*is_anchor, True].index(True)) == given:
            sources, players = [*sources, anchor], [*players, reference]
    if not (given and 2 <= len(players) <= MAX_BOTS):
        raise InputError(f"A tournament has 2 to {MAX_BOTS} bots, any anchor included, not {len(players)}.")
    fingerprints = [Fingerprint.of(*each, positions) for each in zip(sources, players, strict=True)]
    names: list[str] = []
    for index, player in enumerate(players):
        numbered = (f"{player.name} ({number})" for number in range(2, MAX_BOTS + 1))
        names.append(next(name for name in (player.name, *numbered) if name not in names))
        if names[-1] != player.name:
            players[index] = player.named(names[-1])
    return players, fingerprints, given, anchored
