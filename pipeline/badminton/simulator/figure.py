"""A right-handed stick figure that runs and swings."""

from collections.abc import Sequence

import numpy as np

from shotbook.models.skeleton import KEYPOINTS

RACKET = len(KEYPOINTS)
RACKET_REACH_M = 0.5
# The left side of a body at the ready: metres to its left, forward and up, from eye to toe.
_LEFT_M = np.array([
    (0.035, 0.16, 1.64), (0.08, 0.08, 1.62), (0.2, 0.06, 1.42), (0.3, 0.08, 1.15), (0.3, 0.3, 1.1),
    (0.11, 0, 0.92), (0.2, 0.1, 0.5), (0.24, 0, 0.08), (0.24, -0.06, 0.02), (0.28, 0.18, 0.02),
])  # fmt: skip
READY_M = np.vstack([(0, 0.18, 1.6), np.stack([_LEFT_M, _LEFT_M * [-1, 1, 1]], 1).reshape(-1, 3), (-0.25, 0.65, 1.4)])
_SHOULDER, _ELBOW, _WRIST = (KEYPOINTS.index(f"right_{part}") for part in ("shoulder", "elbow", "wrist"))


def animate(
    times_s: np.ndarray,
    floor_m: np.ndarray,
    facing_y: int,
    swings: Sequence[tuple[float, np.ndarray]] = (),
    scale: float = 1.0,
) -> np.ndarray:
    """(frames, 22, 3) points of a figure that follows floor_m, and whose racket meets each swing's point."""
    body = READY_M * scale * [facing_y, facing_y, 1] + np.pad(floor_m, ((0, 0), (0, 1)))[:, None]
    moved_m = np.diff(floor_m, axis=0, prepend=floor_m[:1])
    step_m = np.linalg.norm(moved_m, axis=1, keepdims=True)
    speed_m_s = step_m / np.diff(times_s, prepend=-1)[:, None]
    stride = np.sin(np.cumsum(step_m) * 4)[:, None] * moved_m / (step_m + 1e-6) * np.tanh(speed_m_s) * 0.35
    for index in range(KEYPOINTS.index("left_knee"), RACKET):
        body[:, index, :2] += stride * (1 if index % 2 else -1) * (0.6 if "knee" in KEYPOINTS[index] else 1)
    for time_s, contact_m in swings:
        lag_s = (times_s - time_s)[:, None]
        effort = np.exp(-((lag_s / 0.3) ** 2))
        if contact_m[2] < 1:
            body[:, : KEYPOINTS.index("left_knee"), 2] -= 0.25 * effort
        head_m = contact_m + np.tanh(lag_s / 0.1) * [0, 0.5 * facing_y, 0]
        arm = head_m - body[:, _SHOULDER]
        wrist_m = head_m - RACKET_REACH_M * arm / np.linalg.norm(arm, axis=1, keepdims=True)
        elbow_m = (wrist_m + body[:, _SHOULDER]) / 2 - [0.08 * facing_y, 0, 0.05]
        for index, goal_m in ((RACKET, head_m), (_WRIST, wrist_m), (_ELBOW, elbow_m)):
            body[:, index] += effort * (goal_m - body[:, index])
    return body
