"""Detect and track people. Which of them matter is each sport's business."""

import math
from collections.abc import Sequence
from types import SimpleNamespace

import numpy as np
import torch

from shotbook.models import detector
from shotbook.models.device import Device
from shotbook.models.layers import from_rgb
from shotbook.models.weights import Weights
from shotbook.models.yolo import Boxes, BYTETracker
from shotbook.pipeline.pictures import warp

MIN_SCORE = 0.1
TRACKER = SimpleNamespace(
    track_high_thresh=0.3, track_low_thresh=MIN_SCORE, new_track_thresh=0.35, track_buffer=8, match_thresh=0.92,
    fuse_score=False,
)  # fmt: skip


class PeopleDetector:
    def __init__(self, weights: Weights, device: Device) -> None:
        self.device = device
        network = weights.load()
        assert isinstance(network, detector.Network)
        self.network = device.for_every_frame(network)

    @torch.inference_mode()
    def __call__(self, pictures: Sequence[np.ndarray], region_px: np.ndarray, scale: float) -> list[np.ndarray]:
        """For each picture, rows of left, top, right, bottom, score and class, from a region seen at a scale."""
        width, height = (
            math.ceil(side * scale / detector.SIZE_STEP) * detector.SIZE_STEP for side in region_px[2:] - region_px[:2]
        )
        shift_px = np.array([width, height]) / 2 - scale * (region_px[:2] + region_px[2:]) / 2
        crops = np.stack([warp(rgb, np.c_[np.eye(2) * scale, shift_px], (width, height)) for rgb in pictures])
        with self.device.autocast():
            raw = self.network(from_rgb(crops, self.device.name))
        found = [rows.cpu().numpy() for rows in self.network.detections(raw, MIN_SCORE)]
        for rows in found:
            rows[:, :4] = (rows[:, :4] - np.tile(shift_px, 2)) / scale
        return found


def track_boxes(detections: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Join each picture's detections into tracks, each as rows of picture index, box and score."""
    tracker = BYTETracker(TRACKER)
    tracks: dict[int, list[np.ndarray]] = {}
    for index, rows in enumerate(detections):
        # The pictures are a fifth of a second apart, in which a player clears his own width. Wider boxes still overlap.
        padded = rows.copy()
        padded[:, :4] += (rows[:, 3] - rows[:, 1])[:, None] * np.array([-0.5, -0.2, 0.5, 0.2])
        for *_, track, _, _, row in tracker.update(Boxes(padded, (1, 1))):
            tracks.setdefault(int(track), []).append(np.r_[index, rows[int(row), :5]])
    return [np.array(rows) for rows in tracks.values()]
