"""A shuttle's flight under gravity and quadratic drag."""

import math

import numpy as np
from scipy.optimize import fsolve

from shotbook.pipeline.badminton.court import NET_Y_M, POST_HEIGHT_M

GRAVITY_M_S2 = 9.81
TERMINAL_SPEED_M_S = 6.8
STEP_S = 1 / 240


def fly(forward_m_s: float, up_m_s: float, steps: int) -> np.ndarray:
    """(steps + 1, 2) positions in the plane of flight: metres forward and up from the racket."""
    path = [(0.0, 0.0)]
    for _ in range(steps):
        slowing = 1 + STEP_S * GRAVITY_M_S2 * math.hypot(forward_m_s, up_m_s) / TERMINAL_SPEED_M_S**2
        forward_m_s, up_m_s = forward_m_s / slowing, (up_m_s - GRAVITY_M_S2 * STEP_S) / slowing
        path.append((path[-1][0] + forward_m_s * STEP_S, path[-1][1] + up_m_s * STEP_S))
    return np.array(path)


def flight_over_net(start_m: np.ndarray, end_m: np.ndarray, least_s: float) -> np.ndarray:
    """Positions every STEP_S of the quickest flight from start to end that takes least_s and clears the net."""
    heading = end_m[:2] - start_m[:2]
    goal = np.array([np.linalg.norm(heading), end_m[2] - start_m[2]])
    steps = round(least_s / STEP_S)
    launch = 2 * goal / least_s + [0, 5 * least_s]
    while True:
        launch = fsolve(lambda speeds, n: fly(speeds[0], speeds[1], n)[-1] - goal, launch, (steps,), xtol=1e-4)
        forward, up = fly(launch[0], launch[1], steps).T
        path = start_m + np.c_[forward[:, None] * heading / goal[0], up]
        if path[np.abs(path[:, 1] - NET_Y_M).argmin(), 2] > POST_HEIGHT_M + 0.05:
            return path
        steps += 12
