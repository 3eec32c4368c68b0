"""Our bots in OpenSpiel, and OpenSpiel's as ours."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyspiel

from rj_env.bots import Bot, BotLike, load_bot
from rj_env.bots.bot import Chances, Scores, certain
from rj_env.envs.openspiel.game import PARAMETERS, RoughJusticeGame, RoughJusticeState, read_family
from rj_env.errors import InputError, one_of, prefixed, quoted
from rj_env.game import Position, arrays
from rj_env.game.arrays import Ints
from rj_env.game.families import RulesLike
from rj_env.game.rule_set import PUBLISHED
from rj_env.game.rules import PositionArray

BotMaker = Callable[[pyspiel.Game, int, int], pyspiel.Bot]


class _OurBot(pyspiel.Bot):
    """It keeps no state, so it may start anywhere, and take either seat."""

    def __init__(self, bot: Bot) -> None:
        super().__init__()
        bot.check_no_memory("to_openspiel")
        self.bot = bot

    def restart_at(self, state: RoughJusticeState) -> None:
        """There is nothing to forget."""

    def provides_policy(self) -> bool:
        return True

    def get_policy(self, state: RoughJusticeState) -> list[tuple[int, float]]:
        chances = self.bot.checked_probabilities(self._position(state).array[None])[0]
        return [(action, float(chances[action])) for action in state.legal_actions()]

    def step(self, state: RoughJusticeState) -> int:
        return self.bot.choose(self._position(state))

    def step_with_policy(self, state: RoughJusticeState) -> tuple[list[tuple[int, float]], int]:
        return self.get_policy(state), self.step(state)

    def _position(self, state: RoughJusticeState) -> Position:
        if not (isinstance(state, RoughJusticeState) and state.is_player_node()):
            raise InputError(f"{self.bot.name} needs a state of rough_justice in which a player is to move.")
        return state.position


class _TheirBot(Bot):
    """Its choice scores 1. If it plays at random, `scores` and `probabilities` show one draw."""

    def __init__(self, make_bot: BotMaker, params: dict[str, Any]) -> None:
        self.make_bot, self._params = make_bot, params
        self.game = self._game(params.get("rules"))

    def _game(self, rules: RulesLike) -> RoughJusticeGame:
        return RoughJusticeGame({"dice": read_family(rules).max_dice, "rules": rules} | self._params)

    def scores(self, positions: PositionArray) -> Scores:
        return np.where(arrays.masks(positions), certain(self.act(positions)), -np.inf)

    def act(self, positions: PositionArray, draws: Chances | None = None) -> Ints:
        draws = self._random.random(len(positions)) if draws is None else draws
        actions = []
        for row, draw in zip(positions, draws, strict=True):
            position = Position(row)
            game = self.game if position.rules == PUBLISHED or "rules" in self._params else self._game(position.rules)
            state = game.new_initial_state(position)
            state._start = None
            bot = self.make_bot(game, state.current_player(), int(draw * 2**31))
            if not isinstance(bot, pyspiel.Bot):
                raise InputError(f"The function behind {self.name} must return a pyspiel.Bot, not {quoted(bot)}.")
            try:
                # Not bot.step: the C++ MCTS releases the GIL in its own, and then crashes on any game in Python.
                actions.append(pyspiel.Bot.step(bot, state))
            except KeyError as error:
                if error.args != (str(state),):
                    raise
                raise InputError(
                    f"The OpenSpiel bot {self.name} has no entry for {str(state)!r}. Train it on "
                    "rough_justice(information=position), with the dice that it is to play with."
                ) from error
        with prefixed(f"The OpenSpiel bot {self.name} returned a bad move."):
            return arrays.checked_actions(positions, actions)


def to_openspiel(bot: BotLike, seed: int = 0) -> pyspiel.Bot:
    """Anything that `load_bot` takes, as an OpenSpiel bot for either player."""
    return _OurBot(load_bot(bot, seed))


def from_openspiel(make_bot: BotMaker, name: str = "openspiel", **params: Any) -> Bot:
    """An OpenSpiel bot as one of ours. `params` are those of the game that it sees, such as `reward="win"`.
    Unless they name `rules`, that game has each position's.

    A match plays many games at once, so `make_bot(game, player, seed)` builds a fresh bot for each move. If all its
    randomness comes from that seed, the match can be repeated. It is shown a position without its history, so a
    bot that looks up information states needs `information="position"`.

    It is then asked as if no roll had come just before. If it plays at random, matches are right, but `analyse`, teams
    and a best response see a single draw of its move.
    """
    if not callable(make_bot):
        raise InputError("from_openspiel takes a function (game, player, seed) that builds the bot, not the bot.")
    params = {one_of("parameter", key, PARAMETERS): value for key, value in params.items()}
    return _TheirBot(make_bot, params).named(name)
