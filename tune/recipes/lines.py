"""Train the line caller on the last frames of labelled rallies."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch

from shotbook.models.lines import MOMENTS, STRIPS
from shotbook.pipeline.badminton.closeups import line_crops
from shotbook.pipeline.badminton.names import ENDINGS
from shotbook.pipeline.tracks import RATE_HZ
from shotbook.tune.badminton.tracks import TrackedRally
from shotbook.tune.perceived import Perceived
from shotbook.tune.recipes.augment import varied
from shotbook.tune.recipes.base import Batch, class_loss
from shotbook.tune.recipes.closeups import CloseupRecipe, Wanted


class LinesRecipe(CloseupRecipe):
    steps = 600
    batch_size = 8
    learning_rate = 2e-3
    settings: ClassVar[dict[str, Any]] = {"width": 16}
    class_names: ClassVar[dict[str, Sequence[str]]] = {"ending": ENDINGS}

    def wanted(self, seen: Perceived, rally: TrackedRally, tracks: np.ndarray) -> Wanted:
        if rally.ending and np.isfinite(rally.down_step):
            for late_steps in (-1, 0, 1):
                down_s = seen.view.times_s[0] + (rally.down_step + late_steps) / RATE_HZ
                yield (
                    line_crops(seen.view, int(rally.hits[-1, 1]), down_s),
                    {"ending": np.array(ENDINGS) == rally.ending},
                )

    def sample(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        example = self.examples[self.draw(rng)]
        strips = example.pictures.reshape(STRIPS, MOMENTS, *example.pictures.shape[1:])
        if rng.random() < 0.5:  # Mirrored: the sidelines change places, and the other strips turn round.
            strips = np.r_[strips[:3, :, :, ::-1], strips[:2:-1]]
        return example.labels | {"strips": varied(np.roll(strips, rng.integers(64), -2), rng, 1)[0]}

    def outputs(self, network: Any, batch: Batch) -> Batch:
        return network(batch["strips"])

    def loss(self, network: Any, batch: Batch) -> torch.Tensor:
        return class_loss(self.outputs(network, batch)["ending"], batch["ending"])
