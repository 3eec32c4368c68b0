"""Random streams, and the throws that open a game.

A stream is one uint64 in an array of its own, advanced by SplitMix64. Each game carries one, so its dice do not depend
on other games, on threads, or on any global generator.
"""

import numpy as np
from numpy.typing import NDArray

from rj_env.compiled.jit import compiled, inlined
from rj_env.compiled.machine import bit_count
from rj_env.game.rules import FACES, LEFT, LOOSE, MOVER, SIZE, PositionArray

Stream = NDArray[np.uint64]

_STEP = np.uint64(0x9E3779B97F4A7C15)
_MIX_1 = np.uint64(0xBF58476D1CE4E5B9)
_MIX_2 = np.uint64(0x94D049BB133111EB)


def streams(seed: int, count: int) -> Stream:
    """The streams of the seeds `seed`, `seed + 1`, and so on: uint64 [count, 1]."""
    seeds = np.uint64(seed) + np.arange(count, dtype=np.uint64)
    return _scrambled.py_func(seeds + _STEP)[:, None]  # type: ignore[attr-defined]


def derived_seed(seed: int, *purpose: int) -> int:
    """A seed for one purpose, unrelated to `seed + 1` and to the seeds for other purposes."""
    return int(np.random.SeedSequence(seed, spawn_key=purpose).generate_state(1, np.uint64)[0])


@inlined
def _scrambled(bits: np.uint64) -> np.uint64:
    bits = (bits ^ bits >> np.uint64(30)) * _MIX_1
    bits = (bits ^ bits >> np.uint64(27)) * _MIX_2
    return bits ^ bits >> np.uint64(31)


@inlined
def uniform(stream: Stream) -> float:
    """A number in [0, 1)."""
    stream[0] += _STEP
    return float(np.int64(_scrambled(stream[0]) >> np.uint64(11))) * 2.0**-53


@compiled
def _draw_each(streams: Stream, indices: NDArray[np.int64], out: NDArray[np.float64]) -> None:
    for row in range(len(indices)):
        out[row] = uniform(streams[indices[row]])


def draws(streams: Stream, indices: NDArray[np.int64]) -> NDArray[np.float64]:
    """One uniform number from each of the chosen streams."""
    out = np.empty(len(indices))
    _draw_each(streams, indices, out)
    return out


@inlined
def below(stream: Stream, count: int) -> int:
    """One of 0 to `count` − 1, evenly."""
    return int(uniform(stream) * count)


@inlined
def any_move(moves: int, draw: float) -> int:
    """One of the set bits of `moves`, evenly if `draw` is uniform in [0, 1)."""
    skipped, action = int(draw * bit_count(moves)), 0
    for width in (32, 16, 8, 4, 2, 1):  # a binary search, without a branch for the processor to guess wrong
        action += width * (bit_count(moves & (1 << action + width) - 1) <= skipped)
    return action


@inlined
def deal(position: PositionArray, stream: Stream, white: int, black: int, spread: int) -> None:
    """Open a game: the throw for the start comes down to a fair coin, and then every die is thrown.

    Both colours get the same 0 to `spread` more dice. Without a spread, nothing is drawn for that.
    """
    more = below(stream, spread + 1) if spread else 0
    for slot in range(SIZE):
        position[slot] = 0
    position[MOVER] = below(stream, 2)
    for colour in range(2):
        position[LEFT + colour] = dice = (black if colour else white) + more
        for _ in range(dice):
            position[LOOSE + colour * FACES + below(stream, FACES)] += 1
