"""Clockwise: throw 1 to 12 in order, one throw a turn. The first to 12 wins."""

from collections.abc import Sequence

import numpy as np

from rj_env.chance_games.probability import race, throws
from rj_env.chance_games.table import ChanceGame, Odds

HOME = 12


def steps(faces: Sequence[int], needed: int) -> int:
    """How many numbers a throw makes for a player whose next number is `needed`."""
    if needed in faces:
        return 2 if needed + 1 in faces else 1
    return 1 if sum(faces) == needed else 0


class Clockwise(ChanceGame):
    """A player's score is the last number made."""

    name = "clockwise"
    player_range = (3, 4)
    usual_dice = 2
    top_score = HOME

    def _play(self, faces: Sequence[int]) -> str:
        needed = self.scores[self.thrower] + 1
        made = steps(faces, needed)
        self.scores[self.thrower] += made
        if self.scores[self.thrower] == HOME:
            self._finish([self.thrower])
        else:
            self._pass_dice()
        if made == 2:
            return f"makes {needed} and {needed + 1}"
        return f"makes {needed}" if made else f"still needs {needed}"

    def odds(self) -> Odds:
        turn = np.zeros((HOME, HOME + 1))
        for score in range(HOME):
            for faces, chance in throws(self.all_dice):
                turn[score, score + steps(faces, score + 1)] += chance
        return Odds(tuple(race(turn[:, :HOME], self.players).tolist()), 0.0)
