"""Bone basketball: a throw each in four periods, scoring the sum. The highest total wins."""

from collections.abc import Sequence

from rj_env.chance_games.probability import shared_lead, sum_of_dice
from rj_env.chance_games.table import ChanceGame, Odds

PERIODS = 4


class BoneBasketball(ChanceGame):
    """A series is one contest, on the total of its matches. Those tied for the lead play extra periods."""

    name = "bone-basketball"
    usual_dice = 8
    dice_range = (2, 10)
    has_series = True
    games = 1

    def _deal(self) -> None:
        super()._deal()
        self.period = 1
        self._periods = PERIODS * self.series
        self._waiting = list(range(1, self.players))

    @property
    def top_score(self) -> int:
        return 6 * self.all_dice * self._periods

    @property
    def stage(self) -> float:
        return min(1.0, self.period / (self._periods + 1))

    def _play(self, faces: Sequence[int]) -> str:
        extra = self.period > self._periods
        told = f"scores {sum(faces)} in {'an extra period' if extra else f'period {self.period} of {self._periods}'}"
        self.scores[self.thrower] += sum(faces)
        if not self._waiting:
            playing = self._seats_with(max(self.scores)) if self.period >= self._periods else range(self.players)
            if len(playing) == 1:
                self._finish(playing, extra_periods=extra)
                return told
            self.period += 1
            self._waiting = list(playing)
        self.thrower = self._waiting.pop(0)
        return told

    def odds(self) -> Odds:
        totals = sum_of_dice(self.all_dice * self._periods)
        # Every seat has the same throws, and there is always one winner.
        return Odds((1 / self.players,) * self.players, shared_lead(totals, self.players))
