"""Muon for hidden layers and AdamW for the rest, on one schedule."""

from typing import Any

import torch
from torch import nn

from shotbook.models.device import best_device

WARM_UP = 0.04
DECAY_FROM = 0.3
MIN_MUON_SIDE = 16
MOMENTUM = 0.95
NEWTON_SCHULZ = 3.4445, -4.7750, 2.0315
ADAMW_SIZE = 0.2  # The usual root mean square of its update, which Muon's is scaled to.


class Muon(torch.optim.Optimizer):
    """torch's own takes no kernels, and works in bf16, which is 20 times slower on a CPU that lacks it."""

    def __init__(self, parameters: list[nn.Parameter], weight_decay: float) -> None:
        super().__init__(parameters, {"lr": 0.0, "weight_decay": weight_decay})
        self.dtype = torch.bfloat16 if best_device().dtype == torch.bfloat16 else torch.float32

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for parameter in (each for each in group["params"] if each.grad is not None):
            if not (state := self.state[parameter]):
                state["average"] = torch.zeros_like(parameter)
            ahead = parameter.grad.lerp(state["average"].lerp_(parameter.grad, 1 - MOMENTUM), MOMENTUM)
            update = _orthogonal(ahead.flatten(1).to(self.dtype))
            rate = group["lr"] * ADAMW_SIZE * max(update.shape) ** 0.5
            parameter.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update.reshape(parameter.shape), alpha=rate)


def _orthogonal(matrix: torch.Tensor) -> torch.Tensor:
    """With all singular values near 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix, (first, third, fifth) = matrix / matrix.norm().clamp(min=1e-7), NEWTON_SCHULZ
    for _ in range(5):
        square = matrix @ matrix.T
        matrix = matrix.addmm(square.addmm(square, square, beta=third, alpha=fifth), matrix, beta=first)
    return matrix


class Optimiser:
    def __init__(self, network: nn.Module, learning_rate: float, weight_decay: float) -> None:
        self.learning_rate = learning_rate
        self.parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
        self.parts = [
            Muon([each for each in self.parameters if _is_hidden(each)], weight_decay),
            torch.optim.AdamW([each for each in self.parameters if not _is_hidden(each)], weight_decay=0, fused=True),
        ]

    def step(self, progress: float) -> None:
        """Apply and clear the gradients. Progress runs from 0 to 1."""
        if nn.utils.clip_grad_norm_(self.parameters, 10.0).isfinite():
            share = min(1.0, 0.02 + progress / WARM_UP, (1 - progress) / (1 - DECAY_FROM))
            for part in self.parts:
                part.param_groups[0]["lr"] = self.learning_rate * share
                part.step()
        for parameter in self.parameters:
            parameter.grad = None


def _is_hidden(parameter: nn.Parameter) -> bool:
    return parameter.ndim > 1 and min(len(parameter), parameter[0].numel()) >= MIN_MUON_SIDE
