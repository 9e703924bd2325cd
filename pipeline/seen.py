"""The rows that perception stores for each segment, in working pixels."""

from dataclasses import dataclass

import numpy as np

from shotbook.models.skeleton import KEYPOINTS

# One row for each frame that shows the court. Only corners that the user gave can be off the paint.
COURT = np.dtype([("time_s", "f8"), ("to_pixels", "f8", (3, 3)), ("net_px", "f4", (2, 2)), ("on_paint", "?")])
# One row for each player and posed frame. A track's name holds within its segment.
PLAYER = np.dtype(
    [
        ("time_s", "f8"),
        ("track", "i8"),
        ("side", "i1"),
        ("box_px", "f4", 4),
        ("racket_px", "f4", 4),
        ("keypoints", "f4", (len(KEYPOINTS), 3)),
    ]
)
CANDIDATES = 3
# One row a frame. The ball's candidates are x, y and score, best first.
SIGHTING = np.dtype([("time_s", "f8"), ("repeat", "?"), ("candidates", "f4", (CANDIDATES, 3))])


@dataclass(frozen=True)
class Calibration:
    to_pixels: np.ndarray  # 3x3, from floor metres.
    net_px: np.ndarray | None  # The tops of the left and right posts, where the net's tape was seen.
    on_paint: bool = True


@dataclass(frozen=True)
class Ground:
    """What a sport's camera is fitted to."""

    corners_m: np.ndarray
    net_top_m: np.ndarray  # Its two ends.
    same_camera_px: float  # Two fits to one camera's pictures differ by less.
