"""A round robin: its payoff matrix, a Nash mixture, and ratings."""

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from types import EllipsisType
from typing import Any

import numpy as np

from rj_env.arena.display import Displayable, Page, Table, footnotes, interval, starred, versioned
from rj_env.arena.entrants import Fingerprint, entrants
from rj_env.arena.intervals import Values
from rj_env.arena.match import CAUTION, Match, play_match, swapped
from rj_env.arena.nash import nash_mixture, nash_noise, payoff_matrix
from rj_env.arena.pairs import DEFAULT_GAMES, game_of, pairs_for, sample_positions
from rj_env.arena.ratings import Rating, rate, ratings_table
from rj_env.arena.workers import OnProgress, worker_pool
from rj_env.bots import BotLike, load_bot
from rj_env.bots.learned import check_judge
from rj_env.engine.batch import checked_series
from rj_env.errors import InputError, checked_seed, one_or_many, quoted
from rj_env.game.dice import Dice, DiceLike
from rj_env.game.families import RulesLike

DEFAULT_ANCHOR = "expert-v1"
_PROBED = 128  # positions in a fingerprint


@dataclass(frozen=True)
class Tournament(Displayable):
    """`payoffs` and the `nash` figures are for `bots`, in that order. An anchor that joined is only rated.

    Attributes:
        bots: The names of those given.
        ratings: The strongest first.
        misfit: The most by which a match's margin differs from the gap between its bots' points.
        caution: Set if any match has one.
    """

    bots: tuple[str, ...]
    anchor: str | None
    ratings: tuple[Rating, ...]
    matches: tuple[Match, ...]
    misfit: float
    caution: str | None
    _fingerprints: tuple[Fingerprint, ...] = field(repr=False, compare=False)
    note: str | None = field(default=None, repr=False, compare=False)  # whose dice and rules these are

    @property
    def payoffs(self) -> Values:
        """[i, j] is bot i's mean margin against bot j."""
        return payoff_matrix(np.array([match.margin for match in self._among_bots]), len(self.bots))

    @property
    def nash(self) -> Values:
        """The weights of a mixture that none of the bots beats, by `payoffs`. There may be others too."""
        return nash_mixture(self.payoffs)

    @property
    def nash_low(self) -> Values:
        """With `nash_high`, each weight's 95% interval, from 400 bootstrap resamples of the pairs of games.

        Bots that play alike may split their weight in any way, and one not shown to lose a match may have it all.
        """
        return self._noise[0].copy()

    @property
    def nash_high(self) -> Values:
        return self._noise[1].copy()

    @property
    def nash_gap(self) -> float:
        """The points a game that the best of the bots may yet win against `nash`: its bootstrap's 95th percentile."""
        return self._noise[2]

    def to_dict(self) -> dict[str, Any]:
        """The figures, for JSON."""
        figures = ("anchor", "misfit", "caution", "bots", "payoffs", "nash", "nash_low", "nash_high", "nash_gap")
        whole = {key: np.asarray(getattr(self, key), object).tolist() for key in figures}
        whole |= {key: getattr(self.matches[0], key) for key in ("dice", "rules", "series")}
        whole |= {"ratings": list(map(asdict, self.ratings)), "matches": [each.to_dict() for each in self.matches]}
        return versioned(whole)

    def page(self) -> Page:
        cells, names, first = {}, [rating.bot for rating in self.ratings], self.matches[0]
        for match in self.matches:
            half_width = starred(f"± {(match.high - match.low) / 2:.2f}", match.caution)
            cells[match.bot, match.opponent] = f"{match.margin:+.2f} {half_width}"
            cells[match.opponent, match.bot] = f"{-match.margin:+.2f} {half_width}"
        page: Page = [
            f"The row's margin against the column, with a 95% interval: {first.games:,} games, {first.game}",
            Table(["", *names], [[row, *(cells.get((row, column), "") for column in names)] for row in names]),
            f"Ratings, with {self.anchor or 'their mean'} at 0",
            ratings_table(self.ratings),
            *([f"* {self.caution}"] if self.caution else []),
        ]
        if len(names) > 2:
            page.append(
                f"Margins do not add up: the points miss one match by {self.misfit:.1f}. So ratings and their "
                "intervals hold for this field only. A match's margin does not depend on who else played."
            )
        if len(self.bots) > 1:
            weights = zip(self.bots, self.nash, self.nash_low, self.nash_high, strict=True)
            rows = [[name, f"{weight:.1%}", interval(low, high, ".1%")] for name, weight, low, high in weights]
            page += [
                f"A Nash mixture. Allowing for noise, none of these wins over {self.nash_gap:.2f} a game against it.",
                Table(["bot", "weight", "95% interval"], rows),
            ]
        return page + footnotes((name for match in self.matches for name in match.published_only), self.note)

    @property
    def _among_bots(self) -> list[Match]:
        return [match for match in self.matches if match.opponent in self.bots]

    @cached_property
    def _noise(self) -> tuple[Values, Values, float]:
        first = self.matches[0]
        samples = np.reshape([match.samples for match in self._among_bots], (-1, len(first.samples))).T
        kinds = [each.answers for each in self._fingerprints[: len(self.bots)]]
        return nash_noise(samples, self.nash, kinds, np.random.default_rng(first.seed))


def play_tournament(
    bots: Iterable[BotLike],
    games: int = DEFAULT_GAMES,
    dice: DiceLike | None = None,
    seed: int = 0,
    *,
    rules: RulesLike | EllipsisType = ...,
    series: int = 1,
    anchor: BotLike | None = ...,
    earlier: Tournament | None = None,
    progress: OnProgress | None = None,
    workers: int = 1,
) -> Tournament:
    """Every bot plays `games` against every other. The `anchor` joins them if it is missing, and is rated 0. It is
    expert-v1 by default, and under other `rules` None, which puts the mean rating at 0.

    Each match is `play_match` with this `seed` and the names in sorted order, whoever else plays and in whatever order.
    Those that an `earlier` tournament holds are not played again, unless a bot has changed.

    Points are the least-squares fit to the matches' margins. Elo is the Bradley–Terry fit to their results, with one
    drawn game added to each match, so that a bot that never loses gets a finite rating.
    `dice`, `rules`, `series` and `workers` are as in `play_match`.

    `earlier` must have the same games, dice, seed, rules and series. A bot counts as unchanged if its name, and its
    scores and chances in 128 positions, are the same. A function or a `Bot` of your own must also be the same
    object.
    """
    if isinstance(bots, Mapping) or not (sources := one_or_many(bots)):
        raise InputError("A tournament takes a list of bots. To name one, give load_bot(bot).named(name).")
    given, series = [load_bot(source) for source in sources], checked_series(series)
    dice, family, note = game_of(given, dice, rules)
    if Dice.read(dice).is_handicap:
        raise InputError(
            f"{note or ''} Ratings need even games, and {dice} is a handicap. Give a number of dice or a range such as "
            "4..12, or play the handicap as a match (play_match, or rj eval).".lstrip()
        )
    if (pairs := pairs_for(games, series)) < 2:
        raise InputError(f"Intervals for ratings need at least {4 * series:,} games a match.")
    settings: dict[str, Any] = {"series": series, "games": 2 * pairs * series, "dice": dice}
    settings |= {"seed": checked_seed(seed), "rules": family.written}
    if anchor is ...:
        anchor = DEFAULT_ANCHOR if family.is_published else None
    played = {} if earlier is None else _played(earlier, settings)
    players, fingerprints, anchored = entrants(sources, given, anchor, sample_positions(_PROBED, dice, family))
    if anchored is not None:
        check_judge(players[anchored], family, "anchor", "Name greedy or perfect, or leave the anchor out.")
    pairings = list(itertools.combinations(zip(players, fingerprints, strict=True), 2))
    matches: list[Match] = []

    def report(share: float) -> None:
        if progress:
            progress((len(matches) + share) / len(pairings))

    with worker_pool(workers) as processes:
        for (first, one), (second, other) in pairings:
            if match := played.get((one.key, other.key)):
                report(1)
            elif one.key[:2] <= other.key[:2]:
                match = play_match(first, second, **settings, progress=report, workers=processes)
            else:
                match = swapped(play_match(second, first, **settings, progress=report, workers=processes))
            matches.append(replace(match, bot=first.name, opponent=second.name))

    names = [player.name for player in players]
    ratings, misfit = rate(names, matches, anchored)
    return Tournament(
        tuple(names[: len(given)]),
        None if anchored is None else names[anchored],
        tuple(ratings),
        tuple(matches),
        misfit,
        CAUTION if any(match.caution for match in matches) else None,
        tuple(fingerprints),
        note,
    )


def _played(earlier: object, settings: dict[str, Any]) -> dict[tuple[object, object], Match]:
    """The matches of `earlier` from either side, by their bots' fingerprints."""
    if not isinstance(earlier, Tournament):
        raise InputError(f"earlier takes what play_tournament returned, not {quoted(earlier)}.")
    for key, value in settings.items():
        if (had := getattr(earlier.matches[0], key)) != value:
            raise InputError(
                f"The earlier tournament has {key}={had!r}, and this one {key}={value!r}, so their matches cannot be "
                "mixed. Give both the same, or leave out earlier."
            )
    played: dict[tuple[object, object], Match] = {}
    for (one, other), match in zip(itertools.combinations(earlier._fingerprints, 2), earlier.matches, strict=True):
        played[other.key, one.key] = swapped(match)
        played[one.key, other.key] = match
    return played
