"""Find the table in a picture from any side: roughly in the whole picture, and then closely in a crop."""

import cv2
import numpy as np
import torch

from shotbook.models.device import Device
from shotbook.models.layers import from_rgb
from shotbook.models.table import SIZE_STEP, STRIDE
from shotbook.models.weights import Weights
from shotbook.pipeline.geometry import project
from shotbook.pipeline.lens import possible_cameras
from shotbook.pipeline.pictures import warp
from shotbook.pipeline.table_tennis import table

ROUGH_SCALE = 0.375
CLOSE_PX = (256, 160)
CLOSE_SHARE = 0.66  # Of the crop, that the top spans.
MIN_AREA_PX = 2500
MIN_OVERLAP = 0.85  # Of the top that the network sees and the fitted one. Lower takes banners for tables.
MAX_MAP_ERROR = 0.12
MAX_STRETCH = 0.25


class TableFinder:
    def __init__(self, weights: Weights, device: Device) -> None:
        self.device, self.network = device, device.for_inference(weights.load())

    def __call__(self, rgb: np.ndarray) -> np.ndarray | None:
        """To pixels from the top's metres. Of several tables, the largest."""
        size_px = np.array(rgb.shape[1::-1])
        rough_px = np.ceil(size_px * ROUGH_SCALE / SIZE_STEP).astype(int) * SIZE_STEP
        outline_px = _outline(*self._look(rgb, size_px / 2, ROUGH_SCALE, tuple(rough_px)))
        for _ in range(2):
            if outline_px is None or cv2.contourArea(outline_px.astype("f4")) < MIN_AREA_PX:
                return None
            outline_px = _outline(*(close := self._look_closely(rgb, outline_px)))
        if outline_px is None:
            return None
        to_pixels, error = _oriented(outline_px, *close)
        fitted, seen = table.top_maps(to_pixels, close[1]).max(-1) < 1, close[0][..., 0] > 0
        if error > MAX_MAP_ERROR or (fitted & seen).sum() < MIN_OVERLAP * (fitted | seen).sum():
            return None
        return to_pixels if possible_cameras(to_pixels, tuple(size_px))[1].min() < MAX_STRETCH else None

    def given(self, rgb: np.ndarray, corners_px: np.ndarray) -> np.ndarray:
        """With a user's corners, the network only tells the ends from the sides."""
        return _oriented(outline_px := corners_px[table.OUTLINE], *self._look_closely(rgb, outline_px))[0]

    def _look_closely(self, rgb: np.ndarray, outline_px: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        low, high = outline_px.min(0), outline_px.max(0)
        return self._look(rgb, (low + high) / 2, CLOSE_SHARE * (CLOSE_PX / (high - low + 1)).min(), CLOSE_PX)

    @torch.inference_mode()
    def _look(
        self, rgb: np.ndarray, centre_px: np.ndarray, scale: float, size_px: tuple[int, int]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The network's three maps, averaged with the mirror image's, and the picture's x and y at each place."""
        shift_px = np.array(size_px) / 2 - scale * centre_px
        crop = warp(rgb, np.c_[np.eye(2) * scale, shift_px], size_px)
        with self.device.autocast():
            plain, mirrored = self.network(from_rgb(np.stack([crop, crop[:, ::-1]]), self.device.name))
        maps = ((plain + mirrored.flip(-1)) / 2).permute(1, 2, 0).contiguous().cpu().numpy()
        places_px = (np.dstack(np.meshgrid(*map(np.arange, size_px))) - shift_px) / scale
        return cv2.resize(maps, None, fx=STRIDE, fy=STRIDE), places_px


def _outline(maps: np.ndarray, places_px: np.ndarray) -> np.ndarray | None:
    """Four corners in order. The network rounds them off, so they are where lines along the edges meet."""
    contours, _ = cv2.findContours((maps[..., 0] > 0).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    if not contours or len(hull := cv2.convexHull(edge := max(contours, key=cv2.contourArea))) < 4:
        return None
    corners, edge = cv2.approxPolyN(hull, 4).reshape(-1, 2).astype(float), edge[:, 0].astype("f4")
    for _ in range(2):
        lines = []
        for start, side in zip(corners, np.roll(corners, -1, 0) - corners):
            outward = np.array([side[1], -side[0]]) / (np.linalg.norm(side) + 1e-9)
            outward *= np.sign(outward @ (start - corners.mean(0)))
            shares = (edge - start) @ side / (side @ side + 1e-9)
            near = edge[(np.abs(shares - 0.5) < 0.42) & (np.abs((edge - start) @ outward) < 4)]
            if len(near) < 3:
                return None
            dx, dy, *through = cv2.fitLine(near, cv2.DIST_HUBER, 0.7, 0.01, 0.01).ravel()
            # A contour runs through the last pixels inside.
            lines.append([dy, -dx, np.dot([-dy, dx], through + 0.5 * outward)])
        meetings = np.cross(np.roll(lines, 1, 0), lines)
        if np.abs(meetings[:, 2]).min() < 0.02:
            return None
        corners = meetings[:, :2] / meetings[:, 2:]
    if not cv2.isContourConvex(corners.astype("f4")):
        return None
    return places_px[0, 0] + corners * (places_px[1, 1] - places_px[0, 0])


def _oriented(outline_px: np.ndarray, maps: np.ndarray, places_px: np.ndarray) -> tuple[np.ndarray, float]:
    """Either pair of edges could be the ends. The choice that agrees with the maps, and its mean error."""
    spots_m = (np.indices((8, 12)).reshape(2, -1).T + 0.5) / (8, 12) * 2 * table.MIDDLE_M
    options = []
    for turn in (0, 1):
        to_pixels = table.from_outline(np.roll(outline_px, turn, 0))
        spots = (project(to_pixels, spots_m) - places_px[0, 0]) / (places_px[1, 1] - places_px[0, 0])
        seen = cv2.remap(maps, spots[None].astype("f4"), None, cv2.INTER_LINEAR)[0, :, 1:]
        options.append((to_pixels, float(np.abs(seen - np.abs(spots_m / table.MIDDLE_M - 1)).mean())))
    return min(options, key=lambda option: option[1])
