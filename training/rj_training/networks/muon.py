"""Muon for a network's inner matrices, and Adam for the rest.

Muon steps along the momentum with all its singular values made about equal. torch's own does that in bfloat16, which
many processors lack.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn
from torch.optim.adam import adam

from rj_env.compiled.optimisers import NEGLIGIBLE, NEWTON_SCHULZ, NEWTON_SCHULZ_STEPS
from rj_env.errors import InputError

RATE = 5  # Muon's learning rate, in Adam's
_LEAST_SIDE = 16  # a narrower matrix is an input or an output
_ADAM_OPTIONS = (
    "lr",
    "eps",
    "weight_decay",
    "decoupled_weight_decay",
    "amsgrad",
    "maximize",
    "foreach",
    "fused",
    "capturable",
)
_LAYERS = (nn.Linear, nn.Conv1d, nn.Conv2d, nn.Conv3d, nn.MultiheadAttention)


class Muon(torch.optim.Optimizer):
    """An optimiser: Muon for a network's inner matrices, and Adam for the rest.

    `options` are Adam's. The first group of parameters takes Adam's steps and the second Muon's, at the same `lr`.

    A group that is added takes Adam's, unless it has `"muon": True`. For Muon's steps, `weight_decay` is decoupled.
    """

    def __init__(self, module: nn.Module, momentum: float = 0.95, **options: Any) -> None:
        if not isinstance(module, nn.Module):
            raise InputError(
                "Muon takes the module itself and not its parameters, since it must tell its layers apart."
            )
        if not 0 <= momentum < 1:
            raise InputError(f"Muon's momentum must be at least 0 and below 1, not {momentum}.")
        layers = [layer for layer in module.modules() if isinstance(layer, _LAYERS)]
        matrices = {weight for layer in layers for weight in layer.parameters(recurse=False) if _is_inner(weight)}
        groups = [
            {"params": [each for each in module.parameters() if (each in matrices) == inner], "muon": inner}
            for inner in (False, True)
        ]
        adams = torch.optim.Adam(module.parameters(), **options).defaults  # checked, and with what is left out
        super().__init__(groups, adams | {"momentum": momentum, "muon": False})

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        with torch.no_grad():
            for group in self.param_groups:
                if weights := [weight for weight in group["params"] if weight.grad is not None]:
                    (self._muon_step if group["muon"] else self._adam_step)(weights, group)
        return loss

    def _muon_step(self, weights: list[Any], group: dict[str, Any]) -> None:
        rate, beta = RATE * float(group["lr"]), group["momentum"]
        alike: dict[torch.Size, list[tuple[torch.Tensor, torch.Tensor]]] = {}  # these are orthogonalised in one call
        for weight in weights:
            if not (state := self.state[weight]):
                state["momentum"] = torch.zeros_like(weight)
            if group["weight_decay"]:
                weight.mul_(1 - group["lr"] * group["weight_decay"])
            direction = weight.grad.lerp(state["momentum"].lerp_(weight.grad, 1 - beta), beta).flatten(1)
            wide = direction.T if _is_tall(weight) else direction
            alike.setdefault(wide.shape, []).append((weight, wide))
        for pairs in alike.values():
            matrices, directions = zip(*pairs, strict=True)
            for weight, step in zip(matrices, orthogonalised(torch.stack(directions)), strict=True):
                size = rate * step_size(weight)
                weight.sub_(
                    (step.T if _is_tall(weight) else step).reshape_as(weight),
                    alpha=-size if group["maximize"] else size,
                )

    def _adam_step(self, weights: list[Any], group: dict[str, Any]) -> None:
        names = ["exp_avg", "exp_avg_sq", "max_exp_avg_sq"]
        for weight in weights:
            if not (state := self.state[weight]):
                device = weight.device if group["fused"] or group["capturable"] else "cpu"
                state["step"] = torch.zeros((), dtype=torch.float32, device=device)
                state |= {name: torch.zeros_like(weight) for name in names[: 2 + group["amsgrad"]]}
        states = [self.state[weight] for weight in weights]
        tensors: Any = ([state[name] for state in states if name in state] for name in (*names, "step"))
        adam(
            weights,
            [weight.grad for weight in weights],
            *tensors,
            beta1=group["betas"][0],
            beta2=group["betas"][1],
            **{key: group[key] for key in _ADAM_OPTIONS},
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A saved group keeps this one's value for a key that it lacks."""
        for saved, own in zip(state["param_groups"], getattr(self, "param_groups", []), strict=False):
            saved.update(own | saved)
        super().__setstate__(state)


def orthogonalised(matrices: torch.Tensor) -> torch.Tensor:
    """Wide matrices [k, rows, columns], with all but their smallest singular values brought near to 1."""
    matrices = nn.functional.hardshrink(matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12), NEGLIGIBLE)
    first, third, fifth = NEWTON_SCHULZ
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=third, alpha=fifth), matrices, beta=first)
    return matrices


def step_size(weight: torch.Tensor) -> float:
    """A factor on Muon's step, so that a layer's outputs change as much if it has fewer inputs than outputs."""
    return (len(weight) / weight[0].numel()) ** 0.5 if _is_tall(weight) else 1


def _is_inner(weight: torch.Tensor) -> bool:
    return weight.dim() > 1 and min(weight.flatten(1).shape) >= _LEAST_SIDE


def _is_tall(weight: torch.Tensor) -> bool:
    return len(weight) ** 2 > weight.numel()
