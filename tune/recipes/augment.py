"""Picture augmentation."""

import cv2
import numpy as np


def rotation(angle_rad: float) -> np.ndarray:
    cos, sin = np.cos(angle_rad), np.sin(angle_rad)
    return np.array([[cos, -sin], [sin, cos]])


def recolour(rgb: np.ndarray, rng: np.random.Generator, hue_share: float = 0.3) -> np.ndarray:
    """Change hue, saturation, contrast and brightness, and sometimes sharpness."""
    hues = np.eye(3)[rng.permutation(3)] if rng.random() < hue_share else np.eye(3)
    saturation = 0 if rng.random() < 0.05 else rng.uniform(0.6, 1.3)
    mixing = (saturation * hues + (1 - saturation) / 3) * rng.uniform(0.65, 1.3) * rng.uniform(0.92, 1.08, (3, 1))
    rgb = cv2.transform(rgb, np.c_[mixing, np.full(3, rng.uniform(-20, 20))])
    return cv2.GaussianBlur(rgb, (0, 0), rng.uniform(0.4, 1.0)) if rng.random() < 0.15 else rgb


def varied(pictures: np.ndarray, rng: np.random.Generator, reach_px: int) -> tuple[np.ndarray, np.ndarray]:
    """(..., H, W, 3) pictures in other colours and moved a little, all alike; and by how much in x and y."""
    shift_px = rng.integers(-reach_px, reach_px + 1, 2)
    moved = np.roll(pictures, tuple(shift_px), (-2, -3))[..., rng.permutation(3) if rng.random() < 0.5 else [0, 1, 2]]
    return (moved * rng.uniform(0.7, 1.3, 3).astype("f4") + rng.normal(0, 12)).clip(0, 255).astype(np.uint8), shift_px
