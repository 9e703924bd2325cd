"""People cut out of the labelled pictures and clips, with room round them for augmentation."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from shotbook.models.batting import FRAME_PX
from shotbook.models.device import best_device
from shotbook.models.weights import choose_weights
from shotbook.pipeline.cricket.heads import strokes_in
from shotbook.pipeline.cricket.people import CLOSE_PX, CROP_MARGIN, WIDE_PX, PeopleFinder, crop_map
from shotbook.pipeline.cricket.perceive import Perceiver, looked_at
from shotbook.pipeline.geometry import box_iou
from shotbook.pipeline.pictures import warp
from shotbook.pipeline.segments import perceive_video
from shotbook.pipeline.takes import split_takes
from shotbook.pipeline.video import read_frames
from shotbook.tune.cricket.labels import Shot
from shotbook.tune.labels.groups import refuse_leak
from shotbook.tune.labels.pictures import Picture
from shotbook.tune.recipes.base import Sources

SPARE = 1.25
PATCH_PX = round(FRAME_PX[0] * SPARE), round(FRAME_PX[1] * SPARE)
PATCH = np.dtype([("rgb", "u1", (*PATCH_PX[::-1], 3)), ("points_px", "f4", (21, 2)), ("playing", "?")])
WITHIN_S, CLEAR_S = 0.05, 0.3  # Of a stroke's span. Frames between these are left out.
IDLE_ONE_IN = 2
MAX_OTHERS_IOU = 0.25


@dataclass
class Cutter:
    sources: Sources

    def __post_init__(self) -> None:
        self.weights = choose_weights(("detector", "pose"), self.sources.weights)
        self.finder = PeopleFinder(self.weights["detector"], self.weights["pose"], best_device())

    @cached_property
    def _earlier(self) -> Perceiver:
        weights = choose_weights(("batting",), self.sources.weights)
        refuse_leak(weights["batting"], self.sources.hold_out)
        return Perceiver(self.weights | weights)

    def __call__(self, item: Shot | Picture) -> np.ndarray:
        """A picture that is no Shot has nobody who bats."""
        if isinstance(item, Picture):
            path, moments, patches = item.path, None, self._bystanders(item)
        else:
            path, moments = Path(item.video.file.address), self._moments(item)
            patches = self._people(item, moments)
        digests = [chosen.digest for chosen in self.weights.values()]
        kept = self.sources.array(path, digests, PATCH_PX, isinstance(item, Shot) or WIDE_PX, moments)
        return np.load(kept.made(lambda: np.array(list(patches), PATCH)))

    def _moments(self, shot: Shot) -> list[list[float]]:
        """Where a clip has none, they are model-labelled by the weights that training starts from."""
        if shot.still:
            return [[0, 0, 1]]
        if shot.moments is not None:
            return shot.moments.tolist()
        batters = perceive_video(shot.video, self._earlier)[1]["batters"]
        return [[*rows["time_s"][[0, -1]].tolist(), 1] for rows in strokes_in(batters, False)] or [[0, np.inf, 0]]

    def _bystanders(self, picture: Picture) -> Iterator[tuple]:
        rgb = picture.rgb()
        for seen_px in (CLOSE_PX, WIDE_PX):
            yield from (_patch(rgb, person, False) for person in self.finder(rgb, seen_px)[:2])

    def _people(self, shot: Shot, moments: list[list[float]]) -> Iterator[tuple]:
        starts_s, ends_s, sure = np.transpose(moments)
        frames = (frame for take in split_takes(read_frames(shot.video)) for frame in looked_at(take))
        for number, frame in enumerate(frames):
            away_s = np.maximum(starts_s - frame.time_s, frame.time_s - ends_s)
            playing = bool((away_s[sure > 0] < WITHIN_S).any())
            if playing or (away_s.min() > CLEAR_S and number % IDLE_ONE_IN == 0):
                people = self.finder(rgb := frame.rgb(), CLOSE_PX if shot.still else WIDE_PX)
                for rank, person in enumerate(people):
                    if rank == 0 or box_iou(people["box_px"][[0]], people["box_px"][[rank]]).item() < MAX_OTHERS_IOU:
                        yield _patch(rgb, person, playing and rank == 0)


def _patch(rgb: np.ndarray, person: np.void, playing: bool) -> tuple:
    to_patch = crop_map(person["box_px"], PATCH_PX, CROP_MARGIN * SPARE)
    return warp(rgb, to_patch, PATCH_PX), person["keypoints"][:, :2] @ to_patch[:, :2].T + to_patch[:, 2], playing
