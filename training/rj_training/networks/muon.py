"""Muon for a network's inner matrices, and Adam for the rest.

Muon steps along the momentum with all its singular values made about equal. torch's own does that in bfloat16, which
many processors lack.
"""

from typing import Any

import torch
from torch import nn

RATE = 5  # Muon's learning rate, in Adam's
_NEWTON_SCHULZ_STEPS = 4
# The momentum of a unit that has stopped firing fades away. Below this its fourth power is a denormal number, and those
# make a product of matrices tens of times slower on Intel's processors.
_NEGLIGIBLE = 1e-9
_LEAST_SIDE = 16  # a narrower matrix is an input or an output
_LAYERS = (nn.Linear, nn.Conv1d, nn.Conv2d, nn.Conv3d, nn.MultiheadAttention)


class Muon(torch.optim.Adam):
    """`options` are Adam's. Both groups of parameters take the same `lr`."""

    def __init__(self, module: nn.Module, momentum: float = 0.95, **options: Any) -> None:
        layers = [layer for layer in module.modules() if isinstance(layer, _LAYERS)]
        matrices = {weight for layer in layers for weight in layer.parameters(recurse=False) if _is_inner(weight)}
        groups = [[each for each in module.parameters() if (each in matrices) == inner] for inner in (False, True)]
        super().__init__([{"params": group} for group in groups], **options)
        self._momentum = momentum

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        group = self.param_groups[1]
        alike: dict[torch.Size, list[tuple[torch.Tensor, torch.Tensor]]] = {}  # these are orthogonalised in one call
        for weight in group["params"]:
            if weight.grad is not None:
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                direction = weight.grad.lerp(momentum.lerp_(weight.grad, 1 - self._momentum), self._momentum).flatten(1)
                wide = direction.T if _is_tall(weight) else direction
                alike.setdefault(wide.shape, []).append((weight, wide))
                weight.grad = None  # so Adam passes over it
        for pairs in alike.values():
            weights, directions = zip(*pairs, strict=True)
            for weight, step in zip(weights, orthogonalised(torch.stack(directions)), strict=True):
                gain = (step.shape[1] / step.shape[0]) ** 0.5 if _is_tall(weight) else 1
                weight.sub_((step.T if _is_tall(weight) else step).reshape_as(weight), alpha=RATE * group["lr"] * gain)
        super().step()

    def __setstate__(self, state: dict[str, Any]) -> None:
        torch.optim.Optimizer.__setstate__(self, state)  # Adam's would look for its own state in every parameter


def orthogonalised(matrices: torch.Tensor) -> torch.Tensor:
    """Wide matrices [k, rows, columns], with all but their smallest singular values brought near to 1."""
    matrices = nn.functional.hardshrink(matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12), _NEGLIGIBLE)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), matrices, beta=3.4445)
    return matrices


def _is_inner(weight: torch.Tensor) -> bool:
    return weight.dim() > 1 and min(weight.flatten(1).shape) >= _LEAST_SIDE


def _is_tall(weight: torch.Tensor) -> bool:
    return len(weight) ** 2 > weight.numel()
