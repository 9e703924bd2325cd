"""The hit network: dilated convolutions over time, which see three seconds each way."""

import torch
from torch import nn

FEATURES = 95
OUTPUTS = FAR_HIT, NEAR_HIT, TOUCHDOWN, IN_PLAY, SERVE, FAR_LEFT_HANDED, NEAR_LEFT_HANDED = range(7)
DILATIONS = (1, 2, 4, 8, 16, 32, 16, 4, 2, 1)


class Dilated(nn.Module):
    def __init__(self, channels: int, width: int, dilations: tuple[int, ...] = DILATIONS) -> None:
        super().__init__()
        # Time is the width of a picture one pixel high, as torch's fast kernels are the 2-D ones.
        self.stem = nn.Conv2d(channels, width, (1, 5), padding=(0, 2))
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(width, width, (1, 3), padding=(0, dilation), dilation=(1, dilation), bias=False),
                nn.BatchNorm2d(width),
                nn.ReLU(inplace=True),
                nn.Dropout2d(0.1),
                nn.Conv2d(width, width, 1),
            )
            for dilation in dilations
        )

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        """(N, channels, steps) to (N, steps, width)."""
        hidden = self.stem(features[:, :, None].contiguous(memory_format=torch.channels_last))
        for block in self.blocks:
            hidden = hidden + block(hidden)
        return hidden[:, :, 0].transpose(1, 2)


class Marker(nn.Module):
    """Its first `events` outputs mark moments, and so start out rare."""

    def __init__(self, channels: int, width: int, outputs: int, events: int) -> None:
        super().__init__()
        self.trunk = Dilated(channels, width)
        self.head = nn.Linear(width, outputs)
        nn.init.constant_(self.head.bias[:events], -3.0)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        """(N, channels, steps) to (N, outputs, steps) logits."""
        return self.head(self.trunk(features)).transpose(1, 2)


class Network(Marker):
    def __init__(self, width: int = 96) -> None:
        super().__init__(FEATURES, width, len(OUTPUTS), IN_PLAY)
