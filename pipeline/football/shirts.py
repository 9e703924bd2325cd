"""What a person wears: the colours of the kit, and the number."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch

from shotbook.models.device import Device
from shotbook.models.numbers import BODY_PX, NUMBER_PX
from shotbook.models.weights import Weights
from shotbook.pipeline.crops import box_crop
from shotbook.pipeline.pictures import warp

BODY_MIDDLE, BODY_SIDE = 0.33, 0.56  # Of a person's height.
MIN_READ_PX = 55  # A shorter person's number is under nine pixels high.
MIN_LOCATED = 0.3
KIT_PATCH_PX = np.array([14, 24])
KIT_ROWS = slice(4, 11), slice(12, 16)
KIT_MIDDLE = np.exp(-0.5 * ((np.arange(KIT_PATCH_PX[0]) - 7) / 2) ** 2)


def cut(rgb: np.ndarray, centre_px: np.ndarray, extent_px: np.ndarray, side_px: int) -> np.ndarray:
    size_px = side_px, side_px
    return warp(rgb, box_crop(0, centre_px - 0.5, extent_px, size_px).to_crop, size_px)


def upper_body(box_px: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Its centre and extent."""
    height_px = box_px[3] - box_px[1]
    return np.array([box_px[[0, 2]].mean(), box_px[1] + BODY_MIDDLE * height_px]), np.full(2, BODY_SIDE * height_px)


def kit_of(rgb: np.ndarray, box_px: np.ndarray) -> np.ndarray:
    """The shirt's and the shorts' colours. What is like the ground beside them counts little, and so does shade."""
    size_px = box_px[2:] - box_px[:2]
    to_patch = np.c_[np.diag(scales := KIT_PATCH_PX / size_px / (1.4, 1)), -scales * (box_px[:2] - size_px * (0.2, 0))]
    patch = cv2.warpAffine(rgb, to_patch, KIT_PATCH_PX.tolist(), borderMode=cv2.BORDER_REPLICATE)
    lab = cv2.cvtColor(patch, cv2.COLOR_RGB2LAB) * np.array([0.4, 1, 1], "f4")
    unlike = np.linalg.norm(lab - np.median(lab[8:, [0, -1]], (0, 1)), axis=2).clip(3, 25) ** 2 * KIT_MIDDLE
    shirt, shorts = (np.einsum("yx,yxc->c", unlike[rows], lab[rows]) / unlike[rows].sum() for rows in KIT_ROWS)
    return np.r_[shirt, 0.6 * shorts]


class NumberReader:
    def __init__(self, weights: Weights, device: Device) -> None:
        self.device, self.network = device, device.for_inference(weights.load())

    @torch.inference_mode()
    def _run(self, method: str, pictures: Sequence[np.ndarray]) -> tuple[torch.Tensor, torch.Tensor]:
        with self.device.autocast():
            found, logits = getattr(self.network, method)(torch.from_numpy(np.stack(pictures)).to(self.device.name))
        return found.cpu(), logits.sigmoid().cpu()

    def read(self, crops: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """From close crops, each likeliest number and its chance."""
        digits, legible = self._run("read", [cv2.resize(crop, (NUMBER_PX, NUMBER_PX)) for crop in crops])
        tens, units = digits.softmax(2).unbind(1)
        chances, numbers = (tens[:, :, None] * units[:, None]).flatten(1)[:, 1:].max(1)
        return numbers.numpy() + 1, (chances * legible).numpy()

    def __call__(self, rgb: np.ndarray, boxes_px: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each person. The chance is 0 where no number shows."""
        numbers, chances = np.zeros(len(boxes_px), int), np.zeros(len(boxes_px))
        if len(tall := np.flatnonzero(boxes_px[:, 3] - boxes_px[:, 1] >= MIN_READ_PX)):
            bodies = [upper_body(box_px) for box_px in boxes_px[tall]]
            places, located = (part.numpy() for part in self._run("locate", [cut(rgb, *at, BODY_PX) for at in bodies]))
            crops = [
                cut(rgb, centre_px + (place[:2] - 0.5) * extent_px, place[2:] * extent_px, NUMBER_PX)
                for (centre_px, extent_px), place, chance in zip(bodies, places, located)
                if chance > MIN_LOCATED
            ]
            if crops:
                shown = tall[located > MIN_LOCATED]
                numbers[shown], chances[shown] = self.read(crops)
        return numbers, chances
