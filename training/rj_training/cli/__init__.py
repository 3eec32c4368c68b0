"""The `rj` command. Each verb is a module that parses, calls and prints.

`rj --help` imports every verb, so a verb imports NumPy, Numba and torch inside its function.
"""

import contextlib
import importlib
import io
import os
import re
import sys
import warnings
from collections.abc import Iterator
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from rj_training.cli.output import GuardedStream
from rj_training.install import needs_everything

# The groups of `rj --help`, with the example that ends each verb's help.
VERBS = {
    "Train": {
        "train": "rj train pqn steps=2e5 seed=1 --out runs/mine",
        "plot": "rj plot runs/mine --out curves.png",
    },
    "Score": {
        "eval": "rj eval runs/mine expert --games 4000 --losses",
        "tournament": "rj tournament runs/mine club novice",
        "solve": "rj solve --dice 4",
        "odds": "rj odds buck --players 3 --simulate 20000",
    },
    "Compare algorithms": {
        "benchmark": "rj benchmark baselines algorithms=pqn,td tasks=4 steps=1e5 --out runs/study",
        "compare": "rj compare runs/mine published-v3 --out report",
    },
    "Play": {
        "play": "rj play --bot club --dice 6",
        "analyse": 'rj analyse "wb,-,-,w,-,-/-,b,-,-,-,- 125/346 w" --bot perfect',
        "replay": "rj replay games.jsonl --game 7",
    },
    "Export": {
        "export": "rj export runs/mine --out mine.onnx",
        "dataset": "rj dataset expert rough-justice/expert-v0 --games 1000",
    },
}
_ONLY_PRINT = ("analyse", "replay", "play")  # these have nothing left to do once their output fails


class _Verbs(TyperGroup):
    """Lists the verbs in groups. Its complaints about usage repeat what was typed, so they too are made printable."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for title, verbs in VERBS.items():
            with formatter.section(title):
                formatter.write_dl([(verb.ljust(width), self.commands[verb].get_short_help_str(120)) for verb in verbs])

    def make_context(self, *arguments: Any, **options: Any) -> Any:
        with _complaints_printable():
            return super().make_context(*arguments, **options)

    def invoke(self, ctx: Any) -> Any:
        with _complaints_printable():
            return super().invoke(ctx)


def build_app() -> typer.Typer:
    """The command, with the function `command` of each verb's module."""
    app = typer.Typer(
        cls=_Verbs,
        help="Train, measure, export and play bots for Rough Justice.",
        epilog="For a verb's options and an example: rj VERB --help",
        callback=_options,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for examples in VERBS.values():
        for verb, example in examples.items():
            module = importlib.import_module(f"{__name__}.{verb}")
            epilog = f"\b\nExample:\n  {example}"  # \b keeps the lines as they are
            app.command(verb, context_settings=getattr(module, "CONTEXT", None), epilog=epilog)(module.command)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from rj_env import __version__

        print(f"rj {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the release and exit.")
    ] = False,
) -> None:
    """The options that stand before a verb."""


def main(arguments: list[str] | None = None) -> None:
    """Run `rj`. Bad input ends with one message and exit status 2.

    So do results that cannot be written, once all else is done. If their reader has gone, the status is 1, quietly.
    """
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a pipe on Windows cannot encode every name
    with open(os.devnull, "w", errors="ignore") as nowhere:  # noqa: PTH123 - for a stream that was closed at the start
        results = GuardedStream(sys.stdout or nowhere, essential=any(verb in _ONLY_PRINT for verb in arguments[:1]))
        with contextlib.redirect_stdout(results), contextlib.redirect_stderr(GuardedStream(sys.stderr or nowhere)):
            try:
                _run(arguments)
            except SystemExit as stop:
                with contextlib.suppress(SystemExit):
                    results.flush()
                if stop.code or not results.failure:
                    raise
                if isinstance(results.failure, BrokenPipeError):
                    sys.exit(1)
                _fail(f"Cannot write the results to standard output: {results.failure.strerror}.")


def _run(arguments: list[str]) -> None:
    try:
        with needs_everything(), warnings.catch_warnings():
            warnings.showwarning = _show_warning
            build_app()(arguments, prog_name="rj")
    except OSError as error:
        _fail(re.sub(r"^.Errno [0-9]+. ", "", str(error)))
    except MemoryError:
        _fail("There is not enough memory for this. Ask for less at once, or give the process more.")
    except ValueError as error:
        from rj_env.errors import InputError

        if not isinstance(error, InputError):
            raise
        _fail(str(error))


def _fail(message: str) -> NoReturn:
    from rj_env.text import printable

    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(2)


def _show_warning(
    message: Warning | str, category: type[Warning], filename: str, lineno: int, *_: Any, **__: Any
) -> None:
    """Ours are for the user, and others also say which code they come from."""
    from rj_env.text import printable

    ours = category.__module__.startswith(("rj_env", "rj_training"))
    lines = (
        [f"Warning: {message}"] if ours else warnings.formatwarning(message, category, filename, lineno).splitlines()
    )
    print(*map(printable, lines), sep="\n", file=sys.stderr)


@contextlib.contextmanager
def _complaints_printable() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # typer has click's classes, or its own copies of them, by its version
        complaint: Any = error
        if hasattr(complaint, "format_message"):
            from rj_env.text import printable_lines

            complaint.message = printable_lines(complaint.message)
        raise
