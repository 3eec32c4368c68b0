"""Help a neighbor: each die makes its face's owner pay a chip. The first with no chips takes the pot."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from math import factorial

import numpy as np

from rj_env.chance_games.probability import throws
from rj_env.chance_games.table import ChanceGame, Odds

CHIPS = 10


class HelpANeighbor(ChanceGame):
    """A player's score is the chips still held. Players who run out on the same throw share the pot."""

    name = "help-a-neighbor"
    player_range = (2, 6)
    usual_dice = 3
    top_score = CHIPS
    has_series = True

    def _deal(self) -> None:
        super()._deal()
        self.scores = [CHIPS] * self.players

    def _payers(self, faces: Sequence[int]) -> list[int]:
        """The seat that owns each face, leaving out idle faces. The starter owns face 1."""
        places = [(face - 1) // (6 // self.players) for face in faces]
        return [(self.starter + place) % self.players for place in places if place < self.players]

    def _play(self, faces: Sequence[int]) -> str:
        for seat in self._payers(faces):
            if self.scores[seat]:
                self.scores[seat] -= 1
        pot = CHIPS * self.players - sum(self.scores)
        if 0 in self.scores:
            self._finish(self._seats_with(0))
        else:
            self._pass_dice()
        return f"the pot holds {pot}"

    def odds(self) -> Odds:
        # Every seat owns as many faces as another, and who throws makes no difference.
        return Odds((self.series / self.players,) * self.players, 1 - (1 - self._shared_pot()) ** self.series)

    def _shared_pot(self) -> float:
        """The chance that one game's pot is shared, without going through all 10 ** players holdings of chips.

        If nobody ever ran out, a pot of m chips would split among the seats as a multinomial. So the chance that each
        seat's part lies in a given range is m! times the coefficient of x ** m in a product of one polynomial a seat.
        """
        bills: dict[tuple[int, ...], float] = defaultdict(float)  # What a throw costs each seat, in ascending order.
        for faces, chance in throws(self.all_dice):
            payers = self._payers(faces)
            bills[tuple(sorted(payers.count(seat) for seat in range(self.players)))] += chance

        pots = (CHIPS - 1) * self.players + 1
        grows = np.zeros((pots, pots))
        for bill, chance in bills.items():
            grows += chance * np.eye(pots, k=sum(bill))
        throws_at_pot = np.linalg.inv(np.eye(pots) - grows)[0]
        weights = throws_at_pot * [float(factorial(pot)) for pot in range(pots)]

        paid = np.arange(CHIPS)
        terms = np.array([1 / (self.players**chips * factorial(chips)) for chips in range(CHIPS)])
        shared = 0.0
        for bill, chance in bills.items():
            for runs_out in itertools.product((False, True), repeat=self.players):
                if sum(runs_out) > 1:
                    seats = [terms * ((paid + cost >= CHIPS) == out) for cost, out in zip(bill, runs_out, strict=True)]
                    shared += chance * float(reduce(np.convolve, seats) @ weights)
        return shared
