"""Train the clip classifier on strokes as we find them, and on strokes that come as one pose."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from shotbook import ShotbookError
from shotbook.models.clips import POSE, reads_frames
from shotbook.models.device import Device
from shotbook.models.skeleton import COCO_POINTS, MIRRORED
from shotbook.models.weights import Weights
from shotbook.pipeline.table_tennis import PERCEPTION
from shotbook.pipeline.table_tennis.names import TYPES, WINGS
from shotbook.pipeline.table_tennis.naming import Namer
from shotbook.pipeline.table_tennis.swings import CONTACT, OFFSETS_S, Swing
from shotbook.pipeline.tracks import bridged
from shotbook.tune.labels.groups import SIMULATED
from shotbook.tune.recipes.augment import rotation, varied
from shotbook.tune.recipes.base import Sources, balanced_chances
from shotbook.tune.recipes.clips import ClipRecipe, allowed
from shotbook.tune.space import Range, Space
from shotbook.tune.table_tennis.labels import Point, find_points, with_model_strokes
from shotbook.tune.table_tennis.posed import KEY_POSES, posed_swing
from shotbook.tune.table_tennis.snapshots import find_snapshots
from shotbook.tune.table_tennis.tracked import NamedSwing, named_swings
from shotbook.tune.validation import Validation, confusion_csv


class TechniqueRecipe(ClipRecipe):
    learns_from = "table tennis strokes with a wing or a technique"
    uses = (*PERCEPTION, "bounces")
    steps = 2500
    weight_decay = 0.2
    batch_size = 32
    learning_rate = 2e-3
    settings: ClassVar[dict[str, Any]] = {"backbone": POSE, "width": 64}
    space: ClassVar[Space] = {"snapshot_share": Range(0.0, 0.5), "posed_share": Range(0.1, 0.7)}
    class_names: ClassVar[dict[str, Sequence[str]]] = {"backhand": WINGS, "type": TYPES}
    snapshot_share = 0.2  # Of whole swings, shown as one pose, so that the network links the two.
    posed_share = 0.4
    backbone = POSE

    @staticmethod
    def find(sources: Sources) -> list[Point | NamedSwing]:
        points = with_model_strokes(find_points(sources.roots), sources.roots)
        return [*(point for point in points if point.strokes is not None), *find_snapshots(sources.roots)]

    def __init__(self, items: list[Point | NamedSwing], sources: Sources) -> None:
        self.swings = [item for item in items if isinstance(item, NamedSwing)]
        self.swings += named_swings([item for item in items if isinstance(item, Point)], sources)
        if not self.swings:
            raise ShotbookError(f"{', '.join(sorted({item.group for item in items}))}: no labelled stroke was found")
        self.timings: dict[str, list[np.ndarray]] = {}
        for named in self.swings:
            if named.type >= 0 and (0, TYPES[named.type]) in KEY_POSES:
                self.timings.setdefault(TYPES[named.type], []).append(named.swing.context)
        self.hashes = [zlib.crc32(f"{named.group}{index}".encode()) for index, named in enumerate(self.swings)]
        self.split(balanced_chances(self.swings), self.hashes)

    def tuned(self, knobs: dict[str, Any]) -> TechniqueRecipe:
        if reads_frames((recipe := super().tuned(knobs)).backbone):
            filmed = np.array([named.video is not None for named in self.swings])
            if not filmed.any():
                raise ShotbookError(f"the backbone {recipe.backbone} needs strokes with video")
            recipe.split(balanced_chances(self.swings) * filmed, self.hashes)
        return recipe

    def sample(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        if not reads_frames(self.backbone):
            return self._example(self._any(self.draw(rng), rng), rng, filmed=False)
        example = self._example(self.swings[self.draw(rng)], rng, filmed=True)
        if POSE in self.backbone.split("+"):
            lone = self._example(self._any(int(rng.integers(len(self.swings))), rng), rng, filmed=False)
            example |= {f"lone_{name}": value for name, value in lone.items()}
        return example

    def _any(self, index: int, rng: np.random.Generator) -> NamedSwing:
        return self._posed(rng) if self.timings and rng.random() < self.posed_share else self.swings[index]

    def _example(self, named: NamedSwing, rng: np.random.Generator, filmed: bool) -> dict[str, np.ndarray]:
        mirrored = rng.random() < 0.5
        return {
            "tracks": self._varied(named.swing.mirrored() if mirrored else named.swing, rng).features(),
            "backhand": allowed(named.backhand, len(WINGS)),
            "type": allowed(named.type, len(TYPES)),
            **({"frames": varied(named.frames()[:, :, :: -1 if mirrored else 1], rng, 8)[0]} if filmed else {}),
        }

    def _posed(self, rng: np.random.Generator) -> NamedSwing:
        """A drawn stroke, with the ball's timings from a real one of its type."""
        kinds, shares = list(self.timings), np.sqrt([len(each) for each in self.timings.values()])
        kind = kinds[rng.choice(len(kinds), p=shares / shares.sum())]
        backhand = int((1, kind) in KEY_POSES and rng.random() < 0.5)
        swing = posed_swing(backhand, kind, self.timings[kind][rng.integers(len(self.timings[kind]))], rng)
        return NamedSwing(SIMULATED, swing, backhand, TYPES.index(kind))

    def _varied(self, swing: Swing, rng: np.random.Generator) -> Swing:
        """At another pace, seen from elsewhere, and with a pose network's errors."""
        points_px, steps = np.concatenate([swing.poses_px, swing.ball_px[:, None]], 1), np.arange(len(OFFSETS_S))
        seen = np.isfinite(swing.poses_px[:, 0, 0])
        if seen.sum() > 1:
            at = CONTACT + (steps - CONTACT) * np.exp(rng.normal(0, 0.15)) + rng.normal(0, 0.6)
            flat = np.c_[bridged(swing.poses_px.reshape(len(steps), -1)), swing.ball_px]
            points_px = np.column_stack([np.interp(at, steps, axis) for axis in flat.T]).reshape(points_px.shape)
            shown = seen if rng.random() < 0.8 else np.abs(steps - CONTACT - rng.integers(-3, 4)) < rng.integers(5, 9)
            points_px[~(steps == CONTACT if rng.random() < self.snapshot_share else shown), :COCO_POINTS] = np.nan
        size_px = np.nanmax(np.ptp(swing.poses_px[seen, :, 1], axis=1))
        points_px = points_px + size_px * (
            rng.normal(0, 0.015, points_px.shape[1:]) + rng.normal(0, 0.008, points_px.shape)
        )
        axes = rotation(rng.normal(0, 0.07)) * [np.exp(rng.normal(0, 0.15)), 1]
        poses_px, ball_px = points_px[:, :COCO_POINTS] @ axes.T, points_px[:, -1] @ axes.T
        context = swing.context + np.r_[np.zeros(3), rng.normal(0, 0.15, len(swing.context) - 3)]
        context[3:][rng.random(len(context) - 3) < 0.08] = np.nan
        return replace(
            swing,
            poses_px=poses_px[:, MIRRORED[:COCO_POINTS]] if rng.random() < 0.1 else poses_px,
            ball_px=ball_px * (np.nan if rng.random() < 0.15 else 1),
            facing=swing.facing + rng.normal(0, 0.1, 2),
            context=context,
        )

    def validate(self, weights: Weights, device: Device) -> Validation:
        """As analysis names them. `accuracy` is the mean of the wing's and the type's."""
        namer, found = Namer(weights, device.exact), Validation({})
        swings = [named for named in self.swings if named.video or not namer.reads_frames]
        chances = [
            namer.chances([named.swing], named.frames()[None] if namer.reads_frames else None) for named in swings
        ]
        for name, classes in self.class_names.items():
            true, answers = np.array(
                [(getattr(named, name), each[name].argmax()) for named, each in zip(swings, chances)]
            ).T
            if (known := true >= 0).any():
                found.figures[f"{name}_accuracy"] = float(np.mean((true == answers)[known]))
                found.files[f"{name}_confusion.csv"] = confusion_csv(true[known], answers[known], classes)
        return Validation({"accuracy": float(np.mean([*found.figures.values()]))} | found.figures, found.files)
