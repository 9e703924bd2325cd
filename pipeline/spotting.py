"""Candidates for the ball or shuttle in each frame of a take."""

from collections.abc import Iterator

import cv2
import numpy as np
import torch

from shotbook.models import shuttle
from shotbook.models.device import Device
from shotbook.models.weights import Weights
from shotbook.pipeline.seen import CANDIDATES, SIGHTING
from shotbook.pipeline.takes import Take

PLAIN_SCORES = (0.6, 0.2)  # A frame is plain if its best peak is above the first, and its next below the second.
MIN_DOUBTED_SCORE = 0.05
TILE_PX, MARGIN_PX = 128, 24  # A tile's margin is only context.


class BallSpotter:
    def __init__(self, weights: Weights, device: Device) -> None:
        self.device = device
        self.network = device.for_every_frame(weights.load())

    @torch.inference_mode()
    def __call__(self, take: Take, background: np.ndarray) -> np.ndarray:
        """A SIGHTING for each frame. The network never sees a repeated frame: it gets the answer of the one before."""
        count = len(take.greys)
        height, width = background.shape
        windows = np.arange(0, count, shuttle.FRAMES_OUT)[:, None] + np.arange(-1, shuttle.FRAMES_IN - 1)
        padding = (0, 0, 0, -width % shuttle.SIZE_STEP, 0, -height % shuttle.SIZE_STEP)
        found, offsets = [], None
        for batch in self.device.batches(windows.clip(0, count - 1), on_cpu=1):
            stacks = np.stack([cv2.merge([*(take.greys[index] for index in window), background]) for window in batch])
            padded = torch.nn.functional.pad(torch.from_numpy(stacks).to(self.device.name), padding)
            offsets = shuttle.offsets_of(padded[:1]) if offsets is None else offsets
            logits = self._logits(shuttle.to_inputs(padded, offsets))
            logits = logits[..., : height // shuttle.STRIDE, : width // shuttle.STRIDE]
            found.append(shuttle.candidates(logits.flatten(0, 1), CANDIDATES).cpu().numpy())
        rows = np.zeros(len(take.times_s), SIGHTING)
        rows["time_s"] = take.times_s
        rows["repeat"] = take.repeats
        rows["candidates"] = np.concatenate(found)[take.distinct_index] * [2, 2, 1] + [0.5, 0.5, 0]
        return rows

    def _logits(self, inputs: torch.Tensor) -> torch.Tensor:
        """Round a peak that is in doubt, the mirror image is a second opinion: false peaks seldom show in both."""
        with self.device.autocast():
            first = self.network(inputs)[-1].float()
            peaks = shuttle.candidates(first.flatten(0, 1), CANDIDATES).unflatten(0, first.shape[:2]).cpu().numpy()
            size_px = np.array(inputs.shape[:1:-1])
            if not (tiles := [(at, box) for at, each in enumerate(peaks) for box in _doubted_tiles(each, size_px)]):
                return first
            crops = torch.stack([_within(inputs[at], box_px) for at, box_px in tiles])
            seconds = self.network(crops.flip(-1).contiguous(memory_format=torch.channels_last))[-1].flip(-1)
        logits = first.clone()
        for (at, box_px), second in zip(tiles, seconds):
            inner = _inner_px(box_px, size_px) // shuttle.STRIDE
            opinions = _within(first[at], inner), _within(second, inner - box_px[0] // shuttle.STRIDE)
            _within(logits[at], inner)[:] = sum(opinions) / 2
        return logits


def _doubted_tiles(peaks: np.ndarray, size_px: np.ndarray) -> Iterator[np.ndarray]:
    """Boxes, as two corners, that cover the peaks of those of a window's frames that are not plain."""
    doubted = peaks[(peaks[:, 0, 2] < PLAIN_SCORES[0]) | (peaks[:, 1, 2] > PLAIN_SCORES[1])].reshape(-1, 3)
    points_px, side_px = doubted[doubted[:, 2] > MIN_DOUBTED_SCORE, :2], np.minimum(TILE_PX, size_px)
    while len(points_px):
        corner_px = ((points_px[0] - side_px / 2) / shuttle.SIZE_STEP).round().astype(int) * shuttle.SIZE_STEP
        yield (box_px := corner_px.clip(0, size_px - side_px) + np.outer([0, 1], side_px))
        low_px, high_px = _inner_px(box_px, size_px)
        points_px = points_px[1:][((points_px[1:] < low_px + 6) | (points_px[1:] > high_px - 6)).any(1)]


def _inner_px(box_px: np.ndarray, size_px: np.ndarray) -> np.ndarray:
    return box_px + np.array([MARGIN_PX * (box_px[0] > 0), -MARGIN_PX * (box_px[1] < size_px)])


def _within(maps: torch.Tensor, box: np.ndarray) -> torch.Tensor:
    return maps[..., slice(*box[:, 1]), slice(*box[:, 0])]
