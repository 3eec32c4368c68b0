"""Many running games: the checked way into the compiled loop."""

import functools
import secrets
from collections.abc import Collection, Sequence
from typing import Any, Protocol, SupportsIndex

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, NDArray

from rj_env.engine import saving, starts, stepping
from rj_env.engine.buffers import BufferPool
from rj_env.engine.saving import State
from rj_env.engine.stepping import ANSWER, OBSERVE, STEP, advance
from rj_env.engine.threads import MAX_THREADS, summed_over_slices
from rj_env.engine.time_limit import TimeLimit
from rj_env.errors import InputError, checked_seed, one_of, whole_number
from rj_env.game import arrays, observation, rng
from rj_env.game.arrays import Flags, Ints
from rj_env.game.dice import DiceLike
from rj_env.game.families import Family, RulesLike
from rj_env.game.observation import Floats
from rj_env.game.position import checked_action
from rj_env.game.rules import ACTIONS, DEFAULT_DICE, PositionArray

Results = NDArray[np.int16]  # [3, n]: the rows REWARD, ENDING and MARGIN
Outputs = tuple[Floats, NDArray[np.int8], Results]  # flat observations, flat masks, results

DEFAULT_MAX_ROLLS = 200
MAX_BATCH = 1 << 20

_steps = 0


def steps_taken() -> int:
    """By all the batches of this process: one for each game in each call of `step`, as Gymnasium's users count."""
    return _steps


def count_steps(count: int) -> None:
    """For moves that are played for real outside any batch."""
    global _steps
    _steps += count


class Opponents(Protocol):
    """Whoever plays the other seat."""

    @property
    def in_compiled_code(self) -> bool:
        """Whether the games that have begun need no Python."""

    def lineup(self) -> tuple[Sequence[int], Sequence[float]] | None:
        """The numbers of those that new games draw from, and their chances; None if that has not changed."""

    def answer(self, numbers: NDArray[np.int32], positions: PositionArray, draws: NDArray[np.float64]) -> Ints:
        """A legal move for each position, by the opponent with that number."""

    def record(self, games: stepping.Records, results: Results) -> None:
        """Take note of the games that ended in this step."""

    def state(self) -> State:
        """The opponents and their numbers."""

    def restore(self, state: State, playing: Collection[int]) -> None:
        """Become what `state` holds, which must include the numbers that are `playing`."""


def checked_max_rolls(max_rolls: object) -> int:
    """The limit on rolls in a row."""
    return whole_number("max_rolls", max_rolls, 1, 10**9)


class Batch:
    """`count` games against `opponents` or, without any, with the caller in both seats. Outputs are new arrays."""

    def __init__(
        self,
        count: int,
        opponents: Opponents | None,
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
    ) -> None:
        self.count = whole_number("The number of games", count, 1, MAX_BATCH)
        self.games = np.zeros(self.count, stepping.GAME)
        self.setup = np.zeros(1, stepping.SETUP)
        self.opponents = opponents
        self.raises = one_of("illegal", illegal, ("forfeit", "raise")) == "raise"
        self.threads = whole_number("threads", threads, 1, MAX_THREADS)
        # As in `gym.make`, -1 means no limit.
        self.time_limit = None if max_episode_steps in (None, -1) else TimeLimit(self.count, max_episode_steps)
        self.ready = False  # until the first reset, and after a step that failed half-way
        self.seeded = self._direct = False
        self._action, self._results = np.zeros(1, np.int64), np.zeros((3, 1), np.int16)
        self._no_actions = np.zeros(self.count, np.int64)
        self.observation_size = observation.size(show_rules)
        self._observations = BufferPool(self.count * self.observation_size)

        self._seat = one_of("seat", seat, stepping.SEATS)
        self.family = Family.read(rules)
        self.games["dice"] = self._dice = starts.dice_for(self._seat, self.family, dice)
        self._other_dice = False  # until a game is given others, a reset need not spend time on putting these back
        setup = self.setup[0]
        setup["seat"] = stepping.SEATS.index(self._seat)
        setup["max_rolls"] = checked_max_rolls(max_rolls)
        setup["reward"] = stepping.REWARDS.index(one_of("reward", reward, stepping.REWARDS))
        setup["two_seats"], setup["same_step"], setup["thresholds"] = opponents is None, same_step, 1
        setup["observation_size"], setup["rule_sets"] = self.observation_size, len(self.family.sets)
        setup["codes"][: len(self.family.sets)] = self.family.codes

    def reset(
        self, seed: Any = None, position: starts.Starts = None, only: Flags | None = None, dice: starts.Deals = None
    ) -> Outputs:
        """Start new games, or `only` those marked. Game i gets the stream of `seed + i`, or of `seed[i]`.

        `position` and `dice` are one for all games, or one for each. The dice last until the next reset. A position
        keeps its own rules.
        """
        chosen = slice(None) if only is None or not self.ready else only
        given, positions = starts.positions(position, self.count, chosen)
        self._other_dice |= dice is not None
        deals = starts.deals(dice, self.count, self._seat, self.family, self._dice) if self._other_dice else None
        if seed is not None or not self.seeded:
            self.seed(secrets.randbits(64) if seed is None else seed, chosen)
        games = self.games
        games["phase"][chosen] = stepping.TO_DEAL
        if deals is not None:
            games["dice"][chosen] = deals[chosen]
        if len(given):
            games["position"][given], games["phase"][given] = positions, stepping.TO_BEGIN
        if self.time_limit:
            self.time_limit.steps[chosen] = 0
        return self._first_outputs()

    def seed(self, seed: Any, chosen: Flags | slice = slice(None)) -> None:
        """Give the games other streams, from this moment on. In a list of seeds, None keeps a game's stream."""
        if not isinstance(seed, list | tuple | np.ndarray):
            streams = rng.streams(checked_seed(seed), self.count)
        elif np.shape(seed) != (self.count,):
            raise InputError(f"seed must be one number, or one for each of the {self.count:,} games.")
        else:
            streams = self.games["stream"].copy() if self.seeded else rng.streams(secrets.randbits(64), self.count)
            for index, each in enumerate(seed):
                if each is not None:
                    streams[index] = rng.streams(checked_seed(each), 1)[0]
        self.games["stream"][chosen], self.seeded = streams[chosen], True

    def state(self) -> State:
        """The games in mid-play and their opponents, as dicts and lists of new arrays, numbers and text."""
        self.check_ready()
        steps = {"steps": self.time_limit.steps.copy()} if self.time_limit else {}
        return saving.saved(self.games, self.family) | steps | (self.opponents.state() if self.opponents else {})

    def restore(self, state: State) -> Outputs:
        """Go on from the `state` of a batch that was made with the same arguments."""
        games = saving.restored(state, self.count, self.setup[0], self._dice, self.family)
        steps = arrays.integers("The state's steps", state.get("steps", np.zeros(self.count, int)), self.count)
        if self.opponents:
            self.opponents.restore(state, np.unique(games["opponent"]).tolist())
        elif "members" in state:
            raise saving.refusal("its games have opponents")
        if self.time_limit:
            self.time_limit.steps[:] = steps
        self.games, self.seeded, self._other_dice = games, True, True
        return self._first_outputs()

    def step(self, actions: ArrayLike) -> Outputs:
        """One move by the caller in each game."""
        global _steps
        self.check_ready()
        actions = arrays.integers("actions", actions, self.count)
        if self.raises:
            playing = self.games["phase"] == stepping.CALLERS_TURN
            arrays.checked_actions(self.games["position"][playing], actions[playing])
        _steps += self.count
        if not self.time_limit:
            return self._run(STEP, actions)
        moved, same_step = self.games["phase"] == stepping.CALLERS_TURN, self.setup["same_step"][0]
        observations, masks, results = self._run(STEP, actions)
        if self.time_limit.apply(self.games, moved, results, same_step) and same_step:
            observations, masks, _ = self._run(OBSERVE, actions)
        return observations, masks, results

    def step_one(self, action: SupportsIndex) -> tuple[Floats, NDArray[np.int8], int, int, int]:
        """`step` for a batch of one whose game is live: the observation, mask, reward, ending and margin."""
        global _steps
        if type(action) is not int:
            action = checked_action(action)
        self._action[0] = action if -(2**63) <= action < 2**63 else -1
        if self._direct:  # without the work on arrays, which would double the time
            observed, mask = np.empty(self.observation_size, np.float32), np.empty(ACTIONS, np.int8)
            results = self._results
            advance(self.games, self.setup, STEP, self._action, observed, mask, results, 0, 1)
            _steps += 1
        else:
            observed, mask, results = self.step(self._action)
        (reward,), (ending,), (margin,) = results.tolist()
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

    def _first_outputs(self) -> Outputs:
        self.ready = self._direct = False  # if this fails, the next step must notice
        outputs = self._run(OBSERVE, self._no_actions)
        needs_python = self.raises or self.time_limit or (self.opponents and not self.opponents.in_compiled_code)
        self._direct = not needs_python
        return outputs

    def _run(self, call: int, actions: Ints) -> Outputs:
        count, opponents = self.count, self.opponents
        observations, masks = self._observations.take(), np.empty(count * ACTIONS, np.int8)
        outputs = observations, masks, np.empty((3, count), np.int16)
        if opponents and (lineup := opponents.lineup()):
            numbers, chances = lineup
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
            return advance(self.games, self.setup, call, actions, *outputs, 0, self.count)
        run = functools.partial(advance, self.games, self.setup, call, actions, *outputs)
        return summed_over_slices(run, self.count, self.threads)
