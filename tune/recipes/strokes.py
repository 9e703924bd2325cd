"""Train the stroke network on the tracks round labelled hits."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch

from shotbook.models.strokes import CLASSES, UNIT_SPREAD_M
from shotbook.pipeline.badminton.names import ENDINGS, FLAGS, SUBTYPES
from shotbook.pipeline.badminton.plays import by_role
from shotbook.pipeline.badminton.reading import DOWN, anchors, marked_features
from shotbook.pipeline.geometry import project
from shotbook.pipeline.places import walk
from shotbook.tune.badminton.named_clips import CLASS_FOLDERS, named_rallies
from shotbook.tune.badminton.tracks import TrackedRally
from shotbook.tune.labels.classes import Classed, find_classed
from shotbook.tune.recipes.base import Batch, Sources, class_loss
from shotbook.tune.recipes.windows import WindowRecipe

MOST_EVENTS = 20
TIMING_SPREAD_STEPS = 0.6  # The hit network's times are not the labels'.


class StrokesRecipe(WindowRecipe):
    uses = (*WindowRecipe.uses, "hits")
    steps = 8000
    settings: ClassVar[dict[str, Any]] = {"width": 128}
    class_names: ClassVar[dict[str, Sequence[str]]] = {
        "subtype": list(SUBTYPES),
        "ending": ENDINGS,
        **dict.fromkeys(FLAGS, ("no", "yes")),
    }

    @staticmethod
    def find(sources: Sources) -> list[Any]:
        return [*WindowRecipe.find(sources), *find_classed(walk(sources.roots), CLASS_FOLDERS)]

    def __init__(self, items: list[Any], sources: Sources) -> None:
        super().__init__(
            [*items, *named_rallies([item for item in items if isinstance(item, Classed)], sources)], sources
        )

    def sample(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        inputs, answers, start = [], [], 0
        for piece in self.pieces(rng):
            events = np.r_[piece.hits, [[piece.down_step, DOWN]]]
            events[:, 0] += rng.normal(0, TIMING_SPREAD_STEPS, len(events))
            inside = (events[:, 0] > 0) & (events[:, 0] < len(piece.motion.shuttle_px) - 1)
            left_handed = np.where(rng.random(2) < 0.15, np.nan, piece.left_handed)
            inputs.append(marked_features(piece.motion, events[inside], left_handed))
            answers.append(_answers(piece, events, inside) | {"steps": events[inside, 0].round().astype(int) + start})
            start += len(piece.motion.shuttle_px)
        sample = {"features": np.concatenate(inputs, 1)}
        for name in answers[0]:
            rows = np.concatenate([answer[name] for answer in answers])[:MOST_EVENTS]
            blank = {"b": True, "f": np.nan, "i": 0}[rows.dtype.kind]
            sample[name] = np.concatenate(
                [rows, np.full((MOST_EVENTS - len(rows), *rows.shape[1:]), blank, rows.dtype)]
            )
        return sample

    def outputs(self, network: Any, batch: Batch) -> Batch:
        return network(batch["features"], batch["steps"])

    def loss(self, network: Any, batch: Batch) -> torch.Tensor:
        found = self.outputs(network, batch)
        losses = [class_loss(found[name], batch[name]) * (0.3 if name == "ending" else 1) for name in CLASSES]
        feet, floor = found["feet"], found["floor"]
        # Either foot may be the labelled one, so the likelihood is a mixture.
        each_foot = _surprise(feet[..., :2], feet[..., 3:], batch["feet"].nan_to_num()).sum(-1)
        on_feet = -(feet[..., 2].log_softmax(-1) - each_foot).logsumexp(-1)
        on_floor = _surprise(floor[..., :2], floor[..., 2:], batch["floor"].nan_to_num()).sum(-1)
        for loss, known in ((on_feet, batch["feet"].isfinite().all(-1)), (on_floor, batch["floor"].isfinite())):
            losses.append(0.5 * (loss * known.all(-1)).sum() / (known.all(-1).sum() + 1))
        return torch.stack(losses).sum()


def _surprise(shift_m: torch.Tensor, log_spread: torch.Tensor, true_m: torch.Tensor) -> torch.Tensor:
    """Under a Student's t of three degrees, as some labels are far out."""
    return 2 * torch.log1p(((shift_m - true_m) / (UNIT_SPREAD_M * log_spread.exp())) ** 2 / 3) + log_spread


def _answers(rally: TrackedRally, events: np.ndarray, inside: np.ndarray) -> dict[str, np.ndarray]:
    """For each event the classes that its labels allow, and its places as shifts from their anchors."""
    answers = {name: np.ones((len(events), count), bool) for name, count in CLASSES.items()}
    answers["subtype"][:-1] = rally.strokes["subtypes"]
    for name, flags in zip(FLAGS, rally.strokes["flags"].T):
        answers[name][:-1] = np.c_[flags != 1, flags != 0]
    answers["ending"][-1] = [rally.ending in (name, None) for name in ENDINGS]
    places_px = project(rally.motion.to_pixels, rally.strokes["places_m"])
    players_px = np.r_[by_role(places_px[:, :2], rally.hits[:, 1]), np.full((1, 2, 2), np.nan)][inside]
    floor_px = np.r_[np.full((1, 2), np.nan), places_px[:, 2]][inside]
    at = anchors(rally.motion, events[inside])
    return {name: rows[inside] for name, rows in answers.items()} | {
        "feet": ((players_px[:, :, None] - at.ankles_px) / at.ankle_scales).astype("f4"),
        "floor": ((floor_px - at.floor_px) / at.floor_scales).astype("f4"),
    }
