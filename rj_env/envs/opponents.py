"""Seats a bot or a pool opposite the learner, in every game of a batch."""

import numpy as np
from numpy.typing import NDArray

from rj_env.bots import Bot, BotLike, Pool, load_bot
from rj_env.bots.plain import GreedyBot, RandomBot
from rj_env.bots.pool import Member
from rj_env.engine import stepping
from rj_env.engine.batch import Results
from rj_env.game.arrays import Ints
from rj_env.game.rules import Bytes

_COMPILED: dict[type[Bot], int] = {RandomBot: stepping.RANDOM, GreedyBot: stepping.GREEDY}


class Seating:
    """Gives each opponent a number. A game keeps its number to the end, so opponents change between games only."""

    def __init__(self, opponent: BotLike | Pool) -> None:
        self.members: dict[int, Member] = {}  # those in the lineup, and those that still finish a game
        self.next_number = 0
        self._lineup: list[int] = []
        self.set(opponent)

    def set(self, opponent: BotLike | Pool) -> None:
        self._adaptive = isinstance(opponent, Pool)
        self.pool = opponent if isinstance(opponent, Pool) else Pool([load_bot(opponent)])
        self.changed = True

    @property
    def in_compiled_code(self) -> bool:
        return not (self.changed or self.members)

    def lineup(self) -> tuple[list[int], list[float]] | None:
        if not self.changed:
            return None
        chances = self.pool.chances()
        self.changed = self._adaptive  # its owner may add to a pool at any time
        self._lineup = [self._number(member) for member in chances]
        return self._lineup, list(chances.values())

    def answer(self, numbers: NDArray[np.int32], positions: Bytes, draws: NDArray[np.float64]) -> Ints:
        actions = np.empty(len(numbers), np.int64)
        for number in np.unique(numbers).tolist():
            games = np.flatnonzero(numbers == number)
            actions[games] = self.members[number].bot.act(positions[games], draws[games])
        return actions

    def record(self, games: stepping.Records, results: Results) -> None:
        if self._adaptive:
            ended = np.flatnonzero(results[stepping.ENDING])
            numbers, margins = games["final_opponent"][ended], results[stepping.MARGIN, ended]
            for number in self.members.keys() & set(numbers.tolist()):
                self.members[number].record(margins[numbers == number])
        for number in self.members.keys() - set(self._lineup):
            if number not in games["opponent"]:
                del self.members[number]

    def _number(self, member: Member) -> int:
        if not self._adaptive and type(member.bot) in _COMPILED:
            return _COMPILED[type(member.bot)]
        for number, seated in self.members.items():
            if seated is member:
                return number
        self.members[self.next_number] = member
        self.next_number += 1
        return self.next_number - 1
