"""A pinhole camera anywhere in the hall."""

from dataclasses import dataclass

import numpy as np

from shotbook.pipeline.badminton.court import LENGTH_M, NET_Y_M, WIDTH_M
from shotbook.pipeline.lens import aimed_camera


@dataclass(frozen=True)
class Camera:
    """By default, a broadcast's main camera. Positions are in court metres."""

    position_m: tuple[float, float, float] = (WIDTH_M / 2, 28.0, 8.5)
    target_m: tuple[float, float, float] = (WIDTH_M / 2, NET_Y_M, 0.9)
    focal_px: float = 2000.0
    size_px: tuple[int, int] = (1280, 720)

    @property
    def matrix(self) -> np.ndarray:
        return aimed_camera(self.position_m, self.target_m, self.focal_px, self.size_px)

    @property
    def floor_to_pixels(self) -> np.ndarray:
        return self.matrix[:, [0, 1, 3]]


def random_end_camera(rng: np.random.Generator) -> Camera:
    """A raised camera behind the near baseline, with the whole court in view."""
    behind_m = rng.uniform(10, 22)
    height_m = behind_m * rng.uniform(0.36, 0.62)
    return Camera(
        (WIDTH_M / 2 + rng.normal(0, 0.7), LENGTH_M + behind_m, height_m),
        (WIDTH_M / 2, NET_Y_M + 0.5, rng.uniform(0.6, 0.9)),
        float(np.hypot(behind_m, height_m) * rng.uniform(100, 118)),
    )
