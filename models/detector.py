"""The detector of people and rackets: an Ultralytics YOLO on the first three stages of a ResNet-18.

The backbone starts from ImageNet weights, which is what lets it learn from a few thousand pictures.
"""

from types import SimpleNamespace
from typing import Any, cast

import torch
from torch import nn
from torchvision.ops import batched_nms

from shotbook.models.yolo import DetectionModel

PERSON, RACKET = 0, 1
SIZE_STEP = 32
ARCHITECTURE = {
    "nc": 2,
    "backbone": [
        [-1, 1, "TorchVision", [256, "resnet18", None, True, 3, True]],
        [0, 1, "Index", [128, 6]],  # stride 8
        [0, 1, "Index", [256, 7]],  # stride 16
        [-1, 1, "Conv", [96, 1, 1]],
        [-1, 1, "Conv", [96, 3, 2]],
        [-1, 1, "SPPF", [96, 5]],  # stride 32
    ],
    "head": [
        [-1, 1, "nn.Upsample", [None, 2, "nearest"]],
        [[-1, 3], 1, "Concat", [1]],
        [-1, 1, "Conv", [64, 3, 1]],
        [-1, 1, "nn.Upsample", [None, 2, "nearest"]],
        [[-1, 1], 1, "Concat", [1]],
        [-1, 1, "Conv", [48, 1, 1]],
        [[11, 8, 5], 1, "Detect", ["nc"]],
    ],
}


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.yolo = cast(Any, DetectionModel(ARCHITECTURE, verbose=False))
        self.yolo.args = SimpleNamespace(box=7.5, cls=1.0, dfl=1.5)  # The weights of the loss's terms.
        for module in self.backbone.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.eps = 1e-5  # Ultralytics changes it from what the backbone was trained with.

    @property
    def backbone(self) -> nn.Sequential:
        return self.yolo.model[0].m

    def forward(self, pictures: torch.Tensor) -> dict[str, torch.Tensor]:
        """The head's raw output, in full precision."""
        output = self.yolo(pictures)
        raw = output if self.training else output[1]
        return raw | {"boxes": raw["boxes"].float(), "scores": raw["scores"].float()}

    def detections(self, raw: dict[str, torch.Tensor], min_score: float) -> list[torch.Tensor]:
        """For each picture, rows of left, top, right, bottom, score and class. Call it outside autocast."""
        head = self.yolo.model[-1]
        head.shape = None  # Or it reuses the anchors that it made in half precision.
        decoded = head._inference(raw | {"feats": [level.float() for level in raw["feats"]]})
        found = []
        for rows in decoded.transpose(1, 2):
            scores, classes = rows[:, 4:].max(1)
            rows, classes, scores = (values[scores > min_score] for values in (rows, classes, scores))
            boxes = torch.cat([rows[:, :2] - rows[:, 2:4] / 2, rows[:, :2] + rows[:, 2:4] / 2], 1)
            kept = batched_nms(boxes, scores, classes, 0.5)
            found.append(torch.column_stack([boxes, scores, classes])[kept])
        return found
