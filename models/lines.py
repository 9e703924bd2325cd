"""A small network that calls a rally's ending from strips along the net and the four lines, in its last frames."""

import torch
from torch import nn

from shotbook.models.layers import Calibrated, conv
from shotbook.models.strokes import CLASSES

STRIPS = 5
MOMENTS = 4


class Network(Calibrated):
    def __init__(self, width: int = 16) -> None:
        super().__init__({"ending": CLASSES["ending"]})
        self.trunk = nn.Sequential(
            conv(MOMENTS + 1, width, 5, 2), conv(width, 2 * width, 3, 2), conv(2 * width, 2 * width, 3, 2)
        )
        self.rows = nn.AdaptiveMaxPool2d((4, 1))  # Where along a line does not matter, but which side of it does.
        self.head = nn.Linear(STRIPS * 8 * width, CLASSES["ending"])

    def forward(self, strips: torch.Tensor) -> dict[str, torch.Tensor]:
        """(N, STRIPS, MOMENTS, H, W, 3) bytes."""
        grey = strips[..., :2].amin(-1).flatten(0, 1) / 64
        still = grey.median(1, keepdim=True).values
        features = self.rows(self.trunk(torch.cat([grey - still, still - 2], 1)))
        return self.logits(self.head(features.reshape(len(strips), -1)))
