"""The hit network's trunk on a table tennis ball's track: each side's strokes and bounces, and which are serves."""

import torch
from torch import nn

from shotbook.models.hits import Dilated

FEATURES = 27
HIT, BOUNCE, SERVE = 0, 2, 4  # Side 1's output follows side 0's.
OUTPUTS = 5


class Network(nn.Module):
    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.trunk = Dilated(FEATURES, width)
        self.head = nn.Linear(width, OUTPUTS)
        nn.init.constant_(self.head.bias[:SERVE], -3.0)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        """(N, FEATURES, steps) to (N, OUTPUTS, steps) logits."""
        return self.head(self.trunk(features)).transpose(1, 2)
