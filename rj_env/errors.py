"""The error for bad input, and the checks that every layer uses to raise it."""

import contextlib
import difflib
import numbers
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any


class InputError(ValueError):
    """The caller's input is at fault. The message names the cause; `rj` prints it and exits with status 2."""


class MissingExtraError(ModuleNotFoundError, InputError):
    """An optional library is not installed."""


class DivergedError(ArithmeticError):
    """A loss or a weight has turned NaN or infinite."""


class RunWarning(UserWarning):
    """The run goes on, but is not all that one would expect: its bot stalls, say, or cannot be kept."""


@contextlib.contextmanager
def prefixed(words: str) -> Iterator[None]:
    """An `InputError` from inside gets these words before its own, to say what it is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{words} {error}") from error.__cause__


def not_installed(what: str, library: str | None, extra: str | None = None) -> MissingExtraError:
    """The error that says what to install: an `extra`, or without one all that the light install leaves out."""
    if extra is None:
        words = ", which the light install leaves out. To add everything, in the project's folder, run: pip install ."
    else:
        words = f'. In the project\'s folder, run: pip install ".[{extra}]"'
        if extra != "ray":  # a cluster trains, and so needs torch
            words += f', or to go without torch: pip install "./tools/light[{extra}]"'
    return MissingExtraError(f"{what} needs {library}{words}", name=library)


@contextlib.contextmanager
def needs_extra(extra: str, what: str) -> Iterator[None]:
    """Around the import of an optional library."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise not_installed(what, error.name, extra) from error


_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 80


def quoted(value: object) -> str:
    """`repr`, cut to a length that fits in a message."""
    if isinstance(value, int) and value.bit_length() > 256:
        return "a huge number"
    return _brief.repr(value)


def suggestion(word: object, known: Iterable[str]) -> str:
    """A sentence that offers the nearest of the `known` words, or else all of them."""
    known = list(known)
    nearest = difflib.get_close_matches(str(word)[:80].lower(), known, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(known)}."


def one_of(name: str, value: object, known: Iterable[str]) -> str:
    """`value` as one of the `known` lower-case words, whatever its letter case."""
    known = list(known)
    if isinstance(value, str) and value.strip().lower() in known:
        return value.strip().lower()
    raise InputError(f"Unknown {name} {quoted(value)}. {suggestion(value, known)}")


def one_or_many(items: Any) -> list[Any]:
    """A list of the items, or of the one item that stands in place of them."""
    if isinstance(items, Mapping):
        raise InputError(f"Give a list, not the dict {quoted(items)}, whose values would be ignored.")
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def whole_number(name: str, value: object, low: int, high: int | None = None) -> int:
    """`value` as an int from `low` to `high`, by default 64 bits' most. A float counts if it is whole, such as 1e6."""
    whole = isinstance(value, numbers.Integral) or (isinstance(value, float) and value.is_integer())
    if whole and not isinstance(value, bool):
        number = int(value)  # type: ignore[call-overload]
        if low <= number <= (2**63 - 1 if high is None else high):
            return number
    span = f"of at least {low:,} and of ordinary size" if high is None else f"from {low:,} to {high:,}"
    raise InputError(f"{name} must be a whole number {span}, not {quoted(value)}.")


def checked_seed(seed: object) -> int:
    """`seed` as an int that every random generator here accepts."""
    return whole_number("seed", seed, 0, 2**64 - 1)


def real_number(name: str, value: object, low: float, high: float) -> float:
    """`value` as a float from `low` to `high`."""
    if isinstance(value, numbers.Real) and not isinstance(value, bool) and value <= high and not value < low:
        return float(value)
    raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {quoted(value)}.")


def check_version(what: str, found: object, newest: int, oldest: int = 1) -> None:
    """Refuse stored data whose version, a number or its digits, this release cannot read."""
    digits = str(found) if isinstance(found, str) or (isinstance(found, int) and abs(found) < 10**9) else ""
    if not (digits.isdecimal() and len(digits) <= 9 and int(digits) >= oldest):
        raise InputError(f"Its {what} version is {quoted(found)}, which no release has written.")
    if int(digits) > newest:
        raise InputError(
            f"Its {what} version is {digits}, newer than the {newest} that this release reads. Upgrade rj-env."
        )
