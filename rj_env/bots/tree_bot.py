"""A bot that plays by tree search, on any network with values or on an evaluator of the user's own."""

from typing import Any, NoReturn

import numpy as np

from rj_env.bots.bot import Scores
from rj_env.bots.expectimax import MAX_EXACT, exact_scores
from rj_env.bots.mcts import Evaluate, checked_evaluator, checked_simulations, evaluated, tree_search
from rj_env.bots.network_bot import HAVE_VALUES, NetworkBot
from rj_env.errors import InputError, whole_number
from rj_env.game import arrays
from rj_env.game.observation import Floats
from rj_env.game.rules import ACTIONS, PositionArray
from rj_env.networks.network import Network, Outputs
from rj_env.units import Unit

_POINTS_A_LOGIT = 0.5  # between the values of moves and their priors


class TreeBot(NetworkBot):
    """Plays the move that a search of so many `simulations` chooses, and exactly with up to `exact` loose dice.

    `evaluate` and `objective` are as for `tree_search`. A network has an objective of its own.

    If a network has no scores, its values one move ahead give the prior, and the best of them is the position's value.
    Up to 512 positions are searched at once, and each simulation asks the evaluator once for all of them.
    """

    looks_ahead = True

    def __init__(
        self, evaluate: Network | Evaluate, simulations: int, exact: int | None = None, *, objective: str = "margin"
    ) -> None:
        self.network = evaluate if isinstance(evaluate, Network) else _OwnEvaluator(evaluate, objective)
        if not self.network.unit:
            raise InputError(f"Tree search needs a network that gives values. {HAVE_VALUES}")
        self.simulations = checked_simulations(simulations)
        self.exact = 0 if exact is None else whole_number("exact", exact, 0, MAX_EXACT)
        self._logit = _POINTS_A_LOGIT * self.network.unit.point

    @property
    def options(self) -> dict[str, Any]:
        return {"simulations": self.simulations, "exact": self.exact or None}

    def scores(self, positions: PositionArray) -> Scores:
        """The chosen move scores its value, and so does any other that was tried, unless that would put it first.

        The moves that were not tried come last, in the order of their priors.
        """
        scores, objective = np.full((len(arrays.checked(positions)), ACTIONS), -np.inf), str(self.objective)
        solved = arrays.loose_dice(positions) <= self.exact
        if solved.any():
            scores[solved] = exact_scores(positions[solved], objective=objective)
        searched = ~solved & ~arrays.is_over(positions)

        found = tree_search(positions[searched], self._evaluate, self.simulations, objective=objective)
        values, chosen = found.move_values.astype(np.float64), found.actions[:, None] == np.arange(ACTIONS)
        tried = values > -np.inf
        values = np.where(chosen, values, np.minimum(values, values[chosen][:, None] - self._logit / 100))
        with np.errstate(divide="ignore"):
            gaps = self._logit * np.log(found.priors)
        scores[searched] = np.where(
            tried, values, values.min(axis=1, keepdims=True, where=tried, initial=np.inf) + gaps
        )
        return scores

    def _evaluate(self, positions: PositionArray) -> tuple[Floats, Floats]:
        if not self.network.gives_scores:  # one move ahead stands in for a policy
            ahead = self.network.move_values(positions)
            return ahead / self._logit, ahead.max(axis=1)
        scores, values = self.network.evaluate(positions)
        assert scores is not None and values is not None
        return scores, values


class _OwnEvaluator(Network):
    """A function in the place of weights."""

    unit: Unit

    def __init__(self, evaluate: Evaluate, objective: str) -> None:
        self._evaluate, self.unit = checked_evaluator(evaluate), Unit.of(objective)

    def evaluate(self, positions: PositionArray) -> Outputs:
        margins, live = arrays.margins(positions), ~arrays.is_over(positions)
        scores = np.zeros((len(positions), ACTIONS), np.float32)
        values = self.unit.at_end(margins).astype(np.float32)
        scores[live], values[live] = evaluated(self._evaluate, positions[live])
        return Outputs(scores, values)

    def stored(self) -> NoReturn:
        raise InputError("An evaluator is code, which no file of a bot can hold. Name the bot as module:callable.")

    def onnx_scores(self, board: object) -> NoReturn:
        self.stored()
