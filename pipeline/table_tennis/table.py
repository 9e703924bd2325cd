"""The table's top in metres: x across it, y along it, z up. Side 0 is at y = 0: the far end, or the left one."""

import cv2
import numpy as np

from shotbook.pipeline.geometry import project
from shotbook.pipeline.seen import Ground

WIDTH_M = 1.525
LENGTH_M = 2.74
HEIGHT_M = 0.76
NET_HEIGHT_M = 0.1525
BALL_RADIUS_M = 0.02
MIDDLE_M = np.array([WIDTH_M, LENGTH_M]) / 2
CORNERS_M = np.array([(0, 0), (WIDTH_M, 0), (0, LENGTH_M), (WIDTH_M, LENGTH_M)])
GROUND = Ground(CORNERS_M, np.array([(x_m, LENGTH_M / 2, NET_HEIGHT_M) for x_m in (0, WIDTH_M)]), same_camera_px=30.0)
OUTLINE = [0, 1, 3, 2]  # The corners, clockwise in the picture.
# From the metres of a side view's tables, whose x runs along the table.
FROM_SIDE_VIEW = np.array([[0, -1, WIDTH_M], [1, 0, 0], [0, 0, 1]])


def from_corners(corners_px: np.ndarray) -> np.ndarray:
    return cv2.getPerspectiveTransform(CORNERS_M.astype("f4"), corners_px.astype("f4"))


def from_outline(outline_px: np.ndarray) -> np.ndarray:
    """To pixels, from four corners in order round the table, of which the first two are those of one end."""
    if cv2.contourArea(outline_px.astype("f4"), oriented=True) < 0:
        outline_px = outline_px[[1, 0, 3, 2]]
    one, other = (from_corners(np.roll(outline_px, turn, 0)[OUTLINE]) for turn in (0, 2))
    axis = 0 if is_side_view(one) else 1
    return one if _slopes(one)[axis, 1] > 0 else other


def _slopes(to_pixels: np.ndarray, at_m: np.ndarray = MIDDLE_M) -> np.ndarray:
    """Pixels by metres."""
    steps_m = 0.01 * np.eye(2)
    return (project(to_pixels, at_m + steps_m) - project(to_pixels, at_m - steps_m)).T / 0.02


def is_side_view(to_pixels: np.ndarray) -> bool:
    """Whether the table's length runs more across the view than away from the camera."""
    across, along = np.abs(_slopes(to_pixels)[0])
    return bool(along > across)


def pixels_per_m(to_pixels: np.ndarray, at_m: np.ndarray = MIDDLE_M) -> float:
    """In the direction that is not foreshortened, which also holds for heights."""
    return float(np.linalg.norm(_slopes(to_pixels, at_m), 2))


def side_names(to_pixels: np.ndarray) -> tuple[str, str]:
    return ("left", "right") if is_side_view(to_pixels) else ("far", "near")


def as_shown(to_pixels: np.ndarray) -> np.ndarray:
    """To pixels from the tables' metres: from the far left corner, x to the right and y towards the camera."""
    return to_pixels @ FROM_SIDE_VIEW if is_side_view(to_pixels) else to_pixels


def size_as_shown_m(to_pixels: np.ndarray) -> np.ndarray:
    return CORNERS_M[-1, :: -1 if is_side_view(to_pixels) else 1]


def top_maps(to_pixels: np.ndarray, points_px: np.ndarray) -> np.ndarray:
    """For each point how far it is across and along the top: 0 at the middle, and 1 at the edges."""
    return np.abs(project(np.linalg.inv(to_pixels), points_px) / MIDDLE_M - 1)
