"""The points that a bot gives away against exact play."""

import functools
import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rj_env.arena import intervals
from rj_env.arena.match import RESULT_VERSION
from rj_env.arena.pairs import DEFAULT_GAMES, OnProgress, pairs_for, play_pairs
from rj_env.bots import Bot, BotLike, load_bot
from rj_env.bots.plain import PerfectBot
from rj_env.engine.batch import DEFAULT_MAX_ROLLS
from rj_env.errors import InputError, checked_seed, whole_number
from rj_env.game import Position, arrays
from rj_env.game.dice import Dice, DiceLike
from rj_env.game.rules import ACTIONS, DEFAULT_DICE, Bytes
from rj_env.solver import solutions

Values = NDArray[np.float64]

ENDGAMES = "endgames-v1"
_SHIPPED = Path(__file__).with_name(f"{ENDGAMES}.jsonl")
NEGLIGIBLE = 1e-3  # a move this close to the best is a best move
ENOUGH_MISTAKES = 20
_SMALL_GAME = 6  # dice; a budget too small for such a game is refused, so that it never changes the measure
_AT_ONCE = 250  # endgames


@dataclass(frozen=True)
class Mistake:
    position: str
    played: int  # of a bot that plays at random, the move that costs it most on average
    best: int
    loss: float  # of that move


@dataclass(frozen=True)
class Regret:
    """Points lost per decision, with a 95% bootstrap interval. A bot that plays at random is charged its mean loss."""

    bot: str
    source: str  # "own games", or the name of the set of endgames
    dice: DiceLike
    decisions: int
    regret: float
    low: float
    high: float
    best_share: float
    few_mistakes: bool  # under 20 endgames or pairs of games held one, so the intervals may be far too narrow
    worst: tuple[Mistake, ...]
    games: int | None = None  # the rest is for own games only
    seed: int | None = None
    per_game: float | None = None
    per_game_low: float | None = None
    per_game_high: float | None = None

    def to_dict(self) -> dict[str, Any]:
        """The figures, for JSON."""
        return {"version": RESULT_VERSION} | asdict(self)


def measure_regret(
    bot: BotLike,
    games: int = DEFAULT_GAMES,
    dice: DiceLike = DEFAULT_DICE,
    seed: int = 0,
    *,
    worst: int = 0,
    memory_gb: float = solutions.DEFAULT_MEMORY_GB,
    progress: OnProgress | None = None,
) -> Regret:
    """Regret in `games` of the bot's own against `perfect`, for up to 6 dice, or more if they fit in `memory_gb`.

    For a larger game it is the regret on the shipped endgames of 12-dice games. `worst` is how many mistakes to list.
    """
    player, pairs, sides, seed = load_bot(bot, seed), pairs_for(games), Dice.read(dice), checked_seed(seed)
    dice, largest = sides.written, sides.written if sides.is_handicap else sides.most
    worst = whole_number("worst", worst, 0, 10_000)
    if not solutions.fits(Position.opening(largest).array, "margin", memory_gb) and sides.most > _SMALL_GAME:
        return endgame_regret(player, *read_endgames(), ENDGAMES, worst, progress)

    totals, mistakes = [], []
    for played in play_pairs(player, PerfectBot(memory_gb), pairs, dice, seed, DEFAULT_MAX_ROLLS, progress):
        positions, which = played.moves.positions[played.moves.by_first], played.moves.games[played.moves.by_first]
        rows, found = _judge(player, positions, solutions.move_values(positions, "margin", memory_gb), worst)
        totals.append(np.zeros((len(played.margins) // 2, rows.shape[1])))
        np.add.at(totals[-1], which // 2, rows)
        mistakes += found
    by_pair = np.concatenate(totals)  # the two games of a pair share an opening, so they are resampled together
    regret, resampled = _summary(player, "own games", dice, by_pair, mistakes, worst)
    low, high = intervals.percentiles(resampled[:, 0] / 2, pairs).tolist()
    per_game = float(by_pair[:, 0].mean() / 2)
    return replace(regret, games=2 * pairs, seed=seed, per_game=per_game, per_game_low=low, per_game_high=high)


def endgame_regret(
    bot: Bot, positions: Bytes, values: Values, name: str, worst: int = 0, progress: OnProgress | None = None
) -> Regret:
    """Regret on positions from separate games, given the exact value of each move."""
    totals, mistakes = [], []
    for start in range(0, len(positions), _AT_ONCE):
        rows, found = _judge(bot, positions[start : start + _AT_ONCE], values[start : start + _AT_ONCE], worst)
        totals.append(rows)
        mistakes += found
        if progress:
            progress((start + len(rows)) / len(positions))
    return _summary(bot, name, DEFAULT_DICE, np.concatenate(totals), mistakes, worst)[0]


@functools.cache
def read_endgames(path: Path = _SHIPPED) -> tuple[Bytes, Values]:
    """Positions, and the exact value of each move; -inf if illegal."""
    endgames = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    values = np.full((len(endgames), ACTIONS), -np.inf)
    for row, endgame in zip(values, endgames, strict=True):
        row[list(map(int, endgame["actions"]))] = list(endgame["actions"].values())
    return arrays.pack(endgame["position"] for endgame in endgames), values


def _judge(bot: Bot, positions: Bytes, values: Values, worst: int) -> tuple[Values, list[Mistake]]:
    """For each decision its loss, its chance of being a best move, and 1; and the worst mistakes."""
    chances = bot.checked_probabilities(positions)
    losses = np.where(values > -np.inf, values.max(axis=1, keepdims=True) - values, 0)
    losses[losses < NEGLIGIBLE] = 0
    played = (chances * losses).argmax(axis=1)
    cost = np.where((chances * losses).any(axis=1), losses[np.arange(len(played)), played], 0)
    mistakes: dict[Mistake, None] = {}
    for row in np.argsort(-cost, kind="stable")[: np.count_nonzero(cost)]:
        if len(mistakes) == worst:
            break
        mistake = Mistake(str(Position(positions[row])), int(played[row]), int(values[row].argmax()), float(cost[row]))
        mistakes[mistake] = None
    columns = (chances * losses).sum(axis=1), (chances * (losses == 0)).sum(axis=1), np.ones(len(positions))
    return np.stack(columns, axis=1), list(mistakes)


def _summary(
    bot: Bot, source: str, dice: DiceLike, totals: Values, mistakes: list[Mistake], worst: int
) -> tuple[Regret, Values]:
    """The figures for each decision, and the resampled means of `totals`."""
    if len(totals) < 2:
        raise InputError("An interval for regret needs at least 4 games.")
    loss, best, decisions = totals.sum(axis=0).tolist()
    resampled = intervals.resampled_means(totals, np.random.default_rng(0))
    low, high = intervals.percentiles(resampled[:, 0] / resampled[:, 2], len(totals)).tolist()
    listed = tuple(sorted(dict.fromkeys(mistakes), key=lambda mistake: -mistake.loss)[:worst])
    few = bool(np.count_nonzero(totals[:, 0]) < ENOUGH_MISTAKES)
    figures = round(decisions), loss / decisions, low, high, best / decisions
    return Regret(bot.name, source, dice, *figures, few, listed), resampled
