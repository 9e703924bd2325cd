"""Layers in 8-bit integers, which are up to twice as fast as fp32 on an x86 processor with no bf16.

Each input's range is measured as it comes, so any weights work with no calibration.
"""

from typing import TypeGuard

import cv2
import torch
from torch import nn

WEIGHT_LEVELS = 63  # With more, AVX2's 16-bit sums of two products would overflow.
INPUT_LEVELS = 255


def suits(layer: nn.Module) -> TypeGuard[nn.Conv2d]:
    """The others gain less than the rounding of their input costs."""
    return type(layer) is nn.Conv2d and layer.groups == 1 and layer.in_channels >= 16 and min(layer.kernel_size) > 1


def round_kernels(weights: torch.Tensor) -> torch.Tensor:
    """So that each kernel keeps its sum. Neighbouring inputs are alike, so its errors then mostly cancel."""
    floors = (flat := weights.flatten(2)).floor()
    ranks = (floors - flat).argsort(dim=2, stable=True).argsort(dim=2)
    return (floors + (ranks < (flat - floors).sum(2, keepdim=True).round())).view(weights.shape)


def scales(weight: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Each output channel's step and zero point."""
    steps = weight.abs().flatten(1).amax(1).clamp(min=1e-12) / WEIGHT_LEVELS
    return steps, torch.zeros(len(weight), dtype=torch.long)


class Int8Conv(nn.Module):
    def __init__(self, layer: nn.Conv2d) -> None:
        super().__init__()
        weight, self.bias = layer.weight.detach(), layer.bias
        self.geometry = layer.stride, layer.padding, layer.dilation, layer.groups
        self.steps, self.zeros = scales(weight)
        rounded = round_kernels(weight / self.steps[:, None, None, None]).to(torch.int8).contiguous()
        self.packed = torch.ops.onednn.qconv_prepack(rounded, self.steps, 1.0, 0, *self.geometry)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        values = inputs.permute(0, 2, 3, 1).contiguous().numpy()
        low, high = min(0.0, float(values.min())), max(1e-12, float(values.max()))
        zero = round(-low / (step := (high - low) / INPUT_LEVELS))
        levels = cv2.convertScaleAbs(values.reshape(len(values), -1), alpha=1 / step, beta=zero)
        rounded = torch.from_numpy(levels).view(values.shape).permute(0, 3, 1, 2)
        kernels = self.packed, self.steps, self.zeros, self.bias
        return torch.ops.onednn.qconv_pointwise(
            rounded, step, zero, *kernels, *self.geometry, 1.0, 0, torch.float32, "none", [], ""
        )


class Int8Linear(nn.Module):
    """A transformer has a few very large tokens and channels, so each token has its own range."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        weight = layer.weight.detach()
        self.bias = torch.zeros(len(weight)) if layer.bias is None else layer.bias
        self.steps, self.zeros = scales(weight)
        rounded = (weight / self.steps[:, None]).round()
        self.sums = rounded.sum(1) * self.steps
        self.packed = torch.ops.onednn.qlinear_prepack(rounded.to(torch.int8), None)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        lows, highs = inputs.amin(-1, keepdim=True), inputs.amax(-1, keepdim=True)
        steps = (highs - lows).clamp(min=1e-12) / INPUT_LEVELS
        levels = ((inputs - lows) / steps).add_(0.5).to(torch.uint8)
        products = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, self.packed, self.steps, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self.bias, products, steps).addcmul_(lows, self.sums)
