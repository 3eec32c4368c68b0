"""A task, the record of a run on it, and the making of that record around the user's own training."""

import contextlib
import hashlib
import itertools
import json
import math
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, BeforeValidator, Field, FiniteFloat, model_validator

from rj_env import provenance
from rj_env.arena import measure_regret, play_match
from rj_env.arena.workers import OnProgress
from rj_env.bots import Bot, BotLike, bot_file, load_bot
from rj_env.errors import InputError, RunWarning, checked_seed, whole_number
from rj_env.files import PathLike, locked, read_json, write_whole
from rj_env.game.dice import Dice, DiceLike
from rj_env.game.rule_set import PUBLISHED
from rj_env.networks.agreement import sample_positions
from rj_env.tasks.meter import Meter, trained_levels
from rj_env.tasks.score import Score
from rj_env.upgrade import results as upgrade
from rj_env.version import __version__

RESULT_FILE = "result.json"
SCORING_SEED = 1_000_000_007
EXPERT = "expert-v1"
MAX_STEPS = 10**12
ALLOWANCE = 1.1  # of its budget, which a run may take and still get a verdict

_BEYOND_BEST_KNOWN = 0.25  # points
_MOST_HALVINGS = 10  # of an exact gap
_METER = Meter()


class Variant(BaseModel, frozen=True):
    """Dice and rules, as settings hold them."""

    dice: Annotated[DiceLike, BeforeValidator(lambda dice: Dice.read(dice).written)]
    rules: str | None = None

    def __str__(self) -> str:
        return ", ".join(filter(None, ["1 die" if self.dice == 1 else f"{self.dice} dice", self._short_rules]))

    @property
    def folder(self) -> str:
        return "-".join(filter(None, [f"dice-{self.dice}", self._short_rules]))

    @property
    def _short_rules(self) -> str | None:
        """A set by where it differs from the published rules, and a list by a digest."""
        if self.rules and "," in self.rules:
            return f"{self.rules.count(',') + 1}-sets-{hashlib.sha256(self.rules.encode()).hexdigest()[:6]}"
        return self.rules and "-".join(part for part in self.rules.split("-") if part not in str(PUBLISHED).split("-"))


class Task(BaseModel, frozen=True, allow_inf_nan=False):
    """What an agent trains on, for how long, and how it is scored. `load_task` gives one.

    Attributes:
        name: As reports give it.
        steps: The budget of training.
    """

    name: str = ""
    asks: str = ""
    steps: Annotated[int, Field(ge=1)] = 500_000
    trained_on: Variant
    reward: str | None = None  # None leaves it to the learner
    show_rules: bool = False
    series: int = 1
    scored_on: Variant
    games: int = 10_000
    seed: int = SCORING_SEED
    objective: str | None = None  # of an exact gap
    best_margin: float | None = None  # of the best known bot, where the gap is how far a bot is behind that
    random_gap: Annotated[float, Field(gt=0)] | None = None  # None on a task of one's own, which has no gap
    curve_points: int = 10
    curve_games: int = 1000

    @model_validator(mode="before")
    @classmethod
    def _named_after_its_games(cls, values: Any) -> Any:
        if not isinstance(values, Mapping) or values.get("name"):
            return values
        trained_on, scored_on = (Variant.model_validate(values.get(key)) for key in ("trained_on", "scored_on"))
        notes = [f"trained on {trained_on}"] if trained_on != scored_on else []
        notes += [each.replace("-", " ") for each in _conditions(values)]
        return {**values, "name": f"{scored_on} ({', '.join(notes)})" if notes else str(scored_on)}

    def __str__(self) -> str:
        return self.name

    @property
    def options(self) -> dict[str, Any]:
        """The keywords of an environment to train in: dice, reward, rules, show_rules and, if it has one, series."""
        return {"dice": self.trained_on.dice, "reward": "dense", "rules": None, "show_rules": False} | self.settings

    def score(self, bot: BotLike, progress: OnProgress | None = None) -> Score:
        """Score anything that `load_bot` takes. A plain function is given the observations of `options`."""
        player = load_bot(bot, self.seed, show_rules=self.show_rules)
        game: dict[str, Any] = {"rules": self.scored_on.rules, "series": self.series, "progress": progress}
        hides_rules = bool(self.scored_on.rules or self.trained_on.rules) and not self.show_rules
        found: dict[str, Any] = {"uses_rules": player.looks_ahead or (hides_rules and player.reads_rules)}
        result: Any
        if self.objective:
            result = measure_regret(
                player, self.games, self.scored_on.dice, self.seed, objective=self.objective, **game
            )
            measured = result.per_game, result.per_game_low, result.per_game_high
        else:
            result = play_match(player, self.opponent, self.games, self.scored_on.dice, self.seed, **game)
            measured = result.margin, result.high, result.low
            found |= {key: getattr(result, key) for key in ("margin", "plain_margin", "win_rate", "truncated")}
            found |= {"margin_low": result.low, "margin_high": result.high}
        if self.random_gap:
            found |= zip(("gap", "gap_low", "gap_high"), map(self._gap, measured), strict=True)
            found["halvings"] = self.halvings(found["gap"])
        return Score(**found, by_game=result.by_game if self.series > 1 else (), caution=result.caution)

    @contextlib.contextmanager
    def run(self, folder: PathLike, *, seed: int) -> Iterator["Training"]:
        """Count the steps and the time of the training inside, which ends with `submit`, and store it in `folder`.

        The folder's name is the entry's, and many processes may share it. A run that is finished or under way there
        is refused at once. One that raises is stored as failed, and may be tried again. Runs that are open at once
        in one process, as under `vmap`, must be of one task, and share its steps and its time evenly.
        """
        with contextlib.ExitStack() as stack:
            with _METER.paused():  # other runs may be open
                training = Training(self, Path(folder).expanduser().absolute(), seed)
                stack.enter_context(training._opened())
            yield training

    @property
    def settings(self) -> dict[str, Any]:
        """The options that it decides for a learner, beside the dice."""
        given = {"reward": self.reward, "rules": self.trained_on.rules, "show_rules": self.show_rules}
        return {key: value for key, value in (given | {"series": self.series > 1 and self.series}).items() if value}

    @property
    def opponent(self) -> str:
        return "perfect-v1" if self.objective or self.scored_on.rules else EXPERT

    @property
    def curve_opponent(self) -> str:
        """`expert` knows only the published rules, and a family has too many sets to solve."""
        return "greedy-v1" if self.trained_on.rules else EXPERT

    @property
    def training(self) -> "Task":
        """The task whose runs this one scores. Those of one's own that train alike share their runs."""
        return self if self.random_gap else Task.model_validate(dict(self, name="", scored_on=self.trained_on))

    @property
    def folder(self) -> str:
        if self.random_gap:
            return self.name
        scored_on = ["on", self.scored_on.folder] if self.scored_on != self.trained_on else []
        return "-".join([self.trained_on.folder, *_conditions(dict(self)), *scored_on])

    def halvings(self, gap: float) -> float:
        assert self.random_gap
        return max(math.log2(self.random_gap / gap), 0.0)

    def _gap(self, measured: float) -> float:
        """From a bot's exact loss a game, or else from its margin."""
        assert self.random_gap
        if self.best_margin is None:
            return max(measured, self.random_gap / 2**_MOST_HALVINGS)
        return behind(self.best_margin, measured)


def behind(best_margin: float, margin: float) -> float:
    """The gap of a margin. It is never 0, since the best known play is not perfect."""
    return max(best_margin - margin, 0) + _BEYOND_BEST_KNOWN


def _conditions(task: Mapping[str, Any]) -> list[str]:
    """Words for what sets a task of one's own apart, beside its games."""
    reward, series = task.get("reward"), task.get("series", 1)
    words = {f"reward-{reward}": reward, "rules-shown": task.get("show_rules"), f"series-{series}": series != 1}
    return [word for word, holds in words.items() if holds]


class Entry(BaseModel, frozen=True):
    """What all the runs of one name have in common."""

    settings: dict[str, Any] = {}  # without those of the task, and with digests of the user's code and bots
    release: str = __version__
    step_meaning: str = ""
    grid: str | None = None  # the name of the grid that this is a point of
    given_name: str | None = None  # its own name, if a comparison had to give it another


class Run(BaseModel, frozen=True, allow_inf_nan=False):
    """The record of one run on one task. A finished one has a `score`, and any other an `error`."""

    algorithm: str  # the entry's name
    entry: Entry = Entry()
    task: Task
    seed: int
    status: Literal["finished", "failed", "unsupported"] = "failed"
    error: str | None = None
    score: Score | None = None
    steps: int | None = None  # by the learner's word
    counted_steps: int | None = None  # by our environments
    seconds: float | None = None
    cpu_seconds: float | None = None
    processor: str | None = None
    parameters: int | None = None
    uses_rules: bool = False
    trained_against: list[str] = []  # of the trained levels
    kept: bool | None = None  # whether its folder holds the bot that was scored, if that is known
    stalling: str | None = None
    curve: list[dict[str, FiniteFloat]] = []  # on the games of its training
    folder: str | None = None
    log: str | None = None
    source: str | None = None  # in a comparison
    extra: dict[str, float | str | None] = {}  # a stored run's measures that have no field here

    @model_validator(mode="after")
    def _is_scored_if_finished(self) -> Self:
        if (self.status == "finished") != (self.score is not None):
            raise ValueError("a finished run has a score, and no other does")
        if self.score and not (
            (self.score.gap is None) == (self.task.random_gap is None)
            and math.isfinite(self.score.value + self.score.low + self.score.high)
        ):
            raise ValueError("its score is not of its task")
        return self

    def __str__(self) -> str:
        return f"{self.algorithm}, {self.task.training}, seed {self.seed}"

    @property
    def most_steps(self) -> int:
        return max(self.steps or 0, self.counted_steps or 0)

    @property
    def over_budget(self) -> bool:
        return self.most_steps > ALLOWANCE * self.task.steps

    @property
    def steps_declared(self) -> bool:
        """Whether its steps rest on the learner's word."""
        return self.counted_steps is not None and self.counted_steps < max(self.steps or 0, 1)

    @property
    def value(self) -> float | None:
        """Its score in a report. A failed run has `random`'s 0 halvings, since dropping it would reward crashing."""
        if self.score:
            return self.score.value
        return 0.0 if self.status == "failed" and self.task.random_gap else None

    def changed(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def scored(self, bot: Bot) -> Self:
        """Finished, with this bot's score."""
        score = self.task.score(bot)
        return self.changed(status="finished", error=None, score=score, uses_rules=self.uses_rules or score.uses_rules)

    def failed(self, cause: BaseException | str) -> Self:
        text = cause if isinstance(cause, str) else f"{type(cause).__name__}: {cause}"
        return self.changed(status="failed", score=None, error=provenance.without_home(text)[:500])


class ResultFile(BaseModel):
    """A `result.json`: the record of one training on each task that scored it, and the machine that made it."""

    runs: Annotated[list[Run], Field(min_length=1)]
    machine: dict[str, Any] | None = None

    @classmethod
    def read(cls, folder: Path, task: Task | None = None) -> Self:
        """`task` is what the folder is for, if that is known."""
        path, remedy = folder / RESULT_FILE, "Delete it, and its run can be made again."
        stored = read_json(path, "run's result", upgrade.VERSION, remedy)
        try:
            return cls.model_validate(upgrade.upgrade_result(stored, task.model_dump() if task else {}))
        except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError):
            raise InputError(f"{path} is damaged, or is not a run's. {remedy}") from None

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        write_whole(folder / RESULT_FILE, json.dumps({"version": upgrade.VERSION} | self.model_dump(), indent=1) + "\n")


class Training:
    """A run that is under way, from `task.run`."""

    def __init__(self, task: Task, folder: Path, seed: int) -> None:
        if (seed := checked_seed(seed)) == task.seed:
            raise InputError(f"{seed} is the seed of the games that score {task}. Train with another.")
        self._entry, self._machine = folder, provenance.machine()
        self._folder = folder / task.folder / f"seed-{seed}"
        self._run = Run(algorithm=folder.resolve().name, task=task, seed=seed, processor=self._machine["processor"])

    def submit(self, bot: BotLike, steps: int | None = None, *, uses_rules: bool = False) -> Score:
        """End the training, score anything that `load_bot` takes, and store the run, with the bot if a file holds it.

        Declare the run's `steps` if they were taken inside `jit` or in other processes, and `uses_rules` if the
        training looked ahead by the rules. Reports mark both.
        """
        if self not in _METER.runs:
            raise InputError(f"The run {self._run} has ended. Submit once, inside its `with` block.")
        steps = None if steps is None else whole_number("steps", steps, 0, MAX_STEPS)
        with _METER.paused():
            player, (cost, has_shared) = load_bot(bot, show_rules=self._run.task.show_rules), _METER.cost_of(self)
            run = self._run.changed(
                steps=round(cost.steps) if steps is None else steps,
                counted_steps=0 if has_shared else round(cost.steps),
                seconds=cost.seconds,
                cpu_seconds=cost.cpu_seconds,
                uses_rules=bool(uses_rules),
                trained_against=trained_levels([*cost.opponents, *(each.name for each in player.with_members())]),
                kept=self._keep(player),
            )
            self._store(run.scored(player))
            _METER.stop(self)
        if not self._run.most_steps and steps is None:
            advice = "If they were taken inside jit or in other processes, submit with steps=N."
            warnings.warn(f"No steps were counted in {self._run}. {advice}", RunWarning, stacklevel=2)
        if self._run.over_budget:
            words = f"took {self._run.most_steps:,} steps of {self._run.task.steps:,}, and so gets no verdict"
            warnings.warn(f"{self._run} {words}.", RunWarning, stacklevel=2)
        assert self._run.score
        return self._run.score

    @contextlib.contextmanager
    def _opened(self) -> Iterator[None]:
        if self._entry.is_file() or (self._entry / "results.json").exists():
            raise InputError(f"{self._entry} is a file, a benchmark or a report. Give the entry a folder of its own.")
        if any(isinstance(each, Training) and each._run.task != self._run.task for each in _METER.runs):
            raise InputError(
                "A run of another task is open in this process, and their steps could not be told apart. "
                "Submit it first, or give each task a process."
            )
        with locked(self._folder):
            self._check_is_new()
            _METER.start(self)
            try:
                yield
                if not self._run.score:
                    raise InputError("The run ended without a bot. Call run.submit(bot) inside the `with` block.")
            except Exception as error:
                if not self._run.score:
                    self._store(self._run.failed(error))
                raise
            finally:
                _METER.stop(self)

    def _check_is_new(self) -> None:
        if (self._folder / RESULT_FILE).exists() and ResultFile.read(self._folder).runs[0].score:
            remedy = f"Use another seed or another folder, or delete {self._folder}."
            raise InputError(f"The run {self._run} is already finished. {remedy}")

    def _keep(self, bot: Bot) -> bool:
        """Before scoring, which may fail. A bot that an earlier attempt left gets another name."""
        path, game = self._folder / bot_file.FILE_NAME, self._run.task.trained_on
        if path.exists():
            names = (path.with_stem(f"earlier-bot-{number}") for number in itertools.count(1))
            path.rename(next(name for name in names if not name.exists()))
        with contextlib.suppress(InputError):
            bot_file.save_bot(bot, path, dice=game.dice, rules=game.rules or "published")
        return is_kept(bot, path)

    def _store(self, run: Run) -> None:
        ResultFile(runs=[run], machine=self._machine).write(self._folder)
        self._run = run


def is_kept(bot: Bot, path: Path) -> bool:
    """A bot file holds a network, but no search or sampling on top of it. Rounding may turn a few ties."""
    if not path.exists():
        return False
    stored, positions = load_bot(path), sample_positions(False)[:200]
    if bot.has_memory or stored.has_memory:
        return bot.has_memory == stored.has_memory
    ours, theirs = (each.checked_probabilities(positions) for each in (bot, stored))
    return bool(np.abs(ours - theirs).sum(axis=1).mean() / 2 < 0.02)
