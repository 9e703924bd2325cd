"""Pieces that several networks share."""

import numpy as np
import torch
from torch import nn

BACKBONE = "resnet18.a1_in1k"


def conv(channels_in: int, channels_out: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(channels_in, channels_out, kernel, stride, (kernel - 1) // 2, bias=False),
        nn.BatchNorm2d(channels_out),
        nn.ReLU(inplace=True),
    )


def doubled(features: torch.Tensor) -> torch.Tensor:
    return nn.functional.interpolate(features, scale_factor=2.0)


def from_rgb(pictures: np.ndarray | torch.Tensor, device: str = "cpu") -> torch.Tensor:
    """(N, H, W, 3) bytes as the input of an ImageNet backbone."""
    return torch.as_tensor(pictures).to(device).permute(0, 3, 1, 2).float().sub_(114).div_(58)


def peaks(heatmaps: torch.Tensor, cells: torch.Tensor) -> torch.Tensor:
    """Refine (N, K) flat cell indices of (N, H, W) heatmaps to x, y: the centre of mass of each 3x3 patch."""
    width = heatmaps.shape[-1]
    padded = nn.functional.pad(heatmaps, (1, 1, 1, 1)).flatten(1)
    x, y = cells % width, cells // width
    steps = torch.arange(3, device=cells.device)
    dx, dy = steps.repeat(3), steps.repeat_interleave(3)
    patches = padded.gather(1, ((y[..., None] + dy) * (width + 2) + x[..., None] + dx).flatten(1))
    mass = patches.view(*cells.shape, 9).square() + 1e-12
    mass = mass / mass.sum(-1, keepdim=True)
    return torch.stack([x + (mass * dx).sum(-1) - 1, y + (mass * dy).sum(-1) - 1], -1)


class Calibrated(nn.Module):
    """A network that answers with classes. Training ends by setting a temperature for each question."""

    temperatures: torch.Tensor

    def __init__(self, classes: dict[str, int]) -> None:
        super().__init__()
        self.classes = classes
        self.register_buffer("temperatures", torch.ones(len(classes)))

    def logits(self, joined: torch.Tensor) -> dict[str, torch.Tensor]:
        parts = joined.float().split(list(self.classes.values()), -1)
        return {
            name: part if self.training else part / temperature
            for name, part, temperature in zip(self.classes, parts, self.temperatures)
        }
