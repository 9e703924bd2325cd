"""Cut a video into segments by time, perceive each by itself, and join the results."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from shotbook.pipeline.sports import Seen, Timeline
from shotbook.pipeline.takes import Take, split_takes
from shotbook.pipeline.video import Frame, Video, VideoError, read_frames

SEGMENT_S = 12.0
OVERLAP_S = 0.4  # Context for the networks and trackers, dropped afterwards.
MISSING_END_S = 1.5  # A header may promise this much more than there is: sound often outlasts the picture.


@dataclass(frozen=True)
class Segment:
    index: int
    start_s: float
    end_s: float


@dataclass(frozen=True)
class SegmentResult:
    times_s: np.ndarray
    seen: Seen
    damage: str = ""  # Why the rest of the segment is lost.

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {"times_s": self.times_s, "damage": np.array(self.damage), **self.seen}
        with (partial := path.with_suffix(".partial")).open("wb") as file:
            np.savez(file, **arrays)
        partial.replace(path)

    @classmethod
    def load(cls, path: Path) -> "SegmentResult":
        with np.load(path) as file:
            arrays = dict(file)
        times_s, damage = arrays.pop("times_s"), str(arrays.pop("damage"))
        return cls(times_s, arrays, damage)


def cut_segments(video: Video) -> list[Segment]:
    """Equal spans that tile all time, so a header with the wrong length loses no frame."""
    count = max(1, math.ceil(video.header_duration_s / SEGMENT_S))
    edges_s = [*np.linspace(0, video.header_duration_s, count + 1)[:-1].tolist(), math.inf]
    return [Segment(index, *span) for index, span in enumerate(pairwise(edges_s))]


def perceive_segment(video: Video, segment: Segment, perceiver: Callable[[Take], Seen]) -> SegmentResult:
    times_s: list[float] = []
    damage = ""

    def frames() -> Iterator[Frame]:
        nonlocal damage
        try:
            for frame in read_frames(video, max(0, segment.start_s - OVERLAP_S), segment.end_s + OVERLAP_S):
                times_s.append(frame.time_s)
                yield frame
        except VideoError as error:
            damage = "" if times_s and times_s[-1] >= segment.end_s else str(error)

    def core(times: np.ndarray) -> np.ndarray:
        return (times >= segment.start_s) & (times < segment.end_s)

    corners_px = None if video.corners_px is None else np.reshape(video.corners_px, (4, 2)) / video.to_source
    seen = _concatenate([perceiver(replace(take, corners_px=corners_px)) for take in split_takes(frames())])
    all_s = np.array(times_s)
    return SegmentResult(all_s[core(all_s)], {name: rows[core(rows["time_s"])] for name, rows in seen.items()}, damage)


def join_segments(video: Video, results: Sequence[SegmentResult]) -> tuple[Timeline, Seen, list[str]]:
    """The whole video's frames and rows, and a sentence for each span that is lost."""
    times_s = np.concatenate([result.times_s for result in results])
    steps = np.ones(len(times_s), int)
    losses: dict[int, str] = {}  # By the index of the frame that follows the loss.
    decoded = 0
    for result in results:
        decoded += len(result.times_s)
        if result.damage:
            losses.setdefault(decoded, result.damage)
    if len(times_s) and video.header_duration_s - times_s[-1] > MISSING_END_S:
        losses.setdefault(decoded, "the file ends before its header says")
    sentences = []
    for index, cause in losses.items():
        from_s = times_s[index - 1] + 1 / video.header_fps if index else 0.0
        to_s = times_s[index] if index < len(times_s) else max(from_s, video.header_duration_s)
        # Frames that could not be decoded keep their numbers, at the header's rate.
        steps[index : index + 1] += max(0, round((to_s - from_s) * video.header_fps))
        sentences.append(f"lost {from_s:.1f} s to {to_s:.1f} s: {cause}")
    return (
        Timeline(times_s, np.cumsum(steps) - 1),
        _concatenate([result.seen for result in results]),
        sentences,
    )


def perceive_video(video: Video, perceiver: Callable[[Take], Seen]) -> tuple[Timeline, Seen, list[str]]:
    """What the graph does for one video, in this process."""
    return join_segments(video, [perceive_segment(video, segment, perceiver) for segment in cut_segments(video)])


def _concatenate(parts: list[Seen]) -> Seen:
    names = {name for part in parts for name in part}
    return {name: np.concatenate([part[name] for part in parts if name in part]) for name in names}
