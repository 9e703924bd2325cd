"""The clip classifier on one picture of one person: whether they are playing a stroke, and which."""

import torch
from torch import nn

from shotbook.models.clips import ClipClassifier
from shotbook.models.layers import Calibrated
from shotbook.models.skeleton import COCO_POINTS

CLASSES = {"playing": 2, "type": 7}
FEATURES = 2 * COCO_POINTS + 28
FRAME_PX = (126, 154)
DEFAULT = "pose+vit_small_patch14_dinov2.lvd142m"
KEYPOINTS = "keypoints"


class Keypoints(Calibrated):
    """The baseline: 34 coordinates and one hidden layer of 64."""

    def __init__(self) -> None:
        super().__init__(CLASSES)
        self.layers = nn.Sequential(nn.Linear(2 * COCO_POINTS, 64), nn.ReLU(), nn.Linear(64, sum(CLASSES.values())))

    def load_pretrained(self, kinetics: str) -> None:
        """It has no pretrained weights."""

    def opinions(self, frames: torch.Tensor | None, tracks: torch.Tensor) -> list[dict[str, torch.Tensor]]:
        return [self(frames, tracks)]

    def forward(self, frames: torch.Tensor | None, tracks: torch.Tensor) -> dict[str, torch.Tensor]:
        return self.logits(self.layers(tracks[:, : 2 * COCO_POINTS, 0]))


def Network(backbone: str = DEFAULT, width: int = 64) -> Calibrated:
    return Keypoints() if backbone == KEYPOINTS else ClipClassifier(CLASSES, backbone, width, FRAME_PX, FEATURES)
