"""Pair take-offs with entries."""

import numpy as np
import torch
from scipy.signal import find_peaks

from shotbook.models.device import Device
from shotbook.models.phases import ENTRY, RATE_HZ, TAKE_OFF
from shotbook.models.weights import Weights
from shotbook.pipeline.geometry import resample

FLIGHT_S = (0.8, 2.5)  # From 10 m it is about 1.6. Longer is a slowed replay.
MIN_PEAK = 0.25
REACH = 4  # Steps each side of a peak, over which its centre is taken.
MAX_GAP_S = 0.5


class Finder:
    def __init__(self, weights: Weights, device: Device) -> None:
        self.device, self.network = device, device.for_inference(weights.load())

    @torch.inference_mode()
    def __call__(self, looks: np.ndarray) -> np.ndarray:
        """Rows of take-off time, entry time and confidence."""
        if len(looks) < 2:
            return np.zeros((0, 3))
        times_s = np.arange(looks["time_s"][0], looks["time_s"][-1], 1 / RATE_HZ)
        parts = (
            np.nan_to_num(resample(looks["time_s"], looks[name], times_s, MAX_GAP_S)) for name in ("look", "drift")
        )
        heats = self.network(*(torch.from_numpy(part)[None].to(self.device.name) for part in parts))[0].sigmoid().cpu()
        take_offs, entries = (_peaks(heats[kind].numpy(), times_s) for kind in (TAKE_OFF, ENTRY))
        dives: list[tuple[float, float, float]] = []
        for entry_s, height in entries:
            earliest_s = max([entry_s - FLIGHT_S[1], *(dive[1] for dive in dives[-1:])])
            if len(before := take_offs[slice(*np.searchsorted(take_offs[:, 0], [earliest_s, entry_s - FLIGHT_S[0]]))]):
                dives.append((before[before[:, 1].argmax(), 0], entry_s, min(height, before[:, 1].max())))
        return np.reshape(dives, (-1, 3))


def _peaks(heat: np.ndarray, times_s: np.ndarray) -> np.ndarray:
    steps = find_peaks(np.pad(heat, 1), height=MIN_PEAK, distance=RATE_HZ // 2)[0] - 1
    around = (steps[:, None] + np.arange(-REACH, REACH + 1)).clip(0, len(heat) - 1)
    return np.c_[(heat[around] ** 2 * times_s[around]).sum(1) / (heat[around] ** 2).sum(1), heat[steps]]
