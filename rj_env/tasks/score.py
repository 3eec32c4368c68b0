"""What one bot scored on one task."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

from rj_env.arena.display import Displayable, Page, Table, interval
from rj_env.upgrade.results import VERSION

Gap = Annotated[float, Field(gt=0)]


class Score(Displayable, BaseModel, frozen=True, allow_inf_nan=False):
    """Its intervals are 95%. They show the error of scoring this one bot, and nothing about other seeds.

    Attributes:
        gap: How far the bot is from the best known play, in the task's unit. None on a task of one's own.
        halvings: log2(`random`'s gap / the bot's), and at least 0. One more is half as far. None without a gap.
        margin: In points a game against the task's opponent. None where the gap is exact, and so needs no match.
        plain_margin: The raw margin, with the luck left in.
        by_game: In a series, each game's loss or, without a gap, its margin.
        uses_rules: Whether the bot looks ahead, or reads from the position rules that the task hides.
        caution: None, or why the interval may be too narrow.
    """

    halvings: float | None = None
    gap: Gap | None = None
    gap_low: Gap | None = None
    gap_high: Gap | None = None
    margin: float | None = None
    margin_low: float | None = None
    margin_high: float | None = None
    plain_margin: float | None = None
    win_rate: float | None = None
    truncated: int | None = None
    by_game: tuple[float, ...] = ()
    uses_rules: bool = False
    caution: str | None = None

    @property
    def low(self) -> float:
        """The low end of the gap's interval or, without a gap, of the margin's."""
        return _first(self.gap_low, self.margin_low)

    @property
    def high(self) -> float:
        """The high end of the same interval."""
        return _first(self.gap_high, self.margin_high)

    @property
    def value(self) -> float:
        """What reports compare: the halvings or, without a gap, the margin."""
        return _first(self.halvings, self.margin)

    def to_dict(self) -> dict[str, Any]:
        """The figures, for JSON."""
        return {"version": VERSION, "low": self.low, "high": self.high} | self.model_dump(mode="json")

    def page(self) -> Page:
        style = "+.2f" if self.gap is None else "#.3g"
        ends = interval(self.low, self.high, style, self.caution)
        if self.gap is None:
            rows = [["margin", f"{self.margin:{style}}", ends]]
        else:
            rows = [["halvings", f"{self.halvings:.2f}", ""], ["gap", f"{self.gap:{style}}", ends]]
            rows += [["margin", f"{self.margin:+.2f}", ""]] if self.margin is not None else []
        rows += [[f"in game {number}", f"{each:{style}}", ""] for number, each in enumerate(self.by_game, 1)]
        page: Page = [Table(["", "score", "95% interval"], rows)]
        if self.gap is not None:
            page.append("The gap is to the best known play. Halvings count how often random's gap was halved.")
        if self.uses_rules:
            page.append("The bot uses the rules.")
        return page + ([f"* {self.caution}"] if self.caution else [])


def _first(*figures: float | None) -> float:
    for figure in figures:
        if figure is not None:
            return figure
    raise ValueError("a score has a gap or a margin")
