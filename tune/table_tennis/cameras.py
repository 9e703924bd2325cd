"""Cameras anywhere round a table."""

import numpy as np

from shotbook.pipeline.lens import aimed_camera
from shotbook.pipeline.table_tennis import table


def random_camera(rng: np.random.Generator, size_px: tuple[int, int], pixels_per_m: float) -> np.ndarray:
    """Aimed at the table's middle: a quarter from behind an end, a quarter from the side, and the rest between."""
    azimuth = rng.choice(
        [rng.normal(0, 0.07), rng.normal(np.pi / 2, 0.07), *rng.uniform(-1.0, 1.0, 1), rng.uniform(0, np.pi)]
    )
    azimuth += np.pi * rng.integers(2)
    elevation, distance_m = np.radians(5.5 * 7 ** rng.random()), 3.8 * 5 ** rng.random()
    towards = np.array([np.sin(azimuth), np.cos(azimuth), np.tan(elevation)]) * np.cos(elevation)
    middle_m = np.r_[table.MIDDLE_M, 0]
    return aimed_camera(middle_m + distance_m * towards, middle_m, pixels_per_m * distance_m, size_px)
