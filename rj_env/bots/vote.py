"""How several bots that play one side decide."""

from collections.abc import Sequence

import numpy as np

from rj_env.bots.bot import Bot, Chances, ExportSpec, Scores, evenly
from rj_env.errors import InputError
from rj_env.game import arrays
from rj_env.game.rules import PositionArray


class Vote(Bot):
    """Plays the move with the most votes. A member that plays at random splits its vote by its chances.

    A tie goes to the earliest member that prefers one of the tied moves, and is otherwise drawn at random.
    """

    def __init__(self, members: Sequence[Bot]) -> None:
        for member in members:
            member.check_no_memory("A team")
        self.members = self._members = list(members)
        self.name = "+".join(member.name for member in self.members)

    def scores(self, positions: PositionArray) -> Scores:
        votes = sum(member.checked_probabilities(positions) for member in self.members)
        return np.where(arrays.masks(positions), votes, -np.inf)

    def probabilities(self, positions: PositionArray) -> Chances:
        ballots = [member.checked_probabilities(positions) for member in self.members]
        leading = arrays.masks(positions)
        for votes in (sum(ballots), *ballots):
            counted = np.where(leading, votes, -1)
            leading = counted >= counted.max(axis=1, keepdims=True) - 1e-9
        return evenly(leading)

    def export_spec(self) -> ExportSpec:
        raise InputError("It is a team. Export each member, and count their votes.")
