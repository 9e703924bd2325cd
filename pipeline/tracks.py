"""Tracks on the steady clock that the networks over time use."""

import numpy as np

RATE_HZ = 30
GRAVITY_M_S2 = 9.81
EVENT_SPREAD_STEPS = 1.2  # The networks mark an event with a bell of this deviation.


def bridged(ball_px: np.ndarray) -> np.ndarray:
    """The track with straight lines across its gaps."""
    steps, seen = np.arange(len(ball_px)), np.isfinite(ball_px).all(1)
    if not seen.any():
        return ball_px.copy()
    return np.stack([np.interp(steps, steps[seen], axis[seen]) for axis in ball_px.T], 1)


def bell(since_steps: np.ndarray) -> np.ndarray:
    return np.exp(-0.5 * (since_steps / EVENT_SPREAD_STEPS) ** 2)
