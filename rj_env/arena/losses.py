"""Where a bot's points go in whole games, in the opinion of a judge."""

import functools
import itertools
from dataclasses import asdict, dataclass, field, replace
from types import EllipsisType
from typing import Any

import numpy as np

from rj_env.arena import intervals
from rj_env.arena.display import ByGame, Displayable, Page, Table, by_game, by_game_page, footnotes, interval, versioned
from rj_env.arena.intervals import Values
from rj_env.arena.match import Examiner, Match, play_match
from rj_env.arena.mistakes import (
    CAUTION,
    MAX_WORST,
    Mistake,
    is_solved_whole,
    listed,
    mistakes_page,
    move_losses,
    too_few,
)
from rj_env.arena.pairs import Moves, PlayedGames, game_of
from rj_env.bots import Bot, BotLike, load_bot
from rj_env.bots.ladder import PerfectBot
from rj_env.bots.learned import check_judge
from rj_env.bots.names import short_name
from rj_env.errors import InputError, whole_number
from rj_env.game import arrays
from rj_env.game.dice import DiceLike
from rj_env.game.families import Family, RulesLike
from rj_env.game.rules import ACTIONS, FACES
from rj_env.solver.solutions import DEFAULT_MEMORY_GB
from rj_env.units import MARGIN

PHASES = ("opening", "middle", "endgame")  # by thirds of all the dice: with 12 a side, 24 to 17 loose, 16 to 9, fewer
KINDS = ("place", "stack", "roll")

_AT_ONCE = 4096  # positions, which bounds the judge's memory
_KIND_OF_ACTION = np.repeat([0, 1, 1, 2], 2 * FACES)
_MOVES = list(itertools.product(KINDS, KINDS))
_ROWS = len(PHASES) + len(_MOVES)
_SOLVER, _STRONG_BOT = "perfect-v1", "expert-v1"
_OPINIONS = "These are the judge's opinions. The intervals cover the dice, and not its errors."
_NO_MISTAKE = (
    "The judge would have played every one of these moves, so it cannot see what they cost. Name a stronger one."
)


@dataclass(frozen=True)
class Share:
    """The points lost a game, or a part of them, with a 95% interval."""

    per_game: float
    low: float
    high: float
    mistakes: float  # a game
    caution: str | None


@dataclass(frozen=True)
class PhaseLoss(Share):
    phase: str

    @property
    def label(self) -> str:
        return self.phase


@dataclass(frozen=True)
class MoveLoss(Share):
    """Where both kinds are the same, the die or the square was wrong."""

    played: str
    best: str

    @property
    def label(self) -> str:
        return f"the wrong {self.played}" if self.played == self.best else f"{self.played} instead of {self.best}"


@dataclass(frozen=True)
class Losses(Share, ByGame, Displayable):
    """Points lost a game, by the judge's scores.

    Each row of `phases` and `moves` has its own `per_game`, `low`, `high`, `mistakes` and `caution`. The rows of either
    sum to the whole.

    Attributes:
        judge: Its name.
        per_game: The points lost a game. `low` and `high` are Student's 95% interval over pairs of games or of
            series.
        by_game: The points lost in each game of a series, with `by_game_low` and `by_game_high`.
        mistakes: The moves a game that cost 0.001 or more.
        caution: As in a `Regret`.
        phases: A row for each `phase`: "opening", "middle" and "endgame", by thirds of all the dice. With 12 a side,
            these begin at 24, 16 and 8 loose dice.
        moves: A row for each kind `played` and kind `best`, of "place", "stack" and "roll", the costliest first. Where
            both are the same, the die or the square was wrong.
        worst: The costliest single moves.
        match: The result of the same games.
    """

    judge: str
    phases: tuple[PhaseLoss, ...]
    moves: tuple[MoveLoss, ...]
    worst: tuple[Mistake, ...]
    match: Match = field(repr=False)

    @property
    def series(self) -> int:
        """The games in a series."""
        return self.match.series

    @property
    def published_only(self) -> tuple[str, ...]:
        """The players that never met these rules in training."""
        return self.match.published_only

    def to_dict(self) -> dict[str, Any]:
        """The figures, for JSON."""
        played = ("bot", "opponent", "games", "dice", "seed", "rules", "published_only", "series")
        own = {key: value for key, value in asdict(self).items() if key != "match"}
        return versioned({key: getattr(self.match, key) for key in played} | own)

    def page(self) -> Page:
        def row(label: str, part: Share) -> list[str]:
            share = f"{part.per_game / self.per_game:.0%}" if self.per_game else ""
            ends = interval(part.low, part.high, ".2f", part.caution)
            return [label, f"{part.per_game:.2f}", ends, share, f"{part.mistakes:.2f}"]

        match, header = self.match, ["points a game", "95% interval", "share", "mistakes a game"]
        caution = self.caution or next((part.caution for part in (*self.phases, *self.moves) if part.caution), None)
        return [
            f"Where {match.bot} loses points, as judged by {self.judge}: "
            f"{match.games:,} games against {match.opponent}, {match.game}",
            Table(["phase", *header], [*(row(part.label, part) for part in self.phases), row("whole game", self)]),
            Table(["kind of move", *header], [row(part.label, part) for part in self.moves]),
            *([f"* {caution}"] if caution else []),
            *by_game_page("points lost", self, ".2f"),
            *mistakes_page(self.worst, ".2f"),
            *([] if self.judge == _SOLVER else [_OPINIONS]),
            *footnotes(match.published_only, match.note),
        ]


def measure_losses(
    bot: BotLike,
    opponent: BotLike = "expert-v1",
    games: int | None = None,
    dice: DiceLike | None = None,
    seed: int = 0,
    *,
    judge: BotLike | None = None,
    worst: int = 5,
    rules: RulesLike | EllipsisType = ...,
    **options: Any,
) -> Losses:
    """Play a match, and charge each move of `bot` with how far `judge` scores it below the best.

    The judge is `perfect` where the whole game can be solved, and otherwise `expert`. `worst` is how many mistakes to
    list. The other arguments, and `options` such as `series`, are those of `play_match`.
    """
    players, worst = (load_bot(bot, seed), load_bot(opponent, seed)), whole_number("worst", worst, 0, MAX_WORST)
    dice, family, note = game_of(players, dice, rules)
    judge = load_bot(default_judge(dice, family) if judge is None else judge, seed)
    judge.check_no_memory("Judging")
    check_judge(judge, family, "judge", "Name a judge that learned these rules, or use dice few enough for perfect.")
    if not (judge.score_unit and judge.score_unit.objective == MARGIN.objective):
        raise InputError(
            f"A judge's scores must be points, and those of {judge.name} are not. "
            "Name expert, master or perfect, or add @depth=1 to a bot that has values for the margin."
        )
    examiner = Examiner(judge, functools.partial(_judged, judge, worst))
    rival = players[0] if bot is opponent else players[1]
    match = play_match(players[0], rival, games, dice, seed, rules=family, _examiner=examiner, **options)
    judged, match = match.examined, replace(match, note=note, examined=())
    lost, counts = (np.concatenate([each[part] for each in judged]) for part in range(2))
    in_games = lost[:, :, : len(PHASES)].sum(axis=2)
    whole = _share(in_games, counts[:, :, : len(PHASES)].sum(axis=2))
    if not whole["mistakes"] and judge.name == players[0].name and not isinstance(judge, PerfectBot):
        whole["caution"] = _NO_MISTAKE
    whole |= by_game(intervals.student(each, least=0.0) for each in in_games.T)
    shares = [_share(lost[:, :, row], counts[:, :, row]) for row in range(_ROWS)]
    phases = [PhaseLoss(**share, phase=phase) for share, phase in zip(shares, PHASES, strict=False)]
    moves = [MoveLoss(**share, played=a, best=b) for share, (a, b) in zip(shares[len(PHASES) :], _MOVES, strict=True)]
    moves.sort(key=lambda part: -part.per_game)
    found = sorted({mistake for each in judged for mistake in each[2]}, key=_severity)[:worst]
    parts: dict[str, Any] = {"phases": tuple(phases), "moves": tuple(moves), "worst": tuple(found)}
    return Losses(**whole, **parts, judge=short_name(judge), match=match)


def default_judge(dice: DiceLike, rules: Family, memory_gb: float = DEFAULT_MEMORY_GB) -> str:
    return _SOLVER if is_solved_whole(dice, rules, MARGIN.objective, memory_gb) else _STRONG_BOT


def _judged(judge: Bot, worst: int, games: PlayedGames) -> tuple[Values, Values, list[Mistake]]:
    """The points lost and the mistakes made a game, [pairs, series, phases and then kinds]; and the worst ones."""
    moves, series = games.moves, games.by_pair(games.margins).shape[2]
    which, positions, played, _, _ = Moves._make(part[moves.by_first] for part in moves)
    batches = np.split(positions, range(_AT_ONCE, len(positions), _AT_ONCE))
    legal, scores = arrays.masks(positions), np.concatenate([judge.scores(each) for each in batches], dtype=np.float64)
    if scores.shape != legal.shape or not np.isfinite(scores[legal]).all():
        raise InputError(f"A judge must give {ACTIONS} scores, finite for every legal move, and {judge.name} does not.")
    scores = MARGIN.converted(scores, arrays.margins(positions)[:, None], judge.score_unit or MARGIN)
    scores = np.where(legal, scores, -np.inf)
    best, cost = scores.argmax(axis=1), move_losses(scores)[np.arange(len(played)), played]

    dealt = arrays.loose_dice(games.starts)[which]
    phases = len(PHASES) * (dealt - arrays.loose_dice(positions)) // dealt
    kinds = len(PHASES) + len(KINDS) * _KIND_OF_ACTION[played] + _KIND_OF_ACTION[best]
    lost, counts = np.zeros((2, len(games.pairs), series, _ROWS))
    for rows in (phases, kinds):
        np.add.at(lost, (which // (2 * series), which % series, rows), cost / 2)
        np.add.at(counts, (which // (2 * series), which % series, rows), (cost > 0) / 2)

    mistakes = listed(positions, played, best, cost, worst)
    if mistakes:  # with all that tie with the last, so that the list does not depend on how the games were shared out
        mistakes = listed(positions, played, best, np.where(cost >= mistakes[-1].loss, cost, 0), len(cost))
    return lost, counts, mistakes


def _severity(mistake: Mistake) -> tuple[float, str, int]:
    return -mistake.loss, mistake.position, mistake.played


def _share(lost: Values, counts: Values) -> dict[str, Any]:
    """From the points lost and the mistakes made a game, [pairs, series]."""
    if len(lost) < 2:
        raise InputError(f"An interval for the losses needs at least {4 * lost.shape[1]:,} games.")
    per_game, low, high = intervals.student(lost.mean(axis=1), least=0.0)
    return asdict(Share(per_game, low, high, float(counts.mean()), CAUTION if too_few(lost.sum(axis=1)) else None))
