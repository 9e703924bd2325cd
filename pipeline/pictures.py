"""Cut crops out of pictures, the same way in training and in analysis."""

import cv2
import numpy as np

PADDING = (114, 114, 114)
SUBPIXEL_BITS = 4  # Of points that OpenCV draws through.


def warp(rgb: np.ndarray, to_crop: np.ndarray, size_px: tuple[int, int]) -> np.ndarray:
    """Apply a 2x3 map. One that shrinks is sampled finer and then averaged, so that thin things do not flicker."""
    finer = 2 if abs(np.linalg.det(to_crop[:, :2])) < 0.6**2 else 1
    to_fine = to_crop * finer
    to_fine[:, 2] += (finer - 1) / 2
    crop = cv2.warpAffine(rgb, to_fine, (size_px[0] * finer, size_px[1] * finer), borderValue=PADDING)
    return cv2.resize(crop, size_px, interpolation=cv2.INTER_AREA)
