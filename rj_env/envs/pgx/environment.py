"""The Pgx environment around the rules: rewards, forfeits, the limit on rolling, and series."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pgx
from jax import Array
from jax.typing import ArrayLike

from rj_env.engine.batch import DEFAULT_MAX_ROLLS, checked_max_rolls, checked_series
from rj_env.engine.stepping import FORFEIT_MARGIN, FORFEIT_WIN, REWARDS
from rj_env.envs.pgx import rules
from rj_env.envs.pgx.dealing import deal, draw_code
from rj_env.envs.pgx.observation import observe
from rj_env.envs.pgx.state import ID, State, beginning, from_positions, to_positions
from rj_env.errors import InputError, one_of
from rj_env.game import observation
from rj_env.game.dice import Dice, DiceLike
from rj_env.game.families import Family, RulesLike
from rj_env.game.rules import DEFAULT_DICE, FACES, FIRST_ROLL

_RULES, _NEXT_GAME = 1, 2  # folded into a key, so that it throws the same dice under any rules and in a series


class RoughJustice(pgx.Env):
    """Rough Justice for `jit`, `vmap` and `scan`. A step is one move, and the caller moves for both sides.

    Observation: 112 floats, or 128 with `show_rules`, from the side of `current_player`: 0 for White, 1 for Black.
    Actions: 48, from the same side. One that is not legal forfeits.
    Rewards: [2], by player, and each is the other's negative. `reward` is "margin", "dense" or "win".
    End: terminated when a colour is out or a side forfeits; truncated after `max_rolls` rolls in a row.
    `dice` is a number, White's and Black's as in "10v12", or a range as in "4..12". `init` draws one of the `rules`.
    An episode is a `series` of that many games under those rules. The step that ends one deals the next.

    `from_positions` makes states from positions int8 [n, 32], and dense rewards count from the margin there.
    `to_positions` is the reverse, outside `jit`.
    `play` and `step` also take a whole batch without `vmap`, and `step` then takes one key.
    """

    from_positions = staticmethod(from_positions)
    to_positions = staticmethod(to_positions)

    def __init__(
        self,
        dice: DiceLike = DEFAULT_DICE,
        reward: str = "margin",
        max_rolls: int = DEFAULT_MAX_ROLLS,
        *,
        rules: RulesLike = None,
        show_rules: bool = False,
        series: int = 1,
    ) -> None:
        self._dice, self._family = Dice.read(dice), Family.read(rules, dice)
        self._show_rules = observation.size(show_rules) > observation.SIZE
        self._series = checked_series(series)
        self.from_positions = functools.partial(from_positions, show_rules=self._show_rules)
        self._reward = one_of("reward", reward, REWARDS)
        self._max_rolls = checked_max_rolls(max_rolls)

    @property
    def id(self) -> Any:
        return ID

    @property
    def version(self) -> str:
        return f"v{observation.VERSION}"

    @property
    def num_players(self) -> int:
        return 2

    @rules.usual_promotion()
    def play(self, state: State, action: ArrayLike, rolled: ArrayLike, key: Array | None = None) -> State:
        """A step whose outcome is given. `rolled` is read only for a roll, which forfeits unless it is 1 to 6.

        Only a series needs a `key`, which deals its next game.
        """
        action, rolled = _integers("action", action, state), _integers("rolled", rolled, state)
        before, live, is_roll = state._board, ~(state.terminated | state.truncated), action >= FIRST_ROLL
        moved = live & rules.is_legal(before, action) & (~is_roll | (rolled >= 1) & (rolled <= FACES))
        forfeited, after = live & ~moved, rules.play(before, action, rolled - 1)
        ended = forfeited | moved & rules.is_over(after)
        rolls = jnp.where(moved, (state._rolls + 1) * is_roll, state._rolls)

        given_up = self._series - state.game  # a forfeit loses the rest of the series too
        margin = jnp.where(forfeited, FORFEIT_MARGIN * given_up, -rules.margin(after))  # of the side that moved
        if self._reward == "dense":
            reward = live * (margin - rules.margin(before))
        elif self._reward == "win":
            reward = ended * jnp.where(forfeited, FORFEIT_WIN * given_up, jnp.sign(margin))
        else:
            reward = ended * margin

        board, game = rules.either(moved, after, before), state.game
        if self._series > 1:
            if key is None:
                raise InputError("A step in a series may deal a game, so it needs a key: env.play(..., key=key).")
            goes_on = ended & ~forfeited & (game + 1 < self._series)
            board = rules.either(goes_on, deal(key, self._dice, board.code), board)
            ended, game = ended & ~goes_on, game + goes_on

        return State._of(
            board,
            self._show_rules,
            rewards=jnp.where(before.mover[..., None] == np.arange(2), reward[..., None], -reward[..., None]),
            terminated=state.terminated | ended,
            truncated=state.truncated | moved & (rolls >= self._max_rolls),
            game=game,
            steps=state._step_count + live,
            rolls=rolls,
        )

    @rules.usual_promotion()
    def _step(self, state: State, action: ArrayLike, key: Array | None = None) -> State:
        """One move. `key` throws the die, if the move is a roll. A step in a finished game changes nothing."""
        if key is None:
            raise InputError("A step may roll a die, so it needs a key: env.step(state, action, key).")
        dealing = jax.random.fold_in(key, _NEXT_GAME)
        return self.play(state, action, jax.random.bits(key, state.terminated.shape, jnp.uint32) % FACES + 1, dealing)

    # Pgx's own `step` reads -1 as action 47, has one penalty for every forfeit, and lets a truncated game forfeit.
    step = _step

    @rules.usual_promotion()
    def _init(self, key: Array) -> State:
        code = draw_code(jax.random.fold_in(key, _RULES), self._family)
        return beginning(deal(key, self._dice, code), self._show_rules)

    @rules.usual_promotion()
    def _observe(self, state: State, player_id: Array) -> Array:
        return observe(rules.seen_by(state._board, player_id), self._show_rules)


def _integers(name: str, values: ArrayLike, state: State) -> Array:
    """`values` as int32, if there is one for each game or one for all."""
    array, shape = jnp.asarray(values), state.terminated.shape
    if not jnp.issubdtype(array.dtype, jnp.integer) or array.shape not in ((), shape):
        raise InputError(f"{name} must be integers of shape {shape}, not {array.dtype} of shape {array.shape}.")
    return array.astype(jnp.int32)
