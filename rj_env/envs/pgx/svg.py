"""Pictures of positions as one SVG, which is how Pgx shows a state."""

import base64
import math

from rj_env.game import Position
from rj_env.game.picture import HEIGHT, WIDTH, png
from rj_env.game.rules import PositionArray

MOST = 16  # a notebook draws whatever state a cell ends with, and that may be thousands of games
_GAP = 12


def svg(positions: PositionArray, scale: float) -> str:
    """The first `MOST` positions, in a grid."""
    shown = positions[:MOST]
    across = math.ceil(math.sqrt(len(shown))) or 1
    right, down = WIDTH + _GAP, HEIGHT + _GAP
    width, height = across * right, math.ceil(len(shown) / across) * down
    images = [
        f'<image x="{index % across * right}" y="{index // across * down}" width="{WIDTH}" height="{HEIGHT}" '
        f'href="data:image/png;base64,{base64.b64encode(png(Position(position))).decode()}"/>'
        for index, position in enumerate(shown)
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width * scale:g}" height="{height * scale:g}" '
        f'viewBox="0 0 {width} {height}">{"".join(images)}</svg>'
    )
