"""Many running games: the checked way into the compiled loop."""

import functools
import secrets
import warnings
from collections.abc import Collection, Sequence
from typing import Any, Protocol, SupportsIndex

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, NDArray

from rj_env.engine import saving, starts, stepping
from rj_env.engine.large_batches import BufferPool, summed_over_slices
from rj_env.engine.saving import BatchState
from rj_env.engine.starts import DiceOption, PositionOption, RulesOption
from rj_env.engine.stepping import ANSWER, FORFEITED, OBSERVE, STEP, Results, TimeLimit, advance
from rj_env.errors import InputError, RunWarning, one_of, quoted, whole_number
from rj_env.game import arrays, observation, rng
from rj_env.game.arrays import Flags, Ints
from rj_env.game.dice import DiceLike
from rj_env.game.families import Family, RulesLike, rules_among
from rj_env.game.observation import Floats
from rj_env.game.position import checked_action
from rj_env.game.rules import ACTIONS, DEFAULT_DICE, WHITE, PositionArray

Outputs = tuple[Floats, NDArray[np.int8], Results]  # flat observations, flat masks, results

DEFAULT_MAX_ROLLS = 200
MAX_BATCH = 1 << 20
MAX_SERIES = 10_000  # float32 still holds a forfeit's reward exactly

MARGIN_CHANGES = "margin changes"
"""A `reward` for learners of values: "dense", but a game's first leaves out what was on the board before the step. A
value that learned the opponent's opening move as part of what is to come would count it twice."""

_FLOAT32, _INT8 = np.dtype(np.float32), np.dtype(np.int8)  # a single game's step is too short to look them up
_steps = 0


def steps_taken() -> int:
    """By all the batches of this process: one for each game in each call of `step`, as Gymnasium's users count."""
    return _steps


def count_steps(count: int) -> None:
    """For moves that are played for real outside any batch."""
    global _steps
    _steps += count


class OtherSeat(Protocol):
    """Whoever plays the other seat."""

    @property
    def in_compiled_code(self) -> bool:
        """Whether the games that have begun need no Python."""

    def chances(self) -> tuple[Sequence[int], Sequence[float]] | None:
        """The numbers of those that a new series draws from, and their chances; None if that has not changed."""

    def expect(self, rules: list[Family]) -> None:
        """Take note of the rules that the games have from now on."""

    def answer(self, numbers: NDArray[np.int32], positions: PositionArray, draws: NDArray[np.float64]) -> Ints:
        """A legal move for each position, by the opponent with that number."""

    def record(self, games: stepping.Records, results: Results) -> None:
        """Take note of the episodes that ended in this step."""

    def state(self) -> BatchState:
        """The opponents and their numbers."""

    def restore(self, state: BatchState, playing: Collection[int]) -> None:
        """Become what `state` holds, which must include the numbers that are `playing`."""


def checked_max_rolls(max_rolls: object) -> int:
    """The limit on rolls in a row."""
    return whole_number("max_rolls", max_rolls, 1, 10**9)


def checked_series(series: object) -> int:
    """How many games an episode has."""
    return whole_number("series", series, 1, MAX_SERIES)


def refuse_series(series: object, who: str) -> None:
    """For what takes a task's options, but holds one game in an episode."""
    if checked_series(series) > 1:
        raise InputError(
            f"{who} has one game in an episode, so it cannot take series={quoted(series)}. "
            "For a series, use gym.make, gym.make_vec, SB3's RoughJusticeVecEnv, TwoSeatBatch or JAX."
        )


class Batch:
    """`count` games against `opponents` or, without any, with the caller in both seats. Outputs are new arrays."""

    def __init__(
        self,
        count: int,
        opponents: OtherSeat | None,
        *,
        same_step: bool,
        dice: DiceLike = DEFAULT_DICE,
        reward: str = "margin",
        seat: str = "random",
        illegal: str = "forfeit",
        max_rolls: int = DEFAULT_MAX_ROLLS,
        threads: int = 1,
        max_episode_steps: int | None = None,
        rules: RulesLike = None,
        show_rules: bool = False,
        series: int = 1,
    ) -> None:
        self.count = whole_number("The number of games", count, 1, MAX_BATCH)
        self.games = np.zeros(self.count, stepping.GAME)
        self.setup = np.zeros(1, stepping.SETUP)
        self.opponents = opponents
        self.raises = one_of("illegal", illegal, ("forfeit", "raise")) == "raise"
        self.threads = whole_number("threads", threads, 1)
        # As in `gym.make`, -1 means no limit.
        self.time_limit = None if max_episode_steps in (None, -1) else TimeLimit(self.count, max_episode_steps)
        self.ready = False  # until the first reset, and after a step that failed half-way
        self.seeded = self._direct = self._told_of_forfeits = False
        self._action, self._results = np.zeros(1, np.int64), np.zeros((3, 1), np.int32)
        self._no_actions = np.zeros(self.count, np.int64)
        self.observation_size = observation.size(show_rules)
        self._observations = BufferPool(self.count * self.observation_size)

        self._seat = one_of("seat", seat, stepping.SEATS)
        self.family, self.dice = Family.read(rules, dice), starts.dice_for(self._seat, dice)
        self.games["dice"] = self.dice
        self._use_families([self.family])
        self._varied = False  # until a game is given other dice or rules, a reset need not put these back
        self._pays_changes = reward == MARGIN_CHANGES
        setup = self.setup[0]
        setup["seat"] = stepping.SEATS.index(self._seat)
        setup["max_rolls"] = checked_max_rolls(max_rolls)
        setup["series"] = self.series = checked_series(series)
        reward = "dense" if self._pays_changes else one_of("reward", reward, stepping.REWARDS)
        setup["reward"], setup["observation_size"] = stepping.REWARDS.index(reward), self.observation_size
        setup["two_seats"], setup["same_step"], setup["thresholds"] = opponents is None, same_step, 1

    def reset(
        self,
        seed: Any = None,
        position: PositionOption = None,
        dice: DiceOption = None,
        rules: RulesOption = None,
        only: Flags | None = None,
    ) -> Outputs:
        """Start new episodes, or `only` those marked. Game i gets the stream of `seed + i`, or of `seed[i]`.

        `position`, `dice` and `rules` are one for all games, or one for each. The dice and rules last until the next
        reset. A position keeps its own rules, and so does the rest of its series.
        """
        chosen = slice(None) if only is None or not self.ready else only
        if seed is None and not self.seeded:
            seed = secrets.randbits(64)
        streams = None if seed is None else self._streams(seed)
        self._varied |= dice is not None or rules is not None
        if self._varied or position is not None:
            self._start_with(position, dice, rules, chosen)
        else:
            self.games["phase"][chosen] = stepping.TO_DEAL
        if streams is not None:
            self.games["stream"][chosen], self.seeded = streams[chosen], True
        if self.time_limit:
            self.time_limit.steps[chosen] = 0
        return self._first_outputs()

    def seed(self, seed: Any) -> None:
        """Give the games other streams, from this moment on."""
        self.games["stream"], self.seeded = self._streams(seed), True

    def state(self) -> BatchState:
        """The games in mid-play and their opponents, as dicts and lists of new arrays, numbers and text."""
        self.check_ready()
        steps = self.time_limit.steps if self.time_limit else np.zeros(self.count, np.int64)
        state = saving.saved(self.games, self._families, steps, self.setup[0], self.family)
        return state | (self.opponents.state() if self.opponents else {})

    def restore(self, state: BatchState) -> Outputs:
        """Go on from the `state` of a batch that was made with the same arguments."""
        games, families, steps = saving.restored(state, self.count, self.setup[0], self.dice, self.family)
        if self.opponents:
            self.opponents.restore(state, np.unique(games["opponent"]).tolist())
        elif "members" in state:
            raise saving.refusal("its games have opponents")
        if self.time_limit:
            self.time_limit.steps[:] = steps
        self.games, self.seeded, self._varied = games, True, True
        self._use_families(families)
        return self._first_outputs()

    def step(self, actions: ArrayLike) -> Outputs:
        """One move by the caller in each game."""
        global _steps
        self.check_ready()
        actions, games = arrays.integers("actions", actions, self.count), self.games
        if self.raises:
            playing = games["phase"] == stepping.CALLERS_TURN
            arrays.checked_actions(games["position"][playing], actions[playing])
        if self._pays_changes:
            games["paid"] = np.where(games["seat"] == WHITE, 1, -1) * arrays.margins(games["position"])
        _steps += self.count
        outputs = self._step_in_time(self.time_limit, actions) if self.time_limit else self._run(STEP, actions)
        if not self._told_of_forfeits and self.setup["forfeited"][0]:
            self._tell_of_forfeits()
        return outputs

    def step_one(self, action: SupportsIndex) -> tuple[Floats, NDArray[np.int8], int, int, int]:
        """`step` for a batch of one whose game is live: the observation, mask, reward, ending and margin."""
        global _steps
        if type(action) is not int:
            action = checked_action(action)
        self._action[0] = action if -(2**63) <= action < 2**63 else -1
        if self._direct:  # without the work on arrays, which would double the time
            observed, mask = np.empty(self.observation_size, _FLOAT32), np.empty(ACTIONS, _INT8)
            results = self._results
            advance(self.games, self.setup, self._codes, STEP, self._action, observed, mask, results, 0, 1)
            _steps += 1
        else:
            observed, mask, results = self.step(self._action)
        (reward,), (ending,), (margin,) = results.tolist()
        if ending == FORFEITED and not self._told_of_forfeits:
            self._tell_of_forfeits()
        return observed, mask, reward, ending, margin

    def masks(self) -> Flags:
        """The current masks, bool [n, 48]."""
        self.check_ready()
        return self._run(OBSERVE, self._no_actions)[1].view(np.bool_).reshape(-1, ACTIONS)

    def positions(self) -> PositionArray:
        """The current positions, [n, 32]."""
        self.check_ready()
        return self.games["position"].copy()

    def last_observations(self, indices: Ints) -> tuple[Floats, NDArray[np.int8]]:
        """The last observations and masks of the games that have just ended at `indices`."""
        observations = np.empty((len(indices), self.observation_size), np.float32)
        masks = np.empty((len(indices), ACTIONS), np.int8)
        stepping.write_final_observations(self.games, indices, observations, masks)
        return observations, masks

    def check_ready(self) -> None:
        if not self.ready:
            raise ResetNeeded("Call reset first: no game has begun, or the last step failed half-way.")

    def _streams(self, seed: Any) -> rng.Stream:
        return starts.streams(seed, self.count, self.games["stream"] if self.seeded else None)

    def _use_families(self, families: list[Family]) -> None:
        self._families, self._codes = families, starts.packed(families)
        if self.opponents:
            self.opponents.expect(families)

    def _start_with(
        self, position: PositionOption, dice: DiceOption, rules: RulesOption, chosen: Flags | slice
    ) -> None:
        """Bad options leave the games as they were."""
        games, families, rules_given = self.games.copy(), self._families, []
        games["phase"][chosen] = stepping.TO_DEAL
        games["dice"][chosen] = starts.each_games_dice(dice, self.count, self._seat, self.dice)[chosen]
        if rules is not None or families != [self.family]:
            families = starts.assign_families(games, families, chosen, rules, self.family)
        if position is not None:
            given, positions = starts.positions(position, self.count, chosen)
            games["position"][given], games["phase"][given] = positions, stepping.TO_BEGIN
            rules_given = [Family((each,)) for each in rules_among(positions)]
        starts.check_room(games, families, self.series)
        self.games = games
        if families is not self._families:
            self._use_families(families)
        if self.opponents:
            self.opponents.expect(families + rules_given)

    def _step_in_time(self, limit: TimeLimit, actions: Ints) -> Outputs:
        moved, same_step = self.games["phase"] == stepping.CALLERS_TURN, self.setup["same_step"][0]
        observations, masks, results = self._run(STEP, actions)
        if limit.apply(self.games, moved, results, same_step) and same_step:
            observations, masks, _ = self._run(OBSERVE, actions)
        return observations, masks, results

    def _tell_of_forfeits(self) -> None:
        self._told_of_forfeits = True
        warnings.warn(
            "An illegal action forfeited a game. Most actions are illegal in any position, so a learner must choose "
            "among those that the action mask marks, as sb3-contrib's MaskablePPO does and SB3's PPO does not. "
            'To see the action and its position, pass illegal="raise".',
            RunWarning,
            stacklevel=1,  # the same place for every batch, so that many in one process say it once
        )

    def _first_outputs(self) -> Outputs:
        self.ready = self._direct = False  # if this fails, the next step must notice
        outputs = self._run(OBSERVE, self._no_actions)
        needs_python = self.raises or self.time_limit or self._pays_changes
        self._direct = not needs_python and (not self.opponents or self.opponents.in_compiled_code)
        return outputs

    def _run(self, call: int, actions: Ints) -> Outputs:
        count, opponents = self.count, self.opponents
        observations, masks = self._observations.take(), np.empty(count * ACTIONS, np.int8)
        outputs = observations, masks, np.empty((3, count), np.int32)
        if opponents and (changed := opponents.chances()):
            numbers, chances = changed
            self.setup["opponents"][0, : len(numbers)] = numbers
            self.setup["thresholds"][0, : len(numbers)] = [*np.cumsum(chances[:-1]), 1]

        self.ready = False
        while self._advance(call, actions, outputs):
            assert opponents
            waiting = np.flatnonzero(self.games["phase"] >= stepping.OPPONENT_OPENS)
            call, actions, draws = ANSWER, np.zeros(count, np.int64), rng.draws(self.games["stream"], waiting)
            actions[waiting] = opponents.answer(self.games["opponent"][waiting], self.games["position"][waiting], draws)
        self.ready = True
        if opponents:
            opponents.record(self.games, outputs[2])
        return outputs

    def _advance(self, call: int, actions: Ints, outputs: Outputs) -> int:
        if self.threads == 1:
            return advance(self.games, self.setup, self._codes, call, actions, *outputs, 0, self.count)
        run = functools.partial(advance, self.games, self.setup, self._codes, call, actions, *outputs)
        return summed_over_slices(run, self.count, self.threads)
