"""Train the X3D on clips round labelled hits."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch

from shotbook.models.swing import CLASSES
from shotbook.pipeline.badminton.closeups import SWING_FRAMES, swing_crops
from shotbook.pipeline.badminton.names import FLAGS
from shotbook.pipeline.tracks import bell
from shotbook.tune.badminton.tracks import TrackedRally
from shotbook.tune.perceived import Perceived
from shotbook.tune.recipes.augment import varied
from shotbook.tune.recipes.base import Batch, class_loss
from shotbook.tune.recipes.closeups import CloseupRecipe, Wanted, hits_in_view

SPARE_FRAMES = 3  # On either side, so that the contact can be anywhere in a clip.


class SwingRecipe(CloseupRecipe):
    steps = 700
    batch_size = 8
    learning_rate = 3e-3
    settings: ClassVar[dict[str, Any]] = {"width": 1.0, "depth": 0.5}
    class_names: ClassVar[dict[str, Sequence[str]]] = dict.fromkeys(CLASSES, ("no", "yes"))

    def wanted(self, seen: Perceived, rally: TrackedRally, tracks: np.ndarray) -> Wanted:
        for hit, step, side in hits_in_view(rally):
            if track := tracks[step, side]:
                flags = dict(zip(FLAGS, rally.strokes["flags"][hit]))
                labels = {name: np.array([flags[name] != 1, flags[name] != 0]) for name in CLASSES} | {"side": side}
                yield swing_crops(seen.view, track, seen.hit_times_s[hit], SWING_FRAMES + 2 * SPARE_FRAMES), labels

    def sample(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        example, first = self.examples[self.draw(rng)], rng.integers(2 * SPARE_FRAMES + 1)
        clip = example.pictures[first : first + SWING_FRAMES, :, :: rng.choice([1, -1])]
        contact = bell(np.arange(SWING_FRAMES) + first - len(example.pictures) // 2).astype("f4")
        return example.labels | {"clip": varied(clip, rng, 6)[0], "contact": contact / contact.sum()}

    def outputs(self, network: Any, batch: Batch) -> Batch:
        return network(batch["clip"], batch["side"])

    def loss(self, network: Any, batch: Batch) -> torch.Tensor:
        found = self.outputs(network, batch)
        timing = torch.nn.functional.cross_entropy(found["contact"], batch["contact"])
        return timing + sum(class_loss(found[name], batch[name]) for name in CLASSES)
