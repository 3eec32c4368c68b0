"""From torch's weights to the arrays that a bot holds."""

import numpy as np
import torch
from torch import nn

from rj_env.networks.layers import Layer
from rj_training.networks.outputs import check_network, check_weights  # noqa: F401


def finite_array(tensor: torch.Tensor) -> np.ndarray:
    """A copy of `tensor`, unless training has diverged."""
    check_weights(tensor)
    return tensor.detach().cpu().numpy().copy()


def dense_layers(*modules: nn.Module) -> list[Layer]:
    """The linear layers inside `modules`, in order."""
    linear = [part for module in modules for part in module.modules() if isinstance(part, nn.Linear)]
    return [(finite_array(layer.weight), finite_array(layer.bias)) for layer in linear]
