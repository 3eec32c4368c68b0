"""Adam's and Muon's steps in compiled code, for a learner whose updates are too quick for calls to torch."""

from typing import NamedTuple

import numpy as np

from rj_env.compiled.jit import compiled, inlined
from rj_env.compiled.machine import LANES, broadcast, lane_sum, load, multiply_add
from rj_env.compiled.matrices import Floats, add_gradient, forward

NEWTON_SCHULZ_STEPS = 4
NEWTON_SCHULZ = 3.4445, -4.775, 2.0315  # a step takes a singular value s to the sum of these times s, s³ and s⁵
# The averages of a unit that has stopped firing fade away. Below this their fourth power is a denormal number, and
# those make arithmetic tens of times slower on Intel's processors.
NEGLIGIBLE = 1e-9
_LEAST_MEAN, _LEAST_SQUARE = np.float32(1e-20), np.float32(1e-30)


class Rates(NamedTuple):
    """Of one step. Adam's have its corrections for a start from zero in them."""

    adam: np.float32
    epsilon: np.float32
    mean_share: np.float32  # of the new gradient in Adam's average
    square_share: np.float32
    muon: np.float32
    momentum_share: np.float32


@inlined
def _averaged(mean: np.float32, new: np.float32, share: np.float32) -> np.float32:
    mean += share * (new - mean)
    return mean if abs(mean) > _LEAST_MEAN or mean != mean else np.float32(0)


@compiled
def adam_step(gradient: Floats, weights: Floats, means: Floats, squares: Floats, rates: Rates) -> None:
    """It leaves a copy of the new `weights` in `gradient`."""
    for at in range(len(gradient)):
        means[at] = mean = _averaged(means[at], gradient[at], rates.mean_share)
        squares[at] = square = max(squares[at] + rates.square_share * (gradient[at] ** 2 - squares[at]), _LEAST_SQUARE)
        weights[at] = gradient[at] = weights[at] - rates.adam * mean / (np.sqrt(square) + rates.epsilon)


@compiled
def muon_step(
    gradient: Floats, weights: Floats, momentum: Floats, outputs: int, size: float, rates: Rates, room: Floats
) -> None:
    """For a matrix as `matrices` has it. It uses up `gradient`.

    `room` has three rows, each as long as the matrix and as a square one of its outputs with a row of biases.
    """
    step, spare, gram, factor = gradient, room[0, : len(gradient)], room[1, : (outputs + 1) * outputs], room[2]
    inputs, total = len(gradient) // outputs, broadcast(0)
    for at in range(len(step)):
        momentum[at] = _averaged(momentum[at], gradient[at], rates.momentum_share)
        step[at] = momentum[at] + rates.momentum_share * (gradient[at] - momentum[at])
    for at in range(0, len(step), LANES):
        total = multiply_add(load(step, at), load(step, at), total)
    scale = np.float32(1 / (np.sqrt(lane_sum(total)) + 1e-12))
    for at in range(len(step)):
        step[at] = step[at] * scale if abs(step[at] * scale) > NEGLIGIBLE else 0

    square, no_biases = gram[: outputs * outputs], gram[outputs * outputs :]
    for _ in range(NEWTON_SCHULZ_STEPS):
        for at in range(len(gram)):
            gram[at] = 0
        add_gradient(step, step, gram, inputs, outputs)
        for at in range(outputs):
            no_biases[at] = 0
        forward(square, square, no_biases, factor, outputs, -np.inf)
        for at in range(len(square)):
            factor[at] = np.float32(NEWTON_SCHULZ[1]) * square[at] + np.float32(NEWTON_SCHULZ[2]) * factor[at]
        for unit in range(outputs):
            factor[unit * outputs + unit] += NEWTON_SCHULZ[0]
        forward(step, factor[: len(square)], no_biases, spare, inputs, -np.inf)
        step, spare = spare, step
    for at in range(len(step)):
        weights[at] -= np.float32(size * rates.muon) * step[at]
