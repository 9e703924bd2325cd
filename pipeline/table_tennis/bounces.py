"""Where the ball touched the table, which is seldom in any frame."""

import numpy as np

from shotbook.pipeline.geometry import project
from shotbook.pipeline.table_tennis import table
from shotbook.pipeline.tracks import GRAVITY_M_S2
from shotbook.pipeline.views import View

REACH_S = 0.1
MAX_MOVED_S = 0.04
MAX_OFF_TABLE_M = 0.15


def bounce_px(view: View, time_s: float) -> np.ndarray:
    """The corner of the two straight lines that fit the sightings round it best. NaN with too few, or off the table."""
    near = np.arange(*np.searchsorted(view.times_s, [time_s - 2 * REACH_S, time_s + 2 * REACH_S]))
    near = near[view.observed[near] & (np.abs(view.filmed_s[near] - time_s) < REACH_S)]
    since_s, points_px = view.filmed_s[near] - time_s, view.ball_px[near].astype(float)
    if len(near) < 3 or np.abs(since_s).min() > MAX_MOVED_S:
        return np.full(2, np.nan)
    fits, gravity_px_s2 = [], GRAVITY_M_S2 * table.pixels_per_m(view.to_pixels)
    for moved_s in np.linspace(-MAX_MOVED_S, MAX_MOVED_S, 9):
        terms = np.c_[np.ones(len(near)), (since_s - moved_s).clip(max=0), (since_s - moved_s).clip(0)]
        straight_px = points_px - np.outer((since_s - moved_s) ** 2 / 2, [0, gravity_px_s2])
        solution = np.linalg.lstsq(terms, straight_px, rcond=None)[0]
        fits.append((np.square(terms @ solution - straight_px).sum() + (moved_s * 50) ** 2, *solution[0]))
    point_px = np.array(min(fits)[1:]) + np.array([0, table.BALL_RADIUS_M * table.pixels_per_m(view.to_pixels)])
    place_m = project(np.linalg.inv(view.to_pixels), point_px)
    if (np.abs(place_m - table.MIDDLE_M) - table.MIDDLE_M).max() > MAX_OFF_TABLE_M:
        return np.full(2, np.nan)
    return project(view.to_pixels, place_m.clip(0, 2 * table.MIDDLE_M))
