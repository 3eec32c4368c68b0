"""The exact value of every position that can follow from one.

Layers are grouped into stages by their numbers of loose dice. Colours can be swapped, so side 0 is the one with fewer
loose dice or, if they have as many, the one that sees the smaller key.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rj_env.compiled.jit import compiled, inlined
from rj_env.game import arrays, column_pairs
from rj_env.game.arrays import Flags, Ints
from rj_env.game.families import rules_among
from rj_env.game.rule_set import PUBLISHED
from rj_env.game.rules import FACES, LEFT, MAX_DICE, MOVER, PositionArray
from rj_env.solver import hands
from rj_env.solver.boards import Boards, boards_for
from rj_env.solver.value_iteration import EXTRA_SWEEPS, GAME_OVER, ILLEGAL, Exits, solve_layers
from rj_env.units import Unit

Stage = tuple[int, int]  # the loose dice of side 0 and of side 1
OnProgress = Callable[[float], None]  # is told the share of the work that is done

_CHUNK = 1 << 22  # values solved between two returns to Python, where Ctrl-C and the progress bar get their turn
_CHUNK_LAYERS = 1 << 13


class _Layout(NamedTuple):
    """Where a table keeps its layers."""

    terms: Ints  # `Boards.terms`
    keys: Ints  # of every layer, sorted within each stage
    stages: Ints  # by each side's loose dice: where the stage's keys begin and end, and where its values begin


def _layer_size(stage: Stage) -> int:
    return 2 * hands.count(stage[0]) * hands.count(stage[1])


def _oriented(left: Stage, keys: Ints, swapped_keys: Ints) -> tuple[Stage, Ints, Flags]:
    """The stage and keys under which these layers are kept, and whether that swaps their sides."""
    swap = swapped_keys < keys if left[0] == left[1] else np.full(keys.shape, left[0] > left[1])
    return (min(left), max(left)), np.where(swap, swapped_keys, keys), swap


def _after(stage: Stage, side: int) -> Stage:
    return stage[0] - (side == 0), stage[1] - (side == 1)


def _layer_of(boards: Boards, position: PositionArray) -> tuple[Stage, Ints]:
    """The loose dice of the mover and of the other side, and the mover's key, [1]."""
    mover = int(position[MOVER])
    left = int(position[LEFT + mover]), int(position[LEFT + 1 - mover])
    return left, np.array([_key_of(boards.terms, position, mover)])


def estimate(position: PositionArray, objective: str) -> tuple[float, float]:
    """About how many values the table for a live `position` holds, and how many bytes solving it takes."""
    boards = boards_for(objective, rules_among(position[None])[0].height)
    (own, others), key = _layer_of(boards, position)
    ahead = boards.count_ahead(int(key[0]), own + others - 2)
    stages = [(a, b) for a in range(1, own + 1) for b in range(1, others + 1)]
    layers = np.array([ahead[own + others - a - b, own - a] for a, b in stages])
    if own == others and boards.swapped(key) == key:
        layers /= 2
    values = float(layers @ np.array([_layer_size(stage) for stage in stages], float))
    lanes, listing = 160 * _layer_size((own, others)), 200 * layers.max()
    return values, 4 * values + 8 * layers.sum() + lanes + listing


class ValueTable:
    """Solves all that follows from the live position `root` under its rules, for the `objective` "margin" or "win".

    Kept values are the points still to come, or else the chance of winning less that of losing.
    """

    def __init__(self, root: PositionArray, objective: str, progress: OnProgress | None = None) -> None:
        self.objective, (self.rules,) = objective, rules_among(root[None])
        self._boards, self._points = boards_for(objective, self.rules.height), np.array(self.rules.points)
        self._unit, self._kept = Unit(objective), Unit(objective, to_come=self._boards.banked)
        self._keys = self._reachable(root)
        self._starts: dict[Stage, int] = {}
        self._values = np.empty(sum(len(keys) * _layer_size(stage) for stage, keys in self._keys.items()), np.float32)
        done, extra = 0, 0.0 if self.rules == PUBLISHED else EXTRA_SWEEPS
        for stage in sorted(self._keys, key=sum):
            self._starts[stage] = done
            for keys in self._chunks(stage):
                endless = self._final(keys, np.zeros_like(keys)).astype(np.float32)
                grown = hands.grown(stage[0]), hands.grown(stage[1])
                solve_layers(self._values, done, self._exits(stage, keys), endless, grown, extra)
                done += len(keys) * _layer_size(stage)
                if progress:
                    progress(done / len(self._values))
        self._layout = self._laid_out()
        self.nbytes = self._values.nbytes + self._layout.keys.nbytes

    def covers(self, positions: PositionArray) -> Flags:
        """Which of these live positions, all under the table's rules, it holds, and so everything after them."""
        return _indices(self._layout, positions) >= 0

    def values(self, positions: PositionArray) -> NDArray[np.float64]:
        """The mover's exact value of positions that are covered or over."""
        margins, indices = arrays.margins(positions), _indices(self._layout, positions)
        live = indices >= 0
        if not arrays.is_over(positions[~live]).all():
            raise LookupError("The table does not hold this position.")
        values = self._unit.at_end(margins).astype(np.float64)
        values[live] = self._unit.converted(self._values[indices[live]], margins[live], self._kept)
        return values

    def move_values(self, positions: PositionArray) -> NDArray[np.float64]:
        """The mover's exact value of each move in covered positions, [n, 48]; -inf if illegal."""
        legal = arrays.masks(positions)
        branches = arrays.branches(positions, legal)
        return np.where(legal, branches.averaged(-self.values(branches.children), len(positions)), -np.inf)

    def root_values(self) -> NDArray[np.float32]:
        """The first layer's kept values with side 0 to move, by [side 0's hand, side 1's hand]."""
        stage = max(self._keys, key=sum)
        return self._values[self._starts[stage] :].reshape(2, hands.count(stage[0]), hands.count(stage[1]))[0]

    def _laid_out(self) -> _Layout:
        """Joins the stages' keys into one array, of which each is then a view."""
        keys, stages, end = np.concatenate(list(self._keys.values())), np.zeros((MAX_DICE + 1,) * 2 + (3,), np.int64), 0
        for stage, own in self._keys.items():
            begin, end = end, end + len(own)
            stages[stage], self._keys[stage] = (begin, end, self._starts[stage]), keys[begin:end]
        return _Layout(self._boards.terms, keys, stages)

    def _reachable(self, root: PositionArray) -> dict[Stage, Ints]:
        """The sorted keys of each stage's layers."""
        left, keys = _layer_of(self._boards, root)
        stage, keys, _ = _oriented(left, keys, self._boards.swapped(keys))
        self._keys, found = {}, {stage: [keys]}
        while found:
            stage = max(found, key=sum)
            self._keys[stage] = np.unique(np.concatenate(found.pop(stage)))
            for keys in self._chunks(stage):
                for side in range(2):
                    if stage[side] > 1:
                        legal, children, swapped, _ = self._boards.moves(keys, side)
                        later, children, _ = _oriented(_after(stage, side), children[legal], swapped[legal])
                        found.setdefault(later, []).append(np.unique(children))
        return self._keys

    def _chunks(self, stage: Stage) -> list[Ints]:
        keys, step = self._keys[stage], min(_CHUNK_LAYERS, 16 * max(1, _CHUNK // (16 * _layer_size(stage))))
        return [keys[first : first + step] for first in range(0, len(keys), step)]

    def _final(self, keys: Ints, gains: Ints) -> Ints:
        """Side 0's kept value if play stops on these boards after `gains` more points."""
        return gains if self._kept.to_come else self._kept.at_end(self._boards.margins(keys, self._points) + gains)

    def _exits(self, stage: Stage, keys: Ints) -> Exits:
        shape = (len(keys), 2, FACES, 2)
        exits = Exits(np.full(shape, GAME_OVER), np.zeros(shape, bool), np.zeros(shape, np.float32))
        for side in range(2):
            legal, children, swapped, gains = self._boards.moves(keys, side)
            gains, bonus = gains * self._points[:, None], self.rules.bonus
            if stage[side] == 1:
                exits.gains[:, side] = self._final(keys[:, None, None], gains + (-bonus if side else bonus))
            else:
                later, children, exits.swapped[:, side] = _oriented(_after(stage, side), children, swapped)
                layers = np.searchsorted(self._keys[later], children)
                exits.starts[:, side] = self._starts[later] + layers * _layer_size(later)
                exits.gains[:, side] = gains if self._kept.to_come else 0
            exits.starts[:, side][~legal] = ILLEGAL
        return exits


def _indices(layout: _Layout, positions: PositionArray) -> Ints:
    """Where each position's value is kept, or -1, as for a finished game."""
    out = np.empty(len(positions), np.int64)
    _write_indices(*layout, positions, out)
    return out


@inlined
def _key_of(terms: Ints, position: PositionArray, viewer: int) -> int:
    """The key of the board as that colour sees it."""
    key = 0
    for face in range(FACES):
        key += terms[face, column_pairs.shapes(position, viewer, face)]
    return key


@compiled
def _write_indices(terms: Ints, keys: Ints, stages: Ints, positions: PositionArray, out: Ints) -> None:
    for row in range(len(positions)):
        position, mover = positions[row], positions[row, MOVER]
        own = position[LEFT + mover], _key_of(terms, position, mover)
        others = position[LEFT + (mover ^ 1)], _key_of(terms, position, mover ^ 1)
        swap = others < own  # side 0 has fewer loose dice, or else sees the smaller key
        (left, key), (other_left, _) = (others, own) if swap else (own, others)
        begin, end, start = stages[left, other_left]
        layer = np.searchsorted(keys[begin:end], key)
        if begin + layer == end or keys[begin + layer] != key:
            out[row] = -1
        else:
            first, second = hands.number(position, mover ^ swap), hands.number(position, mover ^ swap ^ 1)
            out[row] = start + ((2 * layer + swap) * hands.COUNTS[left] + first) * hands.COUNTS[other_left] + second
