"""What football's perception stores, in working pixels."""

from bisect import bisect_left, bisect_right

import numpy as np

SURE_SCORE = 0.35
FRESH_SCORE = 0.5  # To begin a track, or to be somebody in a still picture. Less is mostly a part of somebody.
KIT_COLOURS = 6  # The shirt's and the shorts', in Lab.

# `move` maps the look before to this one, and is NaN after a cut. `to_pixels` is NaN unless this look was calibrated.
LOOK = np.dtype([("time_s", "f8"), ("move", "f8", (3, 3)), ("to_pixels", "f8", (3, 3))])
CUT = np.full((3, 3), np.nan)
_FOUND = [("time_s", "f8"), ("box_px", "f4", 4), ("score", "f4")]
BALL_SEEN = np.dtype(_FOUND)
PERSON = np.dtype(
    [*_FOUND, ("roles", "f4", 3), ("kit", "f4", KIT_COLOURS), ("alone", "?"), ("number", "u1"), ("number_chance", "f4")]
)


def feet_of(boxes_px: np.ndarray) -> np.ndarray:
    return np.stack([boxes_px[..., [0, 2]].mean(-1), boxes_px[..., 3]], -1)


def rows_at(rows: np.ndarray, time_s: float) -> np.ndarray:
    """Those of one look, from rows in the order of time."""
    return rows[bisect_left(rows["time_s"], time_s) : bisect_right(rows["time_s"], time_s)]
