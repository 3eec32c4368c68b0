"""The `rj` command. Each verb is a module that parses, calls and prints.

`rj --help` imports every verb, so a verb imports NumPy, Numba and torch inside its function.
"""

import importlib
import io
import re
import sys

import typer

VERBS = ("train", "eval", "tournament", "benchmark", "plot", "solve", "analyse", "replay", "play", "export", "odds")


def build_app() -> typer.Typer:
    """The command, with the function `command` of each verb's module."""
    app = typer.Typer(
        help="Train, measure, export and play bots for Rough Justice.",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for verb in VERBS:
        module = importlib.import_module(f"{__name__}.{verb}")
        app.command(verb, context_settings=getattr(module, "CONTEXT", None))(module.command)
    return app


def main(arguments: list[str] | None = None) -> None:
    """Run `rj`. Bad input ends with one message and exit status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a pipe on Windows cannot encode every name
    try:
        build_app()(arguments, prog_name="rj")
    except (ValueError, OSError) as error:
        from rj_env.errors import InputError

        if not isinstance(error, InputError | OSError):
            raise
        print(f"Error: {re.sub(r'^.Errno [0-9]+. ', '', str(error))}", file=sys.stderr)
        sys.exit(2)
