"""Draws a position as dice on a board."""

import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from rj_env.game.notation import LETTERS, NAMES, Drawable, other_rules, status

WIDTH, HEIGHT = 704, 448  # multiples of 16, as video encoders like
_FINE = 2  # drawn this much larger, then reduced, for smooth edges
_FELT, _WOOD, _CHALK = "#1f6b47", "#a9773f", "#f4efe2"
_BODY, _PIP, _EDGE = ("#fbf8f0", "#202024"), ("#202024", "#fbf8f0"), ("#8d887a", "#77777f")
_SQUARE, _PRINT = ("#e6d3ab", "#5c3d1d"), ("#5c3d1d", "#e6d3ab")
_SPOTS = ("4", "26", "246", "0268", "02468", "023568")  # on a grid of three by three


class _Canvas:
    def __init__(self) -> None:
        self.image = Image.new("RGB", (WIDTH * _FINE, HEIGHT * _FINE), _FELT)
        self._draw = ImageDraw.Draw(self.image)

    def box(
        self, x: float, y: float, width: float, height: float, radius: float, fill: str, edge: str | None = None
    ) -> None:
        corners = [round(_FINE * at) for at in (x, y, x + width, y + height)]
        self._draw.rounded_rectangle(corners, round(radius * _FINE), fill, edge, _FINE)

    def text(self, x: float, y: float, words: str, size: int, fill: str = _CHALK) -> None:
        self._draw.text((x * _FINE, y * _FINE), words, fill, ImageFont.load_default(size * _FINE), "mm")

    def die(self, x: float, y: float, size: float, colour: int, pips: int) -> None:
        self.box(x, y, size, size, size / 6, _BODY[colour], _EDGE[colour])
        for spot in _SPOTS[pips - 1]:
            row, column = divmod(int(spot), 3)
            left, top = x + size * (0.16 + 0.25 * column), y + size * (0.16 + 0.25 * row)
            self._draw.ellipse([_FINE * at for at in (left, top, left + size * 0.19, top + size * 0.19)], _PIP[colour])


def picture(position: Drawable) -> NDArray[np.uint8]:
    """RGB pixels, [448, 704, 3]."""
    canvas, rules, caption = _Canvas(), position.rules, other_rules(position)
    canvas.text(WIDTH / 2, 14 if caption else 22, status(position), 20)
    if caption:
        canvas.text(WIDTH / 2, 34, caption, 13)
    for colour, name in enumerate(NAMES):
        left = 16 + 344 * colour
        canvas.text(left + 164, 56, f"{name}  {position.scores[colour]}", 24)
        canvas.box(left, 252, 328, 52, 8, _WOOD)
        if caption:
            canvas.box(left + 8, 250 - 43 * rules.height, 312, 1, 0, _CHALK)  # where a column is full
        for pips, column in enumerate(position.columns[colour], 1):
            x = left + 8 + 53 * (pips - 1)
            canvas.box(x, 258, 47, 40, 4, _SQUARE[colour])
            canvas.text(x + 24, 271 if caption else 279, str(pips), 22, _PRINT[colour])
            if caption:
                canvas.text(x + 24, 290, f"scores {rules.points[pips - 1]}", 11, _PRINT[colour])
            for level, letter in enumerate(column):
                canvas.die(x + 3, 211 - 43 * level, 41, LETTERS.index(letter), pips)
        for index, pips in enumerate(position.loose[colour]):
            canvas.die(left + 7 + 40 * (index % 8), 320 + 40 * (index // 8), 34, colour, pips)
    return np.array(canvas.image.reduce(_FINE))


def png(position: Drawable) -> bytes:
    """The picture as a PNG file."""
    file = io.BytesIO()
    Image.fromarray(picture(position)).save(file, "png")
    return file.getvalue()
