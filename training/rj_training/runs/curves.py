"""A run's curves: the matches that it plays as it goes, and a point for each time that it did."""

import json
from pathlib import Path
from typing import Any

from rj_env.arena import display, play_match
from rj_env.arena.display import Displayable, Page, Table, interval
from rj_env.bots import Bot
from rj_env.bots.learned import unmet, unmet_note
from rj_env.errors import InputError
from rj_env.files import PathLike, read_json, write_whole
from rj_env.game.dice import DiceLike
from rj_env.game.rng import derived_seed
from rj_env.upgrade.runs import CURVES_VERSION
from rj_training.runs.settings import Settings

# "steps" and "seconds"; for each opponent "margin/NAME" with "low/NAME" and "high/NAME", and the shares "wins/NAME" and
# "truncated/NAME"; "truncated/itself"; and the algorithm's own figures.
Point = dict[str, float]

CURVES_FILE = "curves.json"
STALLING = 0.05  # the share of truncated games from which a bot is said to stall
_SELF_GAMES = 100
_SCORING = 2**32 - 1  # sets the curves' dice apart from any that an algorithm derives from the seed


class Curves(list[Point], Displayable):
    """The points of a run, each a dict. They print as a table."""

    def page(self) -> Page:
        keys = list(dict.fromkeys(key for point in self for key in point if not key.startswith(("low/", "high/"))))
        return [Table(keys, [[_cell(point, key) for key in keys] for point in self], 0)]


def _cell(point: Point, key: str) -> str:
    kind, _, opponent = key.partition("/")
    if kind == "margin" and f"high/{opponent}" in point:
        return f"{point[key]:+.2f} ({interval(point[f'low/{opponent}'], point[f'high/{opponent}'])})"
    return format(point[key], ",.0f" if key == "steps" else ".3g") if key in point else ""


def game_in_words(dice: DiceLike, rules: str | None, series: int) -> str:
    """What a run and its curves play."""
    return display.game_in_words(dice, rules) + (f", in series of {series}" if series != 1 else "")


def write_curves(path: Path, points: list[Point]) -> None:
    write_whole(path, json.dumps({"version": CURVES_VERSION, "points": points}, indent=1) + "\n")


def read_curves(folder: PathLike) -> Curves:
    """The points of the run in `folder`, each a dict such as {"steps": 4096, "margin/greedy-v1": 12.5, ...}.

    Margins are the learner's, in points a game. "seconds" is the time spent training, without scoring and saving.
    """
    path = Path(folder, CURVES_FILE).expanduser()
    if not path.is_file():
        raise InputError(f"{folder} is not a run folder: it has no {CURVES_FILE}.")
    stored = read_json(path, "curves file", CURVES_VERSION)
    try:
        return Curves({key: float(each[key]) for key in ("steps", "seconds", *each)} for each in stored["points"])
    except (ValueError, KeyError, TypeError, OverflowError):
        raise InputError(f"The curves file {path} is damaged: each point is numbers, with steps and seconds.") from None


class Scorer:
    """A bot that stalls is slow to play itself. Without `traces_stalls`, it does so only at the last point."""

    def __init__(self, settings: Settings, traces_stalls: bool = True) -> None:
        self._traces_stalls = traces_stalls
        self.settings, self.opponents = settings, settings.load_bots("curves.opponents")
        names = [opponent.name for opponent in self.opponents]
        self._shares = {"truncated/itself", *(f"{share}/{name}" for share in ("wins", "truncated") for name in names)}

    def measures(self, curve: str) -> bool:
        return curve in self._shares or curve.startswith(("margin/", "low/", "high/"))

    def seed(self, steps: int) -> int:
        return derived_seed(self.settings.seed, _SCORING, steps)

    def score(self, bot: Bot, steps: int) -> Point:
        """A stall takes two sides that roll, so the bot also plays itself."""
        games = self.settings.curves.games
        options: dict[str, Any] = self.settings.match_options() | {"seed": self.seed(steps)}
        point: Point = {}
        for opponent in self.opponents:
            match = play_match(bot, opponent, games, **options)
            figures = {key: getattr(match, key) for key in ("margin", "low", "high")}
            figures |= {"wins": match.win_rate, "truncated": match.truncated / match.games}
            point |= {f"{key}/{opponent.name}": value for key, value in figures.items()}
        if steps < self.settings.steps and not self._traces_stalls:
            return point
        match = play_match(bot, bot, min(games, _SELF_GAMES), remove_luck=False, **options)
        return point | {"truncated/itself": match.truncated / match.games}

    def stalling(self, point: Point) -> str | None:
        """A sentence, if the bot stalled at this point of the curves."""
        names = ["itself", *(opponent.name for opponent in self.opponents)]
        shares = {name: point.get(f"truncated/{name}", 0) for name in names}
        worst = max(shares, key=shares.__getitem__)
        if shares[worst] < STALLING:
            return None
        return (
            f"The bot stalls: {shares[worst]:.0%} of its games against {worst} were truncated, as both sides kept "
            "rolling. Self-play learns little from such games. Train for longer, or with more exploration."
        )


def unsuited_opponents(settings: Settings) -> str | None:
    """A sentence, if the run plays bots that never met its rules."""
    bots = [bot for key in settings.bot_keys for bot in settings.load_bots(key)]
    names = unmet(bots, settings.match_options()["rules"])
    return unmet_note(names) if names else None
