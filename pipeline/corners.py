"""A court's corners, as a user gives them."""

import re
from collections.abc import Sequence

import cv2
import numpy as np

from shotbook import ShotbookError

AUTO = "auto"  # Forget the corners that an earlier run was given.
MAX_PX = 50_000


def read_corners(given: str | Sequence[float] | Sequence[Sequence[float]]) -> list[float]:
    """x and y of the far left, far right, near left and near right corner. The near two may come in either order."""
    if isinstance(given, str) and given.lower() == AUTO:
        return []
    try:
        numbers = re.findall(r"[^\s,;()\[\]]+", given) if isinstance(given, str) else given
        corners_px = np.array(numbers, float).reshape(4, 2)
    except ValueError:
        raise ShotbookError(f'--corners {given!r}: give eight numbers, as "X,Y X,Y X,Y X,Y", or {AUTO}') from None
    for order in ([0, 1, 2, 3], [0, 1, 3, 2]) if (np.abs(corners_px) < MAX_PX).all() else ():
        outline = corners_px[order][[0, 1, 3, 2]].astype(np.float32)
        if cv2.isContourConvex(outline) and cv2.contourArea(outline, oriented=True) > 100:
            return corners_px[order].ravel().tolist()
    raise ShotbookError(
        f"--corners {given!r}: these are no court's far left, far right, near left and near right, in that order"
    )
