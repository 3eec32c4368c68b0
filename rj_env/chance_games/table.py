"""What the five games share: seats, throws, series, rewards, and the throw for order."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

from rj_env.errors import InputError, quoted, whole_number

FACES = frozenset(range(1, 7))
MAX_PLAYERS = 100
MAX_SERIES = 100


class Odds(NamedTuple):
    """Each seat's expected reward, and the chance of at least one shared win or of extra periods."""

    rewards: tuple[float, ...]
    tie: float


class Result(NamedTuple):
    """A finished game: the `seats` that share its stake, the last `scores`, and whether it had a tie."""

    seats: tuple[int, ...]
    scores: tuple[int, ...]
    tie: bool


class ChanceGame(ABC):
    """A game of chance, or a series of them, in play. Seats count from 0 in the first game's turn order.

    It holds no random generator: seat `thrower` is to throw `dice` dice, and `throw` is told what they show.
    """

    name: ClassVar[str]
    stake: ClassVar[int] = 1
    """The reward that a result's seats share: +1 for winning, or -1 for losing."""
    player_range: ClassVar[tuple[int, int]] = (2, MAX_PLAYERS)
    usual_dice: ClassVar[int]
    dice_range: ClassVar[tuple[int, int] | None] = None
    has_series: ClassVar[bool] = False
    has_variant: ClassVar[bool] = False

    def __init__(
        self, players: int | None = None, *, dice: int | None = None, series: int = 1, variant: bool = False
    ) -> None:
        players = self.player_range[0] if players is None else players
        self.players = whole_number(f"The number of players in {self.name}", players, *self.player_range)
        self.all_dice = self.usual_dice
        if dice is not None and self.dice_range:
            self.all_dice = whole_number(f"The number of dice in {self.name}", dice, *self.dice_range)
        elif dice not in (None, self.usual_dice):
            raise InputError(f"{self.name} takes exactly {self.usual_dice} dice, not {quoted(dice)}.")
        self.series = whole_number("series", series, 1, MAX_SERIES)
        if self.series > 1 and not self.has_series:
            raise InputError(f"{self.name} is not played in series. Leave series at 1.")
        if variant not in (True, False):
            raise InputError(f"variant must be True or False, not {quoted(variant)}.")
        if variant and not self.has_variant:
            raise InputError(f"{self.name} has no variant. Leave that option out.")
        self.variant = bool(variant)
        self.restart()

    def __str__(self) -> str:
        series = f", a series of {self.series}" if self.series > 1 else ""
        variant = " (variant)" if self.variant else ""
        return f"{self.name}{variant}, {self.players} players, {self.all_dice} dice{series}"

    def restart(self) -> None:
        """Go back to before the first throw."""
        self.results: list[Result] = []
        self.is_over = False
        self._deal()

    def throw(self, faces: Sequence[int]) -> str:
        """Play the thrower's dice, which show `faces`. Returns what came of it, in words."""
        if self.is_over:
            raise InputError("The game is over. Call restart() to play again.")
        if len(faces) != self.dice or not FACES.issuperset(faces):
            raise InputError(f"This throw needs {self.dice} faces from 1 to 6, not {quoted(faces)}.")
        return self._play(faces)

    @property
    def dice(self) -> int:
        """How many dice the next throw has."""
        return self.all_dice

    @property
    def games(self) -> int:
        """How many times the stake is paid."""
        return self.series

    @property
    def rewards(self) -> list[float]:
        """Each seat's reward, summed over the games finished so far."""
        rewards = [0.0] * self.players
        for result in self.results:
            for seat in result.seats:
                rewards[seat] += self.stake / len(result.seats)
        return rewards

    @property
    def tie(self) -> bool:
        """Whether any finished game had a shared win or extra periods."""
        return any(result.tie for result in self.results)

    @property
    def stage(self) -> float:
        """What the scores do not tell of the game in play, from 0 to 1."""
        return 0.0

    @property
    @abstractmethod
    def top_score(self) -> int:
        """The highest score that regular play can reach."""

    @abstractmethod
    def odds(self) -> Odds:
        """The exact odds before the first throw."""

    @abstractmethod
    def _play(self, faces: Sequence[int]) -> str:
        """The rules for one throw."""

    def _deal(self) -> None:
        """Set up the next game. The start moves one seat on with each game of a series."""
        self.starter = self.thrower = len(self.results) % self.players
        self.scores = [0] * self.players

    def _pass_dice(self) -> None:
        self.thrower = (self.thrower + 1) % self.players

    def _seats_with(self, score: int) -> list[int]:
        return [seat for seat, own in enumerate(self.scores) if own == score]

    def _finish(self, seats: Sequence[int], *, extra_periods: bool = False) -> None:
        self.results.append(Result(tuple(seats), tuple(self.scores), extra_periods or len(seats) > 1))
        self.is_over = len(self.results) == self.games
        if not self.is_over:
            self._deal()


def throw_for_order(players: Sequence[int], total: Callable[[int], int]) -> list[int]:
    """`players` in turn order: the highest `total(player)` first. Those who tie throw again among themselves."""
    if len(players) < 2:
        return list(players)
    totals = {player: total(player) for player in players}
    order = []
    for thrown in sorted(set(totals.values()), reverse=True):
        order += throw_for_order([player for player in players if totals[player] == thrown], total)
    return order
