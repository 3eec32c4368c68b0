"""A result as people read it: sentences and tables, which `rj` prints and a notebook shows."""

import html
from collections.abc import Sequence
from typing import NamedTuple

from rj_env.game.dice import Dice, DiceLike


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1  # the rest are numbers


Page = list[str | Table]


class Shown:
    """A result that has a page."""

    def page(self) -> Page:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        parts = (_table(part) if isinstance(part, Table) else f"<p>{_text(part)}</p>" for part in self.page())
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'  # or $…$ in a name is typeset


def interval(low: float, high: float, style: str = "+.2f", caution: object = None) -> str:
    return starred(f"{low:{style}} to {high:{style}}", caution)


def starred(text: str, caution: object) -> str:
    """Marked, if there is a caution for the foot of the page."""
    return f"{text} *" if caution else text


def dice_in_words(dice: DiceLike) -> str:
    sides = Dice.read(dice)
    if sides.spread:
        return f"{sides.own} to {sides.most} dice a side"
    own = f"{sides.own} {'die' if sides.own == 1 else 'dice'}"
    return f"{own} against {sides.others}" if sides.is_handicap else f"{own} a side"


def _table(table: Table) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        sides = ("left" if column < table.text_columns else "right" for column in range(len(cells)))
        each = (
            f'<{tag} style="text-align:{side}">{_text(cell)}</{tag}>' for cell, side in zip(cells, sides, strict=True)
        )
        return f"<tr>{''.join(each)}</tr>"

    body = "".join(row(cells, "td") for cells in table.rows)
    return f"<table><thead>{row(table.header, 'th')}</thead><tbody>{body}</tbody></table>"


def _text(text: str) -> str:
    """A file name that is not Unicode holds surrogates, which a notebook cannot send."""
    return html.escape(text.encode(errors="backslashreplace").decode())
