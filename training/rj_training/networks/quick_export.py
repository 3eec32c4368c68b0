"""torch's older ONNX exporter. It is deprecated, but takes 0.2 s where the current one takes 4, and reads TorchScript.

Nothing depends on it: when it fails or is gone, `tracing` takes the current one.
"""

import contextlib
import io
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import onnx
import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from rj_env.networks.onnx_graph import OPSET

_STDOUT = 1
_DUMP = b"Torch IR graph at exception"


def export(module: nn.Module, examples: tuple[torch.Tensor, ...]) -> onnx.ModelProto:
    source: Any = _InPlainSteps(module).eval()
    if is_scripted(module):  # the exporter's own tracing refuses such parts
        source = torch.jit.trace(source, examples, check_trace=False)
    file: Any = io.BytesIO()
    names = [f"input{number}" for number in range(len(examples))]
    options: dict[str, Any] = {"input_names": names, "dynamic_axes": {name: {0: "batch"} for name in names}}
    with _without_dump():
        torch.onnx.export(source, examples, file, opset_version=OPSET, dynamo=False, **options)
    return onnx.load_from_string(file.getvalue())


def is_scripted(module: nn.Module) -> bool:
    return any(isinstance(part, torch.jit.ScriptModule) for part in module.modules())


@contextlib.contextmanager
def _without_dump() -> Iterator[None]:
    """On failing, the exporter's C++ prints the whole graph on standard output. What came before that is passed on."""
    with os.fdopen(os.dup(_STDOUT), "wb") as stdout, tempfile.TemporaryFile() as caught:
        os.dup2(caught.fileno(), _STDOUT)
        try:
            yield
        finally:
            os.dup2(stdout.fileno(), _STDOUT)
            caught.seek(0)
            stdout.write(caught.read().partition(_DUMP)[0])


class _InPlainSteps(nn.Module):
    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, *inputs: torch.Tensor) -> Any:
        with _PlainSteps():
            return self.module(*inputs)


def _unflatten(input: torch.Tensor, dim: int, sizes: Sequence[int]) -> torch.Tensor:
    dim %= input.dim()
    return input.reshape(*input.shape[:dim], *sizes, *input.shape[dim + 1 :])


def _rms_norm(
    input: torch.Tensor, normalized_shape: Sequence[int], weight: torch.Tensor | None = None, eps: float | None = None
) -> torch.Tensor:
    squares = (input * input).mean(list(range(-len(normalized_shape), 0)), keepdim=True)
    units = input / (squares + (torch.finfo(input.dtype).eps if eps is None else eps)).sqrt()
    return units if weight is None else units * weight


def _bilinear(a: torch.Tensor, b: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
    return nn.functional.linear((a.unsqueeze(-1) * b.unsqueeze(-2)).flatten(-2), weight.flatten(1), bias)


# The exporter lacks these steps, or fixes the size of the batch in them.
_PLAIN_STEPS: dict[Any, Callable[..., torch.Tensor]] = {
    torch.Tensor.unflatten: _unflatten,
    torch.unflatten: _unflatten,
    nn.functional.rms_norm: _rms_norm,
    torch.rms_norm: _rms_norm,
    nn.functional.bilinear: _bilinear,
    torch.Tensor.mT.__get__: lambda tensor: tensor.transpose(-2, -1),  # type: ignore[attr-defined]
}


class _PlainSteps(TorchFunctionMode):
    """Any such mode also keeps attention from its fused form, which the exporter lacks too."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        return _PLAIN_STEPS.get(func, func)(*args, **(kwargs or {}))
