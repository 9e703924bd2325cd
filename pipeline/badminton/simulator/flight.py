"""Choose a flight between two points."""

import numpy as np

from shotbook.pipeline.badminton.court import NET_Y_M, POST_HEIGHT_M
from shotbook.pipeline.badminton.physics import Arcs, aim, in_plane, in_space

STEP_S = 1 / 240


def flight_between(
    start_m: np.ndarray, end_m: np.ndarray, least_s: float, terminal_m_s: float
) -> tuple[np.ndarray, float]:
    """Positions every STEP_S of the quickest flight that takes least_s and clears any net on its way; and its speed."""
    heading_rad, goal_m = in_plane(start_m, end_m)
    steps = round(least_s / STEP_S) + 12 * np.arange(30)
    launches_m_s = aim(np.full(len(steps), goal_m), steps * STEP_S, terminal_m_s)
    paths_m = in_space(
        start_m, heading_rad, Arcs(launches_m_s, terminal_m_s).at(np.arange(steps[-1])[:, None] * STEP_S)
    )
    heights_m = paths_m[np.abs(paths_m[..., 1] - NET_Y_M).argmin(0), np.arange(len(steps)), 2]
    crosses = (start_m[1] - NET_Y_M) * (end_m[1] - NET_Y_M) < 0
    chosen = np.argmax(heights_m > POST_HEIGHT_M + 0.05) if crosses else 0
    return paths_m[: steps[chosen], chosen], abs(launches_m_s[chosen])
