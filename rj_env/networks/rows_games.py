"""The rows network's games against itself, in compiled code, as examples to learn from."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rj_env.compiled.jit import compiled, inlined
from rj_env.compiled.machine import largest
from rj_env.compiled.threads import run_all
from rj_env.game import rng, rules
from rj_env.game.arrays import Ints
from rj_env.game.dice import Dice, DiceLike
from rj_env.game.observation import Floats
from rj_env.game.rng import Stream
from rj_env.game.rules import FACES, FIRST_ROLL, PositionArray
from rj_env.networks.rows_compiled import PICKS
from rj_env.networks.rows_quantised import Quantised, Scratch, look_ahead, scratch_for

MAX_MOVES = 400  # a game that is not over is cut here, and its last position's estimate stands
_STRETCH = 2048  # moves that one thread plays in a row, from a random stream of their own

Picks = NDArray[np.uint16]


class Examples(NamedTuple):
    """Positions, and what to learn of each."""

    picks: Picks  # [n, 13]
    margins: Floats  # the mover's
    targets: Floats  # the mover's points to come or, for the win, its value

    def at(self, rows: slice) -> "Examples":
        return Examples(self.picks[rows], self.margins[rows], self.targets[rows])

    def shuffled(self, generator: np.random.Generator) -> "Examples":
        order = generator.permutation(len(self.targets))
        picks = self.picks.take(order, axis=0)  # several times as quick as indexing
        return Examples(picks, self.margins[order], self.targets[order])


def self_play(
    net: Quantised,
    count: int,
    seed: int,
    *,
    dice: DiceLike,
    other_sizes: float,
    other_dice: Sequence[DiceLike],
    trace: float,
    random_moves: float,
    temperature: float,
    threads: int = 1,
) -> Examples:
    """The positions of `count` moves, in the order of play. They do not depend on the number of `threads`.

    A target is the position's value one move ahead, plus `trace` times what the next position's target adds to the
    network's own estimate of it. That is TD(λ) with the luck of each roll taken out. λ is smaller after an
    exploring move, the more so the worse the move. The `temperature` is in points. A share `other_sizes` of games has
    any of `other_dice`.
    """
    examples = Examples(np.empty((count, PICKS), np.uint16), np.empty(count, np.float32), np.empty(count, np.float32))
    sizes = np.array([Dice.read(each) for each in (dice, *other_dice)], np.int64)
    exploring = float(other_sizes), float(trace), float(random_moves), temperature * net.point

    def play(start: int, stream: Stream) -> None:
        scratch = np.empty(rules.SIZE, np.int8), np.empty(_STRETCH, np.float32), np.empty(_STRETCH, np.float32)
        _play(net, scratch_for(net), stream, sizes, *exploring, *scratch, examples.at(slice(start, start + _STRETCH)))

    streams = rng.streams(seed, -(-count // _STRETCH))
    run_all([functools.partial(play, index * _STRETCH, stream) for index, stream in enumerate(streams)], threads)
    return examples


@inlined
def softmax_choice(values: Floats, stream: Stream, temperature: float) -> int:
    """An index by the softmax of `values`, among those that are near the best."""
    choice, total, best = 0, 0.0, largest(values)
    for index in range(len(values)):
        if values[index] >= best - 8 * temperature:
            weight = np.exp(np.float32((values[index] - best) / (temperature + 1e-30)))
            total += weight
            choice = index if rng.uniform(stream) * total < weight else choice
    return choice


@compiled
def _play(
    net: Quantised,
    work: Scratch,
    stream: Stream,
    sizes: Ints,
    other_sizes: float,
    trace: float,
    random_moves: float,
    temperature: float,
    position: PositionArray,
    estimates: Floats,
    lambdas: Floats,
    out: Examples,
) -> None:
    moves, actions, values = 0, work.actions, work.values
    for row in range(len(out.targets)):
        if moves == 0:
            draw = rng.uniform(stream)
            size = sizes[1 + int(draw / other_sizes * (len(sizes) - 1)) if draw < other_sizes else 0]
            rng.deal(position, stream, size[0], size[1], size[2])
        count, estimates[row] = look_ahead(net, work, position)
        for pick in range(PICKS):
            out.picks[row, pick] = work.picks[pick]
        out.margins[row] = rules.margin(position, position[rules.MOVER])
        out.targets[row] = best = largest(values[:count])

        is_random = rng.uniform(stream) < random_moves
        choice = rng.below(stream, count) if is_random else softmax_choice(values[:count], stream, temperature)
        rules.play(position, actions[choice], rng.below(stream, FACES) if actions[choice] >= FIRST_ROLL else 0)
        moves = 0 if rules.is_over(position) else (moves + 1) % MAX_MOVES
        lambdas[row] = trace * np.exp(np.float32((values[choice] - best) / net.point)) if moves else 0

    for row in range(len(out.targets) - 2, -1, -1):  # the next mover is the other side
        out.targets[row] -= lambdas[row] * (out.targets[row + 1] - estimates[row + 1])
