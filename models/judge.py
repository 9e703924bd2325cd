"""The multi-task network on a dive, with a second opinion on the mark from the size of the splash."""

import torch
from torch import nn

from shotbook.models.routine import CLASSES, DEFAULT, MultiTask

FRAME_PX = (64, 96)
SPLASH_STEPS, SPLASH_FEATURES = 14, 9
QUANTILES = (0.1, 0.5, 0.9)
SPLASH_SHARE = 0.5  # Of the mark.
VIEWS, VIEW_FEATURES = 24, 4 * 8 * 6 * 3


class Network(MultiTask):
    # By the five classes of a dive: how often it was seen in training, and its difficulty there.
    counts: torch.Tensor
    difficulties: torch.Tensor
    # What the training footage looks like, and how far from all of that a dive may look.
    views: torch.Tensor
    view_reach: torch.Tensor

    def __init__(self, backbone: str = DEFAULT, width: int = 64) -> None:
        super().__init__(backbone, width, FRAME_PX)
        # It is too small to learn its examples by heart, so its quantiles hold on new dives.
        self.splash = nn.Sequential(
            nn.Flatten(), nn.Dropout(0.3), nn.Linear(SPLASH_STEPS * SPLASH_FEATURES, 6), nn.Tanh(), nn.Linear(6, 3)
        )
        self.register_buffer("counts", torch.zeros(*CLASSES.values()))
        self.register_buffer("difficulties", torch.zeros(*CLASSES.values()))
        self.register_buffer("views", torch.zeros(VIEWS, VIEW_FEATURES))
        self.register_buffer("view_reach", torch.zeros(1))

    def forward(self, frames: torch.Tensor | None, tracks: torch.Tensor | None = None) -> dict[str, torch.Tensor]:
        """And `quantiles` of the mark."""
        with torch.autocast(self.counts.device.type, enabled=False):
            below, middle, above = self.splash(tracks).unbind(1)
        spread = nn.functional.softplus
        return super().forward(frames) | {
            "quantiles": torch.stack([middle - spread(below), middle, middle + spread(above)], 1)
        }
