"""The court in metres: x from the left sideline, y from the far baseline towards the camera, z up."""

import cv2
import numpy as np

from shotbook.pipeline.geometry import project
from shotbook.pipeline.seen import Ground

WIDTH_M = 6.1
LENGTH_M = 13.4
NET_Y_M = LENGTH_M / 2
MIDDLE_M = np.array([WIDTH_M, LENGTH_M]) / 2
POST_HEIGHT_M = 1.55
NET_CENTRE_HEIGHT_M = 1.524
LINE_WIDTH_M = 0.04
TRAMLINE_M = 0.46

# The middles of the painted lines.
CROSS_LINES_Y_M = (0.02, 0.78, 4.70, 8.70, 12.62, 13.38)
SIDELINES_X_M = (0.02, 0.48, 5.62, 6.08)
LINES_M = np.array(
    [[(0, y), (WIDTH_M, y)] for y in CROSS_LINES_Y_M]
    + [[(x, 0), (x, LENGTH_M)] for x in SIDELINES_X_M]
    + [[(WIDTH_M / 2, 0), (WIDTH_M / 2, 4.70)], [(WIDTH_M / 2, 8.70), (WIDTH_M / 2, LENGTH_M)]]
)
# Far left, far right, near left, near right.
CORNERS_M = np.array([(0, 0), (WIDTH_M, 0), (0, LENGTH_M), (WIDTH_M, LENGTH_M)])
SIDES = ("far", "near")


def from_corners(corners_px: np.ndarray) -> np.ndarray:
    return cv2.getPerspectiveTransform(CORNERS_M.astype("f4"), corners_px.astype("f4"))


def net_top_m(points: int) -> np.ndarray:
    """Points along the top of the net, from the left post to the right."""
    across = np.linspace(-1, 1, points)
    height_m = NET_CENTRE_HEIGHT_M + (POST_HEIGHT_M - NET_CENTRE_HEIGHT_M) * across**2
    return np.c_[(across + 1) * WIDTH_M / 2, np.full(points, NET_Y_M), height_m]


GROUND = Ground(CORNERS_M, net_top_m(2), same_camera_px=6.0)


def pixels_per_m(to_pixels: np.ndarray, floor_m: np.ndarray) -> np.ndarray:
    """The picture's scale at each floor point, measured across the court, where nothing is foreshortened."""
    half_m = np.array([0.5, 0])
    return np.linalg.norm(project(to_pixels, floor_m + half_m) - project(to_pixels, floor_m - half_m), axis=-1)


def outside_by_m(floor_m: np.ndarray) -> np.ndarray:
    """How far each point is past the sidelines and past the baselines; negative inside them."""
    return np.abs(floor_m - MIDDLE_M) - MIDDLE_M


def outside_singles_by_m(floor_m: np.ndarray) -> np.ndarray:
    return outside_by_m(floor_m) + np.array([TRAMLINE_M, 0])
