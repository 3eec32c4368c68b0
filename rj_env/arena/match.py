"""A match between two bots, and what it shows."""

import contextlib
import io
import math
import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from types import EllipsisType
from typing import IO, Any, NamedTuple

import numpy as np

from rj_env.arena import intervals, records
from rj_env.arena.display import (
    ByGame,
    Displayable,
    Page,
    Table,
    by_game,
    by_game_page,
    footnotes,
    game_in_words,
    interval,
    versioned,
)
from rj_env.arena.intervals import Values
from rj_env.arena.luck import factors, luck_of
from rj_env.arena.pairs import DEFAULT_GAMES, MAX_MATCH_GAMES, PlayedGames, Schedule, game_of, pairs_for
from rj_env.arena.workers import OnProgress, Workers, worker_pool
from rj_env.bots import Bot, BotLike, ladder, load_bot
from rj_env.bots.learned import unmet
from rj_env.bots.names import short_name
from rj_env.engine.batch import DEFAULT_MAX_ROLLS, checked_max_rolls, checked_series
from rj_env.errors import InputError, RunWarning, checked_seed, real_number
from rj_env.files import PathLike
from rj_env.game.arrays import Ints
from rj_env.game.dice import Dice, DiceLike
from rj_env.game.families import RulesLike
from rj_env.game.rng import derived_seed

CAUTION = (
    "The interval may be too narrow: nearly all pairs of games came out alike, so the margin hangs on rare events, "
    "of which too few were seen. Play more games."
)
_PILOT_PAIRS = 300


class Examiner(NamedTuple):
    """Looks at each batch of a match's games in the process that played them, with the help of a judge."""

    judge: Bot
    examine: Callable[[PlayedGames], Any]


@dataclass(frozen=True)
class Match(ByGame, Displayable):
    """Everything is from the first bot's side. Intervals are 95%, and a pair of games, or of series, is one sample.

    Attributes:
        bot: The first bot's name, without a command's arguments or an outside folder. A level's has its version.
        dice: 12; or a handicap with the first bot's dice first, "10v12"; or a range, "4..12".
        margin: The mean final margin in points, with the luck taken out. `low` and `high` are Student's interval.
        plain_margin: The raw margin, as the games ended, with `plain_low` and `plain_high`.
        win_rate: The share of wins; a draw is no win. `win_low` and `win_high` are Wilson's interval, in which a pair
            counts as from one game to all of its games, by how alike its results are.
        draws: How many games ended with equal totals.
        truncated: How many were stopped after `max_rolls` rolls in a row, and scored as the board stood.
        luck_factor: The share of the luck that was subtracted.
        caution: None, or why the margin's interval may be too narrow.
        rules: None for the published ones.
        published_only: The bots that never met these rules in training.
        series: The games in a series.
        by_game: The `margin` in each game of a series, with `by_game_low` and `by_game_high`.
    """

    bot: str
    opponent: str
    games: int
    dice: DiceLike
    seed: int
    max_rolls: int
    margin: float
    low: float
    high: float
    plain_margin: float
    plain_low: float
    plain_high: float
    win_rate: float
    win_low: float
    win_high: float
    draws: int
    truncated: int
    luck_factor: float
    caution: str | None
    samples: Values = field(repr=False, compare=False)  # [pairs]: what `margin` is the mean of
    final_margins: Ints = field(repr=False, compare=False)  # [pairs, 2 × series]: starting, and then moving second
    rules: str | None = None
    published_only: tuple[str, ...] = ()
    series: int = 1
    note: str | None = field(default=None, repr=False, compare=False)  # whose dice and rules these are
    examined: tuple[Any, ...] = field(default=(), repr=False, compare=False)  # what an `Examiner` found

    def to_dict(self) -> dict[str, Any]:
        """The figures, for JSON."""
        return versioned({each.name: getattr(self, each.name) for each in fields(self) if each.repr})

    def __str__(self) -> str:
        figures = (
            f"{self.bot} against {self.opponent}: {self.margin:+.2f} points a game "
            f"(95% interval {self.low:+.2f} to {self.high:+.2f}), {self.win_rate:.1%} wins in {self.games:,} games"
        ) + (f", {self.truncated:,} of them truncated" if self.truncated else "")
        figures += f" ({self.game})" if self.rules or self.series > 1 else ""
        notes = [*filter(None, [self.caution]), *map(str, footnotes(self.published_only, self.note))]
        return f"{figures}. {' '.join(notes)}" if notes else figures

    @property
    def game(self) -> str:
        """The dice, rules and series, in words."""
        return game_in_words(self.dice, self.rules, self.series)

    def page(self) -> Page:
        heading = f"{self.bot}, {self.game}, seed {self.seed}"
        return [heading, *matches_page([self]), *footnotes(self.published_only, self.note)]


def play_match(
    bot: BotLike,
    opponent: BotLike,
    games: int | None = None,
    dice: DiceLike | None = None,
    seed: int = 0,
    *,
    rules: RulesLike | EllipsisType = ...,
    series: int = 1,
    remove_luck: bool = True,
    precision: float | None = None,
    max_rolls: int = DEFAULT_MAX_ROLLS,
    save: PathLike | IO[bytes] | records.GamesFile | None = None,
    progress: OnProgress | None = None,
    workers: int | Workers = 1,
    _examiner: Examiner | None = None,
) -> Match:
    """Play each opening from both seats: `games` in all (2,000 by default), rounded up to whole pairs.

    `dice` is a number, a range such as "4..12", or a handicap such as "10v12", in which `bot` has the 10.
    `rules` is a set of rules, a list of them or a family, from which each pair draws one; None is the published rules.
    What is left out comes from the first bot that has a game of its own, or else from the published game of 12 dice.

    A `series` is so many games under the same rules and with the same members of pools, through which a bot keeps its
    memory. A truncated game ends an environment's episode, so after one the memory starts anew.

    With `precision` instead of `games`, a pilot on other dice fixes beforehand how many games give an interval of ±
    that many points, so nothing stops on a good-looking result. `save` takes the games as JSON Lines; if the disk fails
    on the way, there is a warning, and the match is still returned.

    `workers` processes share the games, and the result is the same for any number. Each gets a copy of the bots as they
    are now, with what they use of your own modules, so what a bot counts or logs stays in the copies. A script needs no
    main guard, and workers end with the call or with their parent. The copies are first asked about up to 256 positions
    twice, in different batches. A bot that cannot be copied, or answers differently, such as a function with its own
    generator, is played in one process, with a warning. Randomness too rare to show there can still change a game.
    """
    first, second = load_bot(bot, seed), load_bot(opponent, seed)
    seed, series, max_rolls = checked_seed(seed), checked_series(series), checked_max_rolls(max_rolls)
    dice, family, note = game_of([first, second], dice, rules)
    if precision is not None and games is not None:
        raise InputError("Give either games or precision, not both.")
    if isinstance(save, io.TextIOBase):
        raise InputError('save takes a path, or a file that was opened with "wb".')
    names, is_saved, batches = (short_name(first), short_name(second)), save is not None, []

    def summary(played: PlayedGames) -> tuple[bytes, Ints, Ints, Values, int, Any]:
        lines = b"".join(records.lines(played, *names)) if is_saved else b""
        luck = luck_of(played) if remove_luck else np.zeros(len(played.margins))
        found = _examiner and _examiner.examine(played)
        return lines, played.pairs, played.by_pair(played.margins), played.by_pair(luck), played.truncated.sum(), found

    with contextlib.ExitStack() as stack:
        file = stack.enter_context(records.GamesFile(save)) if isinstance(save, str | os.PathLike) else save
        processes = stack.enter_context(worker_pool(workers))
        if precision is None:
            pairs = pairs_for(DEFAULT_GAMES if games is None else games, series)
        else:
            precision = real_number("precision", precision, 0.001, family.max_margin)
            options: dict[str, Any] = {"rules": family, "series": series, "max_rolls": max_rolls}
            options |= {"remove_luck": remove_luck, "workers": processes}
            pilot = play_match(first, second, 2 * _PILOT_PAIRS * series, dice, derived_seed(seed, 2), **options)
            pairs = _pairs_needed(pilot, precision)
        judge = _examiner.judge if _examiner else None
        schedule = Schedule(first, second, pairs, dice, seed, max_rolls, family, series, judge)
        for lines, *kept in schedule.map(summary, processes, progress):
            if file is not None:
                file.write(lines)
            batches.append(kept)
    if file is not save and isinstance(file, records.GamesFile) and file.failure:
        warnings.warn(f"The games were not saved. {file.failure.strerror}.", RunWarning, stacklevel=2)

    places, margins, luck, truncated, examined = zip(*batches, strict=True)
    order = np.argsort(np.concatenate(places))
    finals, pair_luck = np.concatenate(margins)[order], np.concatenate(luck)[order].mean(axis=1)
    raw = finals.mean(axis=1)  # [pairs, series], as the luck is
    factor = factors(raw, pair_luck) * remove_luck
    without_luck = raw - factor[:, None] * pair_luck
    samples, finals, widest = without_luck.mean(axis=1), finals.reshape(pairs, -1), family.max_margin
    itself = bot is opponent or (first.name == second.name and ladder.versioned(first.name) == first.name)
    symmetric = itself and not Dice.read(dice).is_handicap  # rare events then fall evenly on both sides
    return Match(
        *names,
        finals.size,
        dice,
        seed,
        max_rolls,
        *intervals.student(samples, -widest, widest),
        *intervals.student(raw.mean(axis=1), -widest, widest),
        *intervals.share_in_pairs(finals > 0),
        draws=int((finals == 0).sum()),
        truncated=int(sum(truncated)),
        luck_factor=float(factor.mean()),
        caution=CAUTION if not symmetric and intervals.may_be_too_narrow(samples * series) else None,
        samples=samples,
        final_margins=finals,
        rules=family.written,
        published_only=unmet([first, second], family),
        series=series,
        note=note,
        examined=examined if _examiner else (),
        **by_game(intervals.student(each, -widest, widest) for each in without_luck.T),
    )


def swapped(match: Match) -> Match:
    """The same games, which had no handicap, from the opponent's side."""
    finals = -np.roll(match.final_margins, match.series, axis=1)
    opposites = {"margin": "margin", "low": "high", "high": "low"}
    figures = {kind + a: 0 - getattr(match, kind + b) for a, b in opposites.items() for kind in ("", "plain_")}
    figures |= zip(("win_rate", "win_low", "win_high"), intervals.share_in_pairs(finals > 0), strict=True)
    figures |= by_game((0 - np.array([match.by_game, match.by_game_high, match.by_game_low])).T.tolist())
    return replace(
        match, bot=match.opponent, opponent=match.bot, samples=-match.samples, final_margins=finals, **figures
    )


def matches_page(matches: Sequence[Match]) -> Page:
    """One bot's matches, a row for each opponent."""
    margin, wins = ["margin", "95% interval", "raw margin"], ["wins", "95% interval", "draws", "truncated"]
    rows = [
        [
            match.opponent,
            f"{match.games:,}",
            f"{match.margin:+.2f}",
            interval(match.low, match.high, caution=match.caution),
            # The farther end, since an interval that meets the widest possible margin is lopsided.
            f"{match.plain_margin:+.2f} ± "
            f"{max(match.plain_high - match.plain_margin, match.plain_margin - match.plain_low):.2f}",
            f"{match.win_rate:.1%}",
            interval(match.win_low, match.win_high, ".1%"),
            f"{match.draws:,}",
            f"{match.truncated:,}",
        ]
        for match in matches
    ]
    page: Page = [Table(["opponent", "games", *margin, *wins], rows)]
    if any(match.caution for match in matches):
        page.append(f"* {CAUTION}")
    if any(match.luck_factor for match in matches):
        page.append(
            "The margin is in points a game, with the luck of the rolls taken out. The raw margin leaves it in."
        )
    return page + [part for match in matches for part in by_game_page(f"against {match.opponent}", match, "+.2f")]


def _pairs_needed(pilot: Match, precision: float) -> int:
    squares = (pilot.samples - pilot.margin) ** 2
    variance = squares.mean() + 3 * squares.std() / _PILOT_PAIRS**0.5  # on the safe side of the pilot's own error
    if pilot.caution:  # what the pilot never saw may still happen about three times in as many pairs
        variance += 3 * (intervals.BLUNDER / pilot.series) ** 2 / _PILOT_PAIRS
    pairs = max(_PILOT_PAIRS, math.ceil(variance * (intervals.Z / precision) ** 2))
    if (games := 2 * pairs * pilot.series) > MAX_MATCH_GAMES:
        raise InputError(
            f"A precision of {precision:g} needs about {games:,} games, and the limit is {MAX_MATCH_GAMES:,}."
        )
    return pairs
