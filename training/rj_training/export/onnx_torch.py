"""Other people's torch networks as ONNX: a module from the observation to 48 scores, or the one inside an SB3 model."""

import contextlib
import io
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx
import torch
from torch import nn

from rj_env.bots.bot import Bot, Scores
from rj_env.bots.foreign import ModelPolicy
from rj_env.errors import InputError
from rj_env.game import arrays, observation
from rj_env.game.rules import ACTIONS, Bytes
from rj_training.export.onnx_graph import OPSET, Tensor
from rj_training.export.onnx_rules import Board

_CONTRACT = f"The module must take observations [n, {observation.SIZE}] to one tensor of scores [n, {ACTIONS}]"


class ModuleBot(Bot):
    """Plays the legal move that `module` scores highest in evaluation mode."""

    def __init__(self, module: nn.Module) -> None:
        self.name = type(module).__name__
        self._network = _InFloat32(module)

    def scores(self, positions: Bytes) -> Scores:
        with _evaluating(self._network), torch.no_grad():
            try:
                scores = self._network(torch.from_numpy(arrays.observe(positions)))
            except (RuntimeError, TypeError, IndexError, ValueError) as error:
                raise InputError(f"{_CONTRACT}, but {self.name} fails: {error}") from error
        if scores.shape != (len(positions), ACTIONS):
            raise InputError(f"{_CONTRACT}, but for n = {len(positions)}, {self.name} gives {list(scores.shape)}.")
        return np.where(arrays.masks(positions), scores.numpy(), -np.inf)

    def traced_scores(self, board: Board) -> Tensor:
        """The module's outputs inside the graph, before masking."""
        examples, file = arrays.openings(3), io.BytesIO()
        self.scores(examples)  # its errors are clearer than the exporter's
        with _evaluating(self._network), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they say that a trace may be wrong, which the export then tests
            try:
                torch.onnx.export(
                    self._network,
                    (torch.from_numpy(arrays.observe(examples)),),
                    file,  # type: ignore[arg-type]
                    input_names=["observation"],
                    dynamic_axes={"observation": {0: "batch"}},
                    opset_version=OPSET,
                    dynamo=False,  # the other exporter needs the package onnxscript
                )
            except RuntimeError as error:
                reason = str(error).partition("\n")[0]
                raise InputError(f"torch cannot write {self.name} as ONNX, so replace that step: {reason}") from error
        return board.graph.include(onnx.load_from_string(file.getvalue()).graph, board.observations())


def sb3_network(player: ModelPolicy) -> nn.Module:
    """The part of an SB3 model that leads from the raw observation to its logits or Q-values."""
    policy = getattr(player.model, "policy", None)
    parts: list[nn.Module] = [_Normalise(player.normaliser)] if player.normaliser else []
    if policy is not None and hasattr(policy, "q_net"):
        return nn.Sequential(*parts, policy.q_net)
    if policy is not None and hasattr(policy, "mlp_extractor") and not hasattr(policy, "lstm_actor"):
        return nn.Sequential(*parts, _Actor(policy))
    raise InputError(
        f"Cannot find the network that scores moves in this {player.__name__}. "
        f"Pass export_onnx a torch module from the observation to {ACTIONS} scores."
    )


class _InFloat32(nn.Module):
    """A module behind float32 tensors on the CPU, whatever its own type and device."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        like = next((weight for weight in self.parameters() if weight.is_floating_point()), observations)
        scores = self.module(observations.to(like.device, like.dtype))
        if not isinstance(scores, torch.Tensor):
            raise TypeError(f"it returns a {type(scores).__name__}.")
        return scores.to("cpu", torch.float32)


class _Actor(nn.Module):
    def __init__(self, policy: Any) -> None:
        super().__init__()
        self.policy = policy

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        features = self.policy.pi_features_extractor(observations)
        return self.policy.action_net(self.policy.mlp_extractor.forward_actor(features))


class _Normalise(nn.Module):
    def __init__(self, normaliser: Any) -> None:
        super().__init__()
        self.mean = torch.tensor(normaliser.obs_rms.mean)
        self.deviation = torch.tensor(np.sqrt(normaliser.obs_rms.var + normaliser.epsilon))
        self.limit = float(normaliser.clip_obs)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        mean, deviation = self.mean.to(observations), self.deviation.to(observations)
        return ((observations - mean) / deviation).clamp(-self.limit, self.limit)


@contextlib.contextmanager
def _evaluating(module: nn.Module) -> Iterator[None]:
    """Evaluation mode for a while. Each part then gets its own mode back, since some may have been frozen."""
    modes = [(part, part.training) for part in module.modules()]
    module.eval()
    try:
        yield
    finally:
        for part, training in modes:
            part.training = training
