"""Train the table network on tables drawn into real pictures that have none."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar

import cv2
import numpy as np
import torch

from shotbook.models.layers import BACKBONE, from_rgb
from shotbook.models.table import STRIDE
from shotbook.pipeline.inputs import is_picture
from shotbook.pipeline.places import walk
from shotbook.pipeline.table_tennis import table
from shotbook.tune.labels.groups import group_of_file
from shotbook.tune.labels.pictures import read_picture
from shotbook.tune.recipes.augment import recolour, rotation
from shotbook.tune.recipes.base import Batch, Recipe, Sources, balanced_chances
from shotbook.tune.table_tennis.cameras import random_camera
from shotbook.tune.table_tennis.drawing import Canvas, draw_hall, draw_table

CROP_PX = np.array([224, 128])
FINER = 2  # Drawn this much larger, so that thin lines come out as faint ones.
SCENERY_PX = 640
KEPT_PICTURES = 1000  # 0.9 GB.


@dataclass(frozen=True)
class Scene:
    path: Path
    group: str

    @lru_cache(KEPT_PICTURES)  # noqa: B019
    def rgb(self) -> np.ndarray:
        rgb = read_picture(self.path)
        scale = min(1.0, SCENERY_PX / max(rgb.shape))
        return cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


class TableRecipe(Recipe):
    learns_from = "pictures with no table in them, as scenery,"
    steps = 3000
    batch_size = 16
    learning_rate = 2e-3
    settings: ClassVar[dict[str, Any]] = {"backbone": BACKBONE, "width": 96}

    @staticmethod
    def find(sources: Sources) -> list[Scene]:
        pictures = (path for path in walk(sources.roots) if is_picture(path))
        return [Scene(path, group_of_file(path)) for path in pictures]

    def __init__(self, items: list[Scene], sources: Sources) -> None:
        self.scenes, self.totals = items, balanced_chances(items).cumsum()

    def initialise(self, network: Any) -> None:
        network.backbone = network.make_backbone(pretrained=True)

    def frozen(self, network: Any) -> torch.nn.Module:
        return torch.nn.ModuleList(list(network.backbone.children())[:5])

    def _scenery(self, rng: np.random.Generator) -> np.ndarray:
        rgb, size_px = self.scenes[self.draw(rng)].rgb(), FINER * CROP_PX
        scale = (size_px / rgb.shape[1::-1]).max() * 2.5 ** rng.random()
        shift_px = rng.random(2) * (size_px - scale * np.array(rgb.shape[1::-1]))
        return cv2.warpAffine(rgb, np.c_[np.eye(2) * scale, shift_px], tuple(size_px))

    def sample(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        size_px = FINER * CROP_PX
        camera = random_camera(rng, (0, 0), FINER * 26 * 3.9 ** rng.random())
        middle_px = size_px * (0.5 + rng.normal(0, 0.12, 2))
        camera = np.r_[np.c_[rotation(rng.normal(0, 0.02)), middle_px], [[0, 0, 1]]] @ camera
        canvas = Canvas(recolour(self._scenery(rng), rng), camera, lambda: self._scenery(rng), rng)
        if rng.random() < 0.65:
            draw_hall(canvas)
        cells_px = (np.dstack(np.meshgrid(*map(np.arange, CROP_PX // 2))) + 0.5) * 2 * FINER - 0.5
        maps = np.full((*cells_px.shape[:2], 2), 2.0)
        if rng.random() < 0.82:
            draw_table(canvas)
            maps = table.top_maps(camera[:, [0, 1, 3]], cells_px).clip(max=2)
        maps = np.dstack([maps.max(-1) < 1, maps.clip(max=1)]).astype("f4")
        blurred = cv2.GaussianBlur(canvas.rgb, (0, 0), rng.uniform(0.3, 1.3))
        rgb = cv2.resize(blurred, CROP_PX.tolist(), interpolation=cv2.INTER_AREA)
        jpeg = cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 100))])[1]
        return {
            "rgb": np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR)),
            "maps": cv2.resize(maps, CROP_PX // STRIDE, interpolation=cv2.INTER_AREA).transpose(2, 0, 1),
        }

    def loss(self, network: Any, batch: Batch) -> torch.Tensor:
        found, (top, places) = network(from_rgb(batch["rgb"], batch["rgb"].device.type)), batch["maps"].split([1, 2], 1)
        entropy = torch.nn.functional.binary_cross_entropy_with_logits(found[:, :1], top, reduction="none")
        beside = torch.nn.functional.max_pool2d(top, 3, 1, 1) + torch.nn.functional.max_pool2d(-top, 3, 1, 1)
        misplaced = ((found[:, 1:] - places).abs() * top).sum() / top.sum().clamp(min=1)
        return 5 * (entropy * (1 + 3 * beside)).mean() + misplaced
