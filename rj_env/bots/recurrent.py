"""A bot with a memory, which lasts for a series of games."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rj_env.bots.bot import Bot, Chances, ExportSpec, Memory, Scores
from rj_env.engine.stepping import REWARDS
from rj_env.errors import InputError, one_of, prefixed, quoted
from rj_env.game import arrays, observation
from rj_env.game.arrays import Flags, Ints
from rj_env.game.observation import Floats
from rj_env.game.rules import PositionArray
from rj_env.networks.recurrent import RecurrentNetwork
from rj_env.plugins import takes

Step = Callable[[Floats, Flags, Floats, Flags, np.ndarray], tuple[Any, Any]]


class RecurrentBot(Bot):
    """Is told what a Gymnasium agent is told, and no more, and keeps a state from turn to turn of a series.

    `step(observations, masks, rewards, new_games, states)` returns `(actions, states)`. Each is an array with a row for
    each series in which the bot is to move, and the rows must not affect each other:

    - `observations`: float32 [n, 112], or [n, 128] with `show_rules`.
    - `masks`: bool [n, 48].
    - `rewards`: float32 [n], since the bot's last turn, as an environment with this `reward` pays them. At the first
      turn of a game they hold the end of the game before, and at the first of a series 0.
    - `new_games`: bool [n], whether this is the bot's first turn of a game.
    - `states`: [n, ...], as `step` last returned them. A series starts from `first_state`, whose type they keep.
    """

    has_memory = True

    def __init__(self, step: Step, first_state: ArrayLike, *, reward: str = "dense", show_rules: bool = False) -> None:
        self.step, self.name = step, getattr(step, "__name__", type(step).__name__)
        if not takes(step, 5):
            raise InputError(
                f"{quoted(step)} must be a function of five arguments: observations, masks, rewards, new_games, states."
            )
        self.first_state = _numbers("first_state", first_state).copy()
        self.reward = one_of("reward", reward, REWARDS)
        self.show_rules = observation.size(show_rules) == observation.SIZE_WITH_RULES

    @property
    def reads_rules(self) -> bool:
        return self.show_rules

    def new_memory(self, count: int) -> Memory:
        return _States(self, count)

    def scores(self, positions: PositionArray) -> Scores:
        raise self._memory_error("Asking about one position")

    def export_spec(self) -> ExportSpec:
        raise self._memory_error("An export")


class RecurrentNetworkBot(RecurrentBot):
    """Plays the legal move that a recurrent network scores highest."""

    def __init__(self, network: RecurrentNetwork) -> None:
        self.network = network
        step = functools.partial(_best_moves, network)
        super().__init__(step, network.first_state, reward=network.reward, show_rules=network.show_rules)
        self.name, self.learned = Bot.name, network.learned


def _best_moves(
    network: RecurrentNetwork, observations: Floats, masks: Flags, rewards: Floats, new_games: Flags, states: Floats
) -> tuple[Ints, Floats]:
    scores, states = network.run(observations, rewards, new_games, states)
    if np.isnan(scores[masks]).any():
        raise InputError("The network's scores hold NaN. Check its weights.")
    return np.where(masks, scores, -np.inf).argmax(axis=1), states


class _States(Memory):
    bot: RecurrentBot

    def __init__(self, bot: RecurrentBot, count: int) -> None:
        super().__init__(bot)
        self._states = np.repeat(bot.first_state[None], count, axis=0)
        self._rewards = np.zeros(count, np.float32)  # since the last turn
        self._paid = np.zeros(count, np.float32)  # the dense rewards of this game so far
        self._new_games = np.ones(count, bool)

    def act(self, rows: Ints, positions: PositionArray, draws: Chances | None = None) -> Ints:
        bot, rewards, new_games = self.bot, self._rewards[rows], self._new_games[rows]
        if bot.reward == "dense":  # an environment's reset pays nothing, so an opening move is paid a turn later
            margins = np.where(new_games, 0, arrays.margins(positions))
            rewards += margins - self._paid[rows]
            self._paid[rows] = margins
        seen = arrays.observe(positions, bot.show_rules), arrays.masks(positions)
        answer = bot.step(*seen, rewards, new_games, self._states[rows])
        if not (isinstance(answer, tuple | list) and len(answer) == 2):
            raise InputError(f"{bot.name} must return (actions, states), not {quoted(answer)}.")
        with prefixed(f"{bot.name} returned a bad move."):
            actions = arrays.checked_actions(positions, answer[0])
        self._states[rows] = self._checked(answer[1], len(positions))
        self._rewards[rows], self._new_games[rows] = 0, False
        return actions

    def end_game(self, rows: Ints, margins: Ints, truncated: Flags) -> None:
        self._rewards[rows] += np.sign(margins) if self.bot.reward == "win" else margins - self._paid[rows]
        self._paid[rows], self._new_games[rows] = 0, True
        self._states[rows[truncated]], self._rewards[rows[truncated]] = self.bot.first_state, 0

    def _checked(self, returned: ArrayLike, count: int) -> np.ndarray:
        what, first = f"The states of {self.bot.name}", self.bot.first_state
        states = _numbers(what, returned)
        if states.shape != (count, *first.shape):
            raise InputError(
                f"{what} must have a row like first_state for each series, {(count, *first.shape)}, not {states.shape}."
            )
        if not np.can_cast(states.dtype, first.dtype, "same_kind"):
            raise InputError(f"{what} are {states.dtype}, and first_state is {first.dtype}. Give both the same type.")
        return states


def _numbers(what: str, given: ArrayLike) -> np.ndarray:
    try:
        numbers = np.asarray(given)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{what} must be one array of numbers: {error}") from None
    if numbers.dtype.kind not in "fiub":
        raise InputError(f"{what} must be one array of numbers, not {quoted(given)}.")
    return numbers
