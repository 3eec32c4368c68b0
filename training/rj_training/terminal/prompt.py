"""Asking the person at the keyboard, or the program at the other end of a pipe."""

import sys

_MAX_LINE = 1 << 12
_QUITS = ("q", "quit", "exit")


class Quit(Exception):
    """The person at the keyboard has left."""


def ask(prompt: str) -> str | None:
    """A line of input in lower case, or None if there is no more. Raises Quit if it says so."""
    print(f"{prompt} > ", end="", flush=True)
    line = rest = sys.stdin.buffer.readline(_MAX_LINE) if sys.stdin else b""
    while len(rest) == _MAX_LINE and not rest.endswith(b"\n"):
        rest = sys.stdin.buffer.readline(_MAX_LINE)
    if not (line and sys.stdin.isatty()):
        print(flush=True)  # nothing has echoed the end of the line
    if not line:
        return None
    answer = line.decode(errors="replace").lstrip("\ufeff").strip().lower()
    if answer in _QUITS:
        raise Quit
    return answer


def pause(prompt: str) -> bool:
    """Wait for a line, and say whether to wait again: not after "all", and not once the input has ended."""
    answer = ask(prompt)
    if answer is None:
        print("No more input to read, so the game plays to its end.")
    return answer not in (None, "a", "all")
