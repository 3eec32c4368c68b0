"""A round robin, and ratings from it."""

import itertools
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from rj_env.arena import intervals
from rj_env.arena.match import RESULT_VERSION, Match, play_match
from rj_env.arena.pairs import DEFAULT_GAMES, Progress, pairs_for
from rj_env.bots import Bot, BotLike, load_bot
from rj_env.errors import InputError, checked_seed
from rj_env.game.chance import derived_seed
from rj_env.game.rules import DEFAULT_DICE

Values = NDArray[np.float64]

MAX_BOTS = 64
_ELO = 400 / np.log(10)


@dataclass(frozen=True)
class Rating:
    """In points of margin and in Elo, each with a 95% interval, and each relative to the anchor."""

    bot: str
    points: float
    points_low: float
    points_high: float
    elo: float
    elo_low: float
    elo_high: float


@dataclass(frozen=True)
class Tournament:
    anchor: str
    ratings: tuple[Rating, ...]  # the strongest first
    matches: tuple[Match, ...]

    def to_dict(self) -> dict[str, Any]:
        """The figures, for JSON."""
        ratings, matches = list(map(asdict, self.ratings)), [match.to_dict() for match in self.matches]
        return {"version": RESULT_VERSION, "anchor": self.anchor, "ratings": ratings, "matches": matches}


def play_tournament(
    bots: Iterable[BotLike],
    games: int = DEFAULT_GAMES,
    dice: int = DEFAULT_DICE,
    seed: int = 0,
    *,
    anchor: BotLike = "expert",
    progress: Progress | None = None,
) -> Tournament:
    """Every bot plays `games` against every other. The `anchor` joins them if it is missing, and is rated 0.

    Points are the least-squares fit to the matches' margins. Elo is the Bradley–Terry fit to their results, with one
    drawn game added to each match, so that a bot that never loses gets a finite rating.
    """
    players, anchored = _field(bots, anchor)
    seed = checked_seed(seed)
    if pairs_for(games) < 2:
        raise InputError("Intervals for ratings need at least 4 games a match.")
    pairings = list(itertools.combinations(range(len(players)), 2))
    design = np.zeros((len(pairings), len(players)))
    matches: list[Match] = []

    def report(share: float) -> None:
        if progress:
            progress((len(matches) + share) / len(pairings))

    for index, (first, second) in enumerate(pairings):
        match_seed = derived_seed(seed, index)
        matches.append(play_match(players[first], players[second], games, dice, match_seed, progress=report))
        design[index, [first, second]] = 1, -1
    design[:, anchored] = 0

    # [1 + resamples, match, (margin, result)]; the first row is the matches themselves.
    random = np.random.default_rng(seed)
    means = np.stack([_with_resamples(match, random) for match in matches], axis=1)
    points, elo = means[..., 0] @ np.linalg.pinv(design).T, _ELO * _bradley_terry(design, means[..., 1])
    points[:, anchored] = 0
    columns = np.vstack([points[:1], intervals.percentiles(points[1:]), elo[:1], intervals.percentiles(elo[1:])])
    ratings = [Rating(player.name, *row) for player, row in zip(players, columns.T.tolist(), strict=True)]
    return Tournament(players[anchored].name, tuple(sorted(ratings, key=lambda rating: -rating.points)), tuple(matches))


def _field(bots: Iterable[BotLike], anchor: BotLike) -> tuple[list[Bot], int]:
    """The players under distinct names, and which of them is the anchor."""
    players, reference = [load_bot(bot) for bot in ([bots] if isinstance(bots, str) else bots)], load_bot(anchor)
    names = [player.name for player in players]
    if reference.name not in names:
        players, names = [*players, reference], [*names, reference.name]
    if not 2 <= len(players) <= MAX_BOTS:
        raise InputError(f"A tournament has 2 to {MAX_BOTS} bots, the anchor included, not {len(players)}.")
    for index, name in enumerate(names):
        if earlier := names[:index].count(name):
            players[index] = players[index].named(f"{name} ({earlier + 1})")
    return players, names.index(reference.name)


def _with_resamples(match: Match, random: np.random.Generator) -> Values:
    """The match's margin and share of the results, and then those of its resamples."""
    samples = np.stack([match.samples, (1 + np.sign(match.final_margins).mean(axis=1)) / 2], axis=1)
    means = np.vstack([samples.mean(axis=0), intervals.resampled_means(samples, random)])
    # Resampling cannot tell how lopsided a clean sweep is. The added draw is resampled as a Beta prior, which can.
    won = means[:, 1] * match.games
    means[:, 1] = (won + 0.5) / (match.games + 1)
    if won[0] in (0, match.games):
        means[1:, 1] = random.beta(won[1:] + 0.5, match.games - won[1:] + 0.5).clip(1e-9, 1 - 1e-9)
    return means


def _bradley_terry(design: Values, shares: Values) -> Values:
    """Strengths in logits for each row of `shares`, by Newton's method. A zero column of `design` stays at 0."""
    strengths, ridge = np.zeros((len(shares), design.shape[1])), 1e-12 * np.eye(design.shape[1])
    for fitted, share in zip(strengths, shares, strict=True):
        fitted[:] = strengths[0]  # a resample starts from the fit to the matches themselves
        for _ in range(200):
            expected = expit(design @ fitted)
            step = np.linalg.solve(
                (design.T * (expected * (1 - expected))) @ design + ridge, design.T @ (share - expected)
            )
            fitted += step / max(1, np.abs(step).max())
            if np.abs(step).max() < 1e-6:
                break
    return strengths
