"""Plays pairs of games between two bots: the same opening from both seats, and then each game's own dice.

With series, a pair is two series with the same rules and openings, in which the bots have opposite colours.
"""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from types import EllipsisType
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rj_env.arena.determinism import solves, why_not_shared
from rj_env.arena.workers import OnProgress, Output, Workers
from rj_env.bots import Bot, load_bot
from rj_env.bots.bot import Chances
from rj_env.bots.learned import ChosenGame, chosen_game
from rj_env.bots.pool import drawn, mixture
from rj_env.engine.batch import DEFAULT_MAX_ROLLS
from rj_env.errors import whole_number
from rj_env.game import Position, arrays, rng
from rj_env.game.arrays import Flags, Ints
from rj_env.game.dice import Dice, DiceLike
from rj_env.game.families import Family, RulesLike, codes_of
from rj_env.game.rules import FACES, FIRST_ROLL, MOVER, SIZE, WHITE, PositionArray

DEFAULT_GAMES = 2000
MAX_MATCH_GAMES = 8_000_000
_AT_ONCE = 1024  # pairs
_BATCHES_A_WORKER = 4  # so that all finish at about the same time


class Openings(NamedTuple):
    """Some pairs before their first move. Each series has its own stream, so any split plays the same."""

    pairs: Ints  # their places in the match
    positions: PositionArray  # [pairs, series, 32]
    streams: rng.Stream  # [2 × pairs, 1]
    member_draws: Chances  # [2 × pairs, 2]: which member of a pool plays for the first bot, and for the second


class Moves(NamedTuple):
    """Every move of some games, in the order played."""

    games: Ints
    positions: PositionArray  # before the move
    actions: Ints
    rolled: Ints  # 1 to 6; meaningless unless the action is a roll
    by_first: Flags


class PlayedGames(NamedTuple):
    """In the order [pair, 2, game of the series]. The first bot starts the first game of each pair."""

    pairs: Ints  # their places in the match
    first_colours: Ints
    starts: PositionArray
    finals: PositionArray
    margins: Ints  # the first bot's
    truncated: Flags
    member_draws: Chances
    moves: Moves

    def by_pair(self, values: NDArray[np.generic]) -> np.ndarray:
        """A value or a row for each game, as [pairs, 2, series, ...]."""
        return values.reshape(len(self.pairs), 2, -1, *values.shape[1:])


def game_of(bots: Iterable[Bot], dice: DiceLike | None, rules: RulesLike | EllipsisType) -> ChosenGame:
    """`chosen_game` for a measure's arguments, among which rules of None are the published ones."""
    return chosen_game(bots, dice, None if rules is ... else Family.read(rules))


def pairs_for(games: object, series: int = 1) -> int:
    """The games are rounded up to whole pairs."""
    return -(-whole_number("games", games, 1, MAX_MATCH_GAMES) // (2 * series))


@dataclass(frozen=True)
class Schedule:
    """So many pairs, yet to be played. More pairs, or longer series, on the same seed begin with the same games."""

    first: Bot
    second: Bot
    pairs: int
    dice: DiceLike
    seed: int
    max_rolls: int = DEFAULT_MAX_ROLLS
    rules: RulesLike = None
    series: int = 1
    judge: Bot | None = None  # who will look at the games

    def play(self, progress: OnProgress | None = None) -> Iterator[PlayedGames]:
        """The games, some thousands at a time."""
        done = 0
        for openings in self._batches(self.pairs):

            def report(share: float, done: int = done, count: int = len(openings.pairs)) -> None:
                if progress:
                    progress((done + share * count) / self.pairs)

            yield self._played(openings, report)
            done += len(openings.pairs)

    def map(
        self, examine: Callable[[PlayedGames], Output], workers: Workers, progress: OnProgress | None
    ) -> Iterator[Output]:
        """What `examine` makes of the games of `play`, in order, with both jobs shared among the workers."""
        if workers.count > 1 and self.pairs > 1:
            probed = int(np.clip(self.pairs // 4, 32, 256))  # about 1% of a long match's moves
            if not (reason := why_not_shared(self._bots, sample_positions(probed, self.dice, self.rules), workers)):
                batches = self._batches(-(-self.pairs // (_BATCHES_A_WORKER * workers.count)))
                return workers.map(lambda openings, report: examine(self._played(openings, report)), batches, progress)
            warnings.warn(f"One process plays all the games, in place of the workers. {reason}", stacklevel=3)
        return map(examine, self.play(progress))

    @property
    def _bots(self) -> list[Bot]:
        return [bot for side in (self.first, self.second, self.judge) if side for bot, _ in mixture(side)]

    def _batches(self, most: int) -> list[Openings]:
        """With `perfect` as a player or the judge, they come one set of rules at a time, so each is solved once."""
        positions = self._openings()
        streams = rng.streams(rng.derived_seed(self.seed, 1), 2 * self.pairs)
        draws = np.random.default_rng(rng.derived_seed(self.seed, 3)).random((self.pairs, 2))
        groups = codes_of(positions[:, 0]) * any(map(solves, self._bots))
        order, size = np.argsort(groups, kind="stable"), min(most, -(-_AT_ONCE // self.series))
        ends = np.union1d(np.arange(size, self.pairs, size), np.flatnonzero(np.diff(groups[order])) + 1)
        parts = ((part, np.column_stack([2 * part, 2 * part + 1]).ravel()) for part in np.split(order, ends))
        return [Openings(part, positions[part], streams[rows], draws[rows // 2]) for part, rows in parts]

    def _openings(self) -> PositionArray:
        """[pairs, series, 32]. Each game has its own throws and starter, and the rules of its series' first."""
        first = arrays.openings(self.pairs, self.dice, rng.derived_seed(self.seed, 0), self.rules)
        if Dice.read(self.dice).is_handicap:
            first[:, MOVER] = WHITE
        games = [first]
        for game in range(1, self.series):
            games.append(arrays.openings(self.pairs, self.dice, rng.derived_seed(self.seed, 0, game)))
            codes_of(games[-1])[:] = codes_of(first)
        return np.stack(games, axis=1)

    def _played(self, openings: Openings, report: OnProgress) -> PlayedGames:
        starts, streams = np.repeat(openings.positions, 2, axis=0), openings.streams.copy()
        every = np.arange(len(starts))
        if Dice.read(self.dice).is_handicap:  # the first bot keeps White's dice, and only the starter changes
            starts[1::2, :, MOVER] ^= 1
        first_colours = arrays.movers(starts[:, 0]) ^ (every & 1)
        sides = [
            [(bot.new_memory(len(every)), plays) for bot, plays in drawn(side, draws)]
            for side, draws in zip((self.first, self.second), openings.member_draws.T, strict=True)
        ]
        finals, margins, plies = starts.copy(), np.empty(starts.shape[:2], np.int64), []
        for game in range(self.series):
            positions, live, rolls = starts[:, game].copy(), every, np.zeros_like(every)
            dice = arrays.loose_dice(positions).sum()
            while len(live):
                before, draws = positions[live], rng.draws(streams, live)
                by_first, actions = arrays.movers(before) == first_colours[live], np.empty_like(live)
                for side, to_move in zip(sides, (by_first, ~by_first), strict=True):
                    for memory, plays in side:
                        if (turn := to_move & plays[live]).any():
                            actions[turn] = memory.act(live[turn], before[turn], draws[turn])
                rolled = 1 + (FACES * rng.draws(streams, live)).astype(np.int64)
                plies.append(Moves(live * self.series + game, before, actions, rolled, by_first))

                positions[live] = arrays.play(before, actions, rolled)
                rolls[live] = np.where(actions >= FIRST_ROLL, rolls[live] + 1, 0)
                live = live[~arrays.is_over(positions[live]) & (rolls[live] < self.max_rolls)]
                report((game + 1 - arrays.loose_dice(positions[live]).sum() / dice) / self.series)
            finals[:, game] = positions
            margins[:, game] = np.where(arrays.movers(positions) == first_colours, 1, -1) * arrays.margins(positions)
            for side, sign in zip(sides, (1, -1), strict=True):
                for memory, _ in side:
                    memory.end_game(every, sign * margins[:, game], ~arrays.is_over(positions))
        finals = finals.reshape(-1, SIZE)
        return PlayedGames(
            openings.pairs,
            first_colours.repeat(self.series),
            starts.reshape(-1, SIZE),
            finals,
            margins.ravel(),
            ~arrays.is_over(finals),
            openings.member_draws.repeat(self.series, axis=0),
            Moves(*map(np.concatenate, zip(*plies, strict=True))),
        )


def sample_positions(most: int, dice: DiceLike, rules: RulesLike) -> PositionArray:
    """Positions from all stages of random games, always the same. All have one set of the rules, to spare a solver."""
    player, one = load_bot("random-v1"), Position.opening(dice, 0, rules).rules
    seen = next(Schedule(player, player, 32, dice, 0, 20, one).play()).moves.positions
    return np.random.default_rng(0).permutation(seen)[:most]
