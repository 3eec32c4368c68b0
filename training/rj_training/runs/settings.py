"""What every algorithm is given, and what it hands back after each round of learning."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar

from pydantic import Field, model_validator

from rj_env.bots import Bot, load_bot
from rj_env.engine.batch import checked_series
from rj_env.errors import InputError, one_or_many
from rj_env.game.families import Family
from rj_env.upgrade.runs import CONFIG_VERSION
from rj_training.config.values import AnyCase, Count, Dice, Names, Real, Section, Seed, Whole

_USUAL_GAME = {"rules": ("none", "null", "published"), "show_rules": ("false",), "series": ("1",)}

State = dict[str, Any]
"""What a learner needs to resume: nested dicts and lists of tensors, NumPy arrays, numbers, bytes and text."""


class CurveSettings(Section):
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

    version: Whole = CONFIG_VERSION
    algorithm: str = "pqn"
    seed: Seed = 0
    steps: Count = 1_000_000
    dice: Dice = 12
    device: Annotated[str, AnyCase] = "cpu"
    threads: Annotated[Whole, Field(ge=1, le=256)] = 1
    checkpoint_seconds: Annotated[Real, Field(ge=0)] = 30
    curves: CurveSettings = CurveSettings()
    keep_bots: bool = False

    @model_validator(mode="before")
    @classmethod
    def _game_is_not_ignored(cls, values: Any) -> Any:
        """A learner that lacks one of these keys still takes the value that means the usual game."""
        if not isinstance(values, Mapping):
            return values
        lacking = [key for key in _USUAL_GAME if key in values and key not in cls.model_fields]
        for key in lacking:
            if str(values[key]).strip().lower() not in _USUAL_GAME[key]:
                raise InputError(
                    f"{values.get('algorithm', 'This learner')} plays only the published rules, a game at a time, and "
                    f"takes no {key}. Use pqn, or a learner of your own on rj_training.runs.NetworkSettings."
                )
        return {key: value for key, value in values.items() if key not in lacking}

    def match_options(self) -> dict[str, Any]:
        """What says which games are played, as the keywords of a match or a batch."""
        options: dict[str, Any] = {"dice": self.dice, "rules": None, "series": 1}
        with contextlib.suppress(InputError):  # a user's own settings may mean anything by these keys
            options["rules"] = Family.read(getattr(self, "rules", None)).written
            options["series"] = checked_series(getattr(self, "series", 1))
        return options

    def value_of(self, key: str) -> Any:
        """The value of a dotted key."""
        return functools.reduce(getattr, key.split("."), self)

    def load_bots(self, key: str) -> list[Bot]:
        """The bots that one of `bot_keys` names."""
        return [load_bot(name) for name in one_or_many(self.value_of(key) or [])]

    def memory_needs(self) -> dict[str, float]:
        """The bytes of main memory that the run's large parts take, each under the keys that decide its size."""
        return {}


@dataclass(frozen=True)
class Progress:
    """An algorithm is a generator `train(settings, state)` that yields one of these after each round."""

    steps: int
    """The steps taken so far. The run ends when they reach `settings.steps`."""
    bot: Any
    """The player as it is now: a torch module, or anything else that `load_bot` accepts."""
    curves: Mapping[str, float] = field(default_factory=dict)
    """Numbers to plot, such as losses. One that is NaN or infinite stops the run."""
    state: Callable[[], State] | None = None
    """Gives all that `train` needs to go on from here. It comes back as `state` on resuming."""


Algorithm = Callable[[Any, State | None], Iterator[Progress]]
