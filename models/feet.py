"""An EfficientNet that corrects a player's position, from a crop of the player."""

from typing import Any

import timm
import torch
from torch import nn

from shotbook.models.layers import conv, doubled, from_rgb

BACKBONE = "efficientnet_b0.ra_in1k"
STRIDE = 4
GUESS_SPREAD_PX = 7.0


class Network(nn.Module):
    def __init__(self, backbone: str = BACKBONE) -> None:
        super().__init__()
        self.backbone_name = backbone
        self.backbone = self.make_backbone(pretrained=False)
        fine, middle, coarse = self.backbone.feature_info.channels()
        self.coarse = conv(coarse, 32)
        self.merges = nn.ModuleList([conv(32 + middle, 32), conv(32 + fine, 32)])
        self.head = nn.Conv2d(32, 1, 1)
        nn.init.zeros_(self.head.weight)  # It starts by correcting nothing.

    def make_backbone(self, *, pretrained: bool) -> Any:
        backbone: Any = timm.create_model(self.backbone_name, pretrained, features_only=True, out_indices=(1, 2, 3))
        del backbone.blocks[5:]  # timm keeps and runs the unused stages, which hold most of the weights.
        return backbone

    def forward(self, crops: torch.Tensor, guesses_px: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """(N, H, W, 3) bytes and (N, 2) guesses. The log chance of each cell, and the cells' x and y."""
        fine, middle, coarse = self.backbone(from_rgb(crops, crops.device.type))
        features = self.coarse(coarse)
        for merge, skip in zip(self.merges, (middle, fine)):
            features = merge(torch.cat([doubled(features), skip], 1))
        logits = self.head(features)[:, 0].float()
        cells = torch.cartesian_prod(*(torch.arange(side, device=crops.device) for side in logits.shape[1:]))
        cells_px = (cells.flip(1) + 0.5) * STRIDE - 0.5
        near_guess = -2.5 * torch.log1p((cells_px - guesses_px[:, None]).square().sum(-1) / (3 * GUESS_SPREAD_PX**2))
        return (logits.flatten(1) + near_guess).log_softmax(1), cells_px
