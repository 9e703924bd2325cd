"""Train the number networks on real crops, and on every number drawn in many typefaces."""

from typing import Any, ClassVar

import cv2
import numpy as np
import torch
from torch.nn import functional

from shotbook.models.device import Device
from shotbook.models.numbers import BODY_PX, NUMBER_PX
from shotbook.models.weights import Weights
from shotbook.pipeline.football import BALL
from shotbook.pipeline.football.shirts import MIN_READ_PX, NumberReader, cut, upper_body
from shotbook.pipeline.places import walk
from shotbook.tune.football.labels import ShirtNumber, find_boxes, find_numbers
from shotbook.tune.football.torsos import SIDE_PX, draw_torso
from shotbook.tune.football.typefaces import block_typeface, font_typefaces
from shotbook.tune.labels.pictures import Picture
from shotbook.tune.recipes.augment import recolour
from shotbook.tune.recipes.base import Batch, Recipe, Sources
from shotbook.tune.space import Range, Space
from shotbook.tune.validation import Validation

MOST_BODIES = 3000
GRASS = (70, 120, 50)


class NumbersRecipe(Recipe):
    learns_from = "crops of shirt numbers"
    metric, maximises = "accuracy", True
    samples_quickly = True
    steps = 6000
    batch_size = 64
    learning_rate = 3e-3
    space: ClassVar[Space] = {"real_share": Range(0.1, 0.5)}
    real_share = 0.22
    blank_share = 0.22

    @staticmethod
    def find(sources: Sources) -> list[ShirtNumber | Picture]:
        numbers = find_numbers(sources.roots)
        return [*numbers, *(find_boxes(sources.roots) if numbers else [])]

    def __init__(self, items: list[ShirtNumber | Picture], sources: Sources) -> None:
        self.numbers, rng = [item for item in items if isinstance(item, ShirtNumber)], np.random.default_rng(0)
        self.faces = font_typefaces(walk(sources.roots))
        self.faces += [block_typeface(rng) for _ in range(max(100, len(self.faces)))]
        self.bodies = [np.full((SIDE_PX, SIDE_PX, 3), GRASS, np.uint8)]
        for picture in (item for item in items if isinstance(item, Picture) and len(self.bodies) < MOST_BODIES):
            rgb, heights_px = picture.rgb(), picture.boxes_px[:, 3] - picture.boxes_px[:, 1]
            # Too small to show a number of their own.
            small = (picture.boxes_px[:, 4] != BALL) & (heights_px > 36) & (heights_px < MIN_READ_PX)
            self.bodies += [cut(rgb, *upper_body(box_px), SIDE_PX) for box_px in picture.boxes_px[small]]

    def sample(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        number, real = int(rng.integers(1, rng.choice([10, 40, 100, 100]))), None
        if (kind := rng.random()) < self.blank_share:
            number = 0
        elif kind < self.blank_share + self.real_share and self.numbers:
            chosen = self.numbers[rng.integers(len(self.numbers))]
            number, real = chosen.number, recolour(chosen.rgb if rng.random() < 0.7 else 255 - chosen.rgb, rng, 0.7)
        rgb, box_px = draw_torso(self.bodies[rng.integers(len(self.bodies))], number, real, self.faces, rng)
        close = cut(rgb, rng.normal(box_px[:2], 1.3), box_px[2:] * np.exp(rng.normal(0, 0.1, 2)), NUMBER_PX)
        return {
            "body": cv2.resize(rgb, (BODY_PX, BODY_PX)),
            "box": (box_px / SIDE_PX).astype("f4"),
            "close": cv2.resize(real, close.shape[:2]) if real is not None and rng.random() < 0.4 else close,
            "digits": np.array(divmod(number, 10)),
        }

    def loss(self, network: Any, batch: Batch) -> torch.Tensor:
        (boxes, located), (digits, legible) = network.locate(batch["body"]), network.read(batch["close"])
        shown = batch["digits"].any(1)
        misread = functional.cross_entropy(digits.mT, batch["digits"], reduction="none", label_smoothing=0.02).sum(1)
        misplaced = (boxes - batch["box"]).abs().sum(1)
        missed = functional.binary_cross_entropy_with_logits(
            torch.stack([located, legible]), shown.float().expand(2, -1)
        )
        return (shown * (misread + 4 * misplaced)).mean() + missed

    def validate(self, weights: Weights, device: Device) -> Validation:
        found: Any = NumberReader(weights, device).read([each.rgb for each in self.numbers])[0] if self.numbers else []
        return Validation({"accuracy": float(np.mean(np.equal(found, [each.number for each in self.numbers])))})
