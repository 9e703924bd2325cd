"""Labelled videos as our perception sees them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from shotbook.models.device import best_device
from shotbook.models.weights import choose_weights
from shotbook.pipeline.table_tennis import table
from shotbook.pipeline.table_tennis.naming import swing_frames
from shotbook.pipeline.table_tennis.plays import played_rallies
from shotbook.pipeline.table_tennis.rallies import RallyFinder
from shotbook.pipeline.table_tennis.swings import Swing
from shotbook.pipeline.tracks import RATE_HZ
from shotbook.pipeline.video import Video
from shotbook.pipeline.views import View
from shotbook.tune.caching import CachedArray
from shotbook.tune.labels.groups import refuse_leak
from shotbook.tune.metrics import time_pairs
from shotbook.tune.perceived import perceive_views
from shotbook.tune.recipes.base import Sources
from shotbook.tune.table_tennis.labels import Point

TOLERANCE_S = 0.2001


@dataclass(frozen=True)
class TrackedPoint:
    point: Point
    view: View
    times_s: np.ndarray  # Of all the video's frames.

    @property
    def group(self) -> str:
        return self.point.group

    def steps(self, frames: np.ndarray) -> np.ndarray:
        return (np.interp(frames, np.arange(len(self.times_s)), self.times_s) - self.view.times_s[0]) * RATE_HZ


def track_points(points: list[Point], sources: Sources) -> Iterator[TrackedPoint]:
    """Each view of each video."""
    seen = perceive_views([point.video for point in points], sources, "table-tennis", table.GROUND)
    for (times_s, views), point in zip(seen, points):
        yield from (TrackedPoint(point, view, times_s) for view in views)


@dataclass(frozen=True)
class NamedSwing:
    group: str
    swing: Swing
    backhand: int  # Each is an index, or -1.
    type: int
    video: Video | None = None
    time_s: float = np.nan
    stored: CachedArray | None = None  # Its frames, once a trial has asked for them.

    def frames(self) -> np.ndarray:
        video = self.video
        assert video and self.stored
        return np.load(self.stored.made(lambda: swing_frames(video, [self.swing], np.array([self.time_s]))[0]))


def label_pairs(labels: np.ndarray, frame_times_s: np.ndarray, times_s: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Indices of found strokes and of their labels. In a clip of one stroke it is that side's nearest the middle."""
    if not np.isnan(labels["frame"]).any():
        pairs = time_pairs(
            times_s, np.interp(labels["frame"], np.arange(len(frame_times_s)), frame_times_s), TOLERANCE_S
        )
        return pairs[:, np.isin(labels["side"][pairs[1]] - sides[pairs[0]], 0) | (labels["side"][pairs[1]] < 0)]
    options = np.flatnonzero((sides == labels["side"][0]) | (labels["side"][0] < 0))
    nearest = options[np.argsort(np.abs(times_s[options] - frame_times_s[-1] / 2))][:1]
    return np.array([nearest, 0 * nearest])


def named_swings(points: list[Point], sources: Sources) -> Iterator[NamedSwing]:
    """The labelled strokes that we find ourselves."""
    if not points:
        return
    refuse_leak(weights := choose_weights(("bounces",), sources.weights)["bounces"], sources.hold_out)
    finder = RallyFinder(weights, best_device().exact)
    for tracked in track_points(points, sources):
        rallies, labels = played_rallies(tracked.view, finder), tracked.point.strokes
        assert labels is not None
        found = [each for rally in rallies for each in zip(rally.times_s, rally.strokes, rally.swings)]
        times_s, sides = np.reshape([(time_s, stroke.side) for time_s, stroke, _ in found], (-1, 2)).T
        for ours, theirs in label_pairs(labels, tracked.times_s, times_s, sides).T:
            if (swing := found[ours][2]).posed:
                backhand, kind = labels[["backhand", "type"]][theirs].tolist()
                video, time_s = tracked.point.video, times_s[ours]
                stored = sources.array(video.file.address, time_s, swing.poses_px.tobytes())
                yield NamedSwing(tracked.group, swing, backhand, kind, video, time_s, stored)
