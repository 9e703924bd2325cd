"""What the recipes of the heads that look at pixels share: crops of labelled videos, kept in memory."""

import zlib
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from shotbook import ShotbookError
from shotbook.pipeline.badminton import PERCEPTION
from shotbook.pipeline.badminton.motion import lineup_of
from shotbook.pipeline.crops import Crop, cut_crops
from shotbook.tune.badminton.rallies import Clip, find_clips
from shotbook.tune.badminton.tracks import TrackedRally
from shotbook.tune.perceived import Perceived, perceive_clips
from shotbook.tune.recipes.base import Recipe, Sources, balanced_chances
from shotbook.tune.recipes.windows import tracked_rally

Wanted = Iterator[tuple[list[Crop], dict[str, Any]]]


@dataclass(frozen=True)
class Example:
    group: str
    pictures: np.ndarray
    labels: dict[str, Any]


class CloseupRecipe(Recipe):
    learns_from = "videos with a NAME_S2.csv"
    uses = PERCEPTION

    @staticmethod
    def find(sources: Sources) -> list[Clip]:
        return [clip for clip in find_clips(sources.roots) if clip.shots is not None]

    def __init__(self, items: list[Clip], sources: Sources) -> None:
        self.examples, hashes = [], []
        for seen in perceive_clips(items, sources):
            wanted = list(self.wanted(seen, tracked_rally(seen), lineup_of(seen.view).tracks[:, 0]))
            pictures = iter(cut_crops(seen.clip.video, [crop for crops, _ in wanted for crop in crops]))
            for crops, labels in wanted:
                self.examples.append(Example(seen.clip.group, np.stack(list(islice(pictures, len(crops)))), labels))
                hashes.append(zlib.crc32(seen.hit_times_s.round(2).tobytes()))
        if not self.examples:
            groups = ", ".join(sorted({clip.group for clip in items}))
            raise ShotbookError(f"{groups}: no video has both a court and the labels that this model needs")
        self.split(balanced_chances(self.examples), hashes)

    @abstractmethod
    def wanted(self, seen: Perceived, rally: TrackedRally, tracks: np.ndarray) -> Wanted:
        """The crops of each example, with its labels. `tracks` has the far and near track at each step."""


def hits_in_view(rally: TrackedRally) -> Iterator[tuple[int, int, int]]:
    """Each hit's index, step and side."""
    for index, (step, side) in enumerate(rally.hits.round().astype(int)):
        if 0 <= step < len(rally.motion.shuttle_px):
            yield index, step, side
