"""Pgx's state, and the ways between it and an array of positions."""

import dataclasses
import os
from pathlib import Path
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
import pgx
from jax import Array

from rj_env.bots.published import check_published
from rj_env.envs.pgx import rules
from rj_env.envs.pgx.observation import observe
from rj_env.envs.pgx.rules import Board, Side
from rj_env.envs.pgx.svg import svg
from rj_env.errors import InputError
from rj_env.game.rules import COLUMNS, FACES, FULL, LEFT, LOOSE, MOVER, RULES, SIZE, WHITE, PositionArray

ID = "rough_justice"


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class State(pgx.State):
    """One game, or a batch of them. Player 0 is White and player 1 is Black.

    A step in a finished game pays nothing and changes nothing else. Pgx's `auto_reset` replaces such a game at once, so
    the last observation of a truncated one is lost. `to_svg` and `save_svg` draw a game, or a batch's first 16.

    Attributes:
        current_player: Who is to move. Who starts is a fair coin.
        observation: [112], from that player's side.
        legal_action_mask: [48], likewise. Once `terminated`, every action is marked.
        rewards: [2], White's and Black's. Each is the other's negative.
        terminated: Whether a colour is out, or a side has forfeited by an illegal action, such as -1 or 48.
        truncated: Whether the limit on rolling is reached. Such a game pays no final reward.
    """

    _board: Board
    _rolls: Array  # in a row

    @classmethod
    def _of(cls, board: Board, rewards: Array, terminated: Array, truncated: Array, steps: Array, rolls: Array) -> Self:
        return cls(
            current_player=board.mover,
            observation=observe(board),
            rewards=rewards.astype(jnp.float32),
            terminated=terminated,
            truncated=truncated,
            legal_action_mask=rules.legal_moves(board) | terminated[..., None],
            _step_count=steps,
            _board=board,
            _rolls=rolls,
        )

    @property
    def env_id(self) -> Any:
        return ID

    def to_svg(self, *, color_theme: str | None = None, scale: float | None = None) -> str:
        """A picture of the game, or of a batch's first 16. It has one theme."""
        return svg(to_positions(self).reshape(-1, SIZE), scale or 1)

    def save_svg(self, filename: str | os.PathLike[str], **options: Any) -> None:
        Path(filename).write_text(self.to_svg(**options), encoding="utf-8")


def beginning(board: Board) -> State:
    """The state in which play begins from `board`."""
    zero = jnp.zeros_like(board.mover)
    return State._of(board, jnp.stack([zero, zero], axis=-1), rules.is_over(board), zero != 0, zero, zero)


def from_positions(positions: PositionArray | Array) -> State:
    """A batch of states, from positions int8 [n, 32]. Other rules are refused.

    Inside `jit` only their type and shape can be checked, and a game with other rules is truncated and observed as NaN.
    """
    if not isinstance(positions, jax.core.Tracer):
        check_published("The JAX environment", np.asarray(positions))
    elif positions.dtype != np.int8 or positions.shape[-1:] != (SIZE,):
        raise InputError(f"Positions must be int8 [n, {SIZE}], not {positions.dtype} of shape {positions.shape}.")
    return _from_positions(positions)


def to_positions(states: State) -> PositionArray:
    """The positions of a batch, as a NumPy array int8 [n, 32], or [32] for one game. It works outside `jit`."""
    return np.array(_to_positions(states._board))


@jax.jit
def _from_positions(positions: Array) -> State:
    def side(colour: int) -> Side:
        columns, loose = (positions[..., start + colour * FACES :][..., :FACES] for start in (COLUMNS, LOOSE))
        return Side(rules.packed(columns >> FULL), rules.packed(columns & (1 << FULL) - 1), rules.packed(loose))

    mover = jnp.int32(positions[..., MOVER])
    state = beginning(rules.seen_by(Board(side(0), side(1), jnp.full_like(mover, WHITE)), mover))
    other_rules = jnp.any(positions[..., RULES:] != 0, axis=-1)
    observation = jnp.where(other_rules[..., None], jnp.nan, state.observation)
    return dataclasses.replace(state, observation=observation, truncated=other_rules)  # type: ignore[call-arg]


@jax.jit
def _to_positions(board: Board) -> Array:
    positions = jnp.zeros((*board.mover.shape, SIZE), jnp.int32).at[..., MOVER].set(board.mover)
    for colour, side in enumerate(rules.seen_by(board, WHITE)[:2]):
        faces = colour * FACES + rules.EVERY_FACE
        columns = rules.by_face(side.heights) << FULL | rules.by_face(side.colours)
        positions = positions.at[..., COLUMNS + faces].set(columns)
        positions = positions.at[..., LOOSE + faces].set(rules.by_face(side.loose))
        positions = positions.at[..., LEFT + colour].set(rules.left(side))
    return positions.astype(jnp.int8)
