"""The sizes and weights of a rows network as C, for the hand-written code in c/rows.c.in."""

import textwrap

import numpy as np

from rj_env.game.column_pairs import BANKED, SHAPES
from rj_env.networks.layers import round_up
from rj_env.networks.rows import RowsNetwork
from rj_env.networks.rows_compiled import FEW, FIRST_LOOSE_ROW, FIRST_TOTAL_ROW, MANY, MARGIN_UNIT, PAIRS
from rj_env.units import WIN

_BLOCK = 16  # as in rows.c.in
_SUMS, _UNITS = 17, 3  # how many buffers that code has as wide as the first layer, and as the widest
_PRECISION = 11  # bits of a half-precision number
_POWER_ZERO = ord("t")  # the character for 2 ** 0, which keeps 2 ** -34 to 2 ** 5 printable
_FLOAT_BIAS = 127
_ESCAPES = str.maketrans({"\\": "\\\\", "?": "\\?"})  # two question marks could begin a trigraph


def rows_words(network: RowsNetwork) -> tuple[dict[str, str], int]:
    """What the template leaves open, and the bytes of buffers that a call needs."""
    widths = [network.rows.shape[1], *(len(bias) for _, bias in network.layers)]
    widths = [round_up(width, _BLOCK) for width in widths]
    sizes = [
        f"WIDTH = {widths[0]}, WIDEST = {max(widths)}, EXPONENT_SHIFT = {_FLOAT_BIAS - _POWER_ZERO}",
        f"PAIR_COUNT = {PAIRS}, FEW = {FEW}, MANY = {MANY}, MARGIN_UNIT = {MARGIN_UNIT}",
        f"FIRST_LOOSE_ROW = {FIRST_LOOSE_ROW}, FIRST_TOTAL_ROW = {FIRST_TOTAL_ROW}",
    ]
    pairs = [f"{{{', '.join(map(str, row))}}}" for row in BANKED.by_shapes.reshape(SHAPES, SHAPES)]
    tables = [
        _table(f"unsigned char PAIRS[{SHAPES}][{SHAPES}]", pairs),
        _table("char ROWS[][3 * WIDTH + 1]", _as_text(_padded(network.rows, len(network.rows), widths[0]))),
    ]
    layers = []
    for index, (weight, bias) in enumerate(network.layers):
        inputs, outputs = weight.shape[1], widths[index + 1]
        tables.append(_table(f"float WEIGHTS_{index}[]", _as_floats(_padded(weight.T, inputs, outputs))))
        tables.append(_table(f"float BIASES_{index}[]", _as_floats(_padded(bias, outputs))))
        layers.append(f"{{{inputs}, {outputs // _BLOCK}, WEIGHTS_{index}, BIASES_{index}}}")
    words = {
        "for_win": str(int(network.unit == WIN)),
        "sizes": "\n".join(f"enum {{ {line} }};" for line in sizes),
        "weights": "\n\n".join([*tables, _table("Layer LAYERS[]", layers)]),
    }
    return words, 4 * (_SUMS * widths[0] + _UNITS * max(widths))


def _table(declaration: str, lines: list[str]) -> str:
    return f"static const {declaration} = {{\n" + ",\n".join(lines) + "\n};"


def _padded(numbers: np.ndarray, *shape: int) -> np.ndarray:
    return np.pad(numbers, [(0, wanted - length) for wanted, length in zip(shape, numbers.shape, strict=True)])


def _as_floats(numbers: np.ndarray) -> list[str]:
    """Each in the fewest digits that give it back exactly."""
    text = " ".join(f"{number!s}f" for number in numbers.ravel())
    return [line.replace(" ", ",") for line in textwrap.wrap(text, 119, break_on_hyphens=False)]


def _as_text(rows: np.ndarray) -> list[str]:
    """The strings that `add_row` reads. They hold every half-precision number exactly."""
    fractions, powers = np.frexp(rows.astype(np.float32))
    high, low = np.divmod(np.ldexp(fractions, _PRECISION).astype(int) + 2**_PRECISION, 64)
    characters = np.hstack([high + ord("0"), low + ord("0"), powers - _PRECISION + _POWER_ZERO]).astype(np.uint8)
    return [f'"{row.tobytes().decode().translate(_ESCAPES)}"' for row in characters]
