"""Plays pairs of games between two bots: the same opening from both seats, and then each game's own dice."""

import functools
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rj_env.arena.determinism import deterministic_answers
from rj_env.arena.workers import OnProgress, Result, Workers
from rj_env.bots import Bot, load_bot
from rj_env.bots.bot import Chances
from rj_env.bots.plain import PerfectBot
from rj_env.bots.pool import drawn, mixture
from rj_env.errors import whole_number
from rj_env.game import Position, arrays, rng
from rj_env.game.arrays import Flags, Ints
from rj_env.game.dice import Dice, DiceLike
from rj_env.game.families import RulesLike, codes_of
from rj_env.game.rules import FACES, FIRST_ROLL, MOVER, PositionArray

DEFAULT_GAMES = 2000
MAX_MATCH_GAMES = 8_000_000
_AT_ONCE = 1024  # pairs
_DEALS_A_WORKER = 4  # so that all finish at about the same time


class Deal(NamedTuple):
    """Some pairs of games before their first move. Each game has its own stream, so any split plays the same."""

    pairs: Ints  # their places in the match
    openings: PositionArray  # [pairs, 32]
    streams: rng.Stream  # [2 × pairs, 1]
    member_draws: Chances  # [2 × pairs, 2]: which member of a pool plays for the first bot, and for the second
    is_handicap: bool


class Moves(NamedTuple):
    """Every move of some games, in the order played."""

    games: Ints
    positions: PositionArray  # before the move
    actions: Ints
    rolled: Ints  # 1 to 6; meaningless unless the action is a roll
    by_first: Flags


class Games(NamedTuple):
    """The first bot starts the even games, and the second the odd ones."""

    pairs: Ints  # their places in the match
    first_colours: Ints
    finals: PositionArray
    margins: Ints  # the first bot's
    truncated: Flags
    member_draws: Chances
    moves: Moves


def pairs_for(games: object) -> int:
    """An odd number of games is rounded up."""
    return (whole_number("games", games, 1, MAX_MATCH_GAMES) + 1) // 2


@dataclass(frozen=True)
class Pairs:
    """So many pairs of games, yet to be played. A larger `count` on the same seed begins with the same games."""

    first: Bot
    second: Bot
    count: int
    dice: DiceLike
    seed: int
    max_rolls: int
    rules: RulesLike = None
    judge: Bot | None = None

    def play(self, progress: OnProgress | None = None) -> Iterator[Games]:
        """The games, some thousands at a time."""
        done = 0
        for deal in self._deals(_AT_ONCE):

            def report(share: float, done: int = done, count: int = len(deal.openings)) -> None:
                if progress:
                    progress((done + share * count) / self.count)

            yield _play(self.first, self.second, self.max_rolls, deal, report)
            done += len(deal.openings)

    def map(
        self, examine: Callable[[Games], Result], workers: Workers, progress: OnProgress | None
    ) -> Iterator[Result]:
        """What `examine` makes of the games of `play`, in order, with both jobs shared among the workers."""
        if workers.count == 1 or self.count == 1 or not self._can_share(workers):
            return map(examine, self.play(progress))
        deals = self._deals(min(_AT_ONCE, -(-self.count // (_DEALS_A_WORKER * workers.count))))
        play = functools.partial(_play, self.first, self.second, self.max_rolls)
        return workers.map(lambda deal, report: examine(play(deal, report)), deals, progress)

    def _can_share(self, workers: Workers) -> bool:
        """Whether the bots' moves do not depend on how games are batched. Copies are tried, as a bot may have state."""
        bots = [bot for side in (self.first, self.second) for bot, _ in mixture(side)]
        probed = int(np.clip(self.count // 4, 32, 256))  # about 1% of a long match's moves
        positions = sample_positions(probed, self.dice, self.rules)
        draws = np.random.default_rng(0).random(len(positions))

        def is_deterministic(index: int, _: OnProgress) -> bool:
            answers = deterministic_answers(lambda rows: bots[index].act(positions[rows], draws[rows]), len(draws))
            return answers is not None

        passed = list(workers.map(is_deterministic, range(len(bots))))
        if not all(passed):
            warnings.warn(
                f"{bots[passed.index(False)].name} answers the same position in different ways, so its games would "
                "depend on the number of workers, and one plays them all. To use more, make it a Bot with "
                "`probabilities`.",
                stacklevel=5,
            )
        return all(passed)

    def _deals(self, at_once: int) -> list[Deal]:
        """With `perfect` as a player or the `judge`, they come one set of rules at a time, so each is solved once."""
        openings = arrays.openings(self.count, self.dice, rng.derived_seed(self.seed, 0), self.rules)
        streams = rng.streams(rng.derived_seed(self.seed, 1), 2 * self.count)
        draws = np.random.default_rng(rng.derived_seed(self.seed, 3)).random((self.count, 2))
        bots = [member for bot in (self.first, self.second, self.judge) if bot for member in bot.with_members()]
        groups = codes_of(openings) * any(isinstance(bot, PerfectBot) for bot in bots)
        order, is_handicap = np.argsort(groups, kind="stable"), Dice.read(self.dice).is_handicap
        ends = np.union1d(np.arange(at_once, self.count, at_once), np.flatnonzero(np.diff(groups[order])) + 1)
        parts = ((part, np.column_stack([2 * part, 2 * part + 1]).ravel()) for part in np.split(order, ends))
        return [Deal(part, openings[part], streams[games], draws[games // 2], is_handicap) for part, games in parts]


def sample_positions(most: int, dice: DiceLike, rules: RulesLike) -> PositionArray:
    """Positions from all stages of random games, always the same. All have one set of the rules, to spare a solver."""
    player, one = load_bot("random-v1"), Position.opening(dice, 0, rules).rules
    seen = next(Pairs(player, player, 32, dice, 0, 20, one).play()).moves.positions
    return np.random.default_rng(0).permutation(seen)[:most]


def _play(first: Bot, second: Bot, max_rolls: int, deal: Deal, report: OnProgress) -> Games:
    positions, streams = np.repeat(deal.openings, 2, axis=0), deal.streams.copy()
    if deal.is_handicap:  # the first bot keeps White's dice, and only the starter changes
        positions[:, MOVER] = np.arange(len(positions)) & 1
    live, rolls, plies = np.arange(len(positions)), np.zeros(len(positions), np.int64), []
    first_colours, dice = arrays.movers(positions) ^ (live & 1), arrays.loose_dice(positions).sum()
    sides = drawn(first, deal.member_draws[:, 0]), drawn(second, deal.member_draws[:, 1])
    while len(live):
        before, draws = positions[live], rng.draws(streams, live)
        by_first, actions = arrays.movers(before) == first_colours[live], np.empty(len(live), np.int64)
        for side, to_move in zip(sides, (by_first, ~by_first), strict=True):
            for bot, plays in side:
                if (turn := to_move & plays[live]).any():
                    actions[turn] = bot.act(before[turn], draws[turn])
        rolled = 1 + (FACES * rng.draws(streams, live)).astype(np.int64)
        plies.append(Moves(live, before, actions, rolled, by_first))

        positions[live] = arrays.play(before, actions, rolled)
        rolls[live] = np.where(actions >= FIRST_ROLL, rolls[live] + 1, 0)
        live = live[~arrays.is_over(positions[live]) & (rolls[live] < max_rolls)]
        report(1 - arrays.loose_dice(positions[live]).sum() / dice)
    margins = np.where(arrays.movers(positions) == first_colours, 1, -1) * arrays.margins(positions)
    moves = Moves(*map(np.concatenate, zip(*plies, strict=True)))
    return Games(deal.pairs, first_colours, positions, margins, ~arrays.is_over(positions), deal.member_draws, moves)
