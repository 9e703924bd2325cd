"""Read video by presentation time.

Frames come out upright, with square pixels, at the *working size*: the area of 1280x720 in the
source's shape. Every pixel threshold in the pipeline is in working pixels; tables get source pixels.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from shotbook import ShotbookError

WORKING_AREA_PX = 1280 * 720
MAX_SIDE_PX = 8192
MAX_DURATION_S = 24 * 3600
MAX_STAMP_JITTER_S = 0.3


class VideoError(ShotbookError):
    """A file that is not video, or is damaged."""


@dataclass(frozen=True)
class Video:
    """A file's header and first frame. Width and height are as displayed."""

    path: str
    width_px: int
    height_px: int
    quarter_turns: int
    first_pts: int
    header_duration_s: float
    header_fps: float
    corners_px: list[float] | None = None  # Of its court, in source pixels, where the user gave them.

    @property
    def working_size_px(self) -> tuple[int, int]:
        scale = math.sqrt(WORKING_AREA_PX / (self.width_px * self.height_px))
        return 4 * max(1, round(self.width_px * scale / 4)), 4 * max(1, round(self.height_px * scale / 4))

    @property
    def to_source(self) -> np.ndarray:
        """The (x, y) factors from working pixels to source pixels."""
        return np.array([self.width_px, self.height_px]) / self.working_size_px


@dataclass(frozen=True)
class Frame:
    """One picture as YUV 4:2:0 planes, converted only when somebody asks."""

    time_s: float
    planes: np.ndarray
    quarter_turns: int

    def half_grey(self) -> np.ndarray:
        """At half size, the lesser of red and green: white and yellow stay bright, and coloured floors go dark."""
        height, width = len(self.planes) * 2 // 3, self.planes.shape[1]
        luma = cv2.resize(self.planes[:height], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        u, v = self.planes[height:].reshape(2, height // 2, width // 2)
        red = cv2.addWeighted(luma, 1, v, 1.2, -128 * 1.2)
        green = cv2.addWeighted(luma, 1, cv2.addWeighted(u, 1 / 3, v, 2 / 3, 0), -1.04, 128 * 1.04)
        return self._upright(cv2.min(red, green))

    def rgb(self) -> np.ndarray:
        return self._upright(cv2.cvtColor(self.planes, cv2.COLOR_YUV2RGB_I420))

    def _upright(self, picture: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(np.rot90(picture, self.quarter_turns))


def _open(path: str) -> InputContainer:
    # The prefix keeps a colon in a name from reading as a protocol; the whitelist keeps a playlist
    # that is named like a video from opening a connection.
    return av.open(f"file:{path}", options={"protocol_whitelist": "file", "pattern_type": "none"})


def probe(path: Path | str) -> Video:
    """Decode the first frame and read the header. Raises VideoError with the cause."""
    if Path(path).stat().st_size == 0:
        raise VideoError("the file is empty")
    try:
        with _open(str(path)) as container:
            if not container.streams.video:
                raise VideoError("the file holds no video stream")
            stream = container.streams.video[0]
            if max(stream.width, stream.height) > MAX_SIDE_PX:
                raise VideoError(f"{stream.width}x{stream.height} is past the limit of {MAX_SIDE_PX} px a side")
            first = next(container.decode(stream), None)
            if first is None or stream.time_base is None:
                raise VideoError("no frame could be decoded")
            if stream.duration:
                duration_s = float(stream.duration * stream.time_base)
            else:
                duration_s = (container.duration or 0) / av.time_base
            if duration_s > MAX_DURATION_S:
                raise VideoError(f"{duration_s / 3600:.0f} hours is past the limit of {MAX_DURATION_S // 3600}")
            turns = round(first.rotation / 90) % 4
            size = round(first.width * (stream.sample_aspect_ratio or 1)), first.height
            width, height = size[::-1] if turns % 2 else size
            if (
                first_pts := _timestamp(container, first)
            ) is None:  # A bare stream cannot be cut by time: it is one segment.
                duration_s = 0
            return Video(str(path), width, height, turns, first_pts or 0, duration_s, float(stream.guessed_rate or 25))
    except av.FFmpegError as error:
        raise VideoError(f"not readable as video: {error.strerror}") from error


def read_frames(video: Video, start_s: float = 0.0, end_s: float = math.inf) -> Iterator[Frame]:
    """The frames with start_s <= time < end_s, in display order. Raises VideoError where damage begins."""
    width, height = video.working_size_px[:: -1 if video.quarter_turns % 2 else 1]
    scaler = VideoReformatter()
    try:
        for time_s, frame in _decode_from(video, start_s):
            if time_s >= end_s:
                return
            if time_s >= start_s:
                scaled = scaler.reformat(frame, width, height, "yuv420p", interpolation="AREA", threads=1)
                yield Frame(time_s, scaled.to_ndarray(), video.quarter_turns)
    except av.FFmpegError as error:
        raise VideoError(str(error.strerror)) from error


def _decode_from(video: Video, start_s: float) -> Iterator[tuple[float, av.VideoFrame]]:
    """Frames from at or before start_s. A seek can land late (MPEG-TS does), so back off until it does not."""
    lead_s = 0.0
    while True:
        frames = _decode(video, start_s - lead_s)
        first = next(frames, None)
        if start_s - lead_s <= 0 or (first and first[0] <= start_s):
            yield from [first] if first else []
            yield from frames
            return
        lead_s = max(1.0, lead_s * 4)


def _decode(video: Video, seek_s: float) -> Iterator[tuple[float, av.VideoFrame]]:
    with _open(video.path) as container:
        stream = container.streams.video[0]
        stream.codec_context.thread_count = 1
        assert stream.time_base
        if seek_s > 0:
            container.seek(video.first_pts + int(seek_s / stream.time_base), stream=stream)
        time_s = None
        for packet in container.demux(stream):
            if packet.is_corrupt:
                raise VideoError("a packet is cut short or corrupt")
            for frame in packet.decode():
                if (stamp := _timestamp(container, frame)) is None:
                    if time_s is None and seek_s > 0:
                        return
                    time_s = 0.0 if time_s is None else time_s + 1 / video.header_fps
                else:
                    time_s = _after(time_s, float((stamp - video.first_pts) * stream.time_base))
                yield time_s, frame


def _timestamp(container: InputContainer, frame: av.VideoFrame) -> int | None:
    """AVI stores no presentation times, and those that FFmpeg makes up for B-frames are out of order."""
    return frame.dts if container.format.name == "avi" else frame.pts


def _after(previous_s: float | None, time_s: float) -> float:
    if previous_s is None:
        return time_s
    if time_s < previous_s - MAX_STAMP_JITTER_S:
        raise VideoError("the timestamps jump backwards")
    return max(time_s, previous_s + 1e-4)
