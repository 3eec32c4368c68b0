"""The levels that look one move ahead with a shipped network, as functions for `jit`."""

from collections.abc import Callable
from typing import cast

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from rj_env.bots import ladder
from rj_env.bots.network_bot import own_network
from rj_env.envs.pgx import rules
from rj_env.envs.pgx.observation import read_board
from rj_env.envs.pgx.rules import PackedBoard
from rj_env.errors import InputError, one_of
from rj_env.game import observation
from rj_env.game.rules import ACTIONS, FACES, FIRST_ROLL
from rj_env.networks.rows import RowsNetwork
from rj_env.networks.rows_jax import in_jax

Model = Callable[[Array], tuple[Array, Array]]

_LEVELS = ("novice-v1", "club-v1", "expert-v1", "expert-v2")
# Every outcome of every action: one for a die that goes up, and six for a roll.
_ACTION, _ROLLED = np.array(
    [(action, face) for action in range(ACTIONS) for face in range(1 if action < FIRST_ROLL else FACES)], np.int32
).T
_CHUNK = 64  # games whose outcomes are valued at once, which bounds memory


def make_baseline_model(name: str = "expert") -> Model:
    """`model(observations [..., 112]) -> (scores [..., 48], values [...])`, for "novice", "club" or an "expert".

    `scores` are the mover's expected final margin after each move, or -inf if it is illegal, and the bot plays the
    highest. A value is the mover's expected final margin. Once the game is over, all are the final margin.
    These bots learned the published rules. Under others they play legally, but their numbers are not margins.
    """
    level = one_of("baseline model", ladder.versioned(str(name)) or name, _LEVELS)
    network = in_jax(cast(RowsNetwork, own_network(ladder.LEVELS[level]())))

    def to_come(board: PackedBoard) -> Array:
        return jnp.where(rules.is_over(board), 0, network(_planes(board)))

    def moves_to_come(board: PackedBoard) -> Array:
        """Each move's points to come in one game, its own gain included."""
        children = rules.play(board, jnp.asarray(_ACTION), jnp.asarray(_ROLLED))
        outcomes = -(rules.margin(children) + to_come(children)) - rules.margin(board)
        moves = jnp.concatenate([outcomes[:FIRST_ROLL], outcomes[FIRST_ROLL:].reshape(-1, FACES).mean(axis=1)])
        return jnp.where(rules.is_over(board), 0, jnp.where(rules.legal_moves(board), moves, -jnp.inf))

    @jax.jit
    @rules.usual_promotion()
    def model(observations: Array) -> tuple[Array, Array]:
        if observations.shape[-1:] != (observation.SIZE,):
            raise InputError(f"Observations must have the shape [..., {observation.SIZE}], not {observations.shape}.")
        games = observations.shape[:-1]
        board, margin = read_board(observations.reshape(-1, observation.SIZE))
        scores = margin[:, None] + jax.lax.map(moves_to_come, board, batch_size=_CHUNK)
        return scores.reshape(*games, ACTIONS), (margin + to_come(board)).reshape(games)

    return model


def _planes(board: PackedBoard) -> Array:
    """As `arrays.planes`, [..., 3, 2, 6]."""
    sides = [
        jnp.stack([side.heights, rules.other_on_top(side, board.mover), side.loose], axis=-1)
        for side in (board.own, board.other)
    ]
    return rules.by_face(jnp.stack(sides, axis=-1))
