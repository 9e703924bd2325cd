"""The multi-task network for a judged performance: its mark, its classes, and what a commentator would remark on."""

import torch
from torch import nn

from shotbook import ShotbookError
from shotbook.models.clips import POSE, ClipClassifier

CLASSES = {"position": 4, "armstand": 2, "direction": 4, "half_somersaults": 10, "half_twists": 10}
REMARKS = 8
FRAMES = 24
PARTS = 3  # Of the clip, each averaged by itself: for a dive the take-off, the flight and the entry.
FRAME_PX = (128, 96)
DEFAULT = "plain"


class MultiTask(ClipClassifier):
    def __init__(self, backbone: str, width: int, frame_px: tuple[int, int]) -> None:
        if POSE in backbone.split("+"):
            raise ShotbookError(f"backbone {backbone}: this model has no poses to read")
        super().__init__(CLASSES, backbone, width, frame_px)
        width *= len(self.lookers)
        self.head = nn.Sequential(nn.ReLU(), nn.Dropout(0.2), nn.Linear(PARTS * width, sum(CLASSES.values()) + 1))
        self.narrator, self.remarker = nn.GRU(width, 32, batch_first=True), nn.Linear(32, REMARKS)

    def forward(self, frames: torch.Tensor | None, tracks: torch.Tensor | None = None) -> dict[str, torch.Tensor]:
        """Each class's logits; `mark`, in standard deviations; and the logits of `remarks`."""
        steps = torch.cat(self.sequences(frames, None), 2).float()
        with torch.autocast(steps.device.type, enabled=False):
            joined = self.head(steps.unflatten(1, (PARTS, -1)).mean(2).flatten(1))
            remarks = self.remarker(self.narrator(steps)[0].mean(1))
        return self.logits(joined[:, :-1]) | {"mark": joined[:, -1], "remarks": remarks}


class Network(MultiTask):
    """For any judged sport, on a whole clip."""

    scale: torch.Tensor  # The training scores' mean and standard deviation.

    def __init__(self, backbone: str = DEFAULT, width: int = 64) -> None:
        super().__init__(backbone, width, FRAME_PX)
        self.register_buffer("scale", torch.tensor([0.0, 1.0]))
