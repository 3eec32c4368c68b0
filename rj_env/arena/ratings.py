"""Ratings from the matches of a round robin, in points of margin and in Elo.

All matches play the same openings and dice, so they are not independent. Pair i of every match together is one sample.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit

from rj_env.arena import intervals
from rj_env.arena.display import Displayable, Page, Table, interval
from rj_env.arena.intervals import Values
from rj_env.arena.match import CAUTION, Match
from rj_env.units import WIN

_ELO = 400 / np.log(10)
_FEW_PAIRS = 10


@dataclass(frozen=True)
class Rating(Displayable):
    """In points of margin and in Elo, each with a 95% interval, and each relative to the anchor or else to the mean.

    Margins do not add up, so both depend on who else played. `against_anchor` does not: it is that one match's margin.

    Attributes:
        points: The least-squares fit to the matches' margins. `points_low` and `points_high` are Student's interval
            over pairs of games.
        elo: The Bradley–Terry fit to their results. `elo_low` and `elo_high` resample pairs of games. Where one bot won
            every game, or the starter nearly every one, they draw from a Jeffreys posterior instead.
        caution: None, or why the interval for the points may be too narrow.
    """

    bot: str
    points: float
    points_low: float
    points_high: float
    elo: float
    elo_low: float
    elo_high: float
    against_anchor: float | None
    caution: str | None = None

    def page(self) -> Page:
        return [ratings_table([self]), *([f"* {self.caution}"] if self.caution else [])]


def rate(names: Sequence[str], matches: Sequence[Match], anchor: int | None) -> tuple[list[Rating], float]:
    """The ratings, the strongest first, and the misfit. `matches` are in the order of `itertools.combinations`."""
    unit = np.eye(len(names))
    design = np.array([first - second for first, second in itertools.combinations(unit, 2)])
    centre = unit - (1 / len(names) if anchor is None else unit[anchor])  # puts the mean, or the anchor, at 0
    margins, samples = np.array([match.margin for match in matches]), np.array([match.samples for match in matches])

    weights = centre @ design.T / len(names)  # the least-squares fit: each bot's mean margin
    points = np.array([intervals.student(each) for each in weights @ samples])
    shares = _win_shares(matches, np.random.default_rng(matches[0].seed))
    elo = _ELO * _bradley_terry(design[:, 1:], shares) @ centre[:, 1:].T
    columns = np.vstack([points.T, elo[0], intervals.percentiles(elo[1:], samples.shape[1])]) + 0
    direct = [None] * len(names) if anchor is None else _against(anchor, design, margins).tolist()
    cautions = [CAUTION if each else None for each in np.abs(weights) @ [bool(match.caution) for match in matches]]
    ratings = [
        Rating(name, *row, margin, caution)  # type: ignore[call-arg]
        for name, row, margin, caution in zip(names, columns.T.tolist(), direct, cautions, strict=True)
    ]
    return sorted(ratings, key=lambda rating: -rating.points), float(np.abs(design @ points[:, 0] - margins).max())


def ratings_table(ratings: Sequence[Rating]) -> Table:
    rows = [
        [
            rating.bot,
            f"{rating.points:+.2f}",
            interval(rating.points_low, rating.points_high, caution=rating.caution),
            f"{rating.elo:+.0f}",
            interval(rating.elo_low, rating.elo_high, "+.0f"),
            *([] if rating.against_anchor is None else [f"{rating.against_anchor:+.2f}"]),
        ]
        for rating in ratings
    ]
    return Table(["bot", "points", "95% interval", "Elo", "95% interval", "against the anchor"][: len(rows[0])], rows)


def _against(anchor: int, design: Values, margins: Values) -> Values:
    """Each bot's margin in its match with the anchor."""
    direct = (margins * np.abs(design[:, anchor])) @ design + 0
    direct[anchor] = 0
    return direct


def _win_shares(matches: Sequence[Match], random: np.random.Generator) -> Values:
    """The first bot's share of the results in each match, and then in each resample: [1 + resamples, matches]."""
    games, halves = matches[0].games, 4 * matches[0].series  # a pair holds so many half wins
    results = np.array([(1 + WIN.at_end(match.final_margins).mean(axis=1)) / 2 for match in matches])
    wins = np.vstack([results.mean(axis=1), intervals.resampled_means(results.T, random)]) * games
    shares = (wins + 0.5) / (games + 1)
    for pairs, won, resampled in zip(results, wins.T, shares[1:].T, strict=True):
        # Resampling cannot tell how lopsided a clean sweep is. The added draw is resampled as a Beta prior, which can.
        if won[0] in (0, games):
            resampled[:] = random.beta(won[1:] + 0.5, games - won[1:] + 0.5)
        # Nor can it tell how rare a decided pair is, where the starter nearly always wins. Each gets half of one.
        elif np.count_nonzero(pairs != 0.5) < min(_FEW_PAIRS, len(pairs) / 5):
            counts = np.bincount(np.rint(pairs * halves).astype(np.int64), minlength=halves + 1).astype(np.float64)
            counts[[0, -1]] += 0.5
            resampled[:] = random.dirichlet(counts, len(resampled)) @ np.linspace(0, 1, halves + 1)
    return shares.clip(1e-9, 1 - 1e-9)


def _bradley_terry(design: Values, shares: Values) -> Values:
    """Strengths in logits for each row of `shares`, by Newton's method. The bot that `design` leaves out is at 0."""
    count = design.shape[1]
    outer_products = sparse.csr_array((design[:, :, None] * design[:, None]).reshape(len(design), -1))
    strengths = np.zeros((len(shares), count))
    for _ in range(200):
        expected = expit(strengths @ design.T)
        hessians = (expected * (1 - expected) @ outer_products).reshape(-1, count, count) + 1e-12 * np.eye(count)
        steps = np.linalg.solve(hessians, ((shares - expected) @ design)[:, :, None])[:, :, 0]
        strengths += steps / np.abs(steps).max(axis=1, keepdims=True).clip(1)
        if np.abs(steps).max() < 1e-6:
            break
    return strengths
