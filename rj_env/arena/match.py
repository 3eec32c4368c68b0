"""A match between two bots, and what it shows."""

import contextlib
import io
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import IO, Any

import numpy as np

from rj_env.arena import intervals, records
from rj_env.arena.display import Displayable, Page, Table, game_in_words, interval
from rj_env.arena.intervals import Values
from rj_env.arena.luck import factors, luck_of
from rj_env.arena.other_rules import published_only, published_only_page, versioned
from rj_env.arena.pairs import DEFAULT_GAMES, MAX_MATCH_GAMES, Games, Pairs, pairs_for
from rj_env.arena.workers import OnProgress, Workers, worker_pool
from rj_env.bots import Bot, BotLike, load_bot
from rj_env.bots.ladder import RUNGS
from rj_env.engine.batch import DEFAULT_MAX_ROLLS, checked_max_rolls
from rj_env.errors import InputError, checked_seed, real_number
from rj_env.files import PathLike
from rj_env.game.arrays import Ints
from rj_env.game.dice import Dice, DiceLike
from rj_env.game.families import Family, RulesLike
from rj_env.game.rng import derived_seed
from rj_env.game.rules import DEFAULT_DICE

CAUTION = (
    "The interval may be too narrow: nearly all pairs of games came out alike, so the margin hangs on rare events, "
    "of which too few were seen. Play more games."
)
_PILOT_PAIRS = 300


@dataclass(frozen=True)
class Match(Displayable):
    """Everything is from the first bot's side. Intervals are 95%, and a pair of games is one sample.

    Attributes:
        bot: The first bot's name. A rung's has its version.
        dice: 12; or a handicap with the first bot's dice first, "10v12"; or a range, "4..12".
        margin: The mean final margin in points, with the luck taken out. `low` and `high` are Student's interval.
        plain_margin: The same as the games ended, with `plain_low` and `plain_high`.
        win_rate: The share of wins; a draw is no win. `win_low` and `win_high` are Wilson's interval, in which a pair
            counts as one to two games, by how alike its results are.
        draws: How many games ended with equal totals.
        truncated: How many were stopped after `max_rolls` rolls in a row, and scored as the board stood.
        luck_factor: The share of the luck that was subtracted.
        caution: None, or why the margin's interval may be too narrow.
        rules: None for the published ones.
        published_only: The bots that played other rules than they were trained for.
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
    final_margins: Ints = field(repr=False, compare=False)  # [pairs, 2]: starting, and moving second
    rules: str | None = None
    published_only: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The figures, for JSON."""
        return versioned({each.name: getattr(self, each.name) for each in fields(self) if each.repr})

    def __str__(self) -> str:
        figures = (
            f"{self.bot} against {self.opponent}: {self.margin:+.2f} points a game "
            f"(95% interval {self.low:+.2f} to {self.high:+.2f}), {self.win_rate:.1%} wins in {self.games:,} games"
        ) + (f", {self.truncated:,} of them truncated" if self.truncated else "")
        figures += f" ({game_in_words(self.dice, self.rules)})" if self.rules else ""
        notes = [*filter(None, [self.caution]), *map(str, published_only_page(self.published_only))]
        return f"{figures}. {' '.join(notes)}" if notes else figures

    def page(self) -> Page:
        return [f"{self.bot}, {game_in_words(self.dice, self.rules)}, seed {self.seed}", *matches_page([self])]


def play_match(
    bot: BotLike,
    opponent: BotLike,
    games: int | None = None,
    dice: DiceLike = DEFAULT_DICE,
    seed: int = 0,
    *,
    rules: RulesLike = None,
    remove_luck: bool = True,
    precision: float | None = None,
    max_rolls: int = DEFAULT_MAX_ROLLS,
    save: PathLike | IO[bytes] | None = None,
    progress: OnProgress | None = None,
    workers: int | Workers = 1,
) -> Match:
    """Play each opening from both seats: `games` in all (2,000 by default; an odd number is rounded up).

    `dice` is a number, a range such as "4..12", or a handicap such as "10v12", in which `bot` has the 10.
    `rules` is a set of rules, a list of them or a family, from which each pair of games draws one.
    With `precision` instead of `games`, a pilot on other dice fixes beforehand how many games give an interval of ±
    that many points, so nothing stops on a good-looking result. `save` takes the games as JSON Lines. `workers`
    processes share the games, and the result is the same for any number.

    Each worker gets a copy of the bots through cloudpickle, so what a bot counts or logs stays in the copies. A script
    needs no main guard, and workers end with the call or with their parent. Both bots are first asked about up to 256
    positions twice, in different batches. One that answers differently, such as a function with a generator of its own,
    is played in one process, with a warning. Randomness too rare to show there can still change a game.
    """
    options: dict[str, Any] = {"rules": rules, "remove_luck": remove_luck, "max_rolls": max_rolls, "save": save}
    return examined_match(
        bot, opponent, games, dice, seed, None, precision=precision, progress=progress, workers=workers, **options
    )[0]


def examined_match(
    bot: BotLike,
    opponent: BotLike,
    games: int | None,
    dice: DiceLike,
    seed: int,
    examine: Callable[[Games], Any] | None,
    judge: Bot | None = None,
    *,
    rules: RulesLike = None,
    remove_luck: bool = True,
    precision: float | None = None,
    max_rolls: int = DEFAULT_MAX_ROLLS,
    save: PathLike | IO[bytes] | None = None,
    progress: OnProgress | None = None,
    workers: int | Workers = 1,
) -> tuple[Match, list[Any]]:
    """`play_match`, and what `examine` makes of each batch of its games, with the help of any `judge`."""
    first, second = load_bot(bot, seed), load_bot(opponent, seed)
    dice, seed, max_rolls = Dice.read(dice).written, checked_seed(seed), checked_max_rolls(max_rolls)
    family = Family.read(rules, dice)
    if precision is not None and games is not None:
        raise InputError("Give either games or precision, not both.")
    if isinstance(save, io.TextIOBase):
        raise InputError('save takes a path, or a file that was opened with "wb".')
    with contextlib.ExitStack() as stack:
        file = stack.enter_context(records.writing(save)) if isinstance(save, str | os.PathLike) else save
        processes = stack.enter_context(worker_pool(workers))
        if precision is None:
            pairs = pairs_for(DEFAULT_GAMES if games is None else games)
        else:
            precision = real_number("precision", precision, 0.001, family.max_margin)
            options: dict[str, Any] = {"remove_luck": remove_luck, "max_rolls": max_rolls, "workers": processes}
            pilot = play_match(first, second, 2 * _PILOT_PAIRS, dice, derived_seed(seed, 2), rules=family, **options)
            pairs = _pairs_needed(pilot, precision)
        names, batches = (first.name, second.name) if file else None, []

        def summary(played: Games) -> tuple[bytes, Ints, Ints, Values, int, Any]:
            lines = b"".join(records.lines(played, *names)) if names else b""
            luck = luck_of(played) if remove_luck else np.zeros(len(played.margins))
            return lines, played.pairs, played.margins, luck, int(played.truncated.sum()), examine and examine(played)

        to_play = Pairs(first, second, pairs, dice, seed, max_rolls, family, judge)
        for lines, *kept in to_play.map(summary, processes, progress):
            if file:
                file.write(lines)
            batches.append(kept)

    places, margins, luck, truncated, examined = zip(*batches, strict=True)
    order = np.argsort(np.concatenate(places))
    finals, game_luck = (np.concatenate(each).reshape(-1, 2)[order] for each in (margins, luck))
    plain, pair_luck = finals.mean(axis=1), game_luck.mean(axis=1)
    factor = factors(plain, pair_luck) * remove_luck
    samples = plain - factor * pair_luck
    itself = bot is opponent or (first.name == second.name and first.name in RUNGS)
    symmetric = itself and not Dice.read(dice).is_handicap  # rare events then fall evenly on both sides
    match = Match(
        first.name,
        second.name,
        finals.size,
        dice,
        seed,
        max_rolls,
        *intervals.student(samples, -family.max_margin, family.max_margin),
        *intervals.student(plain, -family.max_margin, family.max_margin),
        *intervals.share_in_pairs(finals > 0),
        draws=int((finals == 0).sum()),
        truncated=sum(truncated),
        luck_factor=float(factor.mean()),
        caution=CAUTION if not symmetric and intervals.may_be_too_narrow(samples) else None,
        samples=samples,
        final_margins=finals,
        rules=family.written,
        published_only=published_only(family, first, second),
    )
    return match, list(examined)


def swapped(match: Match) -> Match:
    """The same games, which had no handicap, from the opponent's side."""
    finals = -match.final_margins[:, ::-1]
    opposites = {"margin": "margin", "low": "high", "high": "low"}
    figures = {kind + a: 0 - getattr(match, kind + b) for a, b in opposites.items() for kind in ("", "plain_")}
    figures |= zip(("win_rate", "win_low", "win_high"), intervals.share_in_pairs(finals > 0), strict=True)
    return replace(
        match, bot=match.opponent, opponent=match.bot, samples=-match.samples, final_margins=finals, **figures
    )


def matches_page(matches: Sequence[Match]) -> Page:
    """One bot's matches, a row for each opponent."""
    margin, wins = ["margin", "95% interval", "plain margin"], ["wins", "95% interval", "draws", "truncated"]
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
            "The margin is in points a game, with the luck of the rolls taken out. The plain margin leaves it in."
        )
    return page + published_only_page(name for match in matches for name in match.published_only)


def _pairs_needed(pilot: Match, precision: float) -> int:
    squares = (pilot.samples - pilot.margin) ** 2
    variance = squares.mean() + 3 * squares.std() / _PILOT_PAIRS**0.5  # on the safe side of the pilot's own error
    if pilot.caution:  # what the pilot never saw may still happen about three times in as many pairs
        variance += 3 * intervals.BLUNDER**2 / _PILOT_PAIRS
    pairs = max(_PILOT_PAIRS, math.ceil(variance * (intervals.Z / precision) ** 2))
    if 2 * pairs > MAX_MATCH_GAMES:
        raise InputError(
            f"A precision of {precision:g} needs about {2 * pairs:,} games, and the limit is {MAX_MATCH_GAMES:,}."
        )
    return pairs
