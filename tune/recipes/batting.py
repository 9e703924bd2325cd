"""Train the clip classifier on batters, on everybody else, and on drawn skeletons."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import cv2
import numpy as np
from rich.console import Console
from rich.progress import track

from shotbook import ShotbookError
from shotbook.models.batting import DEFAULT, FRAME_PX, KEYPOINTS
from shotbook.models.clips import POSE
from shotbook.models.device import Device
from shotbook.models.skeleton import COCO_POINTS, MIRRORED
from shotbook.models.weights import Weights
from shotbook.pipeline.cricket import TYPES
from shotbook.pipeline.cricket.people import greyed, pose_features
from shotbook.pipeline.cricket.perceive import Judge
from shotbook.pipeline.inputs import is_picture
from shotbook.pipeline.pictures import PADDING, warp
from shotbook.pipeline.places import walk
from shotbook.pipeline.takes import evenly
from shotbook.tune.cricket.labels import Shot, find_shots
from shotbook.tune.cricket.patches import PATCH_PX, Cutter
from shotbook.tune.cricket.posed import posed_batter
from shotbook.tune.labels.groups import group_of_file
from shotbook.tune.labels.pictures import Picture
from shotbook.tune.recipes.augment import recolour, rotation
from shotbook.tune.recipes.base import Sources
from shotbook.tune.recipes.clips import ClipRecipe, allowed
from shotbook.tune.space import Range, Space
from shotbook.tune.validation import Validation, confusion_csv

MOST_BYSTANDERS = 250  # Pictures from each folder.
MOST_VALIDATED = 600
CLIP_WEIGHT = 3  # In pictures.
ANY_TYPE = np.ones(len(TYPES), bool)


class BattingRecipe(ClipRecipe):
    learns_from = "pictures or clips of cricket strokes"
    uses = ("detector", "pose")
    samples_quickly = True
    steps = 1000
    batch_size = 24
    learning_rate = 1e-3
    settings: ClassVar[dict[str, Any]] = {"backbone": DEFAULT, "width": 64}
    space: ClassVar[Space] = {"idle_share": Range(0.2, 0.5), "posed_share": Range(0.05, 0.4)}
    class_names: ClassVar[dict[str, Sequence[str]]] = {"playing": ("no", "yes"), "type": TYPES}
    doubted_share = 0.1
    idle_share = 0.4
    posed_share = 0.2
    backbone = DEFAULT

    @staticmethod
    def find(sources: Sources) -> list[Shot | Picture]:
        if not (shots := find_shots(sources.roots)):
            return []
        # A folder with strokes in it may have unlabelled batters too, so only the others give bystanders.
        ours = [Path(shot.video.file.address) for shot in shots]
        roots = [root for root in sources.roots if not any(path.is_relative_to(root) for path in ours)]
        sets = [[path for path in walk([root]) if is_picture(path)] for root in roots]
        others = [paths[index] for paths in sets for index in evenly(len(paths), MOST_BYSTANDERS)]
        return [*shots, *(Picture(path, group_of_file(path), np.zeros((0, 5))) for path in others)]

    def __init__(self, items: list[Shot | Picture], sources: Sources) -> None:
        cutter, self.types, self.hashes, weights, parts = Cutter(sources), [], [], [], []
        for item in track(items, "Finding people", console=Console(stderr=True)):
            parts.append(patches := cutter(item))
            self.hashes += [zlib.crc32(patches["points_px"].tobytes())] * len(patches)
            for playing in patches["playing"]:
                if isinstance(item, Shot) and playing:
                    self.types.append(item.types)
                    weights.append((1 if item.still else CLIP_WEIGHT) / patches["playing"].sum())
                else:
                    self.types.append(ANY_TYPE)
                    weights.append(1)
        self.patches, self.weights = np.concatenate(parts), np.array(weights)
        if not (playing := self.patches["playing"]).any():
            raise ShotbookError(f"{items[0].group}: no batter was found in any labelled picture or clip")
        # A rare stroke is shown more often than its share.
        kinds = np.unique(self.types, axis=0, return_inverse=True)[1]
        self.weights[playing] /= np.sqrt(np.bincount(kinds, self.weights * playing).clip(20))[kinds[playing]]
        self._weigh()

    def _weigh(self) -> None:
        playing = self.patches["playing"]
        totals = np.bincount(playing, self.weights)[playing * 1]
        self.split(self.weights / totals * np.where(playing, 1 - self.idle_share, self.idle_share), self.hashes)

    def tuned(self, knobs: dict[str, Any]) -> BattingRecipe:
        (recipe := super().tuned(knobs))._weigh()
        return recipe

    def sample(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        patch, axes = self.patches[index := self.draw(rng)], _random_axes(rng)
        example = self._skeleton(patch["points_px"], axes, rng) | {"type": self.types[index]}
        example["playing"] = allowed(int(patch["playing"]), 2)
        if self.backbone not in (POSE, KEYPOINTS):
            example["frames"] = _varied_look(patch["rgb"], axes, rng)[None]
        if self.backbone == KEYPOINTS or POSE in self.backbone.split("+"):
            points_px, types = self.patches["points_px"][index := self.draw(rng)], self.types[index]
            playing = int(self.patches["playing"][index])
            if rng.random() < self.posed_share:
                points_px, names = posed_batter(rng)
                types, playing = np.isin(TYPES, names), 1
            lone = self._skeleton(points_px, _random_axes(rng), rng) | {"type": types, "playing": allowed(playing, 2)}
            example |= {f"lone_{name}": value for name, value in lone.items()}
        return example

    @staticmethod
    def _skeleton(points_px: np.ndarray, axes: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
        points_px = points_px[MIRRORED[:COCO_POINTS] if np.linalg.det(axes) < 0 else slice(COCO_POINTS)] @ axes.T
        return {
            "tracks": pose_features(points_px + rng.normal(0, 0.025 * np.ptp(points_px, axis=0).max(), points_px.shape))
        }

    def validate(self, weights: Weights, device: Device) -> Validation:
        """On the batters as they are."""
        judge, true, found, batters = Judge(weights, device), [], [], np.flatnonzero(self.patches["playing"])
        for index in batters[evenly(len(batters), MOST_VALIDATED)]:
            rgb, points_px, _ = self.patches[index]
            logits = judge(greyed(_look(rgb, np.eye(2), np.zeros(2))), points_px)[1]
            found.append(logits.argmax())
            true.append(np.where(self.types[index], logits, -np.inf).argmax())
        confusion = confusion_csv(np.array(true), np.array(found), TYPES)
        return Validation({"accuracy": float(np.mean(np.equal(true, found)))}, {"type_confusion.csv": confusion})


def _random_axes(rng: np.random.Generator) -> np.ndarray:
    """Half are mirrored, so that the way a batter faces says nothing."""
    return (
        rotation(rng.normal(0, 0.1)) * np.exp(rng.normal(0, 0.09) + rng.normal(0, 0.05, 2)) * (rng.choice([-1, 1]), 1)
    )


def _look(rgb: np.ndarray, axes: np.ndarray, shift_px: np.ndarray) -> np.ndarray:
    return warp(rgb, np.c_[axes, np.array(FRAME_PX) / 2 + shift_px - axes @ PATCH_PX / 2], FRAME_PX)


def _varied_look(rgb: np.ndarray, axes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    look = recolour(_look(rgb, axes, rng.normal(0, 5, 2)), rng)
    if rng.random() < 0.3:  # As small as in a broadcast.
        scale = rng.uniform(0.3, 0.7)
        look = cv2.resize(cv2.resize(look, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), FRAME_PX)
    for turns in np.flatnonzero(
        rng.random(4) < 0.3
    ).tolist():  # Or a picture that is cropped close would mean a batter.
        np.rot90(look, turns)[: rng.integers(28 if turns % 2 else 18)] = PADDING
    if rng.random() < 0.3:
        left, top = rng.integers(FRAME_PX)
        look[top : top + rng.integers(15, 45), left : left + rng.integers(15, 45)] = rng.integers(256)
    return greyed(look)
