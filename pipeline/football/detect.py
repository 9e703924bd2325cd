"""The people and the ball in one picture."""

import cv2
import numpy as np
import torch

from shotbook.models.device import Device
from shotbook.models.footballers import SIZE_STEP, detections
from shotbook.models.layers import from_rgb
from shotbook.models.weights import Weights
from shotbook.pipeline.pictures import PADDING

MIN_SCORE = 0.15


class Detector:
    def __init__(self, weights: Weights, device: Device) -> None:
        self.device, self.network = device, device.for_every_frame(weights.load()).to(device.dtype)

    @torch.inference_mode()
    def __call__(self, rgb: np.ndarray, top_px: int = 0) -> list[np.ndarray]:
        """The rows of `detections` for people and for balls, from `top_px` down."""
        below, beside = (-side % SIZE_STEP for side in rgb[top_px:].shape[:2])
        padded = cv2.copyMakeBorder(rgb[top_px:], 0, below, 0, beside, cv2.BORDER_CONSTANT, value=PADDING)
        output = self.network(from_rgb(padded[None], self.device.name).to(self.device.dtype))[0]
        found = [detections(output, kind, MIN_SCORE).cpu().numpy() for kind in range(2)]
        for rows in found:
            rows[:, [1, 3]] += top_px
        return found
