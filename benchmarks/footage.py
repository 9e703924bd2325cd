"""Make inputs of a wanted length and size from short clips."""

import itertools
import shutil
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path

import av

from shotbook.pipeline.encode import write_video
from shotbook.pipeline.video import probe, read_frames


def playlist(clips: Sequence[Path], minutes: float) -> Iterator[Path]:
    left_s = minutes * 60
    for clip in itertools.cycle(clips):
        if left_s <= 0:
            return
        left_s -= probe(clip).duration_s
        yield clip


def resized(clip: Path, height_px: int, fps: float, path: Path) -> Path:
    """At 16:9. Clips of one height and rate can be joined."""
    frames = read_frames(probe(clip), size_px=(height_px * 16 // 9, height_px))
    write_video(path, ((index / fps, frame.rgb()) for index, frame in enumerate(frames)), fps, preset="superfast")
    return path


def join(clips: Sequence[Path], path: Path) -> Path:
    """Without encoding them again."""
    start_s = Fraction(0)
    with av.open(path, "w") as output:
        with av.open(clips[0]) as first:
            stream = output.add_stream_from_template(first.streams.video[0])
        for clip in clips:
            with av.open(clip) as piece:
                length_s = piece.streams.video[0].frames / piece.streams.video[0].guessed_rate
                for packet in (packet for packet in piece.demux(video=0) if packet.dts is not None):
                    shift = round(start_s / packet.time_base)
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                    output.mux(packet)
            start_s += length_s
    return path


def copied(files: Sequence[Path], folder: Path) -> Path:
    folder.mkdir()
    for number, file in enumerate(files):
        shutil.copyfile(file, folder / f"{number:06}{file.suffix}")
    return folder
