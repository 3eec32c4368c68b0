"""Chicago: a round for each sum of two dice, which scores for those who throw it. The highest total wins."""

from collections.abc import Sequence

import numpy as np

from rj_env.chance_games.probability import shared_lead, sum_of_dice
from rj_env.chance_games.table import ChanceGame, Odds

TARGETS = range(2, 13)


class Chicago(ChanceGame):
    """Players who tie for the highest total share the win."""

    name = "chicago"
    usual_dice = 2
    top_score = sum(TARGETS)

    def _deal(self) -> None:
        super()._deal()
        self.target = TARGETS[0]

    @property
    def stage(self) -> float:
        return self.target / TARGETS[-1]

    def _play(self, faces: Sequence[int]) -> str:
        target = self.target
        hit = sum(faces) == target
        if hit:
            self.scores[self.thrower] += target
        self._pass_dice()
        if self.thrower == self.starter:
            if target == TARGETS[-1]:
                self._finish(self._seats_with(max(self.scores)))
            else:
                self.target += 1
        return f"{'hits' if hit else 'misses'} the target of {target}"

    def odds(self) -> Odds:
        hits, totals = sum_of_dice(self.all_dice), np.ones(1)
        for target in TARGETS:
            scored = np.zeros(target + 1)
            scored[[0, target]] = 1 - hits[target], hits[target]
            totals = np.convolve(totals, scored)
        # Every seat has the same throws, and the whole stake is always paid.
        return Odds((1 / self.players,) * self.players, shared_lead(totals, self.players))
