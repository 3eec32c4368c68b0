"""Buck: reach exactly 15 to get out. The last player left loses."""

from collections.abc import Sequence

import numpy as np

from rj_env.chance_games.probability import race, throws
from rj_env.chance_games.table import ChanceGame, Odds

OUT = 15
SMALL_BUCKS = 5


def points(faces: Sequence[int], buck: int, score: int) -> int:
    """What a throw is worth to a player with `score`, before the rule against passing 15."""
    if len(faces) == 3 and faces[0] == faces[1] == faces[2]:
        return OUT - score if faces[0] == buck else SMALL_BUCKS
    return sum([face == buck for face in faces])


class Buck(ChanceGame):
    """In the variant, a player throws two dice at 13 and one at 14."""

    name = "buck"
    stake = -1
    usual_dice = 3
    top_score = OUT
    has_series = has_variant = True

    def _deal(self) -> None:
        super()._deal()
        self.buck = 0
        self.thrower = (self.starter - 1) % self.players  # The last in turn order rolls the buck.

    def _dice_at(self, score: int) -> int:
        return min(self.all_dice, OUT - score) if self.variant else self.all_dice

    @property
    def dice(self) -> int:
        return self._dice_at(self.scores[self.thrower]) if self.buck else 1

    @property
    def stage(self) -> float:
        return self.buck / 6

    def _play(self, faces: Sequence[int]) -> str:
        if not self.buck:
            self.buck, self.thrower = faces[0], self.starter
            return f"the buck is {self.buck}"
        score = self.scores[self.thrower]
        gain = points(faces, self.buck, score)
        if score + gain > OUT:
            return f"that would pass {OUT}, so it is thrown again"
        self.scores[self.thrower] += gain
        if gain and score + gain < OUT:
            return f"scores {gain} and throws again"
        self._pass_dice()
        while self.scores[self.thrower] == OUT:
            self._pass_dice()
        if self.scores.count(OUT) == self.players - 1:
            self._finish([self.thrower])
        return "out, and safe" if gain else "no buck"

    def odds(self) -> Odds:
        goes_on, stops = np.zeros((OUT, OUT)), np.zeros(OUT)
        for score in range(OUT):
            for faces, chance in throws(self._dice_at(score)):
                reached = score + points(faces, 1, score)  # Any face is as good a buck as another.
                if reached == score:
                    stops[score] += chance
                elif reached != OUT:
                    goes_on[score, reached if reached < OUT else score] += chance
        turn = np.linalg.solve(np.eye(OUT) - goes_on, np.diag(stops))
        loses = race(turn, self.players, last=True)
        losses = np.sum([np.roll(loses, starter) for starter in range(self.series)], axis=0)
        return Odds(tuple((-losses).tolist()), 0.0)
