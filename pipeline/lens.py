"""From the floor's homography to a whole camera, which also knows how heights look."""

import numpy as np
from numpy.typing import ArrayLike

from shotbook.pipeline.geometry import project

MAX_STRETCH = np.log(1.33)


def possible_cameras(to_pixels: np.ndarray, size_px: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """The floor fixes a camera but for its focal length. For each length the 3x4 matrix, and its stretch.

    A true camera has no stretch: a metre is as long along the court as across it. A cropped picture has some.
    """
    to_pixels = to_pixels * np.sign(to_pixels[2, 2])
    lenses = np.tile([[0, 0, size_px[0] / 2], [0, 0, size_px[1] / 2], [0, 0, 1]], (400, 1, 1))
    lenses[:, 0, 0] = lenses[:, 1, 1] = size_px[0] * np.geomspace(0.4, 8, len(lenses))
    right, along, _ = np.linalg.solve(lenses, to_pixels[None]).transpose(2, 0, 1)
    up = np.cross(along, right)
    right_length, along_length, up_length = np.linalg.norm([right, along, up], axis=-1)
    cameras = np.tile(np.insert(to_pixels, 2, 0, axis=1), (len(lenses), 1, 1))
    cameras[:, :, 2] = np.einsum("nij,nj->ni", lenses, up * (right_length / up_length)[:, None])
    return cameras, np.abs(np.log(along_length / right_length))


def whole_camera(
    to_pixels: np.ndarray, size_px: tuple[int, int], raised: tuple[np.ndarray, np.ndarray] | None = None
) -> np.ndarray:
    """The camera that puts `raised` points, in metres and pixels, where they were seen, or else has least stretch."""
    cameras, misses = possible_cameras(to_pixels, size_px)
    if raised is not None and np.isfinite(raised[1]).all():
        misses = np.array([np.abs(project(camera, raised[0]) - raised[1]).sum() for camera in cameras])
    return cameras[misses.argmin()]


def aimed_camera(
    eye_m: ArrayLike, target_m: ArrayLike, focal_px: float, size_px: tuple[int, int], roll_rad: float = 0
) -> np.ndarray:
    """3x4, from metres to pixels. The third coordinate is the depth in metres."""
    forward = np.subtract(target_m, eye_m, dtype=float)
    forward /= np.linalg.norm(forward)
    right = np.cross([roll_rad, 0, 1], forward)  # Court axes are left-handed.
    right /= np.linalg.norm(right)
    rotation = np.stack([right, np.cross(right, forward), forward])
    lens = np.array([[focal_px, 0, size_px[0] / 2], [0, focal_px, size_px[1] / 2], [0, 0, 1]])
    return lens @ np.c_[rotation, -rotation @ np.asarray(eye_m)]


def at_depth(camera: np.ndarray, points_px: np.ndarray, y_m: np.ndarray) -> np.ndarray:
    """The points in space that are seen at these pixels, and lie this far along the court."""
    eye_m = position_m(camera)
    rays = np.linalg.solve(camera[:, :3], np.c_[points_px, np.ones(len(points_px))].T).T
    return eye_m + rays * ((y_m - eye_m[1]) / rays[:, 1])[:, None]


def position_m(camera: np.ndarray) -> np.ndarray:
    return -np.linalg.solve(camera[:, :3], camera[:, 3])
