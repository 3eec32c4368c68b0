"""The loop around every algorithm: it scores, draws curves, checkpoints, and stops safely."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator

import torch
from torch.utils.tensorboard import SummaryWriter

from rj_env.bots import Bot
from rj_env.errors import DivergedError, InputError, quoted
from rj_env.own_code import code_of
from rj_env.plugins import is_reference
from rj_training.networks import Agent
from rj_training.networks.outputs import check_network
from rj_training.runs import memory
from rj_training.runs.curves import Point, Scorer, unsuited_opponents
from rj_training.runs.fingerprints import codes, fingerprints
from rj_training.runs.folder import RunFolder, checkpoint_to_resume
from rj_training.runs.process_state import ProcessState, Stopped, seed_everything, signals_deferred
from rj_training.runs.saving_bots import BotSaver
from rj_training.runs.settings import Algorithm, Progress, Settings, State

Watch = Callable[[int, int, Point | None], None]


def run(
    settings: Settings,
    algorithm: Algorithm,
    folder: RunFolder,
    *,
    resume: bool,
    watch: Watch | None,
    traces_stalls: bool = True,
) -> Bot:
    """Train to `settings.steps`, and return the last bot. `traces_stalls` is as in `Scorer`."""
    _check_device(settings.device)
    memory.check_fits(settings.memory_needs())
    with ProcessState(settings.device, settings.threads) as process, memory.exhaustion_explained():
        code = code_of(settings.algorithm).digest if is_reference(settings.algorithm) else None
        origin = {"settings": settings.model_dump(mode="json"), "fingerprints": fingerprints(settings), "code": code}
        with folder.claimed(settings) as holds_run, signals_deferred() as signals:
            if holds_run and not resume:
                raise InputError(f"{folder.path} already holds a run. Go on with resume=True, or use a new folder.")
            checkpoint = checkpoint_to_resume(folder, settings, origin) if holds_run else None
            folder.describe(settings, code, codes(settings))
            try:
                scorer = Scorer(settings, traces_stalls)
                return _Run(settings, folder, process, scorer, origin, checkpoint or {}).finish(
                    algorithm, signals, watch
                )
            except RuntimeError as error:
                if not (checkpoint and "loading state_dict" in str(error)):
                    raise
                raise InputError(
                    f"The weights in {folder.checkpoint} do not fit the network that these settings make. Put "
                    "config.yaml and any code of your own back as they were, or use a new folder."
                ) from error


class _Run:
    def __init__(
        self,
        settings: Settings,
        folder: RunFolder,
        process: ProcessState,
        scorer: Scorer,
        origin: State,
        checkpoint: State,
    ) -> None:
        self.settings, self.folder, self.process = settings, folder, process
        self.origin, self.checkpoint = origin, checkpoint
        self.scorer, self.bots = scorer, BotSaver(settings, folder, process)
        self.seconds: float = checkpoint.get("seconds", 0.0)
        self.curves: list[Point] = checkpoint.get("curves", [])
        self.first_step: int = checkpoint.get("steps", -1) + 1

    def finish(self, algorithm: Algorithm, signals: list[int], watch: Watch | None) -> Bot:
        settings, saved, steps = self.settings, -math.inf, 0
        self.folder.caution("other_rules", unsuited_opponents(settings))
        # TensorBoard drops what a killed run logged after its checkpoint.
        with SummaryWriter(str(self.folder.tensorboard), purge_step=self.first_step) as board, self._last_good_bot():
            for progress in self._rounds(algorithm):
                steps = int(progress.steps)
                if not self.curves:  # a bot that cannot be kept shows before any time is spent on it
                    self.bots.load(progress)
                    self.bots.write()
                elif isinstance(progress.bot, Bot):
                    self.bots.load(progress)
                point = self._scored(progress) if self._point_is_due(steps) else None
                for key, value in (point or progress.curves).items():
                    if key != "steps" and steps >= self.first_step:
                        board.add_scalar(key, value, steps)
                done, stop = steps >= settings.steps, bool(signals)
                if done or stop or time.monotonic() - saved >= settings.checkpoint_seconds:
                    self._save(progress, board, is_last=done or stop)
                    saved = time.monotonic()
                try:
                    if watch:
                        with self.process.released():
                            watch(steps, settings.steps, point)
                except BaseException:  # as when a trial is pruned
                    self._save(progress, board, is_last=True)
                    raise
                if done:
                    self.folder.caution("stalling", self.scorer.stalling(self.curves[-1]))
                    return self.bots.load(progress)
                if stop:
                    advice = " Go on with resume=True." if progress.state else ""
                    raise Stopped(f"Stopped at step {steps:,}.{advice}", signals[0])
        raise InputError(f"The algorithm ended at step {steps:,}, short of steps={settings.steps}.")

    def _rounds(self, algorithm: Algorithm) -> Iterator[Progress]:
        """The algorithm's rounds, checked, and with their time added up. Setting up is not counted."""
        seed_everything(self.settings.seed)
        rounds, started = algorithm(self.settings, self.checkpoint.get("state")), time.perf_counter()
        for progress in rounds if isinstance(rounds, Iterator) else [rounds]:
            if not isinstance(progress, Progress):
                raise InputError(f"An algorithm must yield rj_training.runs.Progress, not {quoted(progress)}.")
            if progress.steps >= max(self.first_step, 1):
                self.folder.has_learned = True
                self.seconds += time.perf_counter() - started
            elif saved := self.checkpoint.pop("streams", None):  # the algorithm is back where it stopped
                self.process.set_rng_state(saved)
            for key, value in progress.curves.items():
                if key in ("steps", "seconds") or self.scorer.measures(key):
                    raise InputError(f"The run itself measures the curve {key!r}. Call yours 'train/{key}'.")
                if not math.isfinite(value):
                    raise DivergedError(f"{key} is {value} at step {progress.steps:,}")
            if isinstance(progress.bot, Agent):
                check_network(progress.bot)
            yield progress
            started = time.perf_counter()

    def _point_is_due(self, steps: int) -> bool:
        if not self.curves:
            return True
        points, total, last = self.settings.curves.points, self.settings.steps, int(self.curves[-1]["steps"])
        return steps * points // total > last * points // total

    def _scored(self, progress: Progress) -> Point:
        steps, bot = int(progress.steps), self.bots.load(progress)
        point = {"steps": steps, "seconds": self.seconds} | {key: float(each) for key, each in progress.curves.items()}
        with self.process.forked_rng(self.scorer.seed(steps)):
            point |= self.scorer.score(bot, steps)
        if self.settings.keep_bots:
            self.bots.write_point()
        self.curves.append(point)
        return point

    def _save(self, progress: Progress, board: SummaryWriter, is_last: bool) -> None:
        self.bots.load(progress)  # so that weights which have diverged replace no good checkpoint
        board.flush()
        reached = {"steps": int(progress.steps), "seconds": self.seconds, "curves": self.curves}
        state = {
            "state": progress.state and progress.state(),
            "streams": self.process.rng_state(),
            "only_weights": False,
        }
        self.folder.save(self.origin | reached | state)
        self.bots.write(may_wait=not is_last)

    @contextlib.contextmanager
    def _last_good_bot(self) -> Iterator[None]:
        """Keep it if training diverges."""
        try:
            yield
        except DivergedError as error:
            self.bots.write()
            has_bot = self.bots.bot and self.folder.bot.exists()
            kept = f"{self.folder.path} keeps the last good bot, from step {self.bots.steps:,}. " if has_bot else ""
            raise DivergedError(f"Training diverged: {error}. {kept}Try a lower learning_rate.") from None


def _check_device(name: str) -> None:
    try:
        torch.zeros(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).partition("\n")[0][:200]
        raise InputError(f"Cannot train on the device {quoted(name)}: {reason}. Use device=cpu.") from None
