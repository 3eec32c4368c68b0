"""The loop around every algorithm: it scores, draws curves, checkpoints, and stops safely."""

import contextlib
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator

import torch
from torch.utils.tensorboard import SummaryWriter

from rj_env.bots import Bot
from rj_env.errors import DivergedError, InputError, quoted
from rj_env.plugins import is_reference
from rj_training.runs import memory, streams
from rj_training.runs.curves import Point
from rj_training.runs.fingerprints import code_digest, fingerprints
from rj_training.runs.folder import RunFolder
from rj_training.runs.keeping import Keeper
from rj_training.runs.progress import Algorithm, Progress, State
from rj_training.runs.resuming import checkpoint_to_resume
from rj_training.runs.scoring import Scorer
from rj_training.runs.settings import Settings

Watch = Callable[[int, int, Point | None], None]


class Stopped(KeyboardInterrupt):
    """A signal ended the run, after a checkpoint."""

    def __init__(self, message: str, number: int) -> None:
        super().__init__(message)
        self.status = 128 + number


def run(settings: Settings, algorithm: Algorithm, folder: RunFolder, *, resume: bool, watch: Watch | None) -> Bot:
    """Train to `settings.steps`, and return the last bot."""
    _check_device(settings.device)
    memory.check_fits(settings.memory_needs())
    code = code_digest(settings.algorithm) if is_reference(settings.algorithm) else None
    origin = {"settings": settings.model_dump(mode="json"), "fingerprints": fingerprints(settings), "code": code}
    threads = torch.get_num_threads()
    with folder.claimed() as holds_run, _signals_deferred() as signals, memory.exhaustion_explained():
        if holds_run and not resume:
            raise InputError(
                f"{folder.path} already holds a run. Add --resume to go on with it, or give --out a new folder."
            )
        checkpoint = checkpoint_to_resume(folder, settings, origin) if holds_run else None
        folder.describe(settings, code)
        try:
            torch.set_num_threads(settings.threads)
            return _Run(settings, folder, origin, checkpoint).finish(algorithm, signals, watch)
        except RuntimeError as error:
            if not (checkpoint and "loading state_dict" in str(error)):
                raise
            raise InputError(
                f"The weights in {folder.checkpoint} do not fit the network that these settings make. Put config.yaml "
                "and any code of your own back as they were, or give --out a new folder."
            ) from error
        finally:
            torch.set_num_threads(threads)


class _Run:
    def __init__(self, settings: Settings, folder: RunFolder, origin: State, checkpoint: State | None) -> None:
        self.settings, self.folder, self.origin, self.checkpoint = settings, folder, origin, checkpoint or {}
        self.scorer, self.keeper = Scorer(settings), Keeper(settings, folder)
        self.seconds: float = self.checkpoint.get("seconds", 0.0)
        self.curves: list[Point] = self.checkpoint.get("curves", [])
        self.first_step: int = self.checkpoint.get("steps", -1) + 1

    def finish(self, algorithm: Algorithm, signals: list[int], watch: Watch | None) -> Bot:
        settings, saved, steps = self.settings, -math.inf, 0
        # TensorBoard drops what a killed run logged after its checkpoint.
        with SummaryWriter(str(self.folder.tensorboard), purge_step=self.first_step) as board, self._last_good_bot():
            for progress in self._rounds(algorithm):
                steps = int(progress.steps)
                if not self.curves:  # a bot that cannot be kept shows before any time is spent on it
                    self.keeper.load(progress)
                    self.keeper.write()
                elif isinstance(progress.bot, Bot):
                    self.keeper.load(progress)
                point = self._scored(progress) if self._point_is_due(steps) else None
                for key, value in (point or progress.curves).items():
                    if key != "steps" and steps >= self.first_step:
                        board.add_scalar(key, value, steps)
                done, stop = steps >= settings.steps, bool(signals)
                if done or stop or time.monotonic() - saved >= settings.checkpoint_seconds:
                    board.flush()
                    self._save(progress)
                    self.keeper.write(may_wait=not (done or stop))
                    saved = time.monotonic()
                if watch:
                    watch(steps, settings.steps, point)
                if done:
                    self.folder.caution("stalling", self.scorer.stalling(self.curves[-1]))
                    return self.keeper.load(progress)
                if stop:
                    advice = " Add --resume to go on." if progress.state else ""
                    raise Stopped(f"Stopped at step {steps:,}.{advice}", signals[0])
        raise InputError(f"The algorithm ended at step {steps:,}, short of steps={settings.steps}.")

    def _rounds(self, algorithm: Algorithm) -> Iterator[Progress]:
        """The algorithm's rounds, checked, and with their time added up. Setting up is not counted."""
        streams.seed_all(self.settings.seed)
        torch.manual_seed(self.settings.seed)  # on every device
        rounds, started = algorithm(self.settings, self.checkpoint.get("state")), time.perf_counter()
        for progress in rounds if isinstance(rounds, Iterator) else [rounds]:
            if not isinstance(progress, Progress):
                raise InputError(f"An algorithm must yield rj_training.runs.Progress, not {quoted(progress)}.")
            if progress.steps >= max(self.first_step, 1):
                self.seconds += time.perf_counter() - started
            elif saved := self.checkpoint.pop("streams", None):  # the algorithm is back where it stopped
                streams.restore(saved)
            for key, value in progress.curves.items():
                if key in ("steps", "seconds") or self.scorer.measures(key):
                    raise InputError(f"The run itself measures the curve {key!r}. Call yours 'train/{key}'.")
                if not math.isfinite(value):
                    raise DivergedError(f"{key} is {value} at step {progress.steps:,}")
            yield progress
            started = time.perf_counter()

    def _point_is_due(self, steps: int) -> bool:
        if not self.curves:
            return True
        points, total, last = self.settings.curves.points, self.settings.steps, int(self.curves[-1]["steps"])
        return steps * points // total > last * points // total

    def _scored(self, progress: Progress) -> Point:
        point = {"steps": int(progress.steps), "seconds": self.seconds}
        point |= {key: float(value) for key, value in progress.curves.items()}
        point |= self.scorer.score(self.keeper.load(progress), int(progress.steps))
        self.curves.append(point)
        return point

    def _save(self, progress: Progress) -> None:
        self.keeper.load(progress)  # so that weights which have diverged replace no good checkpoint
        reached = {"steps": int(progress.steps), "seconds": self.seconds, "curves": self.curves}
        state = {"state": progress.state and progress.state(), "streams": streams.state()}
        self.folder.save(self.origin | reached | state)

    @contextlib.contextmanager
    def _last_good_bot(self) -> Iterator[None]:
        """Keep it if training diverges."""
        try:
            yield
        except DivergedError as error:
            self.keeper.write()
            has_bot = self.keeper.bot and self.folder.bot.exists()
            kept = f"{self.folder.path} keeps the last good bot, from step {self.keeper.steps:,}. " if has_bot else ""
            raise DivergedError(f"Training diverged: {error}. {kept}Try a lower learning_rate.") from None


def _check_device(name: str) -> None:
    try:
        torch.zeros(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).partition("\n")[0][:200]
        raise InputError(f"Cannot train on the device {quoted(name)}: {reason}. Use device=cpu.") from None


@contextlib.contextmanager
def _signals_deferred() -> Iterator[list[int]]:
    """Notes Ctrl-C and SIGTERM in a list, so that the round can end and be saved. A second one acts at once."""
    received: list[int] = []
    in_main = threading.current_thread() is threading.main_thread()
    usual = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM) if in_main}

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler or signal.SIG_DFL)

    def note(number: int, _: object) -> None:
        received.append(number)
        restore()

    for number in usual:
        signal.signal(number, note)
    try:
        yield received
    finally:
        restore()
