"""Users' text: numbers as they are typed, and names on their way to a terminal or a picture.

The checks raise a ValueError whose words follow "steps is '2.000', but".
"""

import re
from decimal import Decimal, InvalidOperation

_ALONE, _ENDS = r"(?<![\w./+-])", r"(?![\w/])"
_PADDED = re.compile(rf"{_ALONE}(0|[1-9]\d{{0,2}}),0\d+{_ENDS}")  # 1,024: nobody writes 24 so
_THOUSANDS = re.compile(rf"{_ALONE}(?<!\b\d,)[1-9],\d{{3}}{_ENDS}")  # 1,536, but not 64,128 or 1,2,100


def printable(text: str) -> str:
    """With control characters spelled out, so that a name cannot steer the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def printable_lines(text: str) -> str:
    """The same, but for its line ends."""
    return "\n".join(map(printable, text.split("\n")))


def read_number(text: str) -> int | float:
    """Reads 0.001, 1e6 and 1_000_000. A whole number comes as an int."""
    try:
        number = Decimal(text.strip().replace("\u2212", "-"))
    except InvalidOperation:
        raise ValueError("must be a number, written like 0.001, 1e-3, 1000000 or 1_000_000") from None
    if not number.is_finite() or abs(number.adjusted()) > 40:
        raise ValueError("must be a finite number of ordinary size")
    return int(number) if number == number.to_integral_value() else float(number)


def check_points(count: str) -> str:
    """Refuse a count such as 500.000, whose point sets off the thousands in much of the world."""
    if found := re.fullmatch(r"\s*\+?([1-9]\d{0,2})\.(\d{3})\s*", count):
        raise ValueError(f"may mean {found[1]}{found[2]} or {float(count):g}: write it without the point")
    return count


def check_commas(items: str) -> str:
    """Refuse a list in which a comma may belong to a number. Brackets settle that, unless the spaces say otherwise."""
    settled = items.startswith("[") and ", " not in items
    if found := _PADDED.search(items) or (not settled and _THOUSANDS.search(items)):
        before, after = found[0].split(",")
        number = before + after if len(after) == 3 and before != "0" else f"{before}.{after}"
        raise ValueError(f"{found[0]} may be one number or two: write {number}, or a list as [{before}, {int(after)}]")
    return items
