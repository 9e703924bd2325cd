"""Train the hit network: when each side hits, when the shuttle comes down, and with which hands they play."""

from typing import Any, ClassVar

import numpy as np
import torch
from scipy.special import expit

from shotbook.models.device import Device
from shotbook.models.hits import FAR_LEFT_HANDED, IN_PLAY, OUTPUTS, SERVE, TOUCHDOWN
from shotbook.models.weights import Weights
from shotbook.pipeline.badminton.court import SIDES
from shotbook.pipeline.badminton.finding import Finder
from shotbook.pipeline.badminton.motion import features
from shotbook.pipeline.badminton.names import IS_SERVE
from shotbook.pipeline.badminton.rallies import MAX_FLIGHT_STEPS, decode_rallies
from shotbook.pipeline.takes import evenly
from shotbook.pipeline.tracks import RATE_HZ, bell
from shotbook.tune.badminton.tracks import TrackedRally
from shotbook.tune.metrics import Counts, hit_pairs
from shotbook.tune.recipes.base import Batch
from shotbook.tune.recipes.windows import WindowRecipe
from shotbook.tune.space import Range, Space
from shotbook.tune.validation import Validation, confusion_csv

LAST_FLIGHT_STEPS = (10, 70)  # Where no label says when the last shot lands, play is unknown between these.
LOSS_WEIGHTS = (10, 10, 10, 1, 2, 0.15, 0.15)
VALIDATION_RALLIES = 400
NO_HIT = len(SIDES)


class HitsRecipe(WindowRecipe):
    metric, maximises = "f1", True
    steps = 10000
    space: ClassVar[Space] = WindowRecipe.space | {"hall_share": Range(0.05, 0.2)}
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

    def validate(self, weights: Weights, device: Device) -> Validation:
        """On the tracks as they are, through the decoder that analysis uses."""
        finder, pairs, right = Finder(weights, device.exact), [], []
        for index in evenly(len(self.rallies), VALIDATION_RALLIES):
            rally = self.rallies[index]
            chances = expit(finder.logits(rally.motion))
            decoded = decode_rallies(chances, rally.motion, np.zeros(chances.shape[1], bool))
            found = np.reshape([(hit.step, hit.side) for play in decoded for hit in play.hits], (-1, 2)).round()
            true = rally.hits.round()[(rally.hits[:, 0] >= 0) & (rally.hits[:, 0] < chances.shape[1])]
            ours, theirs = hit_pairs(found * [1, 0], true * [1, 0])
            pairs += [*zip(true[theirs, 1], found[ours, 1])]
            pairs += [(side, NO_HIT) for side in np.delete(true[:, 1], theirs)]
            pairs += [(NO_HIT, side) for side in np.delete(found[:, 1], ours)]
            right.append(len(found) == len(true))
        true, found = np.reshape(pairs, (-1, 2)).astype(int).T
        counts = Counts(int((true == found).sum()), int((found != NO_HIT).sum()), int((true != NO_HIT).sum()))
        return Validation(
            counts.figures() | {"right_count": float(np.mean(right))},
            {"hitter_confusion.csv": confusion_csv(true, found, (*SIDES, "no hit"))},
        )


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
