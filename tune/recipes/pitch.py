"""Train the pitch network on labelled pictures as other lenses would show them, and on drawn stadiums."""

from typing import Any, ClassVar

import cv2
import numpy as np
import torch
from torch import nn

from shotbook.models.device import Device
from shotbook.models.pitch import PICTURE_PX
from shotbook.models.weights import Weights
from shotbook.pipeline.football.calibrate import CELLS, Calibrator, with_paint
from shotbook.pipeline.football.pitch import SIZE_M, beyond_m
from shotbook.pipeline.geometry import project
from shotbook.pipeline.pictures import PADDING
from shotbook.tune.football.labels import PitchView, find_pitches
from shotbook.tune.football.stadiums import draw_stadium, random_camera
from shotbook.tune.labels.pictures import read_picture
from shotbook.tune.recipes.augment import recolour, rotation
from shotbook.tune.recipes.base import Batch, Recipe, Sources, balanced_chances
from shotbook.tune.space import Range, Space
from shotbook.tune.validation import Validation

KEPT_PX = (768, 432)
SURROUND_M = 3
MIRROR_M = np.array([[-1, 0, SIZE_M[0]], [0, 1, 0], [0, 0, 1]])
MISS_M = 10.0  # What a picture with no calibration counts as.


class PitchRecipe(Recipe):
    learns_from = "pictures with pitch landmarks"
    metric = "error_m"
    samples_quickly = True
    steps = 5000
    batch_size = 8
    learning_rate = 2e-3
    space: ClassVar[Space] = {"drawn_share": Range(0.2, 0.7)}
    drawn_share = 0.5

    @staticmethod
    def find(sources: Sources) -> list[PitchView]:
        return find_pitches(sources.roots)

    def __init__(self, items: list[PitchView], sources: Sources) -> None:
        self.views, self.totals, self.kept = items, balanced_chances(items).cumsum(), []
        for view in items:
            rgb = read_picture(view.path)
            to_kept = np.diag([*np.divide(KEPT_PX, rgb.shape[1::-1]), 1]) @ view.to_pixels
            to_kept *= np.sign(to_kept[2] @ [*view.points_m[0], 1])
            self.kept.append((cv2.resize(rgb, KEPT_PX, interpolation=cv2.INTER_AREA), to_kept))

    def sample(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        (rgb, to_pixels), middle_px = self.kept[self.draw(rng)], np.array(PICTURE_PX) / 2
        if rng.random() < self.drawn_share:
            top, left = rgb[: rng.integers(30, 90)], rng.integers(KEPT_PX[0] - PICTURE_PX[0])
            stands = recolour(np.ascontiguousarray(top[:, left : left + PICTURE_PX[0]]), rng)
            stands = cv2.copyMakeBorder(stands, 0, PICTURE_PX[1] - len(stands), 0, 0, cv2.BORDER_WRAP)
            rgb = draw_stadium(camera := random_camera(rng, PICTURE_PX), stands, rng)
            to_pixels = camera[:, [0, 1, 3]]
        else:
            zoom, side = np.exp(rng.uniform(-0.08, 0.75)), rng.choice([-1, 1])
            axes = rotation(rng.normal(0, 0.02)) * zoom * np.array([side, np.exp(rng.normal(0, 0.12))])
            shift_px = rng.uniform(-1, 1, 2) * middle_px * (max(zoom - 1, 0) + 0.06)
            to_crop = np.c_[axes * PICTURE_PX[0] / KEPT_PX[0], middle_px + shift_px - axes @ middle_px]
            rgb = cv2.warpAffine(rgb, to_crop, PICTURE_PX, borderValue=PADDING)
            to_pixels = np.r_[to_crop, [[0, 0, 1]]] @ to_pixels @ (MIRROR_M if side < 0 else np.eye(3))
        rgb = recolour(rgb, rng, hue_share=0)
        for _ in range(rng.integers(3)):  # Graphics.
            left, top = rng.integers(PICTURE_PX)
            rgb[top : top + rng.integers(8, 30), left : left + rng.integers(30, 150)] = rng.integers(256, size=3)
        to_metres = np.linalg.inv(to_pixels)
        places_m = project(to_metres, CELLS * PICTURE_PX)
        pitch = (CELLS * PICTURE_PX @ to_metres[2, :2] + to_metres[2, 2] > 0) & (beyond_m(places_m) < SURROUND_M)
        return {"picture": with_paint(rgb), "places_m": (places_m - SIZE_M / 2).astype("f4"), "pitch": pitch}

    def loss(self, network: Any, batch: Batch) -> torch.Tensor:
        (places_m, errors_m, logits), pitch = network(batch["picture"]), batch["pitch"]
        surprises = (places_m - batch["places_m"])[pitch].abs() / errors_m[pitch] + errors_m[pitch].log()
        outline = nn.functional.binary_cross_entropy_with_logits(logits, pitch.float())
        return surprises.sum() / max(1, surprises.numel()) + outline

    def validate(self, weights: Weights, device: Device) -> Validation:
        calibrator = Calibrator(weights, device)
        errors_m = [np.fmin(landmark_errors_m(calibrator, view), MISS_M).mean() for view in self.views]
        return Validation({"error_m": float(np.mean(errors_m))})


def landmark_errors_m(calibrator: Calibrator, view: PitchView) -> np.ndarray:
    """NaN where the picture gets no calibration."""
    if (to_shares := calibrator(rgb := read_picture(view.path))) is None:
        return np.full(len(view.points_m), np.nan)
    return np.linalg.norm(project(np.linalg.inv(to_shares), view.points_px / rgb.shape[1::-1]) - view.points_m, axis=1)
