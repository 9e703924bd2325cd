"""Find and decode a stream's packets from any time on, and go on after damage."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, pairwise

import av
from av.container import InputContainer

from shotbook.pipeline.containers import VideoError

MAX_STAMP_JITTER_S = 0.3
AVI_DELAY_S = 0.7  # AVI's frames are timed as they leave the decoder, which is up to 16 frames after they went in.
AVI_CHUNK_HEADER_BYTES = 8
ORDER_SAMPLES = 32

Decoded = tuple[float, av.VideoFrame, str]  # Its time, the frame, and why those just before it are missing.


@dataclass(frozen=True)
class Stream:
    container: InputContainer
    video: av.VideoStream
    first_stamp: int = 0

    @classmethod
    def of(cls, container: InputContainer, first_stamp: int = 0) -> Stream:
        video = container.streams.best("video")
        if not isinstance(video, av.VideoStream) or not video.cctx or not video.time_base:
            raise VideoError("the file holds no video stream that can be decoded")
        video.cctx.thread_count = 1
        return cls(container, video, first_stamp)

    @property
    def fps(self) -> float:
        return float(self.video.guessed_rate or 25)

    @property
    def tick_s(self) -> float:
        return float(self.video.time_base or 0)

    @property
    def _is_avi(self) -> bool:
        return self.container.format.name == "avi"

    def stamp(self, item: av.Packet | av.VideoFrame) -> int | None:
        """AVI stores no presentation times, and those that FFmpeg makes up for B-frames are out of order."""
        return item.dts if self._is_avi else item.pts

    def time_s(self, item: av.Packet | av.VideoFrame) -> float:
        """NaN where it has none."""
        stamp, tick = self.stamp(item), self.video.time_base
        return math.nan if stamp is None or tick is None else float((stamp - self.first_stamp) * tick)

    def packets(self) -> Iterator[av.Packet]:
        """A container that cannot be parsed any further ends in a corrupt packet."""
        try:
            packets = (packet for packet in self.container.demux(self.video) if packet.size)
            yield from self._timed_by_index(packets) if self._is_avi else packets
        except av.FFmpegError:
            yield _corrupt_packet()

    def _timed_by_index(self, packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
        """AVI's packets are timed by counting them, so all that follow a lost one would come too early."""
        index, lost = self.video.index_entries, 0
        for packet in packets:
            number = bisect_right(index, packet.pos or 0, key=lambda entry: entry.pos) - 1
            if number >= 0 and index[number].pos + AVI_CHUNK_HEADER_BYTES == packet.pos and packet.dts is not None:
                if index[number].timestamp - packet.dts > lost:
                    lost = index[number].timestamp - packet.dts
                    yield _corrupt_packet()
                packet.dts, packet.is_keyframe = packet.dts + lost, index[number].is_keyframe
            yield packet

    def packets_from(self, start_s: float) -> Iterator[av.Packet] | None:
        """From the last keyframe at or before start_s. None if only reading from the file's start would find one."""
        key_s, lead_s = start_s - AVI_DELAY_S * self._is_avi, 0.0
        while lead_s < key_s:  # A seek can land late, as it does in MPEG-TS, or past the end.
            with suppress(av.FFmpegError):
                self.container.seek(self.first_stamp + int((key_s - lead_s) / self.tick_s), stream=self.video)
                packets = self.skip_to(start_s, self.packets())
                if (first := next(packets, None)) and first.is_keyframe and self.time_s(first) <= key_s:
                    return chain([first], packets)
            lead_s = max(1.0, lead_s * 4)
        return None

    def skip_to(self, start_s: float, packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
        """Leave out, without decoding them, the packets that no frame from start_s on depends on."""
        held: list[av.Packet] = []
        for packet in packets:
            if packet.is_keyframe and self.time_s(packet) <= start_s - AVI_DELAY_S * self._is_avi:
                held.clear()
            held.append(packet)
            if not self.time_s(packet) <= start_s and (packet.is_keyframe or self.stamp(packet) is not None):
                break
        return chain(held, packets)

    def runs_backwards(self, size_bytes: int) -> bool:
        """Whether the clock starts again, as in recordings that were joined end to end. Seeks then go astray."""
        if self.container.format.name not in ("mpegts", "mpeg"):
            return False
        times_s = []
        for sample in range(ORDER_SAMPLES):
            self.container.seek(size_bytes * sample // ORDER_SAMPLES, unsupported_byte_offset=True)
            times_s.append(next((self.time_s(packet) for packet in self.packets() if packet.pts is not None), math.nan))
        return any(later_s < time_s - 1 for time_s, later_s in pairwise(times_s))

    def decode(self, packets: Iterable[av.Packet], end_s: float = math.inf, restamp: bool = False) -> Iterator[Decoded]:
        """Sound frames before end_s, at rising times. Raises VideoError if damage lasts to the end of the file.

        With `restamp`, a clock that starts again is carried on.
        """
        previous_s, offset_s, damage = -math.inf, 0.0, ""
        for item in self._frames(packets, math.inf if restamp else end_s):
            if item is None:
                return
            if isinstance(item, str):
                damage = damage or item
                continue
            time_s, due_s = self.time_s(item) + offset_s, previous_s + 1 / self.fps if previous_s > -math.inf else 0.0
            if math.isnan(time_s):
                time_s = due_s
            elif time_s < previous_s - MAX_STAMP_JITTER_S and not restamp:
                damage = damage or "the timestamps jump backwards"
                continue
            elif time_s < previous_s - MAX_STAMP_JITTER_S:
                time_s, offset_s = due_s, offset_s + due_s - time_s
            if (previous_s := max(time_s, previous_s + 1e-4)) >= end_s:
                return
            yield previous_s, item, damage
            damage = ""
        if damage:
            raise VideoError(damage)

    def _frames(self, packets: Iterable[av.Packet], end_s: float) -> Iterator[av.VideoFrame | str | None]:
        """Frames, the causes of damage, and None at end_s. Damage spoils all that follows it, up to a keyframe."""
        decoder, key_s = self.video.cctx, None
        for packet in chain(packets, [None]):
            if key_s is None:
                if packet is None:
                    return
                if self.time_s(packet) >= end_s:
                    yield None
                if not (packet.is_keyframe or packet.is_corrupt):
                    continue
                key_s = self.time_s(packet)
            try:
                if packet and packet.is_corrupt:
                    raise VideoError("the file is damaged")
                for frame in self.video.decode(packet):
                    if not frame.is_corrupt:
                        yield frame
                    elif not self.time_s(frame) < key_s:
                        raise VideoError("the picture is damaged")
            except (av.FFmpegError, VideoError) as error:
                # In an open GOP, the frames shown before its keyframe need the GOP before, which is no damage.
                if not (packet and self.time_s(packet) < key_s):
                    yield str(error) if isinstance(error, VideoError) else "the picture cannot be decoded"
                    decoder.flush_buffers()
                    key_s = None


def _corrupt_packet() -> av.Packet:
    (packet := av.Packet(1)).is_corrupt = True
    return packet
