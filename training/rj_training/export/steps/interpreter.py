"""The page's engine/steps.js in NumPy, so that an export can try its steps without a browser."""

import json
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from scipy import special

from rj_env.game.observation import Floats
from rj_training.export.steps.program import MAX_NUMBERS

# As in engine/functions.js.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide, "Pow": np.power},
    **{"Max": np.maximum, "Min": np.minimum, "Abs": np.abs, "Neg": np.negative, "Reciprocal": np.reciprocal},
    **{"Floor": np.floor, "Ceil": np.ceil, "Round": np.rint, "Sqrt": np.sqrt, "Exp": np.exp, "Log": np.log},
    **{"Sin": np.sin, "Cos": np.cos, "Atan": np.arctan, "Erf": special.erf, "Tanh": np.tanh, "Sigmoid": special.expit},
    **{"Equal": np.equal, "Less": np.less, "LessOrEqual": np.less_equal, "Greater": np.greater},
    **{"GreaterOrEqual": np.greater_equal, "IsNaN": np.isnan, "Not": np.logical_not},
    **{"And": np.logical_and, "Or": np.logical_or, "Xor": np.logical_xor},
    "Mod": lambda a, b, fmod: np.where(fmod, np.fmod(a, b), np.mod(a, b)),
    "Sign": lambda x: np.nan_to_num(np.sign(x)),
    "Relu": lambda x: np.maximum(x, 0),
    "LeakyRelu": lambda x, alpha: np.where(x < 0, alpha * x, x),
    "PRelu": lambda x, slope: np.where(x < 0, slope * x, x),
    "Elu": lambda x, alpha: np.where(x < 0, alpha * np.expm1(x), x),
    "Celu": lambda x, alpha: np.where(x < 0, alpha * np.expm1(x / alpha), x),
    "Selu": lambda x, alpha, gamma: gamma * np.where(x < 0, alpha * np.expm1(x), x),
    "HardSigmoid": lambda x, alpha, beta: np.clip(alpha * x + beta, 0, 1),
    "HardSwish": lambda x: x * np.clip(x / 6 + 0.5, 0, 1),
    "Softplus": lambda x: np.logaddexp(x, 0),
    "Softsign": lambda x: x / (1 + np.abs(x)),
    "Mish": lambda x: x * np.tanh(np.logaddexp(x, 0)),
    "IsInf": lambda x, negative, positive: (x == -np.inf) * negative + (x == np.inf) * positive,
    "Where": lambda condition, a, b: np.where(np.abs(condition) > 0, a, b),
    "Address": lambda first, index, length, stride: np.where(
        (index < -length) | (index >= length), np.nan, first + stride * (index % length)
    ),
}


def interpreted(steps: bytes, constants: bytes, observations: Floats) -> np.ndarray:
    """What the page computes from the two files of `translated`, with a row for each observation."""
    listing, results = json.loads(steps), []
    memory = np.zeros((min(MAX_NUMBERS // listing["size"], 64), listing["size"]))
    memory[:, np.concatenate([np.arange(*run) for run in listing["constants"]])] = np.frombuffer(constants, "<f4")
    for start in range(0, len(observations), len(memory)):
        chunk = observations[start : start + len(memory)]
        rows = memory[: len(chunk)]
        rows[:, listing["input"] : listing["input"] + chunk.shape[1]] = chunk
        with np.errstate(all="ignore"):
            for step in listing["steps"]:
                _run(step, rows)
        results.append(_viewed(rows, listing["output"]["shape"], listing["output"]["view"]).copy())
    return np.concatenate(results)


def _run(step: dict[str, Any], memory: np.ndarray) -> None:
    operands = [_viewed(memory, step["shape"], view) for view in step["operands"]]
    axes = list(range(operands[0].ndim))
    kept = axes[: len(axes) - step["folded"]]
    if step["do"] == "Load":
        addresses = operands[0].reshape(len(memory), -1)
        result = np.take_along_axis(memory, np.nan_to_num(addresses).astype(int), 1) + 0 * addresses
    else:
        if step["do"] == "Dot":
            result = np.einsum(operands[0], axes, operands[1], axes, kept)
        elif step["folded"]:
            result = FUNCTIONS[step["do"]].reduce(operands[0], tuple(axes[len(kept) :]))  # type: ignore[attr-defined]
        else:
            result = FUNCTIONS[step["do"]](*operands)
        result = np.trunc(result.astype(float)) + 0 if step.get("whole") else result.astype(np.float32)
    count = math.prod(result.shape[1:])
    memory[:, step["to"] : step["to"] + count] = result.reshape(len(memory), count)


def _viewed(memory: np.ndarray, shape: Sequence[int], view: Sequence[int]) -> np.ndarray:
    first, *strides = view
    in_bytes = [memory.strides[0], *(stride * memory.itemsize for stride in strides)]
    return as_strided(memory[:, first:], (len(memory), *shape), in_bytes)
