"""From the player that an algorithm yields to the bot in its run folder."""

import math
import time
from typing import Any

from torch import nn

from rj_env.bots import Bot, load_bot
from rj_env.bots.network_bot import NetworkBot
from rj_env.errors import InputError
from rj_env.plugins import is_reference
from rj_training.networks import freeze
from rj_training.runs import streams
from rj_training.runs.folder import RunFolder
from rj_training.runs.progress import Progress
from rj_training.runs.settings import Settings

_SLOW = 0.1  # seconds: a bot that takes longer to write may wait for a later checkpoint,
_SHARE = 0.02  # so that writing takes at most this share of the time


class Keeper:
    """Holds the last good bot. A torch module goes on learning, so it counts only in the rounds that freeze it."""

    def __init__(self, settings: Settings, folder: RunFolder) -> None:
        self.settings, self.folder = settings, folder
        self.bot: Bot | None = None
        self.steps = 0
        self._round: Progress | None = None  # that `bot` is from
        self._written: Progress | None = None
        self._not_before = -math.inf

    def load(self, progress: Progress) -> Bot:
        """The bot of this round."""
        if self.bot is None or progress is not self._round:
            self.bot = progress.bot if isinstance(progress.bot, Bot) else self._loaded(progress.bot)
            self._round, self.steps = progress, int(progress.steps)
        return self.bot

    def write(self, *, may_wait: bool = False) -> None:
        """Write the last good bot. If no file can hold it, an algorithm of the user's own goes on with a warning."""
        started = time.monotonic()
        if self.bot is None or self._written is self._round or (may_wait and started < self._not_before):
            return
        try:
            with streams.set_aside(self.settings.seed):
                self.folder.save_bot(self.bot, self.settings, self.steps)
        except InputError as error:
            if not is_reference(self.settings.algorithm):
                raise InputError(f"The run would end with no bot. {error}") from None
            self.folder.retire_bot()
            loss = "The agent cannot be kept, so its run folder is not a bot."
            self.folder.caution("not_kept", f"{loss} {error}")
        else:
            self.folder.caution("not_kept", None)
        self._written, took = self._round, time.monotonic() - started
        self._not_before = started + took / _SHARE if took > _SLOW else started

    def _loaded(self, player: Any) -> Bot:
        with streams.set_aside(self.settings.seed):
            bot, for_win = load_bot(player), getattr(self.settings, "reward", None) == "win"
            is_network = isinstance(player, nn.Module) and isinstance(bot, NetworkBot)  # and no function of masks too
            return freeze(player, "win") if for_win and is_network else bot
