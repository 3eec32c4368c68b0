"""Past selves must vary their moves. Once the best move of both sides is a roll, games would otherwise never end."""

import numpy as np

from rj_env.bots import Bot, PolicyBot, load_bot
from rj_env.bots.bot import Chances, Scores, evenly
from rj_env.game import arrays
from rj_env.game.rules import PositionArray

EPSILON = 0.05


def varying(bot: Bot, scores_are_logits: bool) -> Bot:
    """A policy draws its moves. The unit of other scores is unknown, so their bot is ε-greedy."""
    return load_bot(bot, sample=True) if scores_are_logits and isinstance(bot, PolicyBot) else _EpsilonGreedy(bot)


class _EpsilonGreedy(Bot):
    def __init__(self, bot: Bot) -> None:
        self.bot, self.name = bot, bot.name

    def scores(self, positions: PositionArray) -> Scores:
        return self.bot.scores(positions)

    def probabilities(self, positions: PositionArray) -> Chances:
        return np.float64(1 - EPSILON) * self.bot.probabilities(positions) + EPSILON * evenly(arrays.masks(positions))
