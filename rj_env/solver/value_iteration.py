"""Value iteration inside layers. A layer is one board with a number of loose dice for each side.

Rolling stays inside the layer, and putting a die up leaves it for one that is already solved. A layer's values are
[mover, side 0's hand, side 1's hand], each for that mover. Layers with the same numbers of dice have the same cycles,
so 16 of them iterate together, one in each lane.
"""

from typing import NamedTuple

import numpy as np

from rj_env.compiled.jit import compiled, inlined
from rj_env.compiled.machine import LANES, broadcast, largest, load, maximum, store
from rj_env.game.arrays import Flags, Ints
from rj_env.game.observation import Floats
from rj_env.game.rules import FACES

ILLEGAL, GAME_OVER = -2, -1
TOLERANCE = 1e-5
MAX_SWEEPS = 20_000
# Under other rules best play can roll for long, and values that have all but stopped moving are still 4e-4 off. The
# error falls geometrically, so this share of sweeps on top removes it, however slowly a layer converges.
EXTRA_SWEEPS = 0.5


class Exits(NamedTuple):
    """The ways out of some layers, each by [layer, side of the die, face, square]."""

    starts: Ints  # where the next layer's values begin in the table, or ILLEGAL or GAME_OVER
    swapped: Flags  # whether that layer has the sides the other way round
    gains: Floats  # for side 0


def solve_layers(
    table: Floats, start: int, exits: Exits, endless: Floats, grown: tuple[Ints, Ints], extra: float
) -> None:
    """Write the layers into `table` from `start` on. `endless` is side 0's value of play that never ends.

    Once values have converged, `extra` times as many sweeps follow.
    """
    hands = int(grown[0].max()) + 1, int(grown[1].max()) + 1
    size = hands[0] * hands[1]
    spare = np.empty((5 * size + 1) * LANES, np.float32)
    work = spare[-spare.ctypes.data // 4 % LANES :][: 5 * size * LANES].reshape(5, -1)  # on a cache line
    if not _solve(table, start, exits, endless, grown, hands, extra, work[:2], work[2:4], work[4]):
        raise ArithmeticError(f"Value iteration did not settle in {MAX_SWEEPS:,} sweeps.")


@compiled
def _solve(
    table: Floats,
    start: int,
    exits: Exits,
    endless: Floats,
    grown: tuple[Ints, Ints],
    hands: tuple[int, int],
    extra: float,
    best_exits: Floats,
    values: Floats,
    scratch: Floats,
) -> bool:
    size = hands[0] * hands[1]
    for first in range(0, len(endless), LANES):
        used = min(LANES, len(endless) - first)
        for mover in range(2):
            for state in range(size):
                store(best_exits[mover], state * LANES, broadcast(0))
                store(values[mover], state * LANES, broadcast(0))
            for lane in range(used):
                _best_exits(table, exits, first + lane, mover, grown, hands, scratch)
                for state in range(size):
                    best_exits[mover, state * LANES + lane] = scratch[state]
                    values[mover, state * LANES + lane] = endless[first + lane] * (1 - 2 * mover)
        if not _iterate(best_exits, values, scratch, grown, hands, extra):
            return False
        for lane in range(used):
            for mover in range(2):
                at = start + ((first + lane) * 2 + mover) * size
                for state in range(size):
                    table[at + state] = values[mover, state * LANES + lane]
    return True


@inlined
def _best_exits(
    table: Floats, exits: Exits, layer: int, mover: int, grown: tuple[Ints, Ints], hands: tuple[int, int], out: Floats
) -> None:
    """For each pair of hands, the value of the mover's best move onto the board."""
    for state in range(hands[0] * hands[1]):
        out[state] = -np.inf
    for side in range(2):
        smaller, others = len(grown[side]), hands[1 - side]
        step, other_step = (hands[1], 1) if side == 0 else (1, hands[1])
        for face in range(FACES):
            for square in range(2):
                start = exits.starts[layer, side, face, square]
                if start == ILLEGAL:
                    continue
                swapped = int(exits.swapped[layer, side, face, square])
                gain = np.float32(exits.gains[layer, side, face, square] * (1 - 2 * mover))
                replies = start + (1 ^ mover ^ swapped) * smaller * others
                next_step, next_other_step = (others, 1) if side == swapped else (1, smaller)
                for rest in range(smaller):
                    here, there = grown[side][rest, face] * step, replies + rest * next_step
                    for other in range(others):
                        value = gain if start == GAME_OVER else gain - table[np.uint64(there + other * next_other_step)]
                        at = np.uint64(here + other * other_step)
                        out[at] = max(out[at], value)


@compiled
def _iterate(
    best_exits: Floats, values: Floats, best: Floats, grown: tuple[Ints, Ints], hands: tuple[int, int], extra: float
) -> bool:
    """Sweep until no value moves. Says whether that happened."""
    needed = 0
    for sweeps in range(1, MAX_SWEEPS):
        change = broadcast(0)
        for mover in range(2):
            for at in range(0, len(best), LANES):
                store(best, at, load(best_exits[mover], at))
            _offer_rolls(values[1 - mover], best, grown[0], hands[1] * LANES, hands[1], LANES)
            _offer_rolls(values[1 - mover], best, grown[1], LANES, hands[0], hands[1] * LANES)
            for at in range(0, len(best), LANES):
                old, new = load(values[mover], at), load(best, at)
                # Beyond 16 points, float32 cannot resolve the tolerance: there it grows with the value.
                change = maximum(
                    change, maximum(new - old, old - new) - maximum(new, broadcast(0) - new) * broadcast(2e-7)
                )
                store(values[mover], at, new)
        store(best, 0, change)
        if not needed and largest(best[:LANES]) < TOLERANCE:
            needed = sweeps + int(extra * sweeps)
        if sweeps == needed:
            break
    return needed > 0


@inlined
def _offer_rolls(replies: Floats, best: Floats, grown: Ints, step: int, others: int, other_step: int) -> None:
    """Raise `best` to the value of rolling a die of one side: the six hands that share the rest share that value."""
    for rest in range(len(grown)):
        g = grown[rest]
        hands = g[0] * step, g[1] * step, g[2] * step, g[3] * step, g[4] * step, g[5] * step
        for at in range(0, others * other_step, other_step):
            total = broadcast(0)
            for hand in hands:
                total = total + load(replies, hand + at)
            value = total * broadcast(-1 / FACES)
            for hand in hands:
                store(best, hand + at, maximum(load(best, hand + at), value))
