"""What a bot gives away against exact play: in points, or in its chances of winning."""

import functools
import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from types import EllipsisType
from typing import Any, NamedTuple

import numpy as np

from rj_env.arena import intervals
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
from rj_env.arena.mistakes import (
    CAUTION,
    ENOUGH_MISTAKES,
    MAX_WORST,
    NEGLIGIBLE,
    Mistake,
    is_solved_whole,
    listed,
    mistakes_page,
    move_losses,
    too_few,
)
from rj_env.arena.pairs import DEFAULT_GAMES, PlayedGames, Schedule, game_of, pairs_for
from rj_env.arena.workers import OnProgress
from rj_env.bots import Bot, BotLike, load_bot
from rj_env.bots.bot import Chances, certain
from rj_env.bots.ladder import PerfectBot
from rj_env.bots.learned import unmet
from rj_env.bots.names import short_name
from rj_env.bots.pool import drawn, mixture
from rj_env.engine.batch import DEFAULT_MAX_ROLLS, checked_series
from rj_env.errors import InputError, checked_seed, whole_number
from rj_env.game import arrays
from rj_env.game.dice import DiceLike
from rj_env.game.families import RulesLike
from rj_env.game.rules import ACTIONS, DEFAULT_DICE, PositionArray
from rj_env.solver import solutions
from rj_env.units import Unit

_AT_ONCE = 250  # endgames


class _Objective(NamedTuple):
    endgames: str
    style: str  # of a figure
    points: float  # the points that one unit counts as, in deciding what is negligible and what is a blunder

    @property
    def path(self) -> Path:
        return Path(__file__).with_name(f"{self.endgames}.jsonl")


_OBJECTIVES = {
    "margin": _Objective("endgames-v1", ".4f", 1),
    "win": _Objective("endgames-win-v1", ".5f", intervals.BLUNDER),
}


@dataclass(frozen=True)
class Regret(ByGame, Displayable):
    """The loss per decision, with a 95% bootstrap interval. A bot that plays at random is charged its mean loss.

    Attributes:
        source: "own games", or the name of the set of endgames.
        objective: "margin", and losses are points; or "win", and they are in P(win) − P(loss).
        regret: The mean loss of its `decisions`, with the interval `low` to `high`. That resamples pairs of games or of
            series, or endgames.
        best_share: The share of its moves that were best moves.
        few_mistakes: Whether under 20 endgames or pairs of games held one.
        caution: None, or why the intervals may be too narrow.
        worst: The costliest moves.
        games: With `seed` and `per_game`, only for its own games.
        per_game: The loss a game, with the interval `per_game_low` to `per_game_high`.
        by_game: The loss in each game of a series, with `by_game_low` and `by_game_high`. Empty for endgames.
        rules: With `published_only` and `series`, as in a `Match`.
    """

    bot: str
    source: str
    objective: str
    dice: DiceLike
    decisions: int
    regret: float
    low: float
    high: float
    best_share: float
    few_mistakes: bool
    caution: str | None
    worst: tuple[Mistake, ...]
    games: int | None = None
    seed: int | None = None
    per_game: float | None = None
    per_game_low: float | None = None
    per_game_high: float | None = None
    rules: str | None = None
    published_only: tuple[str, ...] = ()
    series: int = 1
    note: str | None = field(default=None, repr=False, compare=False)  # whose dice and rules these are

    def to_dict(self) -> dict[str, Any]:
        """The figures, for JSON."""
        return versioned({key: value for key, value in asdict(self).items() if key != "note"})

    def page(self) -> Page:
        style = _OBJECTIVES[self.objective].style
        rows = [["a decision", f"{self.regret:{style}}", interval(self.low, self.high, style, self.caution)]]
        title = f"Endgame regret on {self.source}"
        if self.per_game_low is not None and self.per_game_high is not None:
            title = f"Regret in {self.games:,} games against perfect play for the {self.objective}"
            ends = interval(self.per_game_low, self.per_game_high, style, self.caution)
            rows.append(["a game", f"{self.per_game:{style}}", ends])
        return [
            f"{title} ({game_in_words(self.dice, self.rules, self.series)}): "
            f"{self.decisions:,} decisions, {self.best_share:.1%} best moves",
            Table([f"{self.bot} loses", Unit(self.objective).symbol, "95% interval"], rows),
            *([f"* {self.caution}"] if self.caution else []),
            *by_game_page("loss", self, style),
            *mistakes_page(self.worst, style),
            *footnotes(self.published_only, self.note),
        ]


def measure_regret(
    bot: BotLike,
    games: int = DEFAULT_GAMES,
    dice: DiceLike | None = None,
    seed: int = 0,
    *,
    rules: RulesLike | EllipsisType = ...,
    series: int = 1,
    objective: str = "margin",
    worst: int = 0,
    memory_gb: float = solutions.DEFAULT_MEMORY_GB,
    progress: OnProgress | None = None,
) -> Regret:
    """Regret in `games` of the bot's own against perfect play, for up to 6 dice, or more if they fit in `memory_gb`.

    For a larger game it is the regret on the shipped endgames of 12-dice games. With the `objective` "win", perfect
    play is for the win, and losses are in P(win) − P(loss). `worst` is how many mistakes to list.

    The loss per game is the sum of its moves' losses, and of what the bot gave up by a game's being truncated.
    A bot with a memory is charged for the moves that it played. `dice`, `rules` and `series` are as in `play_match`.
    """
    player, seed, series = load_bot(bot, seed), checked_seed(seed), checked_series(series)
    pairs, (dice, family, note) = pairs_for(games, series), game_of([player], dice, rules)
    objective, worst = Unit.of(objective).objective, whole_number("worst", worst, 0, MAX_WORST)
    played_by: dict[str, Any] = {"rules": family.written, "published_only": unmet([player], family), "note": note}
    if not is_solved_whole(dice, family, objective, memory_gb):
        if not family.is_published or series > 1:
            raise InputError(
                f"{dice} dice are too many to solve, and the shipped endgames are of the published rules, with no "
                "series. For this regret, use fewer dice, such as 4."
            )
        shipped = _OBJECTIVES[objective]
        regret = endgame_regret(player, *read_endgames(shipped.path), shipped.endgames, worst, progress, objective)
        return replace(regret, published_only=played_by["published_only"])

    if pairs < 2:
        raise InputError(f"An interval for regret needs at least {4 * series:,} games.")
    exact, totals, given_up, mistakes = PerfectBot(memory_gb, objective), [], [], []
    for played in Schedule(player, exact, pairs, dice, seed, DEFAULT_MAX_ROLLS, family, series).play(progress):
        moves = played.moves
        totals.append(np.zeros((len(played.pairs), series, 3)))
        given_up.append(played.by_pair(_lost_by_truncation(played, objective, memory_gb)).mean(axis=1))
        for member, plays in drawn(player, played.member_draws[:, 0]):
            if (its := moves.by_first & plays[moves.games]).any():
                positions, which = moves.positions[its], moves.games[its]
                values = solutions.move_values(positions, objective, memory_gb)
                is_certain = member.has_memory or member.always_plays_its_best()
                chances = certain(moves.actions[its]) if is_certain else _chances(member, positions)
                rows, found = _judge(chances, positions, values, objective, worst)
                np.add.at(totals[-1], (which // (2 * series), which % series), rows / 2)
                mistakes += found
    lost = np.concatenate(totals)[:, :, 0] + np.concatenate(given_up)  # [pairs, series]
    by_pair = np.concatenate(totals).sum(axis=1)  # the games of a pair depend on each other, and are resampled together
    resampled = _resampled(np.hstack([by_pair, lost]))
    low, high = intervals.percentiles(resampled[:, 3:].mean(axis=1), pairs).tolist()
    return replace(
        _summary(player, "own games", objective, dice, by_pair, resampled, mistakes, worst),
        games=2 * lost.size,
        seed=seed,
        decisions=round(2 * by_pair[:, 2].sum()),
        per_game=float(lost.mean()),
        per_game_low=low,
        per_game_high=high,
        series=series,
        **by_game(np.vstack([lost.mean(axis=0), intervals.percentiles(resampled[:, 3:], pairs)]).T.tolist()),
        **played_by,
    )


def endgame_regret(
    bot: Bot,
    positions: PositionArray,
    values: Values,
    name: str,
    worst: int = 0,
    progress: OnProgress | None = None,
    objective: str = "margin",
) -> Regret:
    """Regret on positions from separate games, given the exact value of each move."""
    bot.check_no_memory("Regret on endgames, for more dice than can be solved,")
    totals, mistakes = [], []
    for start in range(0, len(positions), _AT_ONCE):
        part = slice(start, start + _AT_ONCE)
        rows, found = _judge(_chances(bot, positions[part]), positions[part], values[part], objective, worst)
        totals.append(rows)
        mistakes += found
        if progress:
            progress((start + len(rows)) / len(positions))
    rows = np.concatenate(totals)
    return _summary(bot, name, objective, DEFAULT_DICE, rows, _resampled(rows), mistakes, worst)


@functools.cache
def read_endgames(path: Path = _OBJECTIVES["margin"].path) -> tuple[PositionArray, Values]:
    """Positions, and the exact value of each move; -inf if illegal."""
    endgames = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    values = np.full((len(endgames), ACTIONS), -np.inf)
    for row, endgame in zip(values, endgames, strict=True):
        row[list(map(int, endgame["actions"]))] = list(endgame["actions"].values())
    return arrays.pack(endgame["position"] for endgame in endgames), values


def _lost_by_truncation(games: PlayedGames, objective: str, memory_gb: float) -> Values:
    """What each game's last position was worth to the first bot, above the board as it stood, if anything."""
    cut, lost = games.truncated, np.zeros(len(games.margins))
    values = solutions.move_values(games.finals[cut], objective, memory_gb).max(axis=1)
    sides = np.where(arrays.movers(games.finals[cut]) == games.first_colours[cut], 1, -1)
    lost[cut] = sides * values - Unit(objective).at_end(games.margins[cut])
    return lost.clip(0)


def _chances(bot: Bot, positions: PositionArray) -> Chances:
    return np.sum([share * each.checked_probabilities(positions) for each, share in mixture(bot)], axis=0)


def _judge(
    chances: Chances, positions: PositionArray, values: Values, objective: str, worst: int
) -> tuple[Values, list[Mistake]]:
    """For each decision its loss, its chance of being a best move, and 1; and the worst mistakes."""
    losses = move_losses(values, NEGLIGIBLE / _OBJECTIVES[objective].points)
    played = (chances * losses).argmax(axis=1)
    cost = np.where((chances * losses).any(axis=1), losses[np.arange(len(played)), played], 0)
    columns = (chances * losses).sum(axis=1), (chances * (losses == 0)).sum(axis=1), np.ones(len(positions))
    return np.stack(columns, axis=1), listed(positions, played, values.argmax(axis=1), cost, worst)


def _resampled(totals: Values) -> Values:
    return intervals.resampled_means(totals, np.random.default_rng(0))


def _summary(
    bot: Bot,
    source: str,
    objective: str,
    dice: DiceLike,
    totals: Values,
    resampled: Values,
    mistakes: list[Mistake],
    worst: int,
) -> Regret:
    """The figures for each decision."""
    loss, best, decisions = totals.sum(axis=0).tolist()
    low, high = intervals.percentiles(resampled[:, 0] / resampled[:, 2], len(totals)).tolist()
    found = tuple(sorted(dict.fromkeys(mistakes), key=lambda mistake: -mistake.loss)[:worst])
    few = bool(np.count_nonzero(totals[:, 0]) < ENOUGH_MISTAKES)
    caution = CAUTION if too_few(totals[:, 0] * _OBJECTIVES[objective].points) else None
    figures = round(decisions), loss / decisions, low, high, best / decisions
    return Regret(short_name(bot), source, objective, dice, *figures, few, caution, found)
