"""The matches that a run plays for its curves, and what they say about stalling."""

from typing import Any

from rj_env.arena import play_match
from rj_env.bots import Bot
from rj_env.bots.learned import unmet, unmet_note
from rj_env.game.rng import derived_seed
from rj_training.runs.curves import Point
from rj_training.runs.settings import Settings

STALLING = 0.05  # the share of truncated games from which a bot is said to stall
_SELF_GAMES = 100
_SCORING = 2**32 - 1  # sets the curves' dice apart from any that an algorithm derives from the seed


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
        options: dict[str, Any] = {"rules": "published"} | self.settings.match_options() | {"seed": self.seed(steps)}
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
    names = unmet(bots, settings.match_options().get("rules"))
    return unmet_note(names) if names else None
