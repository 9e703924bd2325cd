"""Train the multi-task network on whole clips of any judged sport."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from scipy.stats import spearmanr
from torch.nn import functional

from shotbook.models.device import Device
from shotbook.models.routine import CLASSES, DEFAULT
from shotbook.models.weights import Weights
from shotbook.pipeline.containers import VideoError
from shotbook.pipeline.diving.captions import REMARKS
from shotbook.pipeline.diving.judging import RoutineJudge
from shotbook.pipeline.diving.reels import whole_clip, whole_reel
from shotbook.tune.diving.labels import Performance, find_performances
from shotbook.tune.recipes.augment import recolour
from shotbook.tune.recipes.base import Batch, Sources, class_loss
from shotbook.tune.recipes.clips import ClipRecipe, allowed
from shotbook.tune.space import Range, Space
from shotbook.tune.validation import Validation


class RoutineRecipe(ClipRecipe):
    learns_from = "clips with scores"
    metric = "spearman"
    samples_quickly = True
    steps = 2000
    batch_size = 12
    learning_rate = 3e-3
    settings: ClassVar[dict[str, Any]] = {"backbone": DEFAULT, "width": 64}
    space: ClassVar[Space] = {"class_weight": Range(0.1, 3, True), "caption_weight": Range(0.05, 3, True)}
    # Beside the mark's loss, whose weight is 1.
    class_weight = 1.0
    caption_weight = 0.5
    doubted_share = 0.05

    @staticmethod
    def find(sources: Sources) -> list[Performance]:
        return find_performances(sources.roots)

    def __init__(self, items: list[Performance], sources: Sources) -> None:
        self.items, scores = items, np.array([item.score for item in items])
        self.scale = np.array([scores.mean(), scores.std() + 1e-6])
        self.files = [cached_reel(whole_reel, item, item.span_s, sources) for item in items]

    def inform(self, network: Any) -> None:
        network.scale.copy_(torch.from_numpy(self.scale))

    def sample(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        index = int(rng.integers(len(self.items)))
        clip = whole_clip(np.load(self.files[index], mmap_mode="r"), rng.random())
        clip = np.roll(clip, tuple(rng.integers(-6, 7, 2)), (1, 2))
        return self.example(self.items[index], clip, (self.items[index].score - self.scale[0]) / self.scale[1], rng)

    @staticmethod
    def example(item: Performance, clip: np.ndarray, mark: Any, rng: np.random.Generator) -> dict[str, np.ndarray]:
        heard = [bool(re.search(remark.heard_as, item.caption.lower())) if item.caption else -1 for remark in REMARKS]
        return {
            "frames": recolour(np.vstack(list(clip)), rng, hue_share=0).reshape(clip.shape),
            "mark": np.array(mark, "f4"),
            "remarks": np.array(heard, "f4"),
            **{name: allowed(getattr(item.dive, name, -1), size) for name, size in CLASSES.items()},
        }

    def losses(self, found: Batch, batch: Batch) -> torch.Tensor:
        misnamed = sum(class_loss(found[name], batch[name], self.doubted_share) for name in CLASSES)
        heard = batch["remarks"]
        unsaid = functional.binary_cross_entropy_with_logits(found["remarks"], heard.clamp(min=0), (heard >= 0) * 1.0)
        mismarked = functional.smooth_l1_loss(found["mark"], batch["mark"], beta=0.3)
        return mismarked + self.class_weight * misnamed + self.caption_weight * unsaid

    def loss(self, network: Any, batch: Batch) -> torch.Tensor:
        return self.losses(self.outputs(network, batch), batch)

    def validate(self, weights: Weights, device: Device) -> Validation:
        judge = RoutineJudge(weights, device)
        found = [judge(np.load(file)) for file in self.files]
        return Validation({"spearman": float(spearmanr(found, [item.score for item in self.items])[0])})


def cached_reel(read: Callable[..., np.ndarray], item: Performance, times_s: Any, sources: Sources) -> Path:
    def make() -> np.ndarray:
        if not len(reel := read(item.video, *times_s)):
            raise VideoError(f"it has no picture from {times_s[0]:.1f} s on, where its label is")
        return reel

    return sources.array(item.video.file.address, read.__name__, list(map(float, times_s))).made(make)
