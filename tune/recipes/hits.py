"""Train the hit network: when each side hits, when the shuttle comes down, and with which hands they play."""

from typing import Any, ClassVar

import numpy as np
import torch

from shotbook.models.hits import FAR_LEFT_HANDED, IN_PLAY, OUTPUTS, SERVE, TOUCHDOWN
from shotbook.pipeline.badminton.motion import RATE_HZ, bell, features
from shotbook.pipeline.badminton.names import IS_SERVE
from shotbook.pipeline.badminton.rallies import MAX_FLIGHT_STEPS
from shotbook.tune.labels.tracks import TrackedRally
from shotbook.tune.recipes.base import Batch
from shotbook.tune.recipes.windows import WindowRecipe

LAST_FLIGHT_STEPS = (10, 70)  # Where no label says when the last shot lands, play is unknown between these.
LOSS_WEIGHTS = (10, 10, 10, 1, 2, 0.15, 0.15)


class HitsRecipe(WindowRecipe):
    steps = 10000
    hall_share = 0.15
    replay_share = 0.07
    settings: ClassVar[dict[str, Any]] = {"width": 112}

    def sample(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        inputs, targets = zip(*((features(piece.motion), _targets(piece)) for piece in self.pieces(rng)))
        return {"features": np.concatenate(inputs, 1), "targets": np.concatenate(targets, 1)}

    def loss(self, network: Any, batch: Batch) -> torch.Tensor:
        logits, targets = network(batch["features"]).float(), batch["targets"]
        losses = torch.nn.functional.binary_cross_entropy_with_logits(logits, targets.nan_to_num(), reduction="none")
        return ((losses * targets.isfinite()).mean((0, 2)) * logits.new_tensor(LOSS_WEIGHTS)).sum()


def _targets(rally: TrackedRally) -> np.ndarray:
    """NaN where nothing is asked."""
    steps = np.arange(len(rally.motion.shuttle_px))
    targets = np.zeros((len(OUTPUTS), len(steps)), np.float32)
    targets[SERVE:] = np.nan
    targets[TOUCHDOWN] = np.nan_to_num(bell(steps - rally.down_step))
    for (step, side), end, subtypes in zip(
        rally.hits, [*rally.hits[1:, 0], rally.down_step], rally.strokes["subtypes"]
    ):
        if not -MAX_FLIGHT_STEPS < step < len(steps) + 5:
            continue
        since = steps - step
        targets[int(side)] += bell(since)
        if not subtypes.all():
            targets[SERVE, np.abs(since) < 3] = subtypes[IS_SERVE].any()
        if end - step <= MAX_FLIGHT_STEPS - RATE_HZ // 2:
            targets[IN_PLAY, (since >= 0) & (steps <= end)] = 1
        else:
            targets[TOUCHDOWN : IN_PLAY + 1, (since >= LAST_FLIGHT_STEPS[0]) & (since < LAST_FLIGHT_STEPS[1])] = np.nan
            targets[IN_PLAY, (since >= 0) & (since < LAST_FLIGHT_STEPS[0])] = 1
    posed = np.isfinite(rally.motion.poses_px[:, :, 0, 0]).T & (targets[IN_PLAY] == 1)
    targets[FAR_LEFT_HANDED:] = np.where(posed, rally.left_handed[:, None], np.nan)
    return targets.clip(max=1)
