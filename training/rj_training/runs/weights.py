"""From torch's weights to the arrays that a bot holds."""

import numpy as np
import torch
from torch import nn

from rj_env.networks.layers import Layer
from rj_training.runs.progress import DivergedError

_BLOWN_UP = 1e4  # far beyond any trained weight, and small enough that the network's outputs stay finite


def finite_array(tensor: torch.Tensor) -> np.ndarray:
    """A copy of `tensor`, unless training has diverged."""
    array = tensor.detach().cpu().numpy().copy()
    if not (np.abs(array) < _BLOWN_UP).all():
        raise DivergedError("a weight turned NaN or blew up")
    return array


def dense_layers(*modules: nn.Module) -> list[Layer]:
    """The linear layers inside `modules`, in order."""
    linear = [part for module in modules for part in module.modules() if isinstance(part, nn.Linear)]
    return [(finite_array(layer.weight), finite_array(layer.bias)) for layer in linear]
