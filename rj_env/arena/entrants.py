"""The bots of a tournament: their distinct names, the anchor among them, and whether one has played before."""

import hashlib
import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from rj_env.bots import Bot, BotLike, load_bot
from rj_env.bots.names import short_name
from rj_env.bots.network_bot import NetworkBot
from rj_env.bots.pool import mixture
from rj_env.errors import InputError
from rj_env.game import arrays
from rj_env.game.rules import PositionArray

MAX_BOTS = 64
_PROBED_GAMES = 16


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """Tells a bot from another of the same name, and from itself after more training."""

    name: str
    digest: str  # of its `answers`, and of what it was loaded from
    answers: str  # a digest of its scores and chances in some positions
    code: object  # Python code may differ in rare positions alone, so it must also be the very same object

    @classmethod
    def of(cls, source: BotLike, bot: Bot, positions: PositionArray) -> "Fingerprint":
        members = [(each, chance) for member, chance in mixture(bot) for each in member.with_members()]
        digest, answers = hashlib.sha256(), hashlib.sha256()
        for member, chance in members:
            digest.update(repr((chance, member.origin.name, getattr(member, "options", None))).encode())
            digest.update(answered := _answers(member, positions).tobytes())
            answers.update(repr(float(chance)).encode() + answered)
        is_code = not all(member.origin.name or isinstance(member, NetworkBot) for member, _ in members)
        return cls(bot.name, digest.hexdigest(), answers.hexdigest(), source if is_code else None)

    @property
    def key(self) -> tuple[str, str, int]:
        return self.name, self.digest, id(self.code)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy leaves the code behind, and is then no bot's."""
        return Fingerprint, (self.name, self.digest, self.answers, None if self.code is None else object())


def entrants(
    sources: list[BotLike], bots: list[Bot], anchor: BotLike | None, positions: PositionArray
) -> tuple[list[Bot], list[Fingerprint], int | None]:
    """The loaded `bots` and any anchor, under distinct short names; their fingerprints; and which is the anchor."""
    anchored = None
    if anchor is not None:
        reference = load_bot(anchor)
        if isinstance(anchor, str | os.PathLike):
            is_anchor = [bot.name == reference.name for bot in bots]
        else:  # two functions or models often share a name
            is_anchor = [source is anchor for source in sources]
        if (anchored := [*is_anchor, True].index(True)) == len(bots):
            sources, bots = [*sources, anchor], [*bots, reference]
    if not 2 <= len(bots) <= MAX_BOTS:
        raise InputError(f"A tournament has 2 to {MAX_BOTS} bots, any anchor included, not {len(bots)}.")
    fingerprints = [Fingerprint.of(*each, positions) for each in zip(sources, bots, strict=True)]
    names: list[str] = []
    for short in map(short_name, bots):
        numbered = (f"{short} ({number})" for number in range(2, MAX_BOTS + 1))
        names.append(next(name for name in (short, *numbered) if name not in names))
    players = [bot if bot.name == name else bot.named(name) for bot, name in zip(bots, names, strict=True)]
    return players, fingerprints, anchored


def _answers(bot: Bot, positions: PositionArray) -> np.ndarray:
    """A bot with a memory has only its moves to show, so it meets the positions as the games of a series."""
    if not bot.has_memory:
        return np.asarray([bot.scores(positions), bot.checked_probabilities(positions)])
    memory, rows, moves = bot.new_memory(len(positions)), np.arange(len(positions)), []
    for game in range(_PROBED_GAMES):
        moves.append(memory.act(rows, met := np.roll(positions, game, axis=0)))
        memory.end_game(rows, arrays.margins(met), np.zeros(len(rows), bool))
    return np.array(moves)
