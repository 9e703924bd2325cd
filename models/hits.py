"""The hit network: dilated convolutions over time, which see three seconds each way."""

import torch
from torch import nn

FEATURES = 95
OUTPUTS = ("far_hit", "near_hit", "in_play")
DILATIONS = (1, 2, 4, 8, 16, 32, 16, 4, 2, 1)


class Network(nn.Module):
    def __init__(self, width: int = 96) -> None:
        super().__init__()
        # Time is the width of a picture one pixel high, as torch's fast kernels are the 2-D ones.
        self.stem = nn.Conv2d(FEATURES, width, (1, 5), padding=(0, 2))
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(width, width, (1, 3), padding=(0, dilation), dilation=(1, dilation), bias=False),
                nn.BatchNorm2d(width),
                nn.ReLU(inplace=True),
                nn.Dropout2d(0.1),
                nn.Conv2d(width, width, 1),
            )
            for dilation in DILATIONS
        )
        self.head = nn.Conv2d(width, len(OUTPUTS), 1)
        assert self.head.bias is not None
        nn.init.constant_(self.head.bias[:2], -3.0)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        """(N, FEATURES, steps) to (N, OUTPUTS, steps) logits."""
        hidden = self.stem(features[:, :, None])
        for block in self.blocks:
            hidden = hidden + block(hidden)
        return self.head(hidden)[:, :, 0]
