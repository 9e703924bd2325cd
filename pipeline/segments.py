"""Cut a video into segments by time, perceive each by itself, and join the results."""

import io
import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np

from shotbook.pipeline.containers import Unreadable, VideoError
from shotbook.pipeline.places import Place
from shotbook.pipeline.sports import Perceiver, Seen, Timeline, Watcher
from shotbook.pipeline.takes import split_takes
from shotbook.pipeline.video import MAX_LATE_START_S, Frame, Video, read_frames

SEGMENT_S = 12.0
OVERLAP_S = 0.4  # Context for the networks and trackers, dropped afterwards.
ALIVE_EVERY_S = 4
MAX_PAUSE_S = 1.0  # Between two frames. A demuxer passes over what it cannot parse, and says nothing.


@dataclass(frozen=True)
class Segment:
    index: int
    start_s: float
    end_s: float

    @property
    def is_last(self) -> bool:
        return self.end_s == math.inf


@dataclass(frozen=True)
class SegmentResult:
    times_s: np.ndarray
    seen: Seen
    damage: dict[int, str] = field(default_factory=dict)  # Why frames are missing, by the index of the one after.

    def save(self, file: Place) -> None:
        arrays: dict[str, Any] = {"times_s": self.times_s, "damage": json.dumps([*self.damage.items()]), **self.seen}
        np.savez(content := io.BytesIO(), **arrays)
        file.write(content.getvalue())

    @classmethod
    def load(cls, file: Place) -> SegmentResult:
        arrays = dict(np.load(io.BytesIO(file.read())))
        times_s, damage = arrays.pop("times_s"), dict(json.loads(str(arrays.pop("damage"))))
        return cls(times_s, arrays, damage)


def cut_segments(video: Video, segment_s: float = SEGMENT_S) -> list[Segment]:
    """Equal spans that tile all time, so no frame is lost to a wrong length."""
    count = max(1, math.ceil(video.duration_s / segment_s))
    edges_s = [*np.linspace(0, video.duration_s, count + 1)[:-1].tolist(), math.inf]
    return [Segment(index, *span) for index, span in enumerate(pairwise(edges_s))]


def perceive_segment(
    video: Video, segment: Segment, perceiver: Perceiver, alive: Callable[[], None] = lambda: None
) -> SegmentResult:
    """`alive` is called for every few seconds of video."""
    times_s: list[float] = []
    damage: dict[int, str] = {}

    def core(at_s: Any) -> Any:
        return (at_s >= segment.start_s) & (at_s < segment.end_s)

    def frames(size_px: tuple[int, int] | None = None) -> Iterator[Frame]:
        latest_s = 0.0
        try:
            for frame in read_frames(video, max(0, segment.start_s - OVERLAP_S), segment.end_s + OVERLAP_S, size_px):
                if frame.time_s // ALIVE_EVERY_S != latest_s // ALIVE_EVERY_S:
                    alive()
                if core(latest_s := frame.time_s):
                    damage.update({len(times_s): frame.after_damage} if frame.after_damage else {})
                    times_s.append(frame.time_s)
                yield frame
        except Unreadable:
            raise
        except VideoError as error:
            if latest_s < segment.end_s:
                damage[len(times_s)] = str(error)

    if isinstance(perceiver, Watcher):
        seen = perceiver.watch(video, frames(perceiver.size_px(video)))
    else:
        corners_px = None if video.corners_px is None else np.reshape(video.corners_px, (4, 2)) / video.to_source
        seen = _concatenate([perceiver(replace(take, corners_px=corners_px)) for take in split_takes(frames())])
    return SegmentResult(np.array(times_s), {name: rows[core(rows["time_s"])] for name, rows in seen.items()}, damage)


def join_segments(video: Video, results: Sequence[SegmentResult]) -> tuple[Timeline, Seen, list[str]]:
    """The whole video's frames and rows, and a sentence for each span that is lost."""
    times_s, frame_s = np.concatenate([result.times_s for result in results]), 1 / video.header_fps
    losses: dict[int, str] = {}  # By the index of the frame that follows the loss.
    if not video.has_every_packet:
        pauses = np.flatnonzero(np.diff(times_s) > max(MAX_PAUSE_S, 3 * frame_s)) + 1
        losses = dict.fromkeys(pauses.tolist(), "the file has no frames there")
    if len(times_s) and times_s[0] > MAX_LATE_START_S:
        losses[0] = "the file's start is damaged"
    decoded = 0
    for result in results:
        losses |= {decoded + index: cause for index, cause in result.damage.items()}
        decoded += len(result.times_s)
    if video.promised_s is not None:
        losses[decoded] = "the file's end is missing"
    steps, sentences = np.ones(len(times_s), int), []
    for index, cause in sorted(losses.items()):
        from_s = times_s[index - 1] + frame_s if index else 0.0
        to_s = times_s[index] if index < decoded else max(video.duration_s, video.promised_s or 0)
        # Frames that could not be decoded keep their numbers, at the header's rate.
        steps[index : index + 1] += max(0, round((to_s - from_s) / frame_s))
        known = index < decoded or to_s > from_s + 0.1
        sentences.append(f"lost {from_s:.1f} s to {f'{to_s:.1f} s' if known else 'the end'}: {cause}")
    return Timeline(times_s, np.cumsum(steps) - 1), _concatenate([result.seen for result in results]), sentences


def perceive_video(
    video: Video, perceiver: Perceiver, segment_s: float = SEGMENT_S
) -> tuple[Timeline, Seen, list[str]]:
    """What the graph does for one video, in this process."""
    segments = cut_segments(video, segment_s)
    return join_segments(video, [perceive_segment(video, segment, perceiver) for segment in segments])


def _concatenate(parts: list[Seen]) -> Seen:
    names = {name for part in parts for name in part}
    return {name: np.concatenate([part[name] for part in parts if name in part]) for name in names}
