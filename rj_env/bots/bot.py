"""The one protocol that serves opponents, matches, analysis, export and play."""

import copy
import inspect
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rj_env.errors import InputError, checked_seed
from rj_env.game import Position, arrays
from rj_env.game.arrays import Flags, Ints
from rj_env.game.dice import DiceLike
from rj_env.game.families import Family, RulesLike
from rj_env.game.position import as_position, live_position, why_illegal
from rj_env.game.rules import ACTIONS, PositionArray
from rj_env.networks.network import Learned, Network
from rj_env.units import MARGIN, WIN, Unit

Scores = NDArray[np.floating]
Chances = NDArray[np.float64]


class Origin(NamedTuple):
    """What `load_bot` made a bot from. None stands for what does not apply."""

    name: str | None = None  # loads it again, with its options
    file: Path | None = None
    reference: str | None = None  # module:callable


class ExportSpec(NamedTuple):
    """A way to play that needs no Python."""

    kind: str  # "random", "greedy", a network's "policy", or one move ahead by its "value"
    network: Network | None = None
    sample: bool = False


class Bot(ABC):
    """A player. Write `scores`, and `probabilities` too unless it plays its best move; the rest is derived.

    Both take live positions, int8 [n, 32] (see `rj_env.game.arrays`), and see everything from the mover's side.
    """

    name = "bot"
    seed = 0
    origin = Origin()
    learned = Learned()
    """The `dice` and `rules` that it was trained with, as far as it knows."""
    has_memory = False
    show_rules = False
    """Whether it is given the observation of 128 numbers."""
    _members: Sequence["Bot"] = ()

    @abstractmethod
    def scores(self, positions: PositionArray) -> Scores:
        """How good each action is, [n, 48]. Higher is better, and an illegal one is -inf."""

    def probabilities(self, positions: PositionArray) -> Chances:
        """The chance of playing each action, [n, 48]. By default the best is certain; of equals, the first."""
        return certain(self._best(positions))

    def checked_probabilities(self, positions: PositionArray) -> Chances:
        """`probabilities`, checked to be chances of legal moves."""
        chances = self._checked(self.probabilities(positions), len(positions), "probabilities").astype(np.float64)
        illegal = np.argwhere((chances != 0) & ~arrays.masks(positions))
        if len(illegal):
            row, action = illegal[0]
            position = live_position(Position(positions[row]))
            raise InputError(f"{self.name} made an illegal move. {why_illegal(position, int(action))}")
        totals = chances.sum(axis=1, keepdims=True)
        if np.any(chances < 0) or np.any(np.abs(totals - 1) > 1e-3):
            raise InputError(f"The probabilities of {self.name} must be at least 0 and sum to 1 in each position.")
        return chances / totals

    def act(self, positions: PositionArray, draws: Chances | None = None) -> Ints:
        """A move in each position, [n]. Any randomness comes from `draws` in [0, 1), or else from the bot's seed."""
        draws = self._random.random(len(positions)) if draws is None else np.asarray(draws)
        if draws.shape != (len(positions),) or not np.all((draws >= 0) & (draws < 1)):
            raise InputError("draws must hold one number for each position, at least 0 and below 1.")
        if self.always_plays_its_best():
            return self._best(positions)
        summed = self.checked_probabilities(positions).cumsum(axis=1)
        return (summed > draws[:, None] * summed[:, -1:]).argmax(axis=1)

    def choose(self, position: Position | str) -> int:
        """The action to play."""
        return int(self.act(live_position(position).array[None])[0])

    def analyse(self, position: Position | str) -> dict[int, float]:
        """The score of each legal action. Higher is better."""
        position = as_position(position)
        if position.is_over:
            return {}
        scores = self._checked(self.scores(position.array[None]), 1, "scores")[0]
        return {action: float(scores[action]) for action in position.legal_actions()}

    @cached_property
    def score_unit(self) -> Unit | None:
        """None if the scores only rank the moves. A bot of one's own may set `scores_are_margins` or `_wins`."""
        flags = {"scores_are_margins": MARGIN, "scores_are_wins": WIN}
        return next((unit for flag, unit in flags.items() if inspect.getattr_static(self, flag) is True), None)

    @cached_property
    def scores_are_margins(self) -> bool:
        return self.score_unit == MARGIN

    @cached_property
    def scores_are_wins(self) -> bool:
        return self.score_unit == WIN

    @property
    def score_kind(self) -> str:
        """The word for `score_unit` in files: the final "margin", the "win", or for any other a "preference"."""
        return next((unit.objective for unit in (MARGIN, WIN) if unit == self.score_unit), "preference")

    @property
    def score_meaning(self) -> str | None:
        """The words for a score, which follow "the mover's". None if the scores only rank the moves."""
        if unit := self.score_unit:
            return unit.meaning + ("" if unit.scale == 1 else f" (times {unit.scale:g})")
        return None

    def position_value(self, position: Position, best_score: float) -> tuple[float, Unit] | None:
        """The mover's expected final margin or P(win) − P(loss), and which of them, if the bot has an estimate."""
        if not self.score_unit:
            return None
        unit = Unit(self.score_unit.objective)
        return float(unit.converted(best_score, arrays.margins(position.array[None])[0], self.score_unit)), unit

    def with_learned(self, dice: DiceLike | None, rules: RulesLike = None) -> Self:
        """The same player, known to have been trained with these dice and rules."""
        clone = copy.copy(self)
        clone.learned = Learned.of(dice, rules)
        return clone

    def has_met(self, rules: Family) -> bool:
        """If not, it can play them, but its scores and values are wrong there. This says nothing of its members."""
        return self.learned.has_met(rules)

    @property
    def reads_rules(self) -> bool:
        """Whether it can tell a game's rules from one position. The observation of 112 numbers does not hold them."""
        return any(member.reads_rules for member in self._members) if self._members else True

    @property
    def looks_ahead(self) -> bool:
        """Whether it is known to play moves by the rules before it chooses, as a search and the solver do."""
        return any(member.looks_ahead for member in self._members)

    def new_memory(self, count: int) -> "Memory":
        """What plays for the bot in `count` series of games."""
        return Memory(self)

    def check_no_memory(self, what: str) -> None:
        """For whatever needs a bot to be a function of the position."""
        if self.has_memory:
            raise self._memory_error(what)

    def _memory_error(self, what: str) -> InputError:
        return InputError(
            f"{what} needs a bot whose move depends on the position alone, and {self.name} has a memory. "
            "It can play in matches, tournaments and tasks."
        )

    def close(self) -> None:
        """End any program that plays for it. It starts again if the bot is asked for a move."""
        for member in self._members:
            member.close()

    def with_members(self) -> list["Bot"]:
        """This bot and, if it is made of others, all of those."""
        return [self, *(bot for member in self._members for bot in member.with_members())]

    def check_published_observation(self) -> None:
        """Refuse a bot that is shown the rules, which no export can hold."""
        if any(member.show_rules for member in self.with_members()):
            raise InputError(
                "It is shown the rules (show_rules), and the exports hold only the published game's observation. "
                "Train it without show_rules."
            )

    def export_spec(self) -> ExportSpec:
        """What the exports need. Otherwise an `InputError` names the nearest bot that has it."""
        raise InputError("It is Python code. Export the torch module behind it, or make a bot by from_onnx.")

    def _snapshot(self) -> "Bot":
        """A bot that keeps today's weights. Only one that follows a learner needs more than itself."""
        return self

    def named(self, name: str, seed: int = 0) -> Self:
        """The same player under another name and seed."""
        clone = copy.copy(self)
        clone.name, clone.seed = name, checked_seed(seed)
        vars(clone).pop("_random", None)
        return clone

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"

    @cached_property
    def _random(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def always_plays_its_best(self) -> bool:
        """If so, its move tells all. Building and checking a table of chances costs more than a small network does."""
        return type(self).probabilities is Bot.probabilities

    def _best(self, positions: PositionArray) -> Ints:
        scores, legal = self._checked(self.scores(positions), len(positions), "scores"), arrays.masks(positions)
        best = np.where(legal, scores, -np.inf).argmax(axis=1)
        stuck = np.flatnonzero(~legal[np.arange(len(best)), best])
        if len(stuck):
            position = live_position(Position(positions[stuck[0]]))
            raise InputError(f"{self.name} would make an illegal move: it scores every legal one -inf in {position}.")
        return best

    def _checked(self, numbers: Scores, count: int, what: str) -> Scores:
        numbers = np.asarray(numbers)
        if numbers.shape != (count, ACTIONS) or numbers.dtype.kind not in "fiub":
            raise InputError(f"The {what} of {self.name} must be numbers ({count}, {ACTIONS}), not {numbers.shape}.")
        if np.isnan(numbers).any():
            raise InputError(f"The {what} of {self.name} hold NaN.")
        return numbers


class Memory:
    """A bot's part in some series of games that are played side by side. This one has nothing to remember."""

    def __init__(self, bot: Bot) -> None:
        self.bot = bot

    def act(self, rows: Ints, positions: PositionArray, draws: Chances | None = None) -> Ints:
        """The bot's moves in the series `rows`, which have reached these positions."""
        return self.bot.act(positions, draws)

    def end_game(self, rows: Ints, margins: Ints, truncated: Flags) -> None:
        """A game of each of these series has ended, with these margins for the bot. A truncation makes it forget."""


def certain(actions: Ints) -> Chances:
    """The probabilities of playing just these actions."""
    return np.eye(ACTIONS)[actions]


def evenly(moves: Flags) -> Chances:
    """The probabilities of playing any of the marked moves."""
    return moves / moves.sum(axis=1, keepdims=True)
