"""Strokes as a coach would draw them, from any side. The labelled ones are nearly all seen from the table's side."""

import numpy as np
from scipy.interpolate import PchipInterpolator

from shotbook.pipeline.table_tennis.swings import CONTACT, OFFSETS_S, Swing
from shotbook.tune.stick_figure import figure, seen_from, turned

# A right-hander's wrist and elbow in centimetres, then the shoulders' turn to the right and the lean in degrees.
READY = (12, 42, 18, 26, 22, 18, 10, 28)
# By wing and type: at the end of the backswing, at the contact, and following through.
KEY_POSES = {
    (0, "serve"): (
        (30, -40, 35, 12, -30, 42, 80, 30), (35, 0, 15, 25, -15, 35, 60, 40), (18, 22, 15, 28, 5, 28, 25, 42),
    ),
    (0, "topspin"): (
        (55, -22, -15, 36, -10, 10, 65, 35), (52, 30, 20, 38, 10, 22, 25, 25), (0, 42, 68, 18, 38, 46, -20, 15),
    ),
    (0, "push"): (
        (42, 38, 30, 30, 25, 22, 10, 38), (38, 62, 12, 27, 42, 17, -5, 48), (25, 78, 8, 22, 52, 15, -15, 48),
    ),
    (0, "block"): (
        (48, 15, 20, 32, 5, 18, 30, 22), (48, 28, 25, 33, 10, 20, 22, 22), (38, 38, 35, 32, 18, 24, 10, 20),
    ),
    (0, "flip"): (
        (45, 50, 12, 30, 35, 18, 5, 45), (38, 68, 18, 27, 46, 20, -10, 48), (10, 68, 45, 22, 52, 30, -25, 40),
    ),
    (0, "smash"): (
        (58, -25, 30, 36, -15, 25, 65, 15), (52, 35, 42, 38, 12, 34, 15, 15), (-20, 45, 55, 8, 42, 45, -35, 22),
    ),
    (1, "serve"): (
        (-25, 25, 30, 8, 38, 30, -30, 35), (0, 40, 15, 25, 35, 27, -12, 38), (35, 42, 25, 33, 25, 30, 0, 35),
    ),
    (1, "topspin"): (
        (-5, 25, -3, 24, 33, 16, -12, 38), (0, 48, 22, 28, 38, 25, -8, 28), (38, 55, 48, 32, 35, 32, 5, 20),
    ),
    (1, "push"): (
        (-3, 38, 28, 26, 35, 24, -10, 38), (3, 62, 12, 24, 45, 20, -15, 46), (12, 78, 8, 20, 53, 16, -15, 46),
    ),
    (1, "block"): (
        (-5, 32, 18, 24, 25, 17, -8, 26), (-3, 42, 24, 24, 29, 19, -8, 24), (8, 50, 30, 25, 31, 21, -5, 22),
    ),
    (1, "flip"): (
        (0, 50, 8, 25, 60, 35, -25, 50), (2, 68, 18, 30, 58, 35, -20, 48), (38, 68, 45, 34, 48, 35, -5, 35),
    ),
}  # fmt: skip
SPREADS = np.array([7, 7, 6, 4, 4, 4, 12, 7])
FREE_ARM_M = np.array([(-0.27, 0.2, 0.22), (-0.17, 0.4, 0.25)])
LEGS_M = np.array([(-0.28, 0.15, -0.33), (0.28, 0.15, -0.33), (-0.38, 0, -0.72), (0.38, 0, -0.72)])


def posed_swing(backhand: int, kind: str, context: np.ndarray, rng: np.random.Generator) -> Swing:
    keys = np.array([READY, *KEY_POSES[backhand, kind], READY], float)
    keys[[1, 3]] += (keys[[1, 3]] - keys[2]) * rng.uniform(-0.4, 0.15)
    keys += SPREADS * (rng.normal(0, 0.8, 8) + rng.normal(0, 0.5, keys.shape))
    if kind == "serve":
        keys[0] = keys[1] + SPREADS * rng.normal(0, 1, 8)
    times_s = np.array([-0.55, -0.16, 0, 0.17, 0.55]) * rng.uniform(0.85, 1.25, 5)
    path = PchipInterpolator(times_s, keys)(OFFSETS_S)
    from_m, to_m = rng.normal((0, 0, 0.03), 0.09, (2, 3))
    free_m = FREE_ARM_M + np.linspace(from_m, to_m, len(path))[:, None] * [[0.6], [1.3]]
    legs_m, poses_m = LEGS_M * rng.uniform(0.7, 1.2) + rng.normal(0, (0.05, 0.12, 0.03), (4, 3)), []
    for row, (elbow_m, wrist_m) in zip(path, free_m):
        turn_rad, lean_rad = np.radians(row[6:])
        elbow_m, wrist_m = turned(np.array([elbow_m, wrist_m]), turn_rad)
        poses_m.append(figure(turn_rad, lean_rad, np.array([elbow_m, row[3:6] / 100, wrist_m, row[:3] / 100]), legs_m))
    stepping_m = np.outer(OFFSETS_S, rng.normal(0, (0.5, 0.3, 0.15))) + np.outer(
        -(OFFSETS_S**2), [0, rng.uniform(0, 2.5) * (kind in ("push", "flip")), 0]
    )
    contact_m = path[CONTACT, :3] / 100 + rng.normal((0.14 - 0.26 * backhand, 0.06, 0), 0.04)
    coming_m_s = (0, 0, 2.5) if kind == "serve" else rng.normal((0, 3.5, -0.3), (0.7, 0.9, 0.4))
    going_m_s = rng.normal((0, 6.5 if kind in ("topspin", "smash", "flip") else 4.5, 0.2), (1.0, 1.2, 0.4))
    ball_m = contact_m + np.abs(OFFSETS_S)[:, None] * np.where(OFFSETS_S[:, None] < 0, coming_m_s, going_m_s)
    view = rng.uniform(0, 2 * np.pi), np.radians(rng.uniform(5, 35))
    poses_px = 100 * seen_from(np.array(poses_m) + stepping_m[:, None], *view)
    return Swing(poses_px, 100 * seen_from(ball_m, *view), seen_from(np.array([0, 1, 0]), *view), context)
