"""The rows network's games against itself, in compiled code, as examples to learn from."""

from collections.abc import Sequence

import numpy as np

from rj_env.compiled.jit import compiled, inlined
from rj_env.compiled.machine import largest
from rj_env.game import arrays, rng, rules
from rj_env.game.arrays import Ints
from rj_env.game.dice import Dice, DiceLike
from rj_env.game.observation import Floats
from rj_env.game.rng import Stream
from rj_env.game.rules import ACTIONS, FACES, FIRST_ROLL, PositionArray
from rj_env.networks.rows import RowsNetwork
from rj_env.networks.rows_compiled import PICKS, Evaluator, look_ahead, pick_rows

MAX_MOVES = 400  # a game that is not over is cut here, and its last position's estimate stands


def self_play(
    network: RowsNetwork,
    count: int,
    seed: int,
    *,
    dice: DiceLike,
    other_sizes: float,
    other_dice: Sequence[DiceLike],
    trace: float,
    random_moves: float,
    temperature: float,
) -> tuple[Ints, Ints, Floats]:
    """The rows [count, 13] of `count` positions, their margins, and a target for each.

    Targets are the mover's points to come or, for the win, its value. The `temperature` is in points.

    A target is the position's value one move ahead, plus `trace` times what the next position's target adds to the
    network's own estimate of it. That is TD(λ) with the luck of each roll taken out. λ is smaller after an
    exploring move, the more so the worse the move. A share `other_sizes` of games has any of `other_dice`.
    """
    picks, targets = np.empty((count, PICKS), np.int64), np.empty(count, np.float32)
    played, decays = np.empty((count, rules.SIZE), np.int8), np.empty(count, np.float32)
    scratch = np.empty(rules.SIZE, np.int8), np.empty(ACTIONS, np.float32)
    stream = rng.streams(seed, 1)[0]
    exploring = float(other_sizes), float(random_moves), float(temperature), float(network.unit.point)
    sizes = np.array([Dice.read(each) for each in (dice, *other_dice)], np.int64)
    _play(network.evaluator(), stream, sizes, *exploring, *scratch, played, picks, targets, decays)

    margins = arrays.margins(played)
    estimates = network.unit.estimated.converted(network.values(played), margins.astype(np.float32), network.unit)
    _make_lambda_returns(targets, estimates, decays * trace)
    return picks, margins, targets


@inlined
def _explore(values: Floats, stream: Stream, temperature: float) -> int:
    """A move by the softmax of `values`, through Gumbel noise on those that are near the best."""
    choice, highest, near = 0, -np.inf, largest(values) - 8 * temperature
    for action in range(ACTIONS):
        if values[action] >= near:
            noisy = values[action] - temperature * np.log(-np.log(rng.uniform(stream) + 1e-300))
            if noisy > highest:
                choice, highest = action, noisy
    return choice


@compiled
def _play(
    net: Evaluator,
    stream: Stream,
    sizes: Ints,
    other_sizes: float,
    random_moves: float,
    temperature: float,
    point: float,
    position: PositionArray,
    values: Floats,
    played: PositionArray,
    picks: Ints,
    targets: Floats,
    decays: Floats,
) -> None:
    """Fill the last four arrays. `decays` is each move's factor on λ: 1 after a best move, and 0 at a game's end."""
    moves = 0
    for row in range(len(played)):
        if moves == 0:
            draw = rng.uniform(stream)
            size = sizes[1 + int(draw / other_sizes * (len(sizes) - 1)) if draw < other_sizes else 0]
            rng.deal(position, stream, size[0], size[1], size[2])
        rules.copy(position, played[row])
        pick_rows(position, position[rules.MOVER], picks[row])
        look_ahead(net, position, values)
        targets[row] = largest(values)

        action = _explore(values, stream, temperature * point)
        if rng.uniform(stream) < random_moves or not np.isfinite(targets[row]):
            action = rng.any_move(rules.legal_moves(position), rng.uniform(stream))
        rules.play(position, action, rng.below(stream, FACES) if action >= FIRST_ROLL else 0)
        moves = 0 if rules.is_over(position) else (moves + 1) % MAX_MOVES
        decays[row] = np.exp((values[action] - targets[row]) / point) if moves else 0


@compiled
def _make_lambda_returns(targets: Floats, estimates: Floats, lambdas: Floats) -> None:
    for row in range(len(targets) - 2, -1, -1):
        targets[row] -= lambdas[row] * (targets[row + 1] - estimates[row + 1])  # the next mover is the other side
