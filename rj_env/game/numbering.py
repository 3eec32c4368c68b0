"""Gives each different position a number, through a hash table."""

import numpy as np

from rj_env.compiled.jit import compiled
from rj_env.game.arrays import Ints
from rj_env.game.rules import SIZE, PositionArray

_WORDS = SIZE // 8
_ODD = 0x2545F4914F6CDD1D


class Numbering:
    """Positions in the order in which they were first added."""

    def __init__(self) -> None:
        self._rows = np.empty((0, _WORDS), np.int64)
        self._slots = np.full(1, -1)
        self._count = 0

    @property
    def positions(self) -> PositionArray:
        return self._rows[: self._count].view(np.int8)

    def add(self, positions: PositionArray) -> Ints:
        """The number of each position; one not seen yet gets the next."""
        if self._count + len(positions) > len(self._rows):
            known, room = self.positions, 1 << (self._count + len(positions)).bit_length()
            self._rows, self._slots, self._count = np.empty((room, _WORDS), np.int64), np.full(2 * room, -1), 0
            self._look_up(known, adding=True)
        return self._look_up(positions, adding=True)

    def find(self, positions: PositionArray) -> Ints:
        """The number of each position, or -1."""
        return self._look_up(positions, adding=False)

    def _look_up(self, positions: PositionArray, adding: bool) -> Ints:
        words = np.require(positions, requirements=["C", "W"]).view(np.int64)
        numbers = np.empty(len(positions), np.int64)
        self._count = _look_up(self._rows, self._slots, self._count, words, adding, numbers)
        return numbers


@compiled
def _look_up(rows: Ints, slots: Ints, count: int, words: Ints, adding: bool, numbers: Ints) -> int:
    for index in range(len(words)):
        slot = 0
        for word in range(_WORDS):
            slot = (slot ^ words[index, word]) * _ODD
            slot ^= slot >> 32
        while True:
            slot = (slot + 1) & (len(slots) - 1)
            number, different = slots[slot], 0
            if number < 0:
                break
            for word in range(_WORDS):
                different |= rows[number, word] ^ words[index, word]
            if not different:
                break
        if number < 0 and adding:
            number = slots[slot] = count
            for word in range(_WORDS):
                rows[count, word] = words[index, word]
            count += 1
        numbers[index] = number
    return count
