"""The pose network: a timm backbone and a heatmap for each of the 21 points, on a crop of one person."""

from typing import Any

import numpy as np
import timm
import torch
from torch import nn

from shotbook.models.layers import BACKBONE, conv, doubled, peaks
from shotbook.models.skeleton import KEYPOINTS

CROP_PX = (96, 128)  # Width and height.
STRIDE = 4
MARGIN = 1.25


class Network(nn.Module):
    def __init__(self, backbone: str = BACKBONE) -> None:
        super().__init__()
        self.backbone_name = backbone
        self.backbone = self.make_backbone(pretrained=False)
        fine, middle, coarse = self.backbone.feature_info.channels()
        self.coarse = nn.Sequential(conv(coarse, 96, 1), conv(96, 96, 5), conv(96, 64))
        self.middle = nn.ModuleList([conv(middle, 64, 1), conv(64, 48)])
        self.fine = nn.ModuleList([conv(fine, 48, 1), conv(48, 48)])
        self.head = nn.Conv2d(48, len(KEYPOINTS), 1)

    def make_backbone(self, *, pretrained: bool) -> Any:
        return timm.create_model(self.backbone_name, pretrained, features_only=True, out_indices=(1, 2, 3))

    def forward(self, crops: torch.Tensor) -> torch.Tensor:
        """Logits of where each point is, over the cells of its map."""
        fine, middle, coarse = self.backbone(crops)
        features = self.coarse(coarse)
        for (lateral, merge), skip in ((self.middle, middle), (self.fine, fine)):
            features = merge(doubled(features) + lateral(skip))
        return self.head(features)


def crop_transform(box_px: np.ndarray) -> np.ndarray:
    """The 2x3 map from picture pixels to the crop of a left, top, right, bottom box."""
    scale = (np.array(CROP_PX) / np.maximum(box_px[2:4] - box_px[:2], 1)).min() / MARGIN
    return np.c_[np.eye(2) * scale, np.array(CROP_PX) / 2 - scale * (box_px[:2] + box_px[2:4]) / 2]


def keypoints(logits: torch.Tensor) -> torch.Tensor:
    """(N, 21, 3): x and y in crop pixels, and the chance that the point is within two cells of there."""
    count, points, height, width = logits.shape
    chances = logits.float().reshape(count * points, -1).softmax(1)
    cells = chances.argmax(1, keepdim=True)
    maps = chances.view(-1, height, width)
    near_x = (torch.arange(width, device=logits.device) - cells % width).abs() <= 2
    near_y = (torch.arange(height, device=logits.device) - cells // width).abs() <= 2
    confidence = (maps * near_y[:, :, None] * near_x[:, None]).sum((1, 2))
    places = (peaks(maps, cells)[:, 0] + 0.5) * STRIDE - 0.5
    return torch.column_stack([places, confidence]).view(count, points, 3)
