"""Train the detector on crops in which people are from 16 to 200 px high."""

from typing import Any, ClassVar

import numpy as np
import timm
import torch

from shotbook.models.detector import PERSON, RACKET
from shotbook.models.device import Device
from shotbook.models.layers import BACKBONE, from_rgb
from shotbook.models.weights import Weights
from shotbook.models.yolo import v8DetectionLoss
from shotbook.pipeline.people import PeopleDetector
from shotbook.pipeline.pictures import warp
from shotbook.tune.labels.people import find_pictures
from shotbook.tune.labels.pictures import Picture, corners_px
from shotbook.tune.metrics import SURE_SCORE, Counts, box_counts
from shotbook.tune.recipes.augment import recolour
from shotbook.tune.recipes.base import Batch, Recipe, Sources, balanced_chances
from shotbook.tune.space import Range, Space
from shotbook.tune.validation import Validation, examples_png

CROP_PX = 192
MAX_BOXES = 40


class DetectorRecipe(Recipe):
    learns_from = "pictures with people boxes"
    metric, maximises = "f1", True
    steps = 4000
    batch_size = 16
    learning_rate = 1.5e-3
    space: ClassVar[Space] = {"racket_share": Range(0.1, 0.6)}
    racket_share = 0.45  # Of the crops, centred on one. Rackets are too small and rare to be learnt in passing.

    @staticmethod
    def find(sources: Sources) -> list[Picture]:
        return [picture for picture in find_pictures(sources.roots, sources.cache) if picture.all_people_boxed]

    def __init__(self, items: list[Picture], sources: Sources) -> None:
        self.pictures = items
        self.totals = balanced_chances(self.pictures).cumsum()
        self.with_rackets = [picture for picture in self.pictures if (picture.boxes_px[:, 4] == RACKET).any()]
        self.criterion: Any = None

    def initialise(self, network: Any) -> None:
        stages = list(timm.create_model(BACKBONE, pretrained=True).children())
        for ours, pretrained in zip(network.backbone, stages):
            ours.load_state_dict(pretrained.state_dict())

    def frozen(self, network: Any) -> torch.nn.Module:
        return network.backbone[:5]

    def sample(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        on_racket = self.with_rackets and rng.random() < self.racket_share
        picture = self.pictures[self.draw(rng)]
        if on_racket:
            picture = self.with_rackets[rng.integers(len(self.with_rackets))]
        rgb, boxes = picture.rgb(), picture.boxes_px.copy()
        people = boxes[boxes[:, 4] == PERSON]
        if on_racket:
            scale, racket = rng.uniform(0.42, 0.7), rng.choice(boxes[boxes[:, 4] == RACKET])
            centre_px = racket[:2] + rng.uniform(-0.3, 0.3, 2) * CROP_PX / scale
        elif len(people) and rng.random() < 0.85:
            heights_px = (people[:, 2:4] - people[:, :2]).max(1).clip(1)
            chosen = rng.choice(len(people), p=heights_px**3 / (heights_px**3).sum())
            wanted_px = np.clip(np.exp(rng.normal(np.log(65), 0.5)), 16, 200)
            scale = min(wanted_px / heights_px[chosen], 1.5)
            centre_px = people[chosen, :4].reshape(2, 2).mean(0) + rng.uniform(-0.35, 0.35, 2) * CROP_PX / scale
        else:
            scale, centre_px = rng.uniform(0.35, 0.7), rng.uniform(0.15, 0.85, 2) * rgb.shape[1::-1]
        scales = scale * np.array([rng.choice([-1, 1]) * np.exp(rng.normal(0, 0.1)), 1])
        shift_px = CROP_PX / 2 - scales * centre_px
        crop = recolour(warp(rgb, np.c_[np.diag(scales), shift_px], (CROP_PX, CROP_PX)), rng)

        corners = np.sort(boxes[:, :4].reshape(-1, 2, 2) * scales + shift_px, axis=1)
        inside = corners.clip(0, CROP_PX)
        sizes = inside[:, 1] - inside[:, 0]
        kept = (sizes.prod(1) > 0.3 * (corners[:, 1] - corners[:, 0]).prod(1)) & (sizes.max(1) > 5)
        rows = np.c_[boxes[:, 4], inside.mean(1) / CROP_PX, sizes / CROP_PX][kept][:MAX_BOXES]
        padded = np.pad(rows, ((0, MAX_BOXES - len(rows)), (0, 0)), constant_values=-1)
        return {"rgb": crop, "boxes": padded.astype(np.float32)}

    def loss(self, network: Any, batch: Batch) -> torch.Tensor:
        self.criterion = self.criterion or v8DetectionLoss(network.yolo)
        device = batch["rgb"].device.type
        raw = network(from_rgb(batch["rgb"], device))
        real = batch["boxes"][..., 0] >= 0
        rows = batch["boxes"][real]
        targets = {"batch_idx": real.nonzero()[:, 0].float(), "cls": rows[:, 0], "bboxes": rows[:, 1:]}
        with torch.autocast(device, enabled=False):
            raw["feats"] = [level.detach().float() for level in raw["feats"]]
            return self.criterion(raw, targets)[0].sum() / len(real)

    def validate(self, weights: Weights, device: Device) -> Validation:
        find, crops, found, true = PeopleDetector(weights, device), [], [], []
        for batch in self.fixed_batches(Device("cpu", torch.float32)):
            crops += (rgbs := list(batch["rgb"].numpy()))
            found += [rows[rows[:, 4] > SURE_SCORE] for rows in find(rgbs, np.array([0, 0, CROP_PX, CROP_PX]), 1.0)]
            true += [corners_px(rows[rows[:, 0] >= 0, 1:], (CROP_PX, CROP_PX)) for rows in batch["boxes"].numpy()]
        counts = sum(map(box_counts, found, true), Counts())
        return Validation(counts.figures(), {"examples.png": examples_png(crops, found, true)})
