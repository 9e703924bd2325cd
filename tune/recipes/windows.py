"""What the hit and stroke networks both learn from: windows of tracked rallies, public ones and our own."""

import zlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from shotbook import ShotbookError
from shotbook.pipeline.badminton import PERCEPTION
from shotbook.pipeline.badminton.motion import lineup_of
from shotbook.pipeline.tracks import RATE_HZ
from shotbook.tune.badminton.endings import Finisher
from shotbook.tune.badminton.rallies import Clip, find_clips
from shotbook.tune.badminton.refilming import random_camera, refilmed
from shotbook.tune.badminton.shots import strokes_of
from shotbook.tune.badminton.track_noise import replayed, retimed, with_dead_time, with_faults
from shotbook.tune.badminton.tracks import TrackedRally, find_tracked_rallies, whole_rally
from shotbook.tune.perceived import Perceived, perceive_clips
from shotbook.tune.recipes.base import Recipe, Sources
from shotbook.tune.space import Range, Space

WINDOW_STEPS = 256
VIDEO_WEIGHT = 2  # Our own tracks are few, and the only ones with real dead time and poses both.


class WindowRecipe(Recipe):
    learns_from = "rallies with shot labels"
    uses: ClassVar[tuple[str, ...]] = PERCEPTION
    batch_size = 16
    learning_rate = 3e-3
    space: ClassVar[Space] = {"refilmed_share": Range(0.2, 0.8), "faulty_share": Range(0.6, 1.0)}
    refilmed_share = 0.5
    faulty_share = 1.0
    hall_share = 0.0
    replay_share = 0.0

    @staticmethod
    def find(sources: Sources) -> list[Any]:
        return [
            *(clip for clip in find_clips(sources.roots) if clip.shots is not None),
            *find_tracked_rallies(sources.roots),
        ]

    def __init__(self, items: list[Any], sources: Sources) -> None:
        seen = perceive_clips([clip for clip in items if isinstance(clip, Clip)], sources)
        own = [tracked_rally(perceived) for perceived in seen]
        self.rallies = own + [rally for rally in items if isinstance(rally, TrackedRally)]
        if not self.rallies:
            groups = ", ".join(sorted({item.group for item in items}))
            raise ShotbookError(f"{groups}: no court was found in any of the labelled videos")
        self.finishers: dict[int, Finisher] = {}
        weights = np.array([len(rally.motion.shuttle_px) + 100 for rally in self.rallies])
        weights[: len(own)] *= VIDEO_WEIGHT
        self.split(weights, [zlib.crc32(rally.hits[:, 0].round().tobytes()) for rally in self.rallies])

    def pieces(self, rng: np.random.Generator) -> Iterator[TrackedRally]:
        """One rally after another, as in an edited broadcast, to fill a window. Labels may lie outside a piece."""
        missing = WINDOW_STEPS
        while missing:
            index = self.draw(rng)
            rally = self.rallies[index]
            if rally.cut_short:
                if index not in self.finishers:
                    self.finishers[index] = Finisher(rally)
                rally = with_dead_time(self.finishers[index](rng), rng)
            steps, pace = len(rally.motion.shuttle_px), rng.uniform(0.87, 1.13) if rng.random() < 0.6 else 1
            joined_late = missing == WINDOW_STEPS or rng.random() < 0.15
            start = int(rng.integers(-60, max(1, steps - 120)).clip(0)) if joined_late else 0
            rally = rally.shifted(rally.motion[start : start + round(1.2 * missing) + 8], start)
            if (luck := rng.random()) < self.refilmed_share:
                rally = refilmed(rally, random_camera(rng, in_a_hall=luck < self.hall_share))
            rally = replayed(rally, rng) if rng.random() < self.replay_share else retimed(rally, pace, rng)
            events = np.r_[rally.hits[:, 0], rally.down_step]
            rally = replace(rally, motion=rally.motion[:missing])
            if self.faulty_share == 1 or rng.random() < self.faulty_share:
                rally = replace(rally, motion=with_faults(rally.motion, events[np.isfinite(events)], rng))
            missing -= len(rally.motion.shuttle_px)
            yield rally.mirrored() if rng.random() < 0.5 else rally


def tracked_rally(perceived: Perceived) -> TrackedRally:
    clip, view = perceived.clip, perceived.view
    assert clip.shots is not None
    hits = np.c_[(perceived.hit_times_s - view.times_s[0]) * RATE_HZ, clip.shots["side"]]
    strokes = strokes_of(clip.shots, np.diag([*clip.video.to_source, 1]) @ view.to_pixels)
    return whole_rally(clip.group, lineup_of(view).motion(), hits, clip.shots, strokes)
