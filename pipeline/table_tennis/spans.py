"""Find and name strokes from whole frames, as TTStroke-21 asks: its camera is on one player, and not on the table."""

from collections import deque
from collections.abc import Iterable, Iterator

import cv2
import numpy as np
import torch

from shotbook.models.device import Device
from shotbook.models.ttstroke import FRAME_PX
from shotbook.models.weights import Weights
from shotbook.pipeline.geometry import span_iou
from shotbook.pipeline.video import Frame, Video, read_again

THUMBNAIL_HZ = 12
FRAMES = 12
LENGTHS = (12, 18, 27)  # Of the windows, in thumbnails.
STRIDE = 3
MAX_TRIMMED_S = 3.5  # A video this short is one stroke or none.
MAX_OVERLAP = 0.05


def thumbnails(frames: Iterable[Frame]) -> Iterator[np.ndarray]:
    """One for each tick of THUMBNAIL_HZ."""
    made = 0
    for frame in frames:
        if (due := int(frame.time_s * THUMBNAIL_HZ + 0.01) + 1) > made:
            yield from [cv2.resize(frame.rgb(), FRAME_PX, interpolation=cv2.INTER_AREA)] * (due - made)
            made = due


def window(first: float, last: float) -> np.ndarray:
    return np.linspace(first, last, FRAMES).round().astype(int)


class SpanFinder:
    def __init__(self, weights: Weights, device: Device) -> None:
        self.device, self.network = device, device.hold(weights.load())

    @torch.inference_mode()
    def chances(self, clips: np.ndarray) -> np.ndarray:
        with self.device.autocast():
            return self.network(torch.from_numpy(clips).to(self.device.name))["stroke"].softmax(-1).cpu().numpy()

    def _windows(self, video: Video) -> Iterator[tuple[float, float, np.ndarray]]:
        trimmed, recent = (
            0 < video.duration_s <= MAX_TRIMMED_S,
            deque[np.ndarray](maxlen=int(MAX_TRIMMED_S * THUMBNAIL_HZ) + 1),
        )
        for made, thumbnail in enumerate(thumbnails(read_again(video)), 1):
            recent.append(thumbnail)
            if not trimmed and made % STRIDE == 0 and (lengths := [length for length in LENGTHS if length <= made]):
                clips = np.array([[recent[place] for place in window(-length, -1)] for length in lengths])
                for length, chances in zip(lengths, self.chances(clips)):
                    yield (made - length) / THUMBNAIL_HZ, (made - 1) / THUMBNAIL_HZ, chances
        if trimmed and recent:
            yield 0, video.duration_s, self.chances(np.array(recent)[None, window(0, len(recent) - 1)])[0]

    def __call__(self, video: Video) -> tuple[np.ndarray, np.ndarray]:
        """Each stroke's start and end in seconds, and its chances of the 21 classes."""
        found = [(start_s, end_s, *chances) for start_s, end_s, chances in self._windows(video) if chances.argmax()]
        waiting, kept = np.reshape(sorted(found, key=lambda row: row[2]), (-1, 23)), []
        while len(waiting):
            kept.append(waiting[0])
            waiting = waiting[1:][span_iou(waiting[:1, :2], waiting[1:, :2])[0] <= MAX_OVERLAP]
        rows = np.reshape(sorted(map(tuple, kept)), (-1, 23))
        return rows[:, :2], rows[:, 2:]
