"""A fixed camera's view as columns of the tables, in the source's pixels."""

from collections.abc import Sequence

import numpy as np

from shotbook.pipeline.columns import body_columns
from shotbook.pipeline.geometry import resample
from shotbook.pipeline.sports import Columns, Timeline
from shotbook.pipeline.views import MAX_POSE_GAP_S, View


def court_columns(view: View, size_m: np.ndarray, timeline: Timeline, to_source: np.ndarray) -> Columns:
    first, last = (timeline.columns(view.times_s[[index]]) for index in (0, -1))
    return first | {
        "last_frame": last["frame"],
        "to_pixels": (np.diag([*to_source, 1]) @ view.to_pixels).reshape(1, 9),
        "size_m": size_m[None],
        "net_px": (view.net_px * to_source).reshape(1, 4),
    }


def ball_columns(view: View, timeline: Timeline, to_source: np.ndarray, hidden: np.ndarray | bool = False) -> Columns:
    """For the frames with a position, and for `hidden` ones."""
    known = np.isfinite(view.ball_px[:, 0]) | hidden
    x_px, y_px = (view.ball_px[known] * to_source).T
    return timeline.columns(view.times_s[known]) | {"x_px": x_px, "y_px": y_px, "observed": view.observed[known]}


def player_columns(view: View, track: int, sides: Sequence[str], timeline: Timeline, to_source: np.ndarray) -> Columns:
    """Poses are estimated about 15 times a second, and interpolated to the frames between."""
    rows = view.tracks[track]
    times_s = view.times_s[slice(*np.searchsorted(view.times_s, rows["time_s"][[0, -1]] + [0, 1e-6]))]
    times_s = times_s[np.isfinite(resample(rows["time_s"], rows["time_s"], times_s, MAX_POSE_GAP_S))]
    boxes_px, points = (
        resample(rows["time_s"], rows[name], times_s, MAX_POSE_GAP_S) for name in ("box_px", "keypoints")
    )
    return {
        **timeline.columns(times_s),
        **body_columns(boxes_px, points, to_source),
        "track": track,
        "side": sides[rows["side"][0]],
        "racket_px": resample(rows["time_s"], rows["racket_px"], times_s, 0) * np.tile(to_source, 2),
    }
