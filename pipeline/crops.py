"""Decode a stretch of video again, for small pictures of the moments that a head asks for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shotbook.pipeline.containers import VideoError
from shotbook.pipeline.pictures import warp
from shotbook.pipeline.video import Video, read_again

FRAME_REACH_S = 0.1


@dataclass(frozen=True)
class Crop:
    time_s: float
    to_crop: np.ndarray  # 2x3, from working pixels.
    size_px: tuple[int, int]


def box_crop(time_s: float, centre_px: np.ndarray, extent_px: np.ndarray, size_px: tuple[int, int]) -> Crop:
    scales = np.array(size_px) / extent_px
    return Crop(time_s, np.c_[np.diag(scales), (np.array(size_px) - 1) / 2 - scales * centre_px], size_px)


def cut_crops(video: Video, crops: Sequence[Crop]) -> list[np.ndarray]:
    """Each from the nearest frame that decodes, in one pass, with only two frames in memory."""
    if not crops:
        return []
    waiting = sorted(range(len(crops)), key=lambda index: -crops[index].time_s)
    frames = read_again(video, crops[waiting[-1]].time_s - FRAME_REACH_S, crops[waiting[0]].time_s + FRAME_REACH_S)
    pictures = {}
    if (frame := next(frames, None)) is None:
        raise VideoError(f"no frame can be decoded at {crops[waiting[-1]].time_s:.1f} s")
    while waiting:
        following, rgb = next(frames, None), None
        while waiting and (following is None or 2 * crops[waiting[-1]].time_s < frame.time_s + following.time_s):
            crop, rgb = crops[waiting[-1]], frame.rgb() if rgb is None else rgb
            pictures[waiting.pop()] = warp(rgb, crop.to_crop, crop.size_px)
        frame = following or frame
    return [pictures[index] for index in range(len(crops))]
