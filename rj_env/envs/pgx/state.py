"""Pgx's state, its picture, and the ways between it and an array of positions."""

import base64
import dataclasses
import functools
import math
import os
from pathlib import Path
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
import pgx
from jax import Array

from rj_env.envs.pgx import rules
from rj_env.envs.pgx.observation import observe
from rj_env.envs.pgx.rules import PackedBoard, Side
from rj_env.errors import InputError
from rj_env.game import Position, arrays
from rj_env.game.picture import HEIGHT, WIDTH, png
from rj_env.game.rules import COLUMNS, FACES, FULL, LEFT, LOOSE, MOVER, RULES, SIZE, WHITE, PositionArray

ID = "rough_justice"
_DRAWN = 16  # a notebook draws whatever state a cell ends with, and that may be thousands of games
_GAP = 12


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class State(pgx.State):
    """One game, or a batch of them. Player 0 is White and player 1 is Black.

    A step in a finished game pays nothing and changes nothing else. Pgx's `auto_reset` replaces such a game at once, so
    the last observation of a truncated one is lost. `to_svg` and `save_svg` draw a game, or a batch's first 16.

    Attributes:
        current_player: Who is to move. Who starts is a fair coin.
        observation: [112], or [128] with the rules, from that player's side.
        legal_action_mask: [48], likewise. Once `terminated`, every action is marked.
        rewards: [2], White's and Black's. Each is the other's negative.
        terminated: Whether the last game is over, or a side has forfeited by an illegal action, such as -1 or 48.
        truncated: Whether the limit on rolling is reached. Such a game pays no final reward.
    """

    _game: Array
    _board: PackedBoard
    _rolls: Array  # in a row

    @classmethod
    def _of(
        cls,
        board: PackedBoard,
        show_rules: bool,
        rewards: Array,
        terminated: Array,
        truncated: Array,
        game: Array,
        steps: Array,
        rolls: Array,
    ) -> Self:
        return cls(
            current_player=board.mover,
            observation=observe(board, show_rules),
            rewards=rewards.astype(jnp.float32),
            terminated=terminated,
            truncated=truncated,
            legal_action_mask=rules.legal_moves(board) | terminated[..., None],
            _game=game,
            _step_count=steps,
            _board=board,
            _rolls=rolls,
        )

    @property
    def game(self) -> Array:
        """Which game of its series this is, from 0."""
        return self._game

    @property
    def env_id(self) -> Any:
        return ID

    def to_svg(self, *, color_theme: str | None = None, scale: float | None = None) -> str:
        """A picture of the game, or of a batch's first 16. It has one theme."""
        return _svg(to_positions(self).reshape(-1, SIZE), scale or 1)

    def save_svg(self, filename: str | os.PathLike[str], **options: Any) -> None:
        Path(filename).write_text(self.to_svg(**options), encoding="utf-8")


def beginning(board: PackedBoard, show_rules: bool) -> State:
    """The state in which play begins from `board`."""
    zero = jnp.zeros_like(board.mover)
    rewards = jnp.stack([zero, zero], axis=-1)
    return State._of(board, show_rules, rewards, rules.is_over(board), zero != 0, zero, zero, zero)


def from_positions(positions: PositionArray | Array, show_rules: bool = False) -> State:
    """A batch of states, from positions int8 [n, 32]. Inside `jit` only their type and shape can be checked."""
    if not isinstance(positions, jax.core.Tracer):
        positions = arrays.checked(np.asarray(positions))
    elif positions.dtype != np.int8 or positions.shape[-1:] != (SIZE,):
        raise InputError(f"Positions must be int8 [n, {SIZE}], not {positions.dtype} of shape {positions.shape}.")
    return _from_positions(positions, show_rules)


def to_positions(states: State) -> PositionArray:
    """The positions of a batch, as a NumPy array int8 [n, 32], or [32] for one game. It works outside `jit`."""
    return np.array(_to_positions(states._board))


@functools.partial(jax.jit, static_argnames="show_rules")
@rules.usual_promotion()
def _from_positions(positions: Array, show_rules: bool) -> State:
    def side(colour: int) -> Side:
        columns, loose = (positions[..., start + colour * FACES :][..., :FACES] for start in (COLUMNS, LOOSE))
        return Side(rules.packed(columns >> FULL), rules.packed(columns & (1 << FULL) - 1), rules.packed(loose))

    mover, code = jnp.int32(positions[..., MOVER]), jax.lax.bitcast_convert_type(positions[..., RULES:], jnp.uint32)
    return beginning(rules.seen_by(PackedBoard(side(0), side(1), jnp.full_like(mover, WHITE), code), mover), show_rules)


@jax.jit
@rules.usual_promotion()
def _to_positions(board: PackedBoard) -> Array:
    positions = jnp.zeros((*board.mover.shape, SIZE), jnp.int32).at[..., MOVER].set(board.mover)
    for colour, side in enumerate(rules.seen_by(board, WHITE)[:2]):
        faces = colour * FACES + rules.EVERY_FACE
        columns = rules.by_face(side.heights) << FULL | rules.by_face(side.colours)
        positions = positions.at[..., COLUMNS + faces].set(columns)
        positions = positions.at[..., LOOSE + faces].set(rules.by_face(side.loose))
        positions = positions.at[..., LEFT + colour].set(rules.left(side))
    return positions.astype(jnp.int8).at[..., RULES:].set(jax.lax.bitcast_convert_type(board.code, jnp.int8))


def _svg(positions: PositionArray, scale: float) -> str:
    """The first few positions, in a grid."""
    shown = positions[:_DRAWN]
    across = math.ceil(math.sqrt(len(shown))) or 1
    right, down = WIDTH + _GAP, HEIGHT + _GAP
    width, height = across * right, math.ceil(len(shown) / across) * down
    images = [
        f'<image x="{index % across * right}" y="{index // across * down}" width="{WIDTH}" height="{HEIGHT}" '
        f'href="data:image/png;base64,{base64.b64encode(png(Position(position))).decode()}"/>'
        for index, position in enumerate(shown)
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width * scale:g}" height="{height * scale:g}" '
        f'viewBox="0 0 {width} {height}">{"".join(images)}</svg>'
    )
