"""A stick figure in three dimensions, for poses that the labelled pictures lack.

Metres are from the middle of the hips: x to the player's right, y forwards and z up.
"""

import numpy as np

from shotbook.tune.recipes.augment import rotation

# Nose, eyes, ears and shoulders of an upright body.
UPPER_BODY_M = np.array(
    [
        (0, 0.11, 0.66),
        (-0.03, 0.09, 0.7),
        (0.03, 0.09, 0.7),
        (-0.08, 0, 0.68),
        (0.08, 0, 0.68),
        (-0.18, 0, 0.5),
        (0.18, 0, 0.5),
    ]
)
HIPS_M = np.array([(-0.11, 0, 0), (0.11, 0, 0)])


def turned(points_m: np.ndarray, right_rad: float) -> np.ndarray:
    return np.c_[points_m[:, :2] @ rotation(right_rad), points_m[:, 2]]


def figure(turn_rad: float, lean_rad: float, arms_m: np.ndarray, legs_m: np.ndarray) -> np.ndarray:
    """COCO's 17 points. `arms_m` are the elbows and then the wrists, and `legs_m` the knees and ankles, left first."""
    upper_m = np.c_[UPPER_BODY_M[:, 0], UPPER_BODY_M[:, 1:] @ rotation(lean_rad)]
    return np.r_[turned(upper_m, turn_rad), arms_m, turned(HIPS_M, 0.6 * turn_rad), legs_m]


def seen_from(points_m: np.ndarray, azimuth_rad: float, elevation_rad: float) -> np.ndarray:
    """Picture metres, from far off. An azimuth of 0 is behind the player."""
    across_m, away_m = np.moveaxis(points_m[..., :2] @ rotation(azimuth_rad), -1, 0)
    return np.stack([across_m, -points_m[..., 2] * np.cos(elevation_rad) - away_m * np.sin(elevation_rad)], -1)
