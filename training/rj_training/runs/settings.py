"""The settings that every run has, and the kinds of value that settings take."""

import functools
import re
from collections.abc import Callable, Mapping
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from rj_env.bots import Bot, load_bot
from rj_env.errors import one_or_many
from rj_env.game import dice
from rj_training.text import check_commas, check_points, read_number

CONFIG_VERSION = 1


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


def _word(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def several(value: Any) -> Any:
    """Reads one item, or `a,b`, as a list."""
    if isinstance(value, str):
        return [item.strip() for item in check_commas(value).split(",") if item.strip()]
    return [value] if isinstance(value, int | float) else value


AnyCase = BeforeValidator(_word)
Several = BeforeValidator(several)
Whole = Annotated[int, BeforeValidator(_whole)]
Real = Annotated[float, BeforeValidator(_number)]
Count = Annotated[Whole, Field(ge=1, le=10**12)]
Seed = Annotated[Whole, Field(ge=0, le=2**64 - 1)]
Dice = Annotated[int | str, BeforeValidator(_dice)]  # 12, "10v12" or "4..12"
Share = Annotated[Real, Field(ge=0, le=1)]
Positive = Annotated[Real, Field(gt=0)]
Games = Annotated[Whole, Field(ge=1, le=65_536)]
BatchSize = Annotated[Whole, Field(ge=2, le=1 << 20)]
Widths = Annotated[list[Annotated[Whole, Field(ge=1, le=4096)]], Field(min_length=1, max_length=16), Several]
Names = Annotated[list[str], Field(max_length=32), Several]


class Section(BaseModel):
    """Part of a config. Unknown keys are refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, validate_default=True, str_strip_whitespace=True)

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


class Curves(Section):
    """The matches that a run plays as it goes. Their time is not counted as training time."""

    opponents: Names = Field(default=["random-v1", "greedy-v1", "expert-v1"])
    points: Annotated[Whole, Field(ge=1, le=10_000)] = 10
    games: Annotated[Whole, Field(ge=4, le=10**6, multiple_of=2)] = 400


class Settings(Section):
    """What every algorithm's settings class starts from. A subclass extends or replaces the class variables."""

    step_meaning: ClassVar[str] = ""
    """What a step is, for reports: the words after "A step is", such as "one move by the learner"."""
    uses_rules: ClassVar[bool] = False
    """Whether it uses the rules as a model, to look ahead."""
    bot_keys: ClassVar[tuple[str, ...]] = ("curves.opponents",)
    """The dotted keys that name bots. A run resumes only if these are the same bots."""
    code_keys: ClassVar[tuple[str, ...]] = ()
    """The dotted keys that may name "module:callable". A run resumes only if that code is the same."""
    first_defaults: ClassVar[Mapping[str, Any]] = {}
    """The first release's value of each dotted key that came later, or whose default has changed or may depend on
    other keys. A stored run that lacks the key means that value, and a resumed run keeps its own unless told."""

    version: Whole = CONFIG_VERSION
    algorithm: str = "ppo"
    seed: Seed = 0
    steps: Count = 1_000_000
    dice: Dice = 12
    device: Annotated[str, AnyCase] = "cpu"
    threads: Annotated[Whole, Field(ge=1, le=256)] = 1
    checkpoint_seconds: Annotated[Real, Field(ge=0)] = 30
    curves: Curves = Curves()

    def value_of(self, key: str) -> Any:
        """The value of a dotted key."""
        return functools.reduce(getattr, key.split("."), self)

    def load_bots(self, key: str) -> list[Bot]:
        """The bots that one of `bot_keys` names."""
        return [load_bot(name) for name in one_or_many(self.value_of(key) or [])]

    def memory_needs(self) -> dict[str, float]:
        """The bytes of main memory that the run's large parts take, each under the keys that decide its size."""
        return {}
