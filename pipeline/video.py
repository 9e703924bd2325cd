"""Read video by presentation time.

Frames come out upright, progressive, in standard range, with square pixels, at the *working size*: the area of
1280x720 in the source's shape. Every pixel threshold in the pipeline is in working pixels; tables get source pixels.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from shotbook.pipeline.containers import Unreadable, VideoError, is_cut_short, open_media
from shotbook.pipeline.decoding import Stream
from shotbook.pipeline.places import LocalPlace, Place, cause_of
from shotbook.pipeline.standard import HLG, PQ, progressive, tone_mapped

WORKING_AREA_PX = 1280 * 720
MAX_SIDE_PX = 8192
MAX_DURATION_S = 24 * 3600
MAX_SIZE_BYTES = 10**12
MAX_LATE_START_S = 0.25  # An open GOP may begin with a few frames that cannot be shown.
MISSING_END_S = 1.5  # A header may promise this much more than there is: sound often outlasts the picture.


class PastLimit(VideoError):
    pass


@dataclass(frozen=True)
class Video:
    """What a file's header, first frame and last packets tell. Width and height are as displayed."""

    file: Place
    width_px: int
    height_px: int
    quarter_turns: int
    header_fps: float
    first_stamp: int = 0
    duration_s: float = 0.0  # To its last packet. Zero where time cannot be sought, and it must be read in one piece.
    promised_s: float | None = None  # The header's length, if the file's end is missing.
    has_every_packet: bool = False  # Its index lists them, so a pause in its times is no loss.
    corners_px: list[float] | None = None  # Of its court, in source pixels, where the user gave them.
    mirrored: bool = False  # Left to right, after the turns. A phone's front camera marks its pictures so.
    given: Sequence[dict[str, Any]] = ()  # What the user said of it, for its sport's heads.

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
    after_damage: str = ""  # Why the frames just before it are missing.
    mirrored: bool = False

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
        return np.ascontiguousarray(np.rot90(picture, self.quarter_turns)[:, :: -1 if self.mirrored else 1])


def probe(file: Place | Path) -> Video:
    """Raises VideoError with the cause."""
    file = LocalPlace(file) if isinstance(file, Path) else file
    try:
        size_bytes = file.entry().size_bytes or 0
    except OSError as error:
        raise Unreadable(f"cannot be read: {cause_of(error)}") from error
    if size_bytes == 0:
        raise VideoError("the file is empty")
    if size_bytes > MAX_SIZE_BYTES:
        raise PastLimit(f"{size_bytes / 1e9:.0f} GB is past the limit of {MAX_SIZE_BYTES / 1e9:.0f}")
    cut_short = is_cut_short(file)
    try:
        video, header_s, seekable = _read_start(file, size_bytes, cut_short)
    except VideoError as error:
        raise type(error)(f"{error}; the file is cut short" if cut_short else str(error)) from error
    if not seekable:
        return replace(video, promised_s=header_s if cut_short else None)

    with _packets_from(video, header_s) as (stream, packets):
        end_s, end_byte = 0.0, 0
        for packet in packets:
            end_s = max(end_s, stream.time_s(packet) + 1 / stream.fps)
            end_byte = max(end_byte, (packet.pos or 0) + packet.size)
    if end_s > MAX_DURATION_S:
        raise PastLimit(f"{end_s / 3600:.1f} hours is past the limit of {MAX_DURATION_S // 3600}")
    # A header that merely overstates the length leaves no bytes unaccounted for. A download with a blank end does.
    unparsed_s = (size_bytes - end_byte) / max(1, end_byte) * end_s
    missing = header_s - end_s > MISSING_END_S and (cut_short is None or unparsed_s > (header_s - end_s) / 4)
    return replace(video, duration_s=end_s, promised_s=header_s if cut_short or missing else None)


def _read_start(file: Place, size_bytes: int, cut_short: bool | None) -> tuple[Video, float, bool]:
    """And the length that the header gives, and whether time can be sought."""
    with open_media(file) as container:
        stream = Stream.of(container)
        header = stream.video
        if max(header.cctx.width, header.cctx.height) > MAX_SIDE_PX:
            raise PastLimit(f"{header.cctx.width}x{header.cctx.height} is past the limit of {MAX_SIDE_PX} px a side")
        _, first, damage = next(stream.decode(stream.packets()), (0, None, ""))
        if first is None:
            raise VideoError("no frame could be decoded")
        stamp, indexed = stream.stamp(first), "mp4" in container.format.name
        late_s = ((stamp or 0) - (header.start_time or 0)) * stream.tick_s
        if damage or (indexed and late_s > MAX_LATE_START_S):  # Time counts from the first frame, sound or not.
            stamp = header.start_time
        turns, mirrored = _orientation(first)
        size_px = max(1, round(first.width * (header.sample_aspect_ratio or 1))), first.height
        width, height = size_px[::-1] if turns % 2 else size_px
        video = Video(file, width, height, turns, stream.fps, stamp or 0, has_every_packet=indexed, mirrored=mirrored)
        header_s = header.duration * stream.tick_s if header.duration else (container.duration or 0) / av.time_base
        if container.format.name == "avi":  # FFmpeg scales a truncated one's length down to what is left.
            header_s = max(header_s, header.frames * stream.tick_s)
        # Without the index at an MXF file's end, FFmpeg guesses the time at which a seek has landed.
        guesses = container.format.name == "mxf" and cut_short is not False
        return video, header_s, not (stamp is None or guesses or stream.runs_backwards(size_bytes))


def _orientation(frame: av.VideoFrame) -> tuple[int, bool]:
    """The anticlockwise quarter turns that show it upright, and whether it must then be mirrored."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    a, b, _, c, d = (1, 0, 0, 0, 1) if matrix is None else np.frombuffer(bytes(matrix), np.int32)[:5].astype(float)
    mirrored = bool(a * d < b * c)
    return round(math.atan2(-b, -a if mirrored else a) / (math.pi / 2)) % 4, mirrored


def read_frames(
    video: Video, start_s: float = 0.0, end_s: float = math.inf, size_px: tuple[int, int] | None = None
) -> Iterator[Frame]:
    """The sound frames with start_s <= time < end_s, in display order. Raises VideoError if damage ends the file."""
    width, height = (size_px or video.working_size_px)[:: -1 if video.quarter_turns % 2 else 1]
    scaler = VideoReformatter()
    with _packets_from(video, start_s if video.duration_s else 0) as (stream, packets):
        for time_s, frame, damage in progressive(stream.decode(packets, end_s, restamp=not video.duration_s)):
            if time_s >= start_s:
                hdr = frame.color_trc in (PQ, HLG)
                # Photographs and some phones' video use all 256 levels, and our planes those from 16 to 235.
                layout, levels = ("rgb48le", None) if hdr else ("yuv420p", "MPEG")
                pixels = scaler.reformat(
                    frame, width, height, layout, interpolation="AREA", dst_color_range=levels, threads=1
                ).to_ndarray()
                planes = tone_mapped(pixels, frame.color_trc) if hdr else pixels
                yield Frame(time_s, planes, video.quarter_turns, damage, video.mirrored)


def read_again(video: Video, start_s: float = 0.0, end_s: float = math.inf) -> Iterator[Frame]:
    """For a head. Damage merely ends the frames, as perception has reported it."""
    try:
        yield from read_frames(video, start_s, end_s)
    except Unreadable:
        raise
    except VideoError:
        return


@contextmanager
def _packets_from(video: Video, start_s: float) -> Iterator[tuple[Stream, Iterator[av.Packet]]]:
    if start_s > 0:
        with open_media(video.file) as container:
            stream = Stream.of(container, video.first_stamp)
            if packets := stream.packets_from(start_s):
                yield stream, packets
                return
    with open_media(video.file) as container:
        stream = Stream.of(container, video.first_stamp)
        yield stream, stream.skip_to(start_s, stream.packets()) if start_s > 0 else stream.packets()
