"""How verbs print: results to standard output, and progress to standard error."""

import contextlib
import json
import os
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    from rj_env.arena.display import Page


class GuardedStream:
    """A stream that may fail, through a closed pipe, a full disk or a hang-up, without costing any work.

    It keeps its `failure`, and drops all that follows. It raises the failure only if it is `essential`.
    """

    def __init__(self, stream: TextIO, *, essential: bool = False) -> None:
        self._stream, self._essential = stream, essential
        self.failure: OSError | None = None

    def write(self, text: str) -> int:
        with self._guarded():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._guarded():
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @contextlib.contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failure = error
            with open(os.devnull, "wb") as nowhere:  # noqa: PTH123 - for the buffer's rest, and for child processes
                os.dup2(nowhere.fileno(), self._stream.fileno())
            if self._essential:
                raise SystemExit(0) from None  # `main` reports the failure


def print_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False))


def print_page(page: "Page") -> None:
    from rj_env.arena.display import plain_text

    print(plain_text(page, ruled=True))


@contextlib.contextmanager
def progress_bar(title: str, *, stays: bool = False) -> Iterator[Callable[[float], None]]:
    """Gives a function that takes the share done. The bar appears with the first call, and goes unless it `stays`."""
    from rich import progress
    from rich.console import Console

    from rj_env.text import printable

    console = Console(stderr=True)
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
    )
    bar = progress.Progress(
        *columns,
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        transient=not stays,
        redirect_stdout=False,
        refresh_per_second=4,
        disable=not (stays or console.is_terminal),
    )
    task = bar.add_task(printable(title), total=1)

    def show(share: float) -> None:
        bar.start()
        bar.update(task, completed=share)

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()


def print_text(text: str) -> None:
    """A result, which may hold users' text."""
    from rj_env.text import printable_lines

    print(printable_lines(text))


def note(text: str) -> None:
    from rj_env.text import printable_lines

    print(printable_lines(text), file=sys.stderr, flush=True)
