"""An X3D on a short clip of the hitter: the frame of contact, the backhand and the round-the-head."""

import torch
from torch import nn

from shotbook.models.clips import x3d_trunk
from shotbook.models.layers import Calibrated, from_rgb

CLASSES = {"backhand": 2, "round_head": 2}


class Network(Calibrated):
    def __init__(self, width: float = 1.0, depth: float = 0.5) -> None:
        """X3D-S has a width of 2 and a depth of 2.2."""
        super().__init__(CLASSES)
        self.trunk, channels = x3d_trunk(input_channel=4, width_factor=width, depth_factor=depth)
        self.contact, self.head = nn.Linear(channels, 1), nn.Linear(channels, sum(CLASSES.values()))

    def forward(self, clips: torch.Tensor, sides: torch.Tensor) -> dict[str, torch.Tensor]:
        """(N, frames, H, W, 3) bytes. The hint of who hits is the crop itself, and a plane that gives the side."""
        rgb = from_rgb(clips.flatten(0, 1), clips.device.type).unflatten(0, clips.shape[:2]).transpose(1, 2)
        hint = (2 * sides - 1).view(-1, 1, 1, 1, 1).expand_as(rgb[:, :1])
        frames = self.trunk(torch.cat([rgb, hint], 1)).mean((3, 4)).transpose(1, 2)
        return self.logits(self.head(frames.mean(1))) | {"contact": self.contact(frames)[..., 0].float()}
