"""What the hit and stroke networks both learn from: windows of tracked rallies, public ones and our own."""

import zlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from shotbook import ShotbookError
from shotbook.pipeline.badminton.motion import RATE_HZ, lineup_of
from shotbook.tune.labels.rallies import Clip, find_clips
from shotbook.tune.labels.shots import strokes_of
from shotbook.tune.labels.tracks import TrackedRally, find_tracked_rallies, whole_rally
from shotbook.tune.perceived import Perceived, perceive_clips
from shotbook.tune.recipes.base import Recipe, Sources
from shotbook.tune.recipes.endings import Finisher
from shotbook.tune.recipes.refilming import random_camera, refilmed
from shotbook.tune.recipes.track_noise import replayed, retimed, with_dead_time, with_faults

WINDOW_STEPS = 256
VIDEO_WEIGHT = 2  # Our own tracks are few, and the only ones with real dead time and poses both.


class WindowRecipe(Recipe):
    batch_size = 16
    learning_rate = 3e-3
    refilmed_share = 0.5
    hall_share = 0.0
    replay_share = 0.0

    def __init__(self, sources: Sources) -> None:
        clips = [clip for clip in find_clips(sources.roots) if clip.shots is not None]
        kept: list[Any] = self.select(
            sources, [*clips, *find_tracked_rallies(sources.roots)], "rallies with shot labels"
        )
        seen = perceive_clips([clip for clip in kept if isinstance(clip, Clip)], sources)
        own = [tracked_rally(perceived) for perceived in seen]
        self.rallies = [rally for rally in kept if isinstance(rally, TrackedRally)] + own * VIDEO_WEIGHT
        if not self.rallies:
            raise ShotbookError("no court was found in any of the labelled videos")
        self.finishers: dict[int, Finisher] = {}
        weights = np.array([len(rally.motion.shuttle_px) + 100 for rally in self.rallies])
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
            rally = replace(rally, motion=with_faults(rally.motion[:missing], events[np.isfinite(events)], rng))
            missing -= len(rally.motion.shuttle_px)
            yield rally.mirrored() if rng.random() < 0.5 else rally


def tracked_rally(perceived: Perceived) -> TrackedRally:
    clip, view = perceived.clip, perceived.view
    assert clip.shots is not None
    hits = np.c_[(perceived.hit_times_s - view.times_s[0]) * RATE_HZ, clip.shots["side"]]
    strokes = strokes_of(clip.shots, np.diag([*clip.video.to_source, 1]) @ view.to_pixels)
    return whole_rally(clip.group, lineup_of(view).motion(), hits, clip.shots, strokes)
