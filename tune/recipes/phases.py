"""Train the marker of take-offs and entries, on programmes cut together from dives and from everything else."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import torch

from shotbook.models.phases import RATE_HZ, THUMBNAIL_PX
from shotbook.pipeline.diving import PICTURE_PX
from shotbook.pipeline.diving.perceive import thumbnails_of
from shotbook.pipeline.inputs import VIDEO_SUFFIXES
from shotbook.pipeline.places import walk
from shotbook.pipeline.takes import evenly
from shotbook.pipeline.video import Video, read_frames
from shotbook.tune.diving.labels import Performance, find_performances
from shotbook.tune.labels.groups import group_of_file
from shotbook.tune.labels.videos import probe_labelled
from shotbook.tune.recipes.augment import recolour
from shotbook.tune.recipes.base import Batch, Recipe, Sources, heatmap_loss

STEPS = 160
AROUND_S = 3
OTHER_S = 8  # Of each video with no dive.
MOST_OTHERS = 25  # From each folder.
SPREAD_S = 0.08


@dataclass(frozen=True)
class Other:
    video: Video
    group: str


class PhasesRecipe(Recipe):
    learns_from = "dives with take-off and entry times"
    samples_quickly = True
    steps = 1200
    batch_size = 4
    learning_rate = 3e-3

    @staticmethod
    def find(sources: Sources) -> list[Performance | Other]:
        dives = find_performances(sources.roots)
        ours = {dive.video.file.address for dive in dives}
        # A folder with dives in it may have unlabelled ones too.
        sets = [[path for path in walk([root]) if path.suffix.lower() in VIDEO_SUFFIXES] for root in sources.roots]
        others = [paths[at] for paths in sets if ours.isdisjoint(paths) for at in evenly(len(paths), MOST_OTHERS)]
        timed = [dive for dive in dives if np.isfinite(dive.flight_s).all()]
        return [*timed, *(Other(probe_labelled(path), group_of_file(path)) for path in others if timed)]

    def __init__(self, items: list[Performance | Other], sources: Sources) -> None:
        self.dives, self.others = [], []
        for item in items:
            if isinstance(item, Other):
                self.others.append(thumbnails_of(read_frames(item.video, 0, OTHER_S, PICTURE_PX)))
            else:
                span_s = max(0, item.flight_s[0] - AROUND_S), item.flight_s[1] + AROUND_S
                self.dives.append((thumbnails_of(read_frames(item.video, *span_s, PICTURE_PX)), item.flight_s))

    def sample(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        pieces: list[tuple[np.ndarray, ...]] = []
        while sum(len(piece[0]) for piece in pieces) < STEPS + 30:
            pieces.append(self._piece(rng))
        start = rng.integers(30)
        joined = (np.concatenate(parts)[start : start + STEPS] for parts in zip(*pieces))
        return dict(zip(("thumbnails", "drifts", "heats"), joined))

    def _piece(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A dive, or what is none: other footage, a dive backwards or slowed, or its first or last moments."""
        kind = rng.choice(["dive", "other", "backwards", "slowed", "before", "after"], p=[0.5, 0.26, *[0.06] * 4])
        rows, flight_s = self.dives[rng.integers(len(self.dives))] if self.dives else (None, (0, 1))
        speed = rng.uniform(0.2, 0.42) if kind == "slowed" else rng.uniform(0.66, 1.15)
        span_s = np.add(flight_s, [-rng.uniform(0.2, 2.0), rng.uniform(0.3, 1.5)])
        if rows is None or (kind == "other" and self.others):
            kind, rows = "other", self.others[rng.integers(len(self.others))]
            span_s = rng.uniform(0, max(0, rows["time_s"][-1] - 2)) + np.array([0, rng.uniform(0.5, 3)])
        elif kind in ("before", "after"):
            span_s = [span_s[0] - 1, flight_s[0] - 0.15] if kind == "before" else [flight_s[1] + 0.2, span_s[1] + 1]
        times_s = np.arange(span_s[0], span_s[1], speed / RATE_HZ)[:: -1 if kind == "backwards" else 1]
        rows = rows[np.searchsorted(rows["time_s"], times_s - 0.5 / RATE_HZ).clip(max=len(rows) - 1)]
        heats = np.exp(-0.5 * ((times_s[:, None] - flight_s) / SPREAD_S) ** 2) * (kind == "dive")

        scales = np.exp(rng.normal(0.05, 0.14) + rng.normal(0, 0.07, 2)) * (rng.choice([-1, 1]), 1)
        middle_px = np.array(THUMBNAIL_PX) / 2
        to_piece = np.c_[np.diag(scales), middle_px * (1 - scales) + rng.normal(0, 3, 2)]
        strip = np.vstack(
            [cv2.warpAffine(rgb, to_piece, THUMBNAIL_PX, None, 1, cv2.BORDER_REFLECT) for rgb in rows["rgb"]]
        )
        drifts = rows["drift"] * scales * speed * (-1 if kind == "backwards" else 1) * rng.uniform(0.6, 1.3)
        return recolour(strip, rng).reshape(rows["rgb"].shape), drifts.astype("f4"), heats.astype("f4")

    def loss(self, network: Any, batch: Batch) -> torch.Tensor:
        looks = network.look(batch["thumbnails"].flatten(0, 1)).unflatten(0, (-1, STEPS))
        return heatmap_loss(network(looks, batch["drifts"]), batch["heats"].transpose(1, 2)).mean() * 30
