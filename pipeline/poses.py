"""Each boxed person's points."""

from collections.abc import Sequence

import numpy as np
import torch

from shotbook.models import pose
from shotbook.models.device import Device
from shotbook.models.layers import from_rgb
from shotbook.models.weights import Weights
from shotbook.pipeline.pictures import warp


class PoseEstimator:
    def __init__(self, weights: Weights, device: Device) -> None:
        self.device = device
        self.network = device.for_every_frame(weights.load())

    @torch.inference_mode()
    def __call__(self, people: Sequence[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
        """For each picture and box, 21 rows of x, y and confidence."""
        to_crops = np.array([pose.crop_transform(box_px) for _, box_px in people])
        crops = np.stack([warp(rgb, to_crop, pose.CROP_PX) for (rgb, _), to_crop in zip(people, to_crops)])
        with self.device.autocast():
            logits = self.network(from_rgb(crops, self.device.name))
        points = pose.keypoints(logits).cpu().numpy()
        points[..., :2] = (points[..., :2] - to_crops[:, None, :, 2]) / to_crops[:, :1, :1]
        return points
