"""Find the table in a picture from any side: roughly in the whole picture, and then closely in a crop.

From a low camera the top is a sliver, and two of its corners hardly show. So a camera is fitted first, which
allows only shapes that a table can have, and the corners are then let go a little.
"""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
import torch
from scipy.optimize import least_squares

from shotbook.models.device import Device
from shotbook.models.layers import from_rgb
from shotbook.models.table import SIZE_STEP, STRIDE
from shotbook.models.weights import Weights
from shotbook.pipeline.geometry import project
from shotbook.pipeline.pictures import warp
from shotbook.pipeline.table_tennis import table
from shotbook.pipeline.takes import evenly

ROUGH_SCALE = 0.375
CLOSE_PX = (256, 160)
CLOSE_SHARE = 0.66  # Of the crop, that the top spans.
MIN_AREA_PX = 2500
FITTED_POINTS = 96
MAP_WEIGHT_PX = 12  # An error of 1 in the maps counts as this many pixels at the edge.
ROUNDED_PX = 3
CORNER_HOLD = 0.5
MIN_OVERLAP = 0.8  # Of the top that the network sees and the fitted one. Lower takes banners for tables.
MAX_MAP_ERROR = 0.12
# Azimuth and elevation in radians, and the inverse of the distance in metres.
FIRST_VIEWS = np.array([*product(np.linspace(0, np.pi, 18, endpoint=False), np.geomspace(0.09, 0.7, 7), [0.13])])


@dataclass(frozen=True)
class Sight:
    """The largest top that the network sees, in the pixels of its input."""

    to_crop: np.ndarray  # 3x3.
    edge_px: np.ndarray
    inside_px: np.ndarray
    maps: np.ndarray  # Across and along, for each point inside.
    area_px: float

    def map_errors(self, corners_px: np.ndarray) -> np.ndarray:
        return (table.top_maps(table.from_corners(corners_px), self.inside_px).clip(max=1.5) - self.maps).ravel()

    def misses_px(self, corners_px: np.ndarray) -> np.ndarray:
        starts_px = corners_px[table.OUTLINE]
        sides_px = np.roll(starts_px, -1, 0) - starts_px
        outward = sides_px[:, ::-1] * (1, -1) / (np.linalg.norm(sides_px, axis=1, keepdims=True) + 1e-9)
        # A contour runs through the last pixels inside.
        outside_px = (self.edge_px @ outward.T - (starts_px * outward).sum(1)).max(1) + 0.5
        # The network rounds corners off, but only so far.
        jutting_px = (np.linalg.norm(self.edge_px - corners_px[:, None], axis=-1).min(1) - ROUNDED_PX).clip(0)
        return np.r_[outside_px, 3 * jutting_px, MAP_WEIGHT_PX * self.map_errors(corners_px)]

    def corners_px(self) -> np.ndarray:
        low, high = self.edge_px.min(0), self.edge_px.max(0)

        def boxed(view: np.ndarray) -> np.ndarray:
            shape = _seen_from(np.r_[view, 0, 1, 0, 0])
            scale = (high - low)[0] / np.ptp(shape[:, 0])
            return np.r_[view, 0, scale, (low + high - scale * (shape.min(0) + shape.max(0))) / 2]

        def misses_px(view: np.ndarray) -> np.ndarray:
            return np.r_[self.misses_px(_seen_from(view)), 60 * view[3], 20 * (view[2] - 0.13)]

        first = min(map(boxed, FIRST_VIEWS), key=lambda view: np.abs(misses_px(view)).sum())
        units = [0.1, 0.02, 0.05, 0.02, 3, 3, 3]
        held_px = _seen_from(least_squares(misses_px, first, x_scale=units, loss="soft_l1", ftol=1e-3, max_nfev=25).x)
        moves_px = least_squares(
            lambda moves_px: np.r_[self.misses_px(held_px + moves_px.reshape(4, 2)), CORNER_HOLD * moves_px],
            np.full(8, 0.3),
            diff_step=1e-2,
            loss="soft_l1",
            ftol=1e-3,
            max_nfev=12,
        ).x
        return held_px + moves_px.reshape(4, 2)

    def to_pixels(self, corners_px: np.ndarray) -> np.ndarray:
        return table.from_outline(project(np.linalg.inv(self.to_crop), corners_px)[table.OUTLINE])


def _seen_from(view: np.ndarray) -> np.ndarray:
    azimuth, elevation, nearness, roll, scale, *middle_px = view
    x_m, y_m = (table.CORNERS_M - table.MIDDLE_M).T
    across_m, towards_m = x_m * np.cos(azimuth) - y_m * np.sin(azimuth), x_m * np.sin(azimuth) + y_m * np.cos(azimuth)
    down_m, depths = towards_m * np.sin(elevation), (1 - nearness * towards_m * np.cos(elevation)).clip(0.1)
    return middle_px + scale * np.c_[across_m - roll * down_m, down_m + roll * across_m] / depths[:, None]


class TableFinder:
    def __init__(self, weights: Weights, device: Device) -> None:
        self.device, self.network = device, device.for_inference(weights.load())

    def __call__(self, rgb: np.ndarray) -> np.ndarray | None:
        """To pixels from the top's metres. Of several tables, the largest."""
        size_px = np.array(rgb.shape[1::-1])
        rough_px = np.ceil(size_px * ROUGH_SCALE / SIZE_STEP).astype(int) * SIZE_STEP
        sight = self._look(rgb, size_px / 2, ROUGH_SCALE, tuple(rough_px))
        for _ in range(2):
            if sight is None or sight.area_px / sight.to_crop[0, 0] ** 2 < MIN_AREA_PX:
                return None
            sight = self._look_closely(rgb, project(np.linalg.inv(sight.to_crop), sight.edge_px))
        if sight is None:
            return None
        corners_px = sight.corners_px()
        if not cv2.isContourConvex(outline_px := corners_px[table.OUTLINE].astype("f4")):
            return None
        areas_px = sorted([sight.area_px, cv2.contourArea(outline_px)])
        if areas_px[0] < MIN_OVERLAP * areas_px[1] or np.abs(sight.map_errors(corners_px)).mean() > MAX_MAP_ERROR:
            return None
        return sight.to_pixels(corners_px)

    def given(self, rgb: np.ndarray, corners_px: np.ndarray) -> np.ndarray:
        """Either pair of a user's edges could be the ends. Where the network sees no top, the longer are the sides."""
        options = [np.roll(corners_px[table.OUTLINE], turn, 0)[table.OUTLINE] for turn in (0, 1)]
        if sight := self._look_closely(rgb, corners_px):
            errors = [np.abs(sight.map_errors(project(sight.to_crop, option))).mean() for option in options]
        else:
            errors = [np.linalg.norm(option[::2] - option[1::2], axis=1).sum() for option in options]
        return table.from_outline(options[np.argmin(errors)][table.OUTLINE])

    def _look_closely(self, rgb: np.ndarray, points_px: np.ndarray) -> Sight | None:
        low, high = points_px.min(0), points_px.max(0)
        return self._look(rgb, (low + high) / 2, CLOSE_SHARE * (CLOSE_PX / (high - low + 1)).min(), CLOSE_PX)

    @torch.inference_mode()
    def _look(self, rgb: np.ndarray, centre_px: np.ndarray, scale: float, size_px: tuple[int, int]) -> Sight | None:
        to_crop = np.r_[np.c_[np.eye(2) * scale, np.array(size_px) / 2 - scale * centre_px], [[0, 0, 1]]]
        crop = warp(rgb, to_crop[:2], size_px)
        with self.device.autocast():
            plain, mirrored = self.network(from_rgb(np.stack([crop, crop[:, ::-1]]), self.device.name))
        maps = ((plain + mirrored.flip(-1)) / 2).permute(1, 2, 0).contiguous().cpu().numpy()
        maps = cv2.resize(maps, None, fx=STRIDE, fy=STRIDE)
        contours, _ = cv2.findContours((maps[..., 0] > 0).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        if not contours or (area_px := cv2.contourArea(edge := max(contours, key=cv2.contourArea))) < FITTED_POINTS:
            return None
        inside = np.argwhere(cv2.fillPoly(np.zeros(maps.shape[:2], np.uint8), [edge], 1))
        inside = inside[np.random.default_rng(0).choice(len(inside), FITTED_POINTS, replace=False)]
        edge_px = edge[evenly(len(edge), FITTED_POINTS), 0].astype(float)
        return Sight(to_crop, edge_px, inside[:, ::-1].astype(float), maps[*inside.T, 1:], area_px + len(edge) / 2)
