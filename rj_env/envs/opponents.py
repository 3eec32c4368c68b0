"""A bot or a pool as the learner's opponent, in every game of a batch."""

import warnings
from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rj_env.bots import Bot, BotLike, Pool, load_bot
from rj_env.bots.ladder import GreedyBot, RandomBot
from rj_env.bots.learned import unmet, unmet_note
from rj_env.bots.pool import Member
from rj_env.engine import stepping
from rj_env.engine.batch import Batch
from rj_env.engine.saving import BatchState, refusal
from rj_env.errors import RunWarning, whole_number
from rj_env.game.arrays import Ints
from rj_env.game.dice import DiceLike
from rj_env.game.families import Family
from rj_env.game.rules import PositionArray

_COMPILED: dict[type[Bot], int] = {RandomBot: stepping.RANDOM, GreedyBot: stepping.GREEDY}
_moves: Counter[str] = Counter()


def opponents_moves() -> Counter[str]:
    """By name, how many moves each bot has played as an opponent in this process, alone or as part of another.

    `random` and `greedy` may be missing, since they can play in compiled code.
    """
    return _moves.copy()


class Opponents:
    """Gives each opponent a number. A series keeps its number to the end, so opponents change between episodes only."""

    def __init__(self, opponent: BotLike | Pool) -> None:
        self.members: dict[int, Member] = {}  # those that are drawn from, and those that still finish a series
        self.next_number = 0
        self._drawn_from: list[int] = []
        self._rules: list[Family] = []
        self._checked: set[int] = set()  # the members that were asked whether they have met those
        self._warned_of: set[str] = set()
        self.set(opponent)

    def set(self, opponent: BotLike | Pool) -> None:
        bot = load_bot(opponent)
        bot.check_no_memory("Being an environment's opponent")
        self._adaptive = isinstance(bot, Pool)
        self.pool = bot if isinstance(bot, Pool) else Pool([bot])
        self.changed = True

    def get(self) -> Bot | Pool:
        """The pool that was set, or else the bot."""
        return self.pool if self._adaptive else self.pool.fixed[0].bot

    def close(self) -> None:
        for bot in (self.pool, *(member.bot for member in self.members.values())):
            bot.close()

    def indices(self, games: stepping.Records) -> Ints:
        """Where each game's opponent stands in `pool.members`, [n]; −1 if it has left the pool since the game began."""
        members, indices = self.pool.members, np.full(len(games), -1)
        for number in np.unique(games["opponent"]).tolist():
            if seated := self.members.get(number):  # once it is replaced, the newest self may go on as a past one
                found = [member is seated for member in members] + [member.bot is seated.bot for member in members]
            else:
                found = [_COMPILED.get(type(member.bot)) == number for member in members]
            if any(found):
                indices[games["opponent"] == number] = found.index(True) % len(members)
        return indices

    @property
    def in_compiled_code(self) -> bool:
        return not (self.changed or self.members)

    def chances(self) -> tuple[list[int], list[float]] | None:
        if not self.changed:
            return None
        chances = self.pool.chances()
        self.changed = self._adaptive  # its owner may add to a pool at any time
        self._drawn_from = [self._number(member) for member in chances]
        return self._drawn_from, list(chances.values())

    def expect(self, rules: list[Family]) -> None:
        if rules != self._rules:
            self._rules, self._checked = rules, set()

    def answer(self, numbers: NDArray[np.int32], positions: PositionArray, draws: NDArray[np.float64]) -> Ints:
        actions = np.empty(len(numbers), np.int64)
        for number in np.unique(numbers).tolist():
            games = np.flatnonzero(numbers == number)
            bot = self.members[number].bot
            if number not in self._checked:
                self._checked.add(number)
                self._warn_of_unmet_rules(bot)
            actions[games] = bot.act(positions[games], draws[games])
            _moves.update({each.origin.name or each.name: len(games) for each in bot.with_members()})
        return actions

    def record(self, games: stepping.Records, results: stepping.Results) -> None:
        if not self.members:
            return
        if self._adaptive:
            ended = np.flatnonzero(results[stepping.ENDING])
            numbers, margins = games["final_opponent"][ended], results[stepping.MARGIN, ended]
            for number in self.members.keys() & set(numbers.tolist()):
                self.members[number].record(margins[numbers == number])
        for number in self.members.keys() - set(self._drawn_from):
            if number not in games["opponent"]:
                del self.members[number]
                self._checked.discard(number)

    def state(self) -> BatchState:
        """The pool's state, and then the members that have left it but still finish a game, each with its number."""
        state, pooled = self.pool.state(), self.pool.members
        numbers = {member: number for number, member in self.members.items()}
        leaving = [member for member in numbers if member not in pooled]
        saved = state["members"] + [self.pool.member_state(member) | {"role": "leaving"} for member in leaving]
        members = [each | {"number": numbers.get(member)} for each, member in zip(saved, pooled + leaving, strict=True)]
        return state | {"members": members, "next_number": self.next_number}

    def restore(self, state: BatchState, playing: Collection[int]) -> None:
        try:
            pooled = [each for each in state["members"] if each["role"] != "leaving"]
            leaving = [each for each in state["members"] if each["role"] == "leaving"]
            next_number = whole_number("next_number", state["next_number"], 0, 2**31 - 1)
            numbers = [each["number"] for each in pooled + leaving]
            seated = {whole_number("number", number, 0, next_number - 1) for number in numbers if number is not None}
        except (KeyError, TypeError):
            raise refusal("it holds no opponents") from None
        if not {*playing} <= {*seated, *_COMPILED.values()}:
            raise refusal("a game's opponent is missing")
        if not self._adaptive and [each["role"] for each in pooled] != ["fixed"]:
            raise refusal("its opponent was a Pool")
        left = [self.pool.restored_member(each) for each in leaving]
        self.pool.restore({**state, "members": pooled})
        members = zip(numbers, self.pool.members + left, strict=True)
        self.members = {int(number): member for number, member in members if number is not None}
        self.next_number, self.changed, self._checked = next_number, True, set()

    def _number(self, member: Member) -> int:
        if not self._adaptive and type(member.bot) in _COMPILED:
            return _COMPILED[type(member.bot)]
        for number, seated in self.members.items():
            if seated is member:
                return number
        self.members[self.next_number] = member
        self.next_number += 1
        return self.next_number - 1

    def _warn_of_unmet_rules(self, bot: Bot) -> None:
        if names := {name for family in self._rules for name in unmet([bot], family)} - self._warned_of:
            self._warned_of |= names
            warnings.warn(unmet_note(names), RunWarning, stacklevel=1)


class WithOpponent:
    """The methods of every environment whose `_batch` plays against `_opponents`."""

    _batch: Batch
    _opponents: Opponents

    @property
    def dice(self) -> DiceLike:
        """The dice that the environment was made with."""
        return self._batch.dice.written

    @property
    def rules(self) -> str | None:
        """The rules that it was made with, as text; None for the published ones."""
        return self._batch.family.written

    def get_opponent(self) -> Bot | Pool:
        """Whom new episodes are played against: the pool that was given, or else the bot."""
        return self._opponents.get()

    def set_opponent(self, opponent: BotLike | Pool) -> None:
        """Play against `opponent` in every episode that starts from now on."""
        self._opponents.set(opponent)

    @property
    def opponent_index(self) -> Any:
        """Which of the pool's `members` each game is against, [n]; −1 if that one has left it. 0 for a lone bot."""
        self._batch.check_ready()
        return self._opponents.indices(self._batch.games)
