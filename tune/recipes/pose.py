"""Train the pose network on jittered crops. Points that a set does not label are left out of the loss."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
import torch

from shotbook.models.device import Device
from shotbook.models.layers import BACKBONE, from_rgb
from shotbook.models.pose import CROP_PX, STRIDE, crop_transform, keypoints
from shotbook.models.skeleton import MIRRORED
from shotbook.models.weights import Weights
from shotbook.pipeline.pictures import warp
from shotbook.tune.labels.people import find_pictures
from shotbook.tune.labels.pictures import Picture
from shotbook.tune.recipes.augment import recolour, rotation
from shotbook.tune.recipes.base import Batch, Recipe, Sources, balanced_chances
from shotbook.tune.space import Range, Space
from shotbook.tune.validation import Validation, point_validation

MIN_POINTS = 8
PATCH_PX = 224
PATCH_MARGIN = 1.6
KEPT_PATCHES = 6000  # 0.9 GB.


@dataclass(eq=False)
class Person:
    picture: Picture
    box_px: np.ndarray
    points_px: np.ndarray

    @property
    def group(self) -> str:
        return self.picture.group

    @lru_cache(KEPT_PATCHES)  # noqa: B019
    def patch(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The person's surroundings, with the box and points in them: far quicker than decoding the picture again."""
        corners = self.box_px.reshape(2, 2)
        scale = PATCH_PX / PATCH_MARGIN / np.ptp(corners, axis=0).max()
        shift_px = PATCH_PX / 2 - scale * corners.mean(0)
        rgb = warp(self.picture.rgb(), np.c_[np.eye(2) * scale, shift_px], (PATCH_PX, PATCH_PX))
        return rgb, (corners * scale + shift_px).ravel(), self.points_px * scale + shift_px


class PoseRecipe(Recipe):
    learns_from = "people with keypoints"
    metric = "error_px"
    steps = 4000
    batch_size = 32
    learning_rate = 2e-3
    settings: ClassVar[dict[str, Any]] = {"backbone": BACKBONE}

    space: ClassVar[Space] = {"covered_share": Range(0.0, 0.5)}
    covered_share = 0.2

    @staticmethod
    def find(sources: Sources) -> list[Person]:
        return [
            Person(picture, box_px, points_px)
            for picture in find_pictures(sources.roots, sources.cache)
            for box_px, points_px in picture.poses
            if np.isfinite(points_px[:, 0]).sum() >= MIN_POINTS
        ]

    def __init__(self, items: list[Person], sources: Sources) -> None:
        self.people, self.totals = items, balanced_chances(items).cumsum()

    def initialise(self, network: Any) -> None:
        network.backbone = network.make_backbone(pretrained=True)

    def frozen(self, network: Any) -> torch.nn.Module:
        return torch.nn.ModuleList(list(network.backbone.children())[:2])

    def sample(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        rgb, box_px, points_px = self.people[self.draw(rng)].patch()
        to_crop = crop_transform(box_px + rng.normal(0, 0.05, 4) * PATCH_PX / PATCH_MARGIN)
        angle = rng.uniform(-np.pi, np.pi) if rng.random() < 0.03 else rng.normal(0, 0.2)
        turn = rotation(angle) * rng.uniform(0.88, 1.1)
        if rng.random() < 0.5:
            turn[0] *= -1
            points_px = points_px[MIRRORED]
        middle_px = np.array(CROP_PX) / 2
        to_crop = np.c_[turn @ to_crop[:, :2], turn @ (to_crop[:, 2] - middle_px) + middle_px]
        crop = recolour(warp(rgb, to_crop, CROP_PX), rng)
        if rng.random() < self.covered_share:  # The other player, or a post, is in the way.
            left, top = rng.integers(CROP_PX)
            crop[top : top + rng.integers(8, 36), left : left + rng.integers(8, 36)] = rng.integers(256, size=3)
        return {"rgb": crop, "points_px": (points_px @ to_crop[:, :2].T + to_crop[:, 2]).astype(np.float32)}

    def loss(self, network: Any, batch: Batch) -> torch.Tensor:
        logits = network(from_rgb(batch["rgb"], batch["rgb"].device.type)).float()
        x, y = ((batch["points_px"].nan_to_num(-1e3) + 0.5) / STRIDE - 0.5).unbind(-1)
        height, width = logits.shape[2:]
        known = (x > -0.5) & (x < width - 0.5) & (y > -0.5) & (y < height - 0.5)
        across, down = (
            (-(torch.arange(size, device=logits.device) - place[..., None]).square() / (2 * 0.8**2)).softmax(-1)
            for place, size in ((x, width), (y, height))
        )
        target = (down[..., :, None] * across[..., None, :]).flatten(2)
        return -(target * logits.flatten(2).log_softmax(-1)).sum(-1)[known].mean()

    @torch.no_grad()
    def validate(self, weights: Weights, device: Device) -> Validation:
        network = device.hold(weights.load())
        parts = [
            (batch["rgb"], keypoints(network(from_rgb(batch["rgb"], device.name)))[..., :2], batch["points_px"])
            for batch in self.fixed_batches(device)
        ]
        return point_validation(*(torch.cat(part).cpu().numpy() for part in zip(*parts)))
