"""The loop around every algorithm: it scores, draws curves, checkpoints, and stops safely."""

import contextlib
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator

import torch
from torch.utils.tensorboard import SummaryWriter

from rj_env import play_match
from rj_env.bots import Bot, load_bot
from rj_env.errors import InputError, quoted
from rj_env.game.chance import derived_seed
from rj_training.runs.curves import Point
from rj_training.runs.folder import RunFolder
from rj_training.runs.progress import Algorithm, DivergedError, Progress, State
from rj_training.runs.settings import Settings

Watch = Callable[[int, int, Point | None], None]

_SCORING = 2**32 - 1  # sets the curves' dice apart from any that an algorithm derives from the seed


class Stopped(KeyboardInterrupt):
    """A signal ended the run, after a checkpoint."""

    def __init__(self, message: str, number: int) -> None:
        super().__init__(message)
        self.status = 128 + number


def run(settings: Settings, algorithm: Algorithm, folder: RunFolder, *, resume: bool, watch: Watch | None) -> Bot:
    """Train to `settings.steps`, and return the last bot."""
    _check_device(settings.device)
    opponents = [load_bot(name) for name in settings.curves.opponents]
    threads = torch.get_num_threads()
    with folder.claimed(settings, resume) as checkpoint, _signals_deferred() as signals:
        try:
            torch.set_num_threads(settings.threads)
            torch.manual_seed(settings.seed)
            return _Run(settings, folder, opponents, checkpoint).finish(algorithm, signals, watch)
        finally:
            torch.set_num_threads(threads)


class _Run:
    def __init__(self, settings: Settings, folder: RunFolder, opponents: list[Bot], checkpoint: State | None) -> None:
        self.settings, self.folder, self.opponents = settings, folder, opponents
        self.state: State | None = checkpoint["state"] if checkpoint else None
        self.seconds: float = checkpoint["seconds"] if checkpoint else 0.0
        self.curves: list[Point] = checkpoint["curves"] if checkpoint else []
        self.first_step: int = checkpoint["steps"] + 1 if checkpoint else 0

    def finish(self, algorithm: Algorithm, signals: list[int], watch: Watch | None) -> Bot:
        settings, saved, good = self.settings, -math.inf, None
        # TensorBoard drops what a killed run logged after its checkpoint.
        with SummaryWriter(str(self.folder.tensorboard), purge_step=self.first_step) as board:
            try:
                for progress in self._rounds(algorithm):
                    good = load_bot(progress.bot), progress.steps
                    point = self._scored(progress, good[0]) if self._point_is_due(progress.steps) else None
                    for key, value in (point or progress.curves).items():
                        if key != "steps" and progress.steps >= self.first_step:
                            board.add_scalar(key, value, progress.steps)
                    done, stop = progress.steps >= settings.steps, bool(signals)
                    if done or stop or time.monotonic() - saved >= settings.checkpoint_seconds:
                        board.flush()
                        self.folder.save(progress.steps, self.seconds, self.curves, progress.state and progress.state())
                        self.folder.save_bot(good[0], settings, progress.steps)
                        saved = time.monotonic()
                    if watch:
                        watch(progress.steps, settings.steps, point)
                    if done:
                        return good[0]
                    if stop:
                        advice = " Add --resume to go on." if progress.state else ""
                        raise Stopped(f"Stopped at step {progress.steps:,}.{advice}", signals[0])
            except DivergedError as error:
                if good:
                    self.folder.save_bot(good[0], settings, good[1])
                kept = f"{self.folder.path} keeps the last good bot, from step {good[1]:,}. " if good else ""
                raise DivergedError(f"Training diverged: {error}. {kept}Try a lower learning_rate.") from None
        raise InputError(f"The algorithm ended at step {good[1] if good else 0:,}, short of steps={settings.steps}.")

    def _rounds(self, algorithm: Algorithm) -> Iterator[Progress]:
        """The algorithm's rounds, checked, and with their time added up. Setting up is not counted."""
        rounds, started = algorithm(self.settings, self.state), time.perf_counter()
        for progress in rounds if isinstance(rounds, Iterator) else [rounds]:
            if not isinstance(progress, Progress):
                raise InputError(f"An algorithm must yield rj_training.runs.Progress, not {quoted(progress)}.")
            if progress.steps >= max(self.first_step, 1):
                self.seconds += time.perf_counter() - started
            for key, value in progress.curves.items():
                if key in ("steps", "seconds") or key.startswith(("margin/", "low/", "high/")):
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

    def _scored(self, progress: Progress, bot: Bot) -> Point:
        own = {key: float(value) for key, value in progress.curves.items()}
        point = {"steps": int(progress.steps), "seconds": self.seconds} | own
        seed = derived_seed(self.settings.seed, _SCORING, int(progress.steps))
        for opponent in self.opponents:
            match = play_match(bot, opponent, self.settings.curves.games, self.settings.dice, seed)
            point |= {f"{key}/{opponent.name}": getattr(match, key) for key in ("margin", "low", "high")}
        self.curves.append(point)
        return point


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
