"""Train the EfficientNet to move a rough position onto the labelled one."""

from typing import Any

import numpy as np
import torch
from torch import nn

from shotbook.models.device import Device
from shotbook.models.feet import GUESS_SPREAD_PX
from shotbook.models.weights import Weights
from shotbook.pipeline.badminton.closeups import FEET_PX, feet_crop
from shotbook.pipeline.geometry import project
from shotbook.tune.badminton.tracks import TrackedRally
from shotbook.tune.perceived import Perceived
from shotbook.tune.recipes.augment import varied
from shotbook.tune.recipes.base import Batch
from shotbook.tune.recipes.closeups import CloseupRecipe, Wanted, hits_in_view
from shotbook.tune.validation import Validation, point_validation

LABEL_SPREAD_PX = 2.5


class FeetRecipe(CloseupRecipe):
    steps = 600
    batch_size = 16
    learning_rate = 1e-3
    metric = "error_px"

    def wanted(self, seen: Perceived, rally: TrackedRally, tracks: np.ndarray) -> Wanted:
        for hit, step, hitter in hits_in_view(rally):
            for side, point_m in zip((hitter, 1 - hitter), rally.strokes["places_m"][hit]):
                if (track := tracks[step, side]) and np.isfinite(point_m).all():
                    crop = feet_crop(seen.view, track, seen.hit_times_s[hit])
                    yield [crop], {"point_px": crop.to_crop @ [*project(seen.view.to_pixels, point_m), 1]}

    def sample(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        example = self.examples[self.draw(rng)]
        crop, point_px = example.pictures[0], example.labels["point_px"]
        if rng.random() < 0.5:
            crop, point_px = crop[:, ::-1], point_px * [-1, 1] + [FEET_PX[0] - 1, 0]
        crop, shift_px = varied(crop, rng, 8)
        guess_px = point_px + shift_px + GUESS_SPREAD_PX * rng.standard_t(3, 2)
        return {"crop": crop, "point_px": (point_px + shift_px).astype("f4"), "guess_px": guess_px.astype("f4")}

    def loss(self, network: Any, batch: Batch) -> torch.Tensor:
        log_chances, cells_px = network(batch["crop"], batch["guess_px"])
        targets = (-(cells_px - batch["point_px"][:, None]).square().sum(-1) / (2 * LABEL_SPREAD_PX**2)).softmax(1)
        return -(targets * log_chances).sum(1).mean()

    @torch.no_grad()
    def validate(self, weights: Weights, device: Device) -> Validation:
        network, parts = device.hold(weights.load()), []
        for batch in self.fixed_batches(device):
            log_chances, cells_px = network(batch["crop"], batch["guess_px"])
            parts.append((batch["crop"], (log_chances.exp() @ cells_px)[:, None], batch["point_px"][:, None]))
        return point_validation(*(torch.cat(part).cpu().numpy() for part in zip(*parts)))

    def initialise(self, network: Any) -> None:
        network.backbone = network.make_backbone(pretrained=True)

    def frozen(self, network: Any) -> nn.Module:
        return nn.ModuleList([network.backbone.conv_stem, network.backbone.bn1, network.backbone.blocks[:3]])
