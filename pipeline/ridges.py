"""Find thin bright lines, such as those painted on a court."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

MIN_CONTRAST = 12  # Grey levels above the floor on both sides. Higher loses the lines behind the net.
MIN_LENGTH_PX = 36  # Shorter ridges are lettering and crowd.


@dataclass(frozen=True)
class Ridges:
    """The lines of one family: those that run across the picture (axis 0) or up it (axis 1)."""

    strength: np.ndarray
    axis: int

    @classmethod
    def of(cls, paint: np.ndarray, axis: int, half_widths_px: tuple[int, ...]) -> Ridges:
        strength = np.zeros_like(paint)
        for step in half_widths_px:
            beside = cv2.max(np.roll(paint, step, axis), np.roll(paint, -step, axis))
            strength = cv2.max(strength, cv2.subtract(paint, beside))
        return cls(strength, axis)

    @cached_property
    def crests(self) -> np.ndarray:
        """A mask of the middles of the long ridges."""
        strong = (self.strength > MIN_CONTRAST).view(np.uint8)
        # A line is broken wherever another crosses it, and by the net's cords.
        bridged = cv2.dilate(strong, np.ones((7, 3) if self.axis else (1, 5), np.uint8))
        _, labels, stats, _ = cv2.connectedComponentsWithStats(bridged)
        long = stats[:, cv2.CC_STAT_HEIGHT if self.axis else cv2.CC_STAT_WIDTH] >= MIN_LENGTH_PX
        long[0] = False
        smooth = cv2.GaussianBlur(self.strength, (3, 3), 0)
        top = (smooth >= np.roll(smooth, 1, self.axis)) & (smooth > np.roll(smooth, -1, self.axis))
        return (long[np.asarray(labels, np.int32)] & top) * strong

    @cached_property
    def _distance_px(self) -> np.ndarray:
        return np.pad(cv2.distanceTransform(1 - self.crests, cv2.DIST_L2, 3), 1, constant_values=np.nan)

    def distance_px(self, x_px: np.ndarray, y_px: np.ndarray) -> np.ndarray:
        """From each point to the nearest crest. NaN outside the picture."""
        height, width = self._distance_px.shape
        column, row = (x_px + 1.5).clip(0, width - 1), (y_px + 1.5).clip(0, height - 1)
        return self._distance_px.take(row.astype(np.int32) * width + column.astype(np.int32))

    def straight_lines(self, most: int, max_tilt_deg: float) -> np.ndarray:
        """The best supported lines, as rows (a, b, c) of ax + by + c = 0, from top to bottom or left to right."""
        along, across = np.argwhere(self.crests if self.axis else self.crests.T).T.astype(np.float32)
        turned = self.crests if self.axis else np.ascontiguousarray(self.crests.T)
        tilt = np.radians(max_tilt_deg)
        found = cv2.HoughLines(turned, 1.5, np.radians(0.25), 2 * MIN_LENGTH_PX, min_theta=-tilt, max_theta=tilt)
        fits = []
        for rho, theta in [] if found is None else found.reshape(-1, 2)[:400]:
            near = np.abs(across * np.cos(theta) + along * np.sin(theta) - rho) < 2
            if near.sum() >= 2 * MIN_LENGTH_PX and np.ptp(along[near]) > MIN_LENGTH_PX:
                slope, offset = np.polyfit(along[near], across[near], 1)
                fits.append((slope, offset))
                # Each pixel supports one line, so the same line is not found again at a slight angle.
                others = np.abs(along * slope + offset - across) > 2.5
                along, across = along[others], across[others]
                if len(fits) == most:
                    break
        middle = turned.shape[0] * (0.7 if self.axis else 0.5)
        fits.sort(key=lambda fit: fit[0] * middle + fit[1])
        return np.array([(-1, a, b) if self.axis else (a, -1, b) for a, b in fits]).reshape(-1, 3)

    def snap(self, points_px: np.ndarray, reach_px: int) -> np.ndarray:
        """Move each point across the line to the middle of the ridge within reach, or to NaN."""
        half_px = 6 if self.axis else 2  # Lines across the picture are foreshortened, and close together.
        steps = np.arange(-reach_px - half_px, reach_px + half_px + 1)
        direction = np.eye(2)[1 - self.axis]
        points_px = points_px.round()
        x_px, y_px = (points_px[:, None] + steps[:, None] * direction).astype(np.float32).transpose(2, 0, 1).copy()
        profiles = cv2.remap(self.strength, x_px, y_px, cv2.INTER_NEAREST).astype(float)
        best = (profiles - 2.0 * np.abs(steps))[:, half_px:-half_px].argmax(1) + half_px
        mass = profiles * (np.abs(np.arange(len(steps)) - best[:, None]) <= half_px)
        offsets = np.where(mass.max(1) > MIN_CONTRAST, mass @ steps / (mass.sum(1) + 1e-9), np.nan)
        return points_px + offsets[:, None] * direction
