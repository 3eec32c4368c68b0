"""The kinds of value that settings take, each read as people type it."""

import contextlib
import numbers
import os
import re
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from rj_env.bots.names import refuse_command
from rj_env.bots.pool import MAX_SIZE
from rj_env.errors import one_or_many
from rj_env.game import dice
from rj_env.game.families import Family
from rj_env.provenance import without_home
from rj_env.text import check_commas, check_points, read_number

_NONE = ("", "~", "null", "Null", "NULL", "None")  # as YAML and sweeps write it


def _number(value: Any) -> Any:
    """Reads 1e6 and 1_000_000, and refuses true and false."""
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return read_number(value) if isinstance(value, str) else value


def _whole(value: Any) -> Any:
    return _number(check_points(value) if isinstance(value, str) else value)


def _dice(value: Any) -> Any:
    is_number = isinstance(value, str) and re.fullmatch(r"\s*\+?\d[\d_]*\.?\d*(e\+?\d+)?\s*", value.lower())
    return dice.Dice.read(_whole(value) if is_number else value).written


def _rules(value: Any) -> str | None:
    return Family.read(_digits_read(value)).written


def _digits_read(value: Any) -> Any:
    """YAML gives the numbers of a section, such as {bonus: 0}, as text."""
    if isinstance(value, dict):
        return {key: _digits_read(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_digits_read, value))
    return int(value) if isinstance(value, str) and value.isdecimal() and len(value) < 4 else value


def _word(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def several(value: Any) -> Any:
    """Reads one item, or `a,b`, as a list."""
    if value is None:
        return []
    if isinstance(value, str):
        return [item.strip() for item in check_commas(value).split(",") if item.strip()]
    return [value] if isinstance(value, numbers.Real | os.PathLike) else value


def _name(value: Any) -> Any:
    """A shell spells out the home folder, which a run folder that is passed on should not."""
    return without_home(os.fspath(value)) if isinstance(value, str | os.PathLike) else value


def texts_in(value: Any) -> Iterator[str]:
    """Each text, however deep it lies in lists and sections."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple | set):
        for each in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from texts_in(each)


AnyCase = BeforeValidator(_word)
Several = BeforeValidator(several)
Whole = Annotated[int, BeforeValidator(_whole)]
"""The type of a setting that is a whole number. It may be written `1e6`."""
Real = Annotated[float, BeforeValidator(_number)]
"""The type of a setting that is any number, such as `3e-4`."""
Count = Annotated[Whole, Field(ge=1, le=10**12)]
Seed = Annotated[Whole, Field(ge=0, le=2**64 - 1)]
Dice = Annotated[int | str, BeforeValidator(_dice)]  # 12, "10v12" or "4..12"
Reward = Annotated[Literal["margin", "dense", "win"], AnyCase]
Rules = Annotated[str | None, BeforeValidator(_rules)]  # a set, a list of them or a family, as text
Share = Annotated[Real, Field(ge=0, le=1)]
Positive = Annotated[Real, Field(gt=0)]
Games = Annotated[Whole, Field(ge=1, le=65_536)]
BatchSize = Annotated[Whole, Field(ge=2, le=1 << 20)]
Widths = Annotated[list[Annotated[Whole, Field(ge=1, le=4096)]], Field(min_length=1, max_length=16), Several]
Name = Annotated[str, BeforeValidator(_name)]  # or a path
NameOrNone = Name | None
Names = Annotated[list[Name], Field(max_length=MAX_SIZE), Several]


class Section(BaseModel):
    """Part of a config. Unknown keys are refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, validate_default=True, str_strip_whitespace=True)

    @field_validator("*")
    @classmethod
    def _runs_no_command(cls, value: Any) -> Any:
        """Any text may name a bot in a user's own settings, and a config may come from anyone."""
        for text in texts_in(value):
            refuse_command(text)
        return value

    @field_validator("*", mode="wrap")
    @classmethod
    def _none_is_no_text(cls, value: Any, validate: Callable[[Any], Any]) -> Any:
        """Wherever a setting can do without a value."""
        if isinstance(value, str) and value.strip() in _NONE:
            with contextlib.suppress(ValueError, TypeError):
                return validate(None)
        return validate(value)

    @field_validator("*", mode="wrap")
    @classmethod
    def _thousands_are_not_lost(cls, value: Any, validate: Callable[[Any], Any]) -> Any:
        """pydantic reads "500.000" as 500 for a plain `int`, which a user's own settings may have."""
        result = validate(value)
        if isinstance(value, str | list) and isinstance(result, int | list | tuple):
            for typed, read in zip(one_or_many(value), one_or_many(result), strict=False):
                if isinstance(typed, str) and isinstance(read, int):
                    check_points(typed)
        return result
