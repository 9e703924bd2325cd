"""The table network: which pixels are a table's top, hidden or not, and how far each is across and along it."""

from typing import Any

import timm
import torch
from torch import nn

from shotbook.models.layers import BACKBONE, conv, doubled

STRIDE = 4
SIZE_STEP = 32


class Network(nn.Module):
    def __init__(self, backbone: str = BACKBONE, width: int = 96) -> None:
        super().__init__()
        self.backbone_name = backbone
        self.backbone = self.make_backbone(pretrained=False)
        fine, middle = self.backbone.feature_info.channels()
        self.down = nn.ModuleList(
            [
                nn.Sequential(conv(middle, width, 3, 2), conv(width, width)),
                nn.Sequential(conv(width, width, 3, 2), conv(width, width), conv(width, width)),
            ]
        )
        self.laterals = nn.ModuleList([nn.Identity(), conv(middle, 64, 1), conv(fine, 32, 1)])
        self.up = nn.ModuleList([conv(width, 64), conv(64, 32), conv(32, 24)])
        self.head = nn.Conv2d(24, 3, 1)

    def make_backbone(self, *, pretrained: bool) -> Any:
        return timm.create_model(self.backbone_name, pretrained, features_only=True, out_indices=(1, 2))

    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        """(N, 3, H / STRIDE, W / STRIDE): the top's logit, then across and along it, from 0 at its middle to 1."""
        skips = list(self.backbone(pictures))
        for level in self.down:
            skips.append(level(skips[-1]))
        features = skips.pop()
        for lateral, merge in zip(self.laterals, self.up):
            features = merge(doubled(features) + lateral(skips.pop()))
        return self.head(features).float()
