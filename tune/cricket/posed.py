"""Skeletons of a batter, above all of a sweep, of which there are few pictures.

The other strokes are drawn too, so that a drawn skeleton does not in itself mean a sweep.
"""

import numpy as np

from shotbook.tune.stick_figure import figure, seen_from

# A right-hander's knees and then ankles, the front one first, with the bowler straight ahead.
KNEELING_M = np.array([(-0.1, 0.42, 0.0), (0.16, -0.15, -0.42), (-0.05, 0.52, -0.42), (0.16, -0.58, -0.38)])
STRIDING_M = np.array([(-0.05, 0.3, -0.36), (0.12, -0.18, -0.42), (-0.05, 0.38, -0.8), (0.16, -0.48, -0.76)])
STANDING_M = np.array([(-0.16, 0.14, -0.42), (0.16, -0.02, -0.44), (-0.24, 0.14, -0.86), (0.2, -0.14, -0.86)])
# The legs; then the ranges, in degrees, of the lean, of the arms' swing to the off side, and of their rise.
STANCES = {
    ("sweep",): (KNEELING_M, (20, 50), (-100, 60), (-50, 10)),
    ("pull", "cut"): (STANDING_M, (-5, 20), (-100, 90), (-20, 20)),
    ("cover_drive", "straight_drive", "leg_glance"): (STRIDING_M, (15, 40), (-20, 30), (-70, -35)),
}
CHANCES = (0.6, 0.2, 0.2)


def posed_batter(rng: np.random.Generator) -> tuple[np.ndarray, tuple[str, ...]]:
    """COCO's 17 points, seen from somewhere in front, and the strokes that it could be."""
    types = list(STANCES)[rng.choice(len(STANCES), p=CHANCES)]
    legs_m, *ranges = STANCES[types]
    lean, swing, rise = np.radians(rng.uniform(*np.transpose(ranges)))
    turn = 0.45 * swing + rng.normal(0.3, 0.2)
    shoulders_m = figure(turn, lean, np.zeros((4, 3)), legs_m)[5:7]
    reach_m = rng.uniform(0.4, 0.58) * np.array([np.sin(swing), np.cos(swing), np.tan(rise)]) * np.cos(rise)
    wrists_m = shoulders_m.mean(0) + reach_m + rng.normal(0, 0.03, (2, 3))
    elbows_m = (shoulders_m + wrists_m) / 2 + rng.normal((0, 0, -0.04), 0.04, (2, 3))
    points_m = figure(turn, lean, np.r_[elbows_m, wrists_m], legs_m + rng.normal(0, 0.05, (4, 3)))
    return 100 * seen_from(points_m, rng.normal(np.pi, 0.7), rng.uniform(0, 0.25)), types
