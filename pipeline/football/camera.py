"""How the picture moved from one look to the next. A camera that only turns and zooms moves it by a homography."""

import cv2
import numpy as np

from shotbook.pipeline.football.seen import CUT

SHRINK = 3  # From working pixels.
MOST_CORNERS = 150
MIN_CORNERS = 12
MIN_FOLLOWED = 0.3  # Of the corners. A score bug, which outlasts a cut, has fewer.
MIN_LIKENESS = 0.75  # Of two blurred pictures that could not be followed, for it to be a fast pan and no cut.


def shrunken_grey(rgb: np.ndarray, working_size_px: np.ndarray) -> np.ndarray:
    """In two steps, as averaging areas is quick only by a whole factor."""
    size_px = (working_size_px // SHRINK).clip(8)
    twice = cv2.resize(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), 2 * size_px)
    return cv2.resize(twice, size_px, interpolation=cv2.INTER_AREA)


def move_between(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """From two shrunken grey pictures, in working pixels."""
    move, grown = _followed(before, after), np.diag([SHRINK, SHRINK, 1.0])
    return grown @ (_shifted(before, after) if move is None else move) @ np.linalg.inv(grown)


def _followed(before: np.ndarray, after: np.ndarray) -> np.ndarray | None:
    starts = cv2.goodFeaturesToTrack(before, MOST_CORNERS, 0.001, len(before) / 12)
    if starts is None or len(starts) < MIN_CORNERS:
        return None
    ends, statuses, _ = cv2.calcOpticalFlowPyrLK(before, after, starts, starts.copy(), winSize=(15, 15), maxLevel=3)
    if (found := statuses[:, 0] > 0).sum() < MIN_CORNERS:
        return None
    move, agreeing = cv2.findHomography(starts[found], ends[found], cv2.RANSAC, 0.8, maxIters=300)
    if move is None or agreeing.sum() < max(MIN_CORNERS, MIN_FOLLOWED * len(starts)):
        return None
    return move if 0.6 < np.linalg.det(move[:2, :2]) < 1.6 else None


def _shifted(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """By where the middle of the one, less its broad shading, is found in the other."""
    first, second = (cv2.blur(grey.astype("f4"), (3, 3)) - cv2.blur(grey, (25, 25)) for grey in (before, after))
    top, left = np.array(first.shape) // 5
    _, likeness, _, (x, y) = cv2.minMaxLoc(
        cv2.matchTemplate(second, first[top : len(first) - top, left : first.shape[1] - left], cv2.TM_CCOEFF_NORMED)
    )
    return np.array([[1, 0, x - left], [0, 1, y - top], [0, 0, 1.0]]) if likeness > MIN_LIKENESS else CUT
