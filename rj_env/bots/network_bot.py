"""What all bots that play a network have in common, and the one that plays its `scores`: logits, or Q-values."""

import copy
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from rj_env.bots.bot import Bot, Chances, ExportSpec, Scores
from rj_env.errors import InputError, quoted
from rj_env.game import Position, arrays
from rj_env.game.dice import DiceLike
from rj_env.game.families import RulesLike
from rj_env.game.observation import Floats
from rj_env.game.rules import PositionArray
from rj_env.networks.graph import dense_network
from rj_env.networks.layers import Layer
from rj_env.networks.network import Learned, Network
from rj_env.units import Unit

HAVE_VALUES = (
    "Those of expert, td, pqn and alphazero do, as do other runs with gamma=1, and from_onnx's with an objective."
)
_PLAY = ("scores", "probabilities", "act", "choose", "values")  # the methods that decide how a bot plays


class NetworkBot(Bot):
    """One way to play a network: by its scores, or by a search on what it gives."""

    network: Network

    @property
    def options(self) -> dict[str, Any]:
        """What `load_bot` needs to make this bot from its network's file. Empty for the bare network."""
        return {}

    @property
    def objective(self) -> str | None:
        """What `values` gives: "margin" or "win". None if the network has no values."""
        return self.network.objective

    def values(self, positions: PositionArray) -> Floats:
        """The network's own estimate for the mover, [n]: the expected final margin, or P(win) − P(loss)."""
        if not self.objective:
            raise InputError(f"The network of {self.name} gives no values. {HAVE_VALUES}")
        return self.network.values(positions)

    def position_value(self, position: Position, best_score: float) -> tuple[float, Unit] | None:
        if not (unit := self.network.unit):
            return super().position_value(position, best_score)
        searches = not self.options.keys().isdisjoint(("depth", "simulations"))
        return best_score if searches else float(self.values(position.array[None])[0]), unit

    @property
    def learned(self) -> Learned:  # type: ignore[override]
        return self.network.learned

    @property
    def show_rules(self) -> bool:  # type: ignore[override]
        return self.network.show_rules

    def with_learned(self, dice: DiceLike | None, rules: RulesLike = None) -> Self:
        clone = copy.copy(self)
        clone.network = self.network.with_learned(Learned.of(dice, rules))
        return clone

    def export_spec(self) -> ExportSpec:
        self.check_published_observation()
        options = self.options
        if "simulations" in options:
            raise InputError(
                "It searches a tree. Export the bare policy, without @simulations (for master-v2, that is expert-v2)."
            )
        if (depth := options.get("depth", 1)) > 1 or options.get("exact"):
            reason = f"searches {depth} moves deep" if depth > 1 else "solves exact endgames"
            raise InputError(f"It {reason}. Export the network without @depth and @exact (for master, that is expert).")
        by_scores = self.network.gives_scores and "depth" not in options
        return ExportSpec("policy" if by_scores else "value", own_network(self), "sample" in options)


class PolicyBot(NetworkBot):
    """Plays the best score or, with `sample`, draws by their softmax.

    `layers` are pairs of a weight [outputs, inputs] and a bias, which lead from the observation to 48 scores with the
    `activation` "relu" or "tanh" between them. Another bot's `network` may stand in their place.
    """

    def __init__(self, layers: Sequence[Layer] | Network, activation: str = "relu", *, sample: bool = False) -> None:
        self.network = layers if isinstance(layers, Network) else dense_network(layers, activation)
        self.sample, self.score_unit = sample, self.network.score_unit
        if not self.network.gives_scores:
            raise InputError("A PolicyBot needs a network that gives scores, and this one gives only values.")

    @property
    def options(self) -> dict[str, Any]:
        return {"sample": True} if self.sample else {}

    @property
    def reads_rules(self) -> bool:
        return self.show_rules or type(self).scores is not PolicyBot.scores

    def scores(self, positions: PositionArray) -> Scores:
        return np.where(arrays.masks(positions), self.network.scores(positions), -np.inf)

    def probabilities(self, positions: PositionArray) -> Chances:
        if not self.sample:
            return super().probabilities(positions)
        scores = self.scores(positions)
        weights = np.exp(scores - scores.max(axis=1, keepdims=True))
        return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float64)

    def always_plays_its_best(self) -> bool:
        return not self.sample and type(self).probabilities is PolicyBot.probabilities


def own_network(bot: Bot) -> Network:
    """The network that is all there is to `bot`, but for its options."""
    if not isinstance(bot, NetworkBot):
        raise InputError(
            f"{quoted(bot)} is no network. For a torch module, see rj_training.networks.freeze, "
            "for an SB3 model rj_training.sb3.as_bot, and for other frameworks rj_env.bots.from_onnx."
        )
    shipped = next(kind for kind in type(bot).__mro__ if kind.__module__.startswith("rj_env."))
    for name in _PLAY:
        if name in vars(bot) or getattr(type(bot), name) is not getattr(shipped, name):
            raise InputError(
                f"{type(bot).__name__} has its own {name}, so its network alone would play other moves. Play it by "
                f"its name, module:callable, or take the bare network: rj_env.bots.{shipped.__name__}(bot.network)."
            )
    return bot.network
