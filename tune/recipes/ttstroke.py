"""Train the clip classifier on TTStroke-21's classes. A window that fits no stroke well is a negative."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from filelock import FileLock
from rich.console import Console
from rich.progress import track

from shotbook.models.device import Device
from shotbook.models.layers import BACKBONE
from shotbook.models.weights import Weights
from shotbook.pipeline.containers import naming
from shotbook.pipeline.encode import write_video
from shotbook.pipeline.geometry import span_iou
from shotbook.pipeline.table_tennis.names import TTSTROKE
from shotbook.pipeline.table_tennis.spans import LENGTHS, THUMBNAIL_HZ, SpanFinder, thumbnails, window
from shotbook.pipeline.takes import evenly
from shotbook.pipeline.video import Video, read_frames
from shotbook.tune.recipes.augment import varied
from shotbook.tune.recipes.base import Sources
from shotbook.tune.recipes.clips import ClipRecipe, allowed
from shotbook.tune.stretches import ENCODING, read_cached
from shotbook.tune.table_tennis.mediaeval import ANY_STROKE, Actions, find_actions
from shotbook.tune.validation import Validation, confusion_csv

NEGATIVE_SHARE = 0.45  # Of the windows from whole videos.
MAX_NEGATIVE_IOU = 0.4
VALIDATION_CLIPS = 400


class TtstrokeRecipe(ClipRecipe):
    learns_from = "videos with TTStroke-21's classes or MediaEval's XML"
    steps = 4000
    batch_size = 8
    learning_rate = 5e-4
    settings: ClassVar[dict[str, Any]] = {"backbone": BACKBONE, "width": 96}
    class_names: ClassVar[dict[str, Sequence[str]]] = {"stroke": TTSTROKE}

    @staticmethod
    def find(sources: Sources) -> list[Actions]:
        return find_actions(sources.roots)

    def __init__(self, items: list[Actions], sources: Sources) -> None:
        self.items = items
        self.paths = [_cached(item.video, sources) for item in track(items, "Decoding", console=Console(stderr=True))]
        self.split(
            np.array([max(1, len(item.rows)) for item in items]),
            [zlib.crc32(path.name.encode()) for path in self.paths],
        )

    def _example(self, index: int, span_s: np.ndarray, kind: int) -> dict[str, np.ndarray]:
        classes = np.arange(len(TTSTROKE)) > 0 if kind == ANY_STROKE else allowed(kind, len(TTSTROKE))
        return {"frames": np.stack(read_cached(self.paths[index], window(*span_s * THUMBNAIL_HZ))), "stroke": classes}

    def sample(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        item, span_s, kind = self.items[index := self.draw(rng)], None, 0
        if not item.trimmed and (rng.random() < NEGATIVE_SHARE or not len(item.rows)):
            spans_s = (
                rng.uniform(0, item.video.duration_s, (20, 1))
                + np.outer(rng.choice(LENGTHS, 20), [-0.5, 0.5]) / THUMBNAIL_HZ
            )
            apart = span_iou(spans_s, item.rows[item.rows[:, 2] != 0, :2]).max(1, initial=0) < MAX_NEGATIVE_IOU
            span_s = spans_s[apart.argmax()] if apart.any() else None
        if span_s is None:
            start_s, end_s, kind = item.rows[rng.integers(len(item.rows))]
            span_s = np.array([start_s, end_s]) + rng.normal(0, 0.07 * (end_s - start_s), 2)
        example = self._example(index, span_s, int(kind))
        return example | {"frames": varied(example["frames"][:, :, :: rng.choice([1, -1])], rng, 8)[0]}

    def validate(self, weights: Weights, device: Device) -> Validation:
        """On the labelled spans. One with no class is right as any stroke."""
        spans = [(index, row) for index, item in enumerate(self.items) for row in item.rows]
        finder, true, found = SpanFinder(weights, device), [], []
        for index, row in map(spans.__getitem__, evenly(len(spans), VALIDATION_CLIPS)):
            example = self._example(index, row[:2], int(row[2]))
            chances = finder.chances(example["frames"][None])[0]
            found.append(chances.argmax())
            true.append(np.where(example["stroke"], chances, -1).argmax())
        accuracy = {"accuracy": float(np.mean(np.equal(true, found))) if spans else 0.0}
        return Validation(
            accuracy, {"stroke_confusion.csv": confusion_csv(np.array(true, int), np.array(found, int), TTSTROKE)}
        )


def _cached(video: Video, sources: Sources) -> Path:
    path = sources.cache / f"{sources.fingerprint(video.file.address)[:16]}.thumbnails.mp4"
    with FileLock(sources.cache / "thumbnails.lock"):
        if not path.exists():
            pictures = ((place / THUMBNAIL_HZ, rgb) for place, rgb in enumerate(thumbnails(read_frames(video))))
            with naming(video.file):
                write_video(unfinished := path.with_stem("unfinished"), pictures, THUMBNAIL_HZ, **ENCODING)
            unfinished.replace(path)
    return path
