"""Marks a dive's take-off and entry, from thumbnails and the camera's tilt."""

import torch
from torch import nn

from shotbook.models.hits import Marker
from shotbook.models.layers import conv, from_rgb

THUMBNAIL_PX = (64, 48)
RATE_HZ = 30
LOOKS = 24
TAKE_OFF, ENTRY = range(2)


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.looker = nn.Sequential(
            conv(3, 16, stride=2), conv(16, 24, stride=2), conv(24, 32, stride=2), conv(32, 32, stride=2)
        )
        self.squeeze = nn.Linear(32 * 4 * 3, LOOKS)
        self.marker = Marker(LOOKS + 2, 48, 2, 2)

    def look(self, thumbnails: torch.Tensor) -> torch.Tensor:
        """(N, H, W, 3) bytes to (N, LOOKS)."""
        return self.squeeze(self.looker(from_rgb(thumbnails, thumbnails.device.type)).flatten(1)).float()

    def forward(self, looks: torch.Tensor, drifts: torch.Tensor) -> torch.Tensor:
        """(N, steps, LOOKS) and the picture's (N, steps, 2) speed in heights a second, to (N, 2, steps) logits."""
        return self.marker(torch.cat([looks, drifts.clamp(-4, 4)], 2).transpose(1, 2)).float()
