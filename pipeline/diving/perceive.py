"""For every frame, a few numbers for how it looks, and how fast the picture moves."""

from collections.abc import Iterable, Mapping
from typing import Any

import cv2
import numpy as np
import torch

from shotbook.models.device import best_device
from shotbook.models.phases import LOOKS, THUMBNAIL_PX
from shotbook.models.weights import Weights
from shotbook.pipeline.diving import PICTURE_PX
from shotbook.pipeline.sports import Seen, Watcher
from shotbook.pipeline.video import Frame, Video

MOMENT = [("time_s", "f8"), ("drift", "f4", 2)]  # In picture heights a second.
THUMBNAIL = np.dtype([*MOMENT, ("rgb", "u1", (*THUMBNAIL_PX[::-1], 3))])
LOOK = np.dtype([*MOMENT, ("look", "f4", LOOKS)])
MIN_STEP_S = 0.025
MIN_AGREEMENT = 0.1  # Of two frames' phases. Less is a cut.
WINDOW = cv2.createHanningWindow(THUMBNAIL_PX, cv2.CV_32F)


def thumbnails_of(frames: Iterable[Frame]) -> np.ndarray:
    rows, before = list[tuple](), None
    for frame in frames:
        if rows and (step_s := frame.time_s - rows[-1][0]) < MIN_STEP_S:
            continue
        rgb = cv2.resize(frame.rgb(), THUMBNAIL_PX, interpolation=cv2.INTER_AREA)
        grey, drift = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype("f4"), np.zeros(2)
        grey = (grey - grey.mean()) * WINDOW
        if before is not None:
            shift_px, agreement = cv2.phaseCorrelate(before, grey)
            drift = np.array(shift_px) / THUMBNAIL_PX[1] / step_s if agreement > MIN_AGREEMENT else drift
        rows.append((frame.time_s, drift, rgb))
        before = grey
    return np.array(rows, THUMBNAIL)


class Perceiver(Watcher):
    def __init__(self, weights: Mapping[str, Weights]) -> None:
        self.device = best_device()
        self.look: Any = self.device.for_inference(weights["phases"].load()).look

    def size_px(self, video: Video) -> tuple[int, int]:
        return PICTURE_PX

    def watch(self, video: Video, frames: Iterable[Frame]) -> Seen:
        return {"looks": self.looks(thumbnails_of(frames))}

    @torch.inference_mode()
    def looks(self, thumbnails: np.ndarray) -> np.ndarray:
        rows = np.zeros(len(thumbnails), LOOK)
        rows["time_s"], rows["drift"] = thumbnails["time_s"], thumbnails["drift"]
        for batch in self.device.batches(np.arange(len(rows)), on_cpu=64):
            rows["look"][batch] = self.look(torch.from_numpy(thumbnails["rgb"][batch]).to(self.device.name)).cpu()
        return rows
