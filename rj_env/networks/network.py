"""The one protocol under every bot that has weights. A network gives scores, values, or both."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from rj_env.errors import InputError
from rj_env.game import arrays
from rj_env.game.dice import Dice, DiceLike
from rj_env.game.families import GREATEST_BONUS, GREATEST_SUM, Family, RulesLike
from rj_env.game.observation import Floats
from rj_env.game.rules import ACTIONS, PositionArray
from rj_env.units import Unit

if TYPE_CHECKING:
    from rj_env.networks.onnx_graph import Tensor
    from rj_env.networks.onnx_rules import Board

CHUNK = 512  # observations run at once, which bounds memory and stays in the processor's cache


class Outputs(NamedTuple):
    """None stands for what a network does not give."""

    scores: Floats | None  # [n, 48], not masked
    values: Floats | None  # [n]


class Stored(NamedTuple):
    """A network as its file holds it."""

    kind: str
    words: dict[str, str]
    tensors: dict[str, np.ndarray]


class Learned(NamedTuple):
    """The game that a bot was trained on. None stands for no dice, or no rules, in particular."""

    dice: DiceLike | None = None
    rules: Family | None = None

    @classmethod
    def of(cls, dice: DiceLike | None, rules: RulesLike) -> Self:
        """From `dice` and `rules` as an environment takes them."""
        return cls(None if dice is None else Dice.read(dice).written, Family.read(rules, dice))

    @property
    def has_several_rules(self) -> bool:
        return self.rules is not None and len(self.rules.sets) != 1

    def has_met(self, rules: Family) -> bool:
        """`family-v1` is too large for any run to see all of it, so it stands for every set within its bounds."""
        if self.rules is None:
            return True
        if self.rules.sets:
            return bool(rules.sets) and set(rules.sets) <= set(self.rules.sets)
        return all(each.bonus <= GREATEST_BONUS and sum(each.points) <= GREATEST_SUM for each in rules.sets)


class Weights(ABC):
    """What a bot file holds: a network, with or without a memory. It never changes."""

    show_rules = False
    """Whether it takes the observation that has the rules' block."""
    learned = Learned()
    """It plays legally in any other game too."""
    unit: Unit | None = None
    """Of its values: the expected final margin, or P(win) − P(loss). None if it has none."""
    score_unit: Unit | None = None
    """Of its scores, if they are Q-values. None for mere preferences, such as logits."""

    @property
    def objective(self) -> str | None:
        return self.unit.objective if self.unit else None

    @abstractmethod
    def stored(self) -> Stored:
        """What a bot file needs. Raises `InputError` if none can hold it."""

    def onnx_bytes(self) -> bytes | None:
        """Its ONNX model, unless its file holds bare weights."""
        return None

    def with_learned(self, learned: Learned) -> Self:
        clone = object.__new__(type(self))  # `copy.copy` would pickle a torch module
        vars(clone).update(vars(self), learned=learned)
        return clone

    def __deepcopy__(self, memo: Any) -> Self:
        return self


class Network(Weights):
    """A function of the position. Everything is seen from the mover."""

    gives_scores = True

    @abstractmethod
    def evaluate(self, positions: PositionArray) -> Outputs:
        """All that it gives, in one pass. The value of a finished game is exact."""

    @abstractmethod
    def onnx_scores(self, board: "Board") -> "Tensor":
        """Its scores or, without any, its `move_values`, inside the graph that `board` belongs to; not masked."""

    def onnx_values(self, board: "Board") -> "Tensor":
        """Its `values`, if it has any, inside the graph that `board` belongs to."""
        raise NotImplementedError

    def scores(self, positions: PositionArray) -> Floats:
        """How good each action is, [n, 48], legal or not."""
        scores = self.evaluate(positions).scores
        assert scores is not None
        return scores

    def values(self, positions: PositionArray) -> Floats:
        """The mover's value, [n]."""
        values = self.evaluate(positions).values
        assert values is not None
        return values

    def move_values(self, positions: PositionArray) -> Floats:
        """The mover's value after each move, a roll averaged over its outcomes, [n, 48]; -inf if illegal."""
        values = np.empty((len(positions), ACTIONS), np.float32)
        for start in range(0, len(positions), CHUNK):
            chunk = positions[start : start + CHUNK]
            legal = arrays.masks(chunk)
            branches = arrays.branches(chunk, legal)
            means = branches.averaged(-self.values(branches.children), len(chunk))
            values[start : start + CHUNK] = np.where(legal, means, -np.inf)
        return values


class ObservationNetwork(Network):
    """A network that sees the observation."""

    rows_at_once = 1
    """`run` gets a multiple of this. Libraries round fewer rows differently, and no move may depend on its batch."""

    @abstractmethod
    def run(self, observations: Floats) -> tuple[Floats, Floats | None]:
        """The scores and any values of some observations. The values are in `unit.estimated`."""

    def evaluate(self, positions: PositionArray) -> Outputs:
        positions = arrays.checked(positions)
        scores, values = np.empty((len(positions), ACTIONS), np.float32), np.empty(len(positions), np.float32)
        for start in range(0, len(positions), CHUNK):
            rows = slice(start, start + CHUNK)
            count = len(chunk := positions[rows])
            given, estimates = self.run(arrays.observe(padded(chunk, self.rows_at_once), self.show_rules))
            scores[rows] = given[:count]
            if estimates is not None:
                values[rows] = estimates[:count]
        if self.unit is None:
            return Outputs(scores, None)
        margins, over = arrays.margins(positions).astype(np.float32), arrays.is_over(positions)
        values = np.where(over, self.unit.at_end(margins), self.unit.converted(values, margins, self.unit.estimated))
        if not np.isfinite(values).all():
            raise InputError("The network's values are NaN or infinite. Check its weights.")
        return Outputs(scores, values)


def padded(rows: np.ndarray, unit: int) -> np.ndarray:
    """With some rows repeated at the end, so that their number is a multiple of `unit`."""
    spare = -len(rows) % unit
    return np.resize(rows, (len(rows) + spare, *rows.shape[1:])) if spare else rows
