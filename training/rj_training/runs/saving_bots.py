"""From the player that an algorithm yields to the bots in its run folder."""

import math
import time

import numpy as np

from rj_env.bots import Bot, bot_file, load_bot
from rj_env.bots.loading import is_network
from rj_env.bots.network_bot import NetworkBot
from rj_env.errors import DivergedError, InputError
from rj_env.game import arrays
from rj_env.networks.agreement import sample_positions
from rj_env.plugins import is_reference
from rj_env.units import Unit
from rj_training.networks import Agent, freeze
from rj_training.runs.folder import RunFolder
from rj_training.runs.process_state import ProcessState
from rj_training.runs.settings import Progress, Settings

_SLOW = 0.1  # seconds: a bot that takes longer to write may wait for a later checkpoint,
_SHARE = 0.02  # so that writing takes at most this share of the time
_SAMPLE_SIZE = 64  # positions


class BotSaver:
    """Holds the last good bot. A torch module goes on learning, so it counts only in the rounds that freeze it."""

    def __init__(self, settings: Settings, folder: RunFolder, process: ProcessState) -> None:
        self.settings, self.folder, self.process = settings, folder, process
        self.bot: Bot | None = None
        self.steps = 0
        self._round: Progress | None = None  # that `bot` is from
        self._written: Progress | None = None
        self._not_before = -math.inf

    def load(self, progress: Progress) -> Bot:
        """The bot of this round."""
        if self.bot is None or progress is not self._round:
            bot = progress.bot if isinstance(progress.bot, Bot) else self._frozen(progress)
            game = self.settings.match_options()
            self.bot = bot.with_learned(game["dice"], game["rules"])
            self._round, self.steps = progress, int(progress.steps)
        return self.bot

    def write(self, *, may_wait: bool = False) -> None:
        """Write the last good bot as the run's own. If no file can hold it, no earlier one stands in for it."""
        started = time.monotonic()
        if self.bot is None or self._written is self._round or (may_wait and started < self._not_before):
            return
        unfinished = self.steps < self.settings.steps
        try:
            self.folder.save_bot(self._content(unfinished))
        except InputError as error:
            if not (self.steps or is_reference(self.settings.algorithm)):
                raise InputError(f"The run would end with no bot. {error}") from None
            self.folder.retire_bot()
            self.folder.caution("not_kept", f"The agent cannot be kept, so its run folder is not a bot. {error}")
        else:
            self.folder.caution("not_kept", None)
        self._written, took = self._round, time.monotonic() - started
        self._not_before = started + took / _SHARE if took > _SLOW else started

    def write_point(self) -> None:
        """Keep the last good bot under its steps."""
        try:
            self.folder.save_bot(self._content(unfinished=False), self.steps)
        except InputError as error:
            self.folder.caution("bots_missing", f"keep_bots has no bot for step {self.steps:,}. {error}")

    def _content(self, unfinished: bool) -> bytes:
        assert self.bot
        notes = self.settings.model_dump(include={"algorithm", "dice", "seed"}) | {"steps": self.steps}
        if unfinished:  # loading it then says so
            notes["unfinished"] = f"step {self.steps:,} of {self.settings.steps:,}"
        with self.process.forked_rng(self.settings.seed):
            return bot_file.to_bytes(self.bot, notes)

    def _frozen(self, progress: Progress) -> Bot:
        """A bare module's values are for the win if the run's reward is."""
        player, objective = progress.bot, Unit.of_returns(getattr(self.settings, "reward", "dense")).objective
        with self.process.forked_rng(self.settings.seed):
            if not is_network(player) or hasattr(player, "action_space"):  # as a policy of Stable-Baselines3 has
                return load_bot(player, show_rules=getattr(self.settings, "show_rules", False) is True)
            bot = freeze(player, None if isinstance(player, Agent) else objective)
            if progress.steps and isinstance(bot, NetworkBot) and not _is_finite(bot):
                raise DivergedError("the network's outputs turned NaN or blew up")
        return bot


def _is_finite(bot: NetworkBot) -> bool:
    """Weights of ordinary size can still overflow."""
    positions = sample_positions()[:_SAMPLE_SIZE]
    try:
        return bool(np.isfinite(bot.scores(positions)[arrays.masks(positions)]).all())
    except InputError:  # the values are not
        return False
