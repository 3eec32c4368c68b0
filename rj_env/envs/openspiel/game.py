"""The game, its states and its observers."""

from typing import Any

import numpy as np
import pyspiel
from open_spiel.python.observation import IIGObserverForPublicInfoGame

from rj_env.engine.batch import DEFAULT_MAX_ROLLS, refuse_series
from rj_env.envs.openspiel import rule_chances
from rj_env.errors import InputError, one_of, quoted, whole_number
from rj_env.game import Position, notation, observation, rules
from rj_env.game.dice import Dice
from rj_env.game.families import Family
from rj_env.game.position import as_position, why_illegal
from rj_env.game.rule_set import Rules
from rj_env.game.rules import ACTIONS, BLACK, FACES, FIRST_ROLL, LEFT, LOOSE, MOVER, WHITE
from rj_env.units import OBJECTIVES, Unit

_CHANCE, _TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)
_DEFAULTS = {"dice": rules.DEFAULT_DICE, "reward": "margin", "max_rolls": DEFAULT_MAX_ROLLS}
_VARIANTS = {
    "black_dice": 0,
    "most_dice": 0,
    "information": "history",
    "rules": "",
    "show_rules": False,
    "series": 1,
}  # a game's name shows these only if they are used
PARAMETERS = _DEFAULTS | _VARIANTS
_MAX_ROLLS = 10**6  # OpenSpiel keeps a game's length in 32 bits
GAME_TYPE = pyspiel.GameType(
    short_name="rough_justice",
    long_name="Rough Justice",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.PERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=2,
    min_num_players=2,
    provides_information_state_string=True,
    provides_information_state_tensor=False,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification=PARAMETERS,
)


class RoughJusticeGame(pyspiel.Game):
    """Player 0 is White. `reward` is "margin" or "win", and an `information` state is the "history" or the "position".

    In a game's name OpenSpiel lets `dice` be only a number, so there "10v12" is `dice=10,black_dice=12`, and "4..12"
    is `dice=4,most_dice=12`. A list of `rules` has + there in place of commas. This constructor takes both forms.

    If there are several sets of rules, chance picks the bonus, the height and each face's points, and an outcome is
    that number. Then it picks the number of dice if there is a range, and the starter (0 or 1). It throws White's dice
    and then Black's one by one, and answers each roll; a die's outcome is its pips less one. After `max_rolls` rolls in
    a row, the game is scored as the board stands.

    The parameters are `dice`, `reward`, `max_rolls` (at most 1,000,000), `information`, `rules` and `show_rules`. For a
    range, the outcome 0 is the fewest dice. The observation tensor is the environment's 112 or 128 numbers, the player
    (2), the mover (2), and the rolls in a row over `max_rolls`. An information state is a string: the history, after
    the position that it began at if one was given; or else the position and the rolls in a row.
    """

    def __init__(self, params: dict[str, Any] | None = None) -> None:
        params = PARAMETERS | (params or {})
        refuse_series(params["series"], "OpenSpiel's game")
        dice, reward = _dice(params), one_of("reward", params["reward"], OBJECTIVES)
        information = one_of("information", params["information"], ("history", "position"))
        max_rolls = whole_number("max_rolls", params["max_rolls"], 1, _MAX_ROLLS)
        family, observed = read_family(params["rules"]), observation.size(params["show_rules"])
        family.check(dice)
        draws_rules, most_on_board = len(family.sets) != 1, dice.own + dice.others + 2 * dice.spread - 1
        widest = int(Unit(reward).at_end(np.array(max(1, family.max_margin_with(most_on_board)))))
        info = pyspiel.GameInfo(
            num_distinct_actions=ACTIONS,
            max_chance_outcomes=max(FACES, dice.spread + 1, draws_rules * (rules.MAX_BONUS + 1)),
            num_players=2,
            min_utility=-widest,
            max_utility=widest,
            utility_sum=0,
            # It also bounds the chance nodes.
            max_game_length=most_on_board * max_rolls + 3 + bool(dice.spread) + draws_rules * len(rule_chances.PARTS),
        )
        params |= {"dice": dice.own, "black_dice": dice.others * dice.is_handicap}
        params |= {"most_dice": dice.most * bool(dice.spread), "information": information}
        params |= {"rules": (family.written or "").replace(",", "+"), "show_rules": bool(params["show_rules"])}
        super().__init__(GAME_TYPE, info, {key: value for key, value in params.items() if _VARIANTS.get(key) != value})
        self.dice, self.reward, self.max_rolls, self.information = dice.written, reward, max_rolls, information
        self.family, self._observed = family, observed

    def __reduce__(self) -> tuple[type, tuple]:
        return type(self), (self.get_parameters(),)

    def new_initial_state(self, position: Position | str | None = None) -> "RoughJusticeState":
        """The state before the opening throws, or the one at `position`."""
        return RoughJusticeState(self, position)

    def make_py_observer(self, iig_obs_type: Any = None, params: dict[str, Any] | None = None) -> Any:
        if params:
            raise InputError(f"The observer takes no parameters, and got {quoted(params)}.")
        if iig_obs_type is not None and not iig_obs_type.public_info:
            return IIGObserverForPublicInfoGame(iig_obs_type, params)
        if iig_obs_type is not None and iig_obs_type.perfect_recall:
            return _Information(self.information)
        return _Observer(self._observed)

    def _checked(self, position: Position) -> Position:
        """`position`, if a game from there stays within this game's bounds. It keeps its own rules."""
        (white, black, spread), board = Dice.read(self.dice), "".join(position.columns[WHITE] + position.columns[BLACK])
        owned = [board.count(letter) + len(loose) for letter, loose in zip("wb", position.loose, strict=True)]
        if max(owned[WHITE] - white, owned[BLACK] - black) > spread:
            raise InputError(f"A side has too many dice in {str(position)!r}. Load the game with dice={max(owned)}.")
        widest = Family.read(position.rules).max_margin_with(sum(owned) - 1)
        if self.reward == "margin" and widest > self.max_utility():
            raise InputError(
                f"The margin can pass this game's utilities in {str(position)!r}. "
                f"Load the game with dice={max(owned)},rules={position.rules}."
            )
        return position


def read_family(given: object) -> Family:
    """From the parameter `rules`."""
    return Family.read(given.replace("+", ",") or None if isinstance(given, str) else given)


def _dice(params: dict[str, Any]) -> Dice:
    dice = Dice.read(params["dice"])
    black, most = (whole_number(name, params[name], 0, rules.MAX_DICE) for name in ("black_dice", "most_dice"))
    if sum(map(bool, (black, most, dice.is_handicap or dice.spread))) > 1:
        raise InputError("A game has one handicap or one range of dice. Give black_dice or most_dice, with a number.")
    return Dice.read(f"{dice.own}v{black}" if black else f"{dice.own}..{most}" if most else dice)


class RoughJusticeState(pyspiel.State):
    """A position, or a step on the way to one: the opening throws, or a die in the air."""

    def __init__(self, game: RoughJusticeGame, position: Position | str | None = None) -> None:
        super().__init__(game)
        self._white, self._black, self._spread = Dice.read(game.dice)  # plain numbers, since clones copy deeply
        self._reward, self._max_rolls = game.reward, game.max_rolls
        self._start: str | None = ""  # the position that the history begins at, if any; None if the past is unknown
        self._array = np.zeros(rules.SIZE, np.int8)
        self._throws_left = 1 + self._white + self._black  # of the opening, with the one for the start
        self._roll: int | None = None  # the action that waits for its outcome
        self._rolls = 0  # in a row
        self._player, self._legal = _CHANCE, 0
        self._to_draw = ""  # the rules, until one of their sets is drawn
        self._parts: rule_chances.Parts = ()
        if position is not None:
            position = game._checked(as_position(position))
            self._array, self._throws_left, self._start = position.array, 0, str(position)
            self._start_turn()
        elif len(game.family.sets) == 1:
            rules.set_code(self._array, game.family.sets[0].code)
        else:
            self._to_draw = str(game.family.written)

    @property
    def position(self) -> Position:
        """While a die is in the air, this is the position before the roll."""
        if self._throws_left:
            raise InputError("There is no position until the opening throws are done. Apply their chance outcomes.")
        return Position(self._array)

    def current_player(self) -> int:
        return self._player

    def is_terminal(self) -> bool:
        return self._player == _TERMINAL

    def chance_outcomes(self) -> list[tuple[int, float]]:
        if self._to_draw:
            return list(rule_chances.chances(self._to_draw, self._parts).items())
        count = self._outcome_count()
        return [(outcome, 1 / count) for outcome in range(count)]

    def returns(self) -> list[float]:
        if self._player != _TERMINAL:
            return [0.0, 0.0]
        white = int(Unit(self._reward).at_end(np.array(rules.margin(self._array, WHITE))))
        return [float(white), float(-white)]

    def __str__(self) -> str:
        text = notation.write(self._array.tobytes())
        if self._to_draw:
            return f"{text}, the rules are to be picked, so far {list(self._parts)}"
        if self._picks_dice():
            return f"{text}, the number of dice is to be picked"
        if self._throws_left:
            return f"{text}, opening throws left: {self._throws_left}"
        if self._rolls:
            text += f", rolls in a row: {self._rolls}"
        return text if self._roll is None else f"{text}, to {notation.in_words(int(self._array[MOVER]), self._roll)}"

    def _legal_actions(self, player: int) -> list[int]:
        legal = self._legal
        return [action for action in range(ACTIONS) if legal >> action & 1]

    def _apply_action(self, action: int) -> None:
        if self._to_draw:
            self._apply_part(action)
        elif self._player == _CHANCE:
            self._apply_outcome(action)
        elif not (0 <= action < ACTIONS and self._legal >> action & 1):
            raise InputError("The game is over." if self.is_terminal() else why_illegal(self.position, action))
        elif action >= FIRST_ROLL:
            self._roll, self._player, self._legal = action, _CHANCE, 0
        else:
            rules.play(self._array, action, 0)
            self._rolls = 0
            self._start_turn()

    def _action_to_string(self, player: int, action: int) -> str:
        if player != _CHANCE:
            return notation.in_words(player, action)
        if self._to_draw:
            return f"{rule_chances.PARTS[len(self._parts)]} is {action}"
        if self._picks_dice():
            return f"{self._white + action} dice a side"
        return f"{notation.NAMES[action]} starts" if self._picks_starter() else f"throw a {action + 1}"

    def _picks_dice(self) -> bool:
        return bool(self._throws_left and self._spread)

    def _picks_starter(self) -> bool:
        return self._throws_left > self._white + self._black

    def _outcome_count(self) -> int:
        if self._player != _CHANCE:
            return 0
        return self._spread + 1 if self._picks_dice() else 2 if self._picks_starter() else FACES

    def _apply_part(self, outcome: int) -> None:
        if outcome not in (chances := rule_chances.chances(self._to_draw, self._parts)):
            raise InputError(f"This chance node's outcomes are {list(chances)}, not {outcome}.")
        self._parts += (outcome,)
        if len(self._parts) == len(rule_chances.PARTS):
            rules.set_code(self._array, Rules(self._parts[0], self._parts[1], self._parts[2:]).code)
            self._to_draw, self._parts = "", ()

    def _apply_outcome(self, outcome: int) -> None:
        if not 0 <= outcome < (count := self._outcome_count()):
            raise InputError(f"This chance node's outcomes are 0 to {count - 1}, not {outcome}.")
        if self._roll is not None:
            rules.play(self._array, self._roll, outcome)
            self._roll, self._rolls = None, self._rolls + 1
        elif self._picks_dice():
            self._white, self._black, self._spread = self._white + outcome, self._black + outcome, 0
            self._throws_left += 2 * outcome
        else:
            if self._picks_starter():
                self._array[MOVER] = outcome
            else:
                colour = WHITE if self._throws_left > self._black else BLACK
                self._array[[LOOSE + colour * FACES + outcome, LEFT + colour]] += 1
            self._throws_left -= 1
        if not self._throws_left:
            self._start_turn()

    def _start_turn(self) -> None:
        self._legal = rules.legal_moves(self._array) if self._rolls < self._max_rolls else 0
        self._player = self._array.item(MOVER) if self._legal else _TERMINAL


class _Observer:
    """The environment's observation from the player's side, then what they leave out and OpenSpiel's learners need."""

    def __init__(self, size: int) -> None:
        self.tensor = np.zeros(size + 5, np.float32)
        pieces = np.split(self.tensor, [size, size + 2, size + 4])
        self.dict = dict(zip(("observation", "player", "mover", "rolls"), pieces, strict=True))

    def set_from(self, state: RoughJusticeState, player: int) -> None:
        self.tensor.fill(0)
        observation.fill(state._array, whole_number("player", player, WHITE, BLACK), self.dict["observation"])
        self.dict["player"][player] = self.dict["mover"][state._array[MOVER]] = 1
        self.dict["rolls"][0] = state._rolls / state._max_rolls

    def string_from(self, state: RoughJusticeState, player: int) -> str:
        return str(state)


class _Information:
    """The information state. It is only text."""

    def __init__(self, kind: str) -> None:
        self.kind, self.tensor = kind, None
        self.dict: dict[str, Any] = {}

    def set_from(self, state: RoughJusticeState, player: int) -> None:
        """There is no tensor to fill."""

    def string_from(self, state: RoughJusticeState, player: int) -> str:
        if self.kind == "position":
            return str(state)
        if state._start is None:
            raise InputError(
                "This OpenSpiel bot asks for an information state, which is the game's history, but a bot is shown "
                "only the position. Train it on rough_justice(information=position), and give from_openspiel the "
                "same parameters."
            )
        return f"{state._start}: {state.history_str()}" if state._start else state.history_str()
