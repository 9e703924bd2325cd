"""Calibrate one picture: roughly by the pitch network, and then exactly by pulling the markings on to the paint."""

import cv2
import numpy as np
import torch

from shotbook.models.device import Device
from shotbook.models.pitch import PICTURE_PX, STRIDE_PX
from shotbook.models.weights import Weights
from shotbook.pipeline.football.pitch import PIECES_M, SIZE_M
from shotbook.pipeline.geometry import project

PAINT_PX = np.array([960, 540])  # The size at which the paint is looked for.
CELLS = (np.dstack(np.meshgrid(*(np.arange(side // STRIDE_PX) for side in PICTURE_PX))) + 0.5) * STRIDE_PX / PICTURE_PX
MIN_PITCH_SHARE = 0.15
MIN_CONTRAST = 5
REACHES_PX = (24, 16, 12, 8, 5, 3, 3)
INDEPENDENT_CELLS = 12  # The network's errors are much the same in neighbouring cells.
NUDGES_M = ((0, 0), (2, 0), (-2, 0), (0, 2), (0, -2))
MIN_ON_PAINT, WELL_ON_PAINT = 0.25, 0.7  # Shares of the markings in view.
MAX_ERROR_M = 1.0
MAX_ROUGH_ERROR_M = 1.8  # As the network expects it. On a pitch it is about 0.5.
# The fit is made in units that keep its equations well scaled.
FROM_PIXELS = np.array([[1, 0, -PAINT_PX[0] / 2], [0, 1, -PAINT_PX[1] / 2], [0, 0, PAINT_PX[0] / 2]]) / (
    PAINT_PX[0] / 2
)
MIDDLES_M, ALONG = PIECES_M.mean(1), np.diff(PIECES_M, axis=1)[:, 0]
ACROSS = ALONG[:, ::-1] * (1, -1) / np.linalg.norm(ALONG, axis=1, keepdims=True)


class Calibrator:
    def __init__(self, weights: Weights, device: Device) -> None:
        self.device, self.network = device, device.for_inference(weights.load())

    @torch.inference_mode()
    def cells(self, rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each cell's place and expected error in metres, and whether it is pitch."""
        small = torch.from_numpy(with_paint(cv2.resize(rgb, PICTURE_PX, interpolation=cv2.INTER_AREA)))
        with self.device.autocast():
            found = self.network(small[None].to(self.device.name))
        places_m, errors_m, logits = (part[0].cpu().numpy() for part in found)
        return places_m + SIZE_M / 2, errors_m, logits > 0

    def __call__(self, rgb: np.ndarray) -> np.ndarray | None:
        """From metres to fractions of the picture, scaled so that what is before the camera has a positive divisor."""
        places_m, errors_m, pitch = self.cells(rgb)
        if pitch.mean() < MIN_PITCH_SHARE or np.median(errors_m[pitch]) > MAX_ROUGH_ERROR_M:
            return None
        rgb, fits = cv2.resize(rgb, PAINT_PX.tolist()), []
        paint = paint_of(rgb, 9) * _amid_grass(rgb)
        rough = _Constraints.of_cells(CELLS[pitch] * PAINT_PX, places_m[pitch], errors_m[pitch])
        start = rough.fit(rough.fit(None))
        for x_m, y_m in NUDGES_M:
            fits.append(_pull(np.array([[1, 0, x_m], [0, 1, y_m], [0, 0, 1]]) @ start, rough, paint))
            if fits[-1][1] > WELL_ON_PAINT:
                break
        to_metres, on_paint, constraints = max(fits, key=lambda fit: fit[1])
        if on_paint < MIN_ON_PAINT or not constraints.error_m(to_metres, rough.points) < MAX_ERROR_M:
            return None
        return np.diag([*1 / PAINT_PX, 1]) @ np.linalg.inv(to_metres @ FROM_PIXELS)


def paint_of(rgb: np.ndarray, widest_px: int) -> np.ndarray:
    """How much whiter than the grass beside it each pixel is."""
    white = cv2.GaussianBlur(cv2.transform(rgb, np.array([[0.5, 0, 0.5]])), (3, 3), 0)
    return cv2.morphologyEx(white, cv2.MORPH_TOPHAT, np.ones((widest_px, widest_px), np.uint8))


def _amid_grass(rgb: np.ndarray) -> np.ndarray:
    """Lettering on the boards is as thin and white as paint, but has no grass round it."""
    ground = cv2.morphologyEx(rgb, cv2.MORPH_OPEN, np.ones((7, 7), np.uint8))
    red, green, blue = cv2.split(ground)
    grass = cv2.compare(green, cv2.max(cv2.subtract(red, 6), cv2.add(blue, 6)), cv2.CMP_GT)
    return cv2.erode(grass, np.ones((3, 3), np.uint8)) > 0


def with_paint(rgb: np.ndarray) -> np.ndarray:
    """The network's input. It is slow to learn to see faint lines by itself."""
    return cv2.merge([rgb, cv2.convertScaleAbs(paint_of(rgb, 5), alpha=10, beta=60)])


class _Constraints:
    """Each says that a point of the picture lies on a line of the pitch, give or take so many metres."""

    def __init__(self, points: np.ndarray, lines: np.ndarray, errors_m: np.ndarray, shares: np.ndarray) -> None:
        self.points, self.lines, self.errors_m, self.shares = points, lines, errors_m, shares

    @classmethod
    def of(
        cls, points_px: np.ndarray, through_m: np.ndarray, across: np.ndarray, errors_m: np.ndarray, share: float
    ) -> _Constraints:
        points = np.c_[points_px, np.ones(len(points_px))] @ FROM_PIXELS.T
        return cls(points, np.c_[across, -(across * through_m).sum(1)], errors_m, np.full(len(points), share))

    @classmethod
    def of_cells(cls, points_px: np.ndarray, places_m: np.ndarray, errors_m: np.ndarray) -> _Constraints:
        axes, share = np.tile(np.eye(2), (len(points_px), 1)), INDEPENDENT_CELLS / errors_m.size
        return cls.of(points_px.repeat(2, 0), places_m.repeat(2, 0), axes, errors_m.ravel(), share)

    def __add__(self, other: _Constraints) -> _Constraints:
        return _Constraints(*map(np.concatenate, zip(vars(self).values(), vars(other).values())))

    def _equations(self, near: np.ndarray | None) -> np.ndarray:
        """Weighted by what a nearby map makes of them, so that those that it contradicts count little."""
        rows = (self.lines[:, :, None] * self.points[:, None]).reshape(-1, 9) / self.errors_m[:, None]
        if near is None:
            return rows * np.sqrt(self.shares)[:, None]
        rows /= np.abs(self.points @ near[2]).clip(0.05)[:, None]
        return rows * np.sqrt(self.shares / (1 + (rows @ near.ravel()) ** 2))[:, None]

    def fit(self, near: np.ndarray | None) -> np.ndarray:
        """The map to metres, whose divisor is 1 in the middle of what is constrained."""
        rows, scale = self._equations(near), np.r_[np.zeros(6), self.points.mean(0)]
        solution = np.linalg.solve(rows.T @ rows + np.outer(scale, scale) + 1e-12 * np.eye(9), scale)
        return solution.reshape(3, 3) / (solution @ scale)

    def error_m(self, to_metres: np.ndarray, points: np.ndarray) -> float:
        """How far, typically, these points may be from where the map puts them."""
        rows, mapped = self._equations(to_metres), points @ to_metres.T
        scale = np.r_[np.zeros(6), self.points.mean(0)] * 1e3
        covariance = np.linalg.inv(rows.T @ rows + np.outer(scale, scale) + 1e-12 * np.eye(9))
        lines = np.dstack([np.tile(np.eye(2), (len(points), 1, 1)), -mapped[:, :2] / mapped[:, 2:]])
        slopes = (lines[..., None] * (points / mapped[:, 2:])[:, None, None]).reshape(-1, 2, 9)
        return float(np.sqrt(np.median(np.einsum("nai,ij,naj->n", slopes, covariance, slopes))))


def _pull(to_metres: np.ndarray, rough: _Constraints, paint: np.ndarray) -> tuple[np.ndarray, float, _Constraints]:
    """The map once the markings have settled, the share of them that are then on paint, and what holds them there."""
    for reach_px in REACHES_PX:
        to_pixels = np.linalg.pinv(to_metres @ FROM_PIXELS)
        points_px = project(to_pixels, MIDDLES_M)
        seen = (MIDDLES_M @ to_pixels[2, :2] + to_pixels[2, 2] > 0) & (abs(points_px / PAINT_PX - 0.5) < 0.495).all(1)
        if seen.sum() < 20:
            return to_metres, 0, rough
        points_px, middles_m = points_px[seen], MIDDLES_M[seen]
        along_px = project(to_pixels, middles_m + 0.1 * ALONG[seen]) - points_px
        along_px /= np.linalg.norm(along_px, axis=1, keepdims=True)
        across_px, steps = along_px[:, ::-1] * (1, -1), np.arange(-reach_px, reach_px + 1)
        metre_px = np.abs(((project(to_pixels, middles_m + 0.1 * ACROSS[seen]) - points_px) * across_px).sum(1)) * 10
        samples = points_px[:, None] - 0.5 + steps[:, None] * across_px[:, None]
        # Paint runs on along the line, and a sock or a spectator does not.
        maps = [(samples + shift * along_px[:, None]).astype("f4") for shift in (-5, 0, 5)]
        profiles = np.min([cv2.remap(paint, at[..., 0], at[..., 1], cv2.INTER_LINEAR) for at in maps], 0).astype("f4")
        profiles -= np.percentile(profiles, 25, axis=1, keepdims=True) * (reach_px > 5)
        best = (profiles / (1 + abs(profiles) / 40) * (1 - 0.6 * np.abs(steps) / reach_px)).argmax(1)
        found = profiles[np.arange(len(best)), best] > MIN_CONTRAST
        snapped_px, errors_m = points_px + steps[best, None] * across_px, (0.5 + reach_px / 5) / metre_px.clip(0.1)
        parts = (part[found] for part in (snapped_px, middles_m, ACROSS[seen], errors_m))
        constraints = rough + _Constraints.of(*parts, share=0.3)  # type: ignore[misc]
        to_metres = constraints.fit(constraints.fit(to_metres))
    return to_metres, float(np.mean(found & (np.abs(steps[best]) <= 1))), constraints
