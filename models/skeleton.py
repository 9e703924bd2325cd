"""The 21 body points: COCO's 17, then heels and toes. Left and right are the person's own."""

import numpy as np

KEYPOINTS = (
    "nose",
    *(
        f"{side}_{part}"
        for part in ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle", "heel", "toe")
        for side in ("left", "right")
    ),
)
COCO_POINTS = 17
BODY_POINTS = [0, *range(5, COCO_POINTS)]  # Of the head, only the nose.
WRISTS = [9, 10]
HIPS = [11, 12]
ANKLES = [15, 16]
FEET = [17, 18, 19, 20]
MIRRORED = [0, *(index + 1 if index % 2 else index - 1 for index in range(1, len(KEYPOINTS)))]
BONES = (
    (5, 6), (5, 7), (7, 9), (6, 8), (8, 10), (5, 11), (6, 12), (11, 12), (11, 13), (13, 15), (12, 14), (14, 16),
    (15, 17), (17, 19), (16, 18), (18, 20),
)  # fmt: skip


def box_around(points_px: np.ndarray) -> np.ndarray:
    """The box that a person with these (x, y) points fills: a little past them, most of all above the head."""
    low, high = np.nanmin(points_px, axis=0), np.nanmax(points_px, axis=0)
    return np.r_[low, high] + (high - low).max() * np.array([-0.04, -0.08, 0.04, 0.02])
