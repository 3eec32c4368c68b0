"""A result as people read it: sentences and tables, which `rj` prints and a notebook shows."""

import html
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from rich.cells import cell_len

from rj_env.bots.learned import unmet_note
from rj_env.game.dice import Dice, DiceLike
from rj_env.text import printable
from rj_env.upgrade.games import RESULT_VERSION

_MOST_NAMED = 3  # sets of rules in a heading


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1  # the rest are numbers


Page = list[str | Table]


class Displayable:
    """A result that has a page."""

    def page(self) -> Page:
        raise NotImplementedError

    def __str__(self) -> str:
        return plain_text(self.page())

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        parts = (_table(part) if isinstance(part, Table) else f"<p>{_text(part)}</p>" for part in self.page())
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'  # or $…$ in a name is typeset


@dataclass(frozen=True, kw_only=True)
class ByGame:
    """A figure for each game of a series, from the first on, with its 95% interval."""

    by_game: tuple[float, ...] = ()
    by_game_low: tuple[float, ...] = ()
    by_game_high: tuple[float, ...] = ()


def by_game(estimates: Iterable[Sequence[float]]) -> dict[str, Any]:
    """The fields of `ByGame`, from each game's mean, low and high."""
    return dict(zip(("by_game", "by_game_low", "by_game_high"), zip(*estimates, strict=True), strict=True))


def versioned(figures: dict[str, Any]) -> dict[str, Any]:
    """A result as its JSON reads back."""
    return {"version": RESULT_VERSION} | json.loads(json.dumps(figures))


def plain_text(page: Page, *, ruled: bool = False) -> str:
    """A blank line apart, and never cut to a terminal's width, since a cut number is a wrong one.

    With `ruled`, a line runs under each table's header.
    """
    return "\n\n".join(_plain_table(part, ruled) if isinstance(part, Table) else printable(part) for part in page)


def interval(low: float, high: float, style: str = "+.2f", caution: object = None) -> str:
    return starred(f"{low:{style}} to {high:{style}}", caution)


def starred(text: str, caution: object) -> str:
    """Marked, if there is a caution for the foot of the page."""
    return f"{text} *" if caution else text


def by_game_page(title: str, result: ByGame, style: str) -> Page:
    """A row for each game of a series."""
    figures = enumerate(zip(result.by_game, result.by_game_low, result.by_game_high, strict=True), 1)
    rows = [[str(game), f"{mean:{style}}", interval(low, high, style)] for game, (mean, low, high) in figures]
    return [Table(["game of the series", title, "95% interval"], rows)] if len(rows) > 1 else []


def footnotes(published_only: Iterable[str], note: str | None = None) -> Page:
    """Whose dice and rules were played, and who never met those rules."""
    names = list(published_only)
    return [line for line in (note, unmet_note(names) if names else None) if line]


def game_in_words(dice: DiceLike, rules: str | None, series: int = 1) -> str:
    parts = [dice_in_words(dice)]
    if rules:
        sets = rules.split(",")
        parts.append(f"rules {' or '.join(sets)}" if len(sets) <= _MOST_NAMED else f"{len(sets):,} sets of rules")
    return ", ".join([*parts, f"in series of {series:,}"] if series > 1 else parts)


def dice_in_words(dice: DiceLike) -> str:
    sides = Dice.read(dice)
    if sides.spread:
        return f"{sides.own} to {sides.most} dice a side"
    own = f"{sides.own} {'die' if sides.own == 1 else 'dice'}"
    return f"{own} against {sides.others}" if sides.is_handicap else f"{own} a side"


def _plain_table(table: Table, ruled: bool) -> str:
    rows = [list(map(printable, cells)) for cells in (table.header, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(column: int, cell: str) -> str:
        gap = " " * (widths[column] - cell_len(cell))
        return cell + gap if column < table.text_columns else gap + cell

    header, *lines = ("  ".join(padded(*each) for each in enumerate(cells)).rstrip() for cells in rows)
    return "\n".join([header, *["-" * cell_len(header)] * ruled, *lines])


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
