"""Muon for hidden layers and AdamW for the rest, on one schedule."""

import torch
from torch import nn

WARM_UP = 0.04
DECAY_FROM = 0.3
MIN_MUON_SIDE = 16


class Optimiser:
    def __init__(self, network: nn.Module, learning_rate: float, weight_decay: float) -> None:
        self.learning_rate = learning_rate
        self.parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
        # torch's Muon takes matrices alone, so it is given each kernel as a matrix that shares its memory.
        self.matrices = {
            parameter: _as_matrix(parameter.detach())
            for parameter in self.parameters
            if parameter.ndim > 1 and min(len(parameter), parameter[0].numel()) >= MIN_MUON_SIDE
        }
        others = [parameter for parameter in self.parameters if parameter not in self.matrices]
        self.parts = [
            torch.optim.Muon(list(self.matrices.values()), weight_decay=weight_decay, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, weight_decay=0, fused=True),
        ]

    def step(self, progress: float) -> None:
        """Apply and clear the gradients. Progress runs from 0 to 1."""
        if nn.utils.clip_grad_norm_(self.parameters, 10.0).isfinite():
            for parameter, matrix in self.matrices.items():
                matrix.grad = None if parameter.grad is None else _as_matrix(parameter.grad)
            share = min(1.0, 0.02 + progress / WARM_UP, (1 - progress) / (1 - DECAY_FROM))
            for part in self.parts:
                part.param_groups[0]["lr"] = self.learning_rate * share
                part.step()
        for parameter in self.parameters:
            parameter.grad = None


def _as_matrix(tensor: torch.Tensor) -> torch.Tensor:
    """A view, never a copy: 2-D kernels are stored channels-last."""
    return (tensor.permute(0, 2, 3, 1) if tensor.ndim == 4 else tensor).view(len(tensor), -1)
