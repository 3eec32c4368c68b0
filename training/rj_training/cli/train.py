"""`rj train`."""

import contextlib
import threading
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from rj_training.cli.options import Overrides
from rj_training.cli.output import note, print_text, progress_bar

_CONFIG_HELP = "A YAML file, or a preset: quickstart, pqn, pqn_recurrent, ppo_two_seat, alphazero, td, ppo, dqn, ..."


def command(
    config: Annotated[str, typer.Argument(metavar="CONFIG", help=_CONFIG_HELP)],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The run folder. It is a bot afterwards.")],
    overrides: Overrides = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the folder's checkpoint.")] = False,
) -> None:
    """Train a bot by self-play."""
    from rj_env.errors import InputError
    from rj_training.algorithms import resolved
    from rj_training.runs import DivergedError, RunWarning
    from rj_training.runs.curves import Point, game_in_words
    from rj_training.runs.folder import RunFolder
    from rj_training.runs.process_state import Stopped
    from rj_training.runs.training import run

    warnings.simplefilter("always", RunWarning)  # these are part of what the command reports
    try:
        folder = RunFolder(out)
        settings, algorithm = resolved(config, overrides or (), folder if resume else None)
        game = game_in_words(**settings.match_options())
        headings = [f"Training {settings.algorithm} for {settings.steps:,} steps, with {game}."]
        with progress_bar("Training", stays=True) as show, _disk_errors_told_once():

            def watch(steps: int, total: int, point: Point | None) -> None:
                if headings:  # once the run has begun
                    note(headings.pop())
                show(steps / total)
                if steps == 0 and resume:
                    note(f"{out} holds no progress to resume, so training starts from step 0.")
                if point:
                    margins = [f"{key[7:]} {value:+5.1f}" for key, value in point.items() if key.startswith("margin/")]
                    against = f"  against {'  '.join(margins)}" if margins else ""
                    share = point["truncated/itself"]
                    stalls = f"  {share:.0%} truncated against itself" if share else ""
                    note(f"{steps:>11,} steps {point['seconds']:5.0f} s{against}{stalls}")

            run(settings, algorithm, folder, resume=resume, watch=watch)
    except (Stopped, DivergedError) as error:
        note(_with_flags(error))
        raise typer.Exit(getattr(error, "status", 1)) from None
    except InputError as error:
        raise InputError(_with_flags(error)) from None
    print_text(str(out))


@contextlib.contextmanager
def _disk_errors_told_once() -> Iterator[None]:
    """TensorBoard's thread hands such an error on to the run, and would print its traceback too."""
    usual = threading.excepthook
    threading.excepthook = lambda raised: isinstance(raised.exc_value, OSError) or usual(raised)
    try:
        yield
    finally:
        threading.excepthook = usual


def _with_flags(error: BaseException) -> str:
    return str(error).replace("resume=True", "--resume")
