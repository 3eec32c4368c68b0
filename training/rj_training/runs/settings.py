"""The settings that every run has, and the kinds of value that settings take."""

from decimal import Decimal, InvalidOperation
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

CONFIG_VERSION = 1


def _number(value: Any) -> Any:
    """Reads 1e6 and 1_000_000, and refuses true and false."""
    if isinstance(value, bool):
        raise ValueError("must be a number")
    if not isinstance(value, str):
        return value
    try:
        number = Decimal(value.strip().replace("\u2212", "-"))
    except InvalidOperation:
        raise ValueError("must be a number, written like 0.001, 1e-3, 1000000 or 1_000_000") from None
    if not number.is_finite() or abs(number.adjusted()) > 40:
        raise ValueError("must be a finite number of ordinary size")
    return int(number) if number == number.to_integral_value() else float(number)


def _word(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def several(value: Any) -> Any:
    """Reads one item, or `a,b`, as a list."""
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return [value] if isinstance(value, int | float) else value


AnyCase = BeforeValidator(_word)
Several = BeforeValidator(several)
Whole = Annotated[int, BeforeValidator(_number)]
Real = Annotated[float, BeforeValidator(_number)]
Count = Annotated[Whole, Field(ge=1, le=10**12)]
Seed = Annotated[Whole, Field(ge=0, le=2**64 - 1)]
Dice = Annotated[Whole, Field(ge=1, le=24)]
Share = Annotated[Real, Field(ge=0, le=1)]
Positive = Annotated[Real, Field(gt=0)]
Games = Annotated[Whole, Field(ge=1, le=65_536)]
BatchSize = Annotated[Whole, Field(ge=2, le=1 << 20)]
Widths = Annotated[list[Annotated[Whole, Field(ge=1, le=4096)]], Field(min_length=1, max_length=16), Several]
Names = Annotated[list[str], Field(max_length=32), Several]


class Section(BaseModel):
    """Part of a config. Unknown keys are refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, validate_default=True, str_strip_whitespace=True)


class Curves(Section):
    """The matches that a run plays as it goes. Their time is not counted as training time."""

    opponents: Names = Field(default=["random-v1", "greedy-v1", "expert-v1"])
    points: Annotated[Whole, Field(ge=1, le=10_000)] = 10
    games: Annotated[Whole, Field(ge=4, le=10**6, multiple_of=2)] = 400


class Settings(Section):
    """What every algorithm's settings class starts from."""

    version: Whole = CONFIG_VERSION
    algorithm: str = "ppo"
    seed: Seed = 0
    steps: Count = 1_000_000
    dice: Dice = 12
    device: Annotated[str, AnyCase] = "cpu"
    threads: Annotated[Whole, Field(ge=1, le=256)] = 1
    checkpoint_seconds: Annotated[Real, Field(ge=0)] = 30
    curves: Curves = Curves()
