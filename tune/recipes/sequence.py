"""Train the transformer on ShuttleSet's strokes, with their places blurred to the size of our own errors."""

import zlib
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch

from shotbook.pipeline.badminton import court
from shotbook.pipeline.badminton.names import FLAGS, SUBTYPES
from shotbook.pipeline.badminton.sequence import stroke_tokens
from shotbook.pipeline.places import walk
from shotbook.tune.badminton.rallies import find_clips
from shotbook.tune.badminton.shots import StrokeRally, court_from_corners, find_stroke_rallies, strokes_of
from shotbook.tune.recipes.base import Batch, Recipe, Sources, class_loss

STROKES_A_SAMPLE = 16
PLACE_SPREAD_M = (0.12, 0.3)
TIME_SPREAD_S = 0.02


class SequenceRecipe(Recipe):
    learns_from = "strokes with types, places and court corners"
    steps = 4000
    batch_size = 16
    learning_rate = 3e-3
    settings: ClassVar[dict[str, Any]] = {"width": 64, "layers": 2}
    class_names: ClassVar[dict[str, Sequence[str]]] = {"subtype": list(SUBTYPES)}

    @staticmethod
    def find(sources: Sources) -> list[StrokeRally]:
        rallies = list(find_stroke_rallies(walk(sources.roots)))
        for clip in find_clips(sources.roots):
            if clip.shots is not None and clip.corners_px is not None:
                times_s, sides = (
                    clip.shots["HitFrame"].to_numpy() / clip.video.header_fps,
                    clip.shots["side"].to_numpy(),
                )
                strokes = strokes_of(clip.shots, court_from_corners(clip.corners_px))
                rallies.append(StrokeRally(clip.group, times_s, sides, strokes, clip.video))
        return [rally for rally in rallies if not rally.strokes["subtypes"].all()]

    def __init__(self, items: list[StrokeRally], sources: Sources) -> None:
        self.rallies = items
        weights = np.array([len(rally.sides) for rally in self.rallies]).clip(STROKES_A_SAMPLE)
        self.split(weights, [zlib.crc32(np.diff(rally.times_s).round(1).tobytes()) for rally in self.rallies])

    def sample(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        tokens: list[np.ndarray] = []
        allowed = []
        while sum(map(len, tokens)) < STROKES_A_SAMPLE:
            rally = self.rallies[self.draw(rng)]
            strokes, count = rally.strokes, len(rally.sides)
            places_m = strokes["places_m"] + rng.normal(0, PLACE_SPREAD_M, strokes["places_m"].shape)
            if rng.random() < 0.5:
                places_m[..., 0] = court.WIDTH_M - places_m[..., 0]
            places_m[rng.random(places_m.shape[:2]) < 0.02] = np.nan
            above_net = np.abs(strokes["flags"][:, FLAGS.index("above_net")] - rng.beta(0.15, 2, count))
            times_s = rally.times_s + rng.normal(0, TIME_SPREAD_S, count)
            chosen = rng.permutation(count)
            tokens.append(stroke_tokens(times_s, rally.sides, places_m, above_net)[chosen])
            allowed.append(strokes["subtypes"][chosen])
        return {
            "tokens": np.concatenate(tokens)[:STROKES_A_SAMPLE],
            "subtype": np.concatenate(allowed)[:STROKES_A_SAMPLE],
        }

    def outputs(self, network: Any, batch: Batch) -> Batch:
        tokens = batch["tokens"]
        return {"subtype": network(tokens.flatten(0, 1))["subtype"].unflatten(0, tokens.shape[:2])}

    def loss(self, network: Any, batch: Batch) -> torch.Tensor:
        return class_loss(self.outputs(network, batch)["subtype"], batch["subtype"])
