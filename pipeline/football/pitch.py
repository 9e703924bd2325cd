"""The pitch's markings, in metres from the far left corner."""

from itertools import pairwise

import numpy as np

SIZE_M = np.array([105.0, 68.0])
CIRCLE_M = 9.15
GOAL_M = (7.32, 2.44)


def _markings() -> list[np.ndarray]:
    length, width = SIZE_M

    def area(depth: float) -> list[np.ndarray]:
        half = GOAL_M[0] / 2 + depth
        corners = np.array([(0, -half), (depth, -half), (depth, half), (0, half)]) + np.array([0, width / 2])
        return [corners[start : start + 2] for start in range(3)]

    def arc(x: float, half_rad: float, points: int) -> np.ndarray:
        angles = np.linspace(-half_rad, half_rad, points)
        return np.c_[x + CIRCLE_M * np.cos(angles), width / 2 + CIRCLE_M * np.sin(angles)]

    end = [np.array([(0, 0), (0, width)]), *area(5.5), *area(16.5), arc(11, np.arccos(5.5 / CIRCLE_M), 19)]
    middle = [[(0, 0), (length, 0)], [(0, width), (length, width)], [(length / 2, 0), (length / 2, width)]]
    return [*end, *(line * (-1, 1) + (length, 0) for line in end), *np.array(middle), arc(length / 2, np.pi, 65)]


def _pieces(step_m: float) -> np.ndarray:
    ends = [pair for line in _markings() for pair in pairwise(line)]
    cuts = [np.linspace(start, end, int(np.ceil(np.hypot(*(end - start)) / step_m)) + 1) for start, end in ends]
    return np.concatenate([np.stack([points[:-1], points[1:]], 1) for points in cuts])


PIECES_M = _pieces(0.9)  # (N, 2, 2): the paint in short straight pieces, so that any part may be out of view.


def beyond_m(points_m: np.ndarray) -> np.ndarray:
    """How far outside the lines. NaN stays NaN."""
    return (np.abs(points_m - SIZE_M / 2) - SIZE_M / 2).max(-1)


def grassy(rgb: np.ndarray) -> np.ndarray:
    """Of each pixel."""
    red, green, blue = np.moveaxis(rgb.astype(int), -1, 0)
    return (green > red) & (green > blue + 8)
