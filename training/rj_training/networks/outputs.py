"""What a network gives, in one form, and whether it is still sound. Nothing else unpacks a network's output."""

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from rj_env.errors import DivergedError, InputError
from rj_env.game import observation
from rj_env.game.rules import ACTIONS
from rj_training.networks.copying import name_of

CONTRACT = (
    f"A network takes observations [n, {observation.SIZE}], or [n, {observation.SIZE_WITH_RULES}] with show_rules, "
    f"to scores [n, {ACTIONS}], or to (scores, values [n])"
)
RECURRENT_CONTRACT = (
    "A network with a first_state takes observations, rewards [n], new_games [n] and states [n, ...] "
    f"to (scores [n, {ACTIONS}], states)"
)

_ADVANTAGE_SCALE = 0.3  # moves differ by much less than positions do, so their part of Q learns better when scaled down
_BLOWN_UP = 1e4  # far beyond any trained weight, and small enough that the network's outputs stay finite


def scores_and_values(network: nn.Module, observations: torch.Tensor) -> tuple[torch.Tensor, Any]:
    """The network's scores [n, 48] and its values [n], or None if it has none. Gradients flow through both.

    It may give the scores alone, a tuple that begins with both, or a dict with "scores" and "values". It gets a copy
    of the observations, which it may change.
    """
    given = network(observations.clone())
    if isinstance(given, Mapping):
        scores, values = given.get("scores", None), given.get("values", None)
    else:
        scores, values, *_ = (*given, None, None) if isinstance(given, tuple | list) else (given, None)
    if not (isinstance(scores, torch.Tensor) and isinstance(values, torch.Tensor | None)):
        raise InputError(
            f"{CONTRACT}, but {name_of(network)} returns a {type(given).__name__} that is neither, "
            'nor a dict of tensors with "scores" and "values".'
        )
    count = observations.shape[0]
    if not (_has_shape(scores, count, ACTIONS) and (values is None or _has_shape(values, count, 1))):
        shapes = " and ".join(str(list(each.shape)) for each in (scores, values) if each is not None)
        raise InputError(f"{CONTRACT}, but for n = {count}, {name_of(network)} gives {shapes}.")
    return scores if scores.dim() == 2 else scores[None], None if values is None else values.reshape(-1)


def q_values(network: nn.Module, observations: torch.Tensor) -> torch.Tensor:
    """Q as in a dueling network, [n, 48]: the value plus a part of each move's score. Without values, the scores."""
    scores, values = scores_and_values(network, observations)
    return scores if values is None else _ADVANTAGE_SCALE * scores + values[:, None]


def checked_outputs(network: nn.Module, observations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor | None]:
    """`scores_and_values` for playing: in float32, without gradients, and with any failure as an `InputError`."""
    with _playing(network, CONTRACT):
        scores, values = scores_and_values(network, observations)
    return scores.detach().float(), None if values is None else values.detach().float()


def checked_turn(network: nn.Module, *told: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """A recurrent network's scores and next states, for playing."""
    with _playing(network, RECURRENT_CONTRACT):
        given = network(*told)
    parts = given if isinstance(given, tuple | list) else [given]
    shapes = [list(part.shape) if isinstance(part, torch.Tensor) else type(part).__name__ for part in parts]
    if shapes != [[len(told[0]), ACTIONS], list(told[-1].shape)]:
        raise InputError(f"{RECURRENT_CONTRACT}, but for n = {len(told[0])}, {name_of(network)} gives {shapes}.")
    return parts[0].detach().float(), parts[1].detach().float()


@contextlib.contextmanager
def _playing(network: nn.Module, contract: str) -> Iterator[None]:
    try:
        with torch.no_grad(), in_float32():
            yield
    except InputError:
        raise
    except (RuntimeError, TypeError, IndexError, ValueError, AssertionError) as error:
        raise InputError(f"{contract}, but {name_of(network)} fails: {error}") from error


class BadWeightsError(DivergedError, InputError):
    """To a run, its training has diverged. To anyone else, the network is bad input."""


def check_weights(*tensors: torch.Tensor, limit: float = _BLOWN_UP) -> None:
    if not all((tensor.abs() < limit).all() for tensor in tensors):
        raise BadWeightsError("a weight turned NaN or blew up")


def check_network(network: nn.Module, limit: float = _BLOWN_UP) -> None:
    """A parameter that is not trained, such as a running count, may grow past the `limit`."""
    for weight in network.parameters():
        check_weights(weight, limit=limit if weight.requires_grad else math.inf)


@contextlib.contextmanager
def in_float32() -> Iterator[None]:
    """Inside, this thread computes in float32, whatever torch's default type is and despite any autocast."""
    with contextlib.ExitStack() as stack:
        if torch.get_default_dtype() != torch.float32:
            stack.enter_context(_Float32())
        if torch.is_autocast_enabled("cpu"):
            stack.enter_context(torch.autocast("cpu", enabled=False))
        yield


class _Float32(TorchFunctionMode):
    """Setting the default type instead would set it for every thread."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        result = func(*args, **(kwargs or {}))
        is_default = isinstance(result, torch.Tensor) and result.dtype == torch.get_default_dtype()
        return result.float() if is_default else result


def _has_shape(tensor: torch.Tensor, count: int, width: int) -> bool:
    """Whether it is [count, width], with or without the axes of length 1 that `squeeze` drops."""
    if tensor.dim() == 2:
        return tensor.shape == (count, width)
    if width == 1 and tensor.dim() == 1:
        return tensor.shape == (count,)
    return tensor.shape == tuple(size for size in (count, width) if size != 1)
