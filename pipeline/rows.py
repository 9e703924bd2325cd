"""The columns that several sports write alike, in the source's pixels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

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


def span_columns(spans_s: np.ndarray, timeline: Timeline) -> Columns:
    first, last = map(timeline.columns, spans_s.T)
    return {
        "start_s": first["time_s"],
        "end_s": last["time_s"],
        "start_frame": first["frame"],
        "end_frame": last["frame"],
    }


def body_columns(boxes_px: np.ndarray, points: np.ndarray, to_source: np.ndarray) -> Columns:
    edges = dict(zip(("left_px", "top_px", "right_px", "bottom_px"), (boxes_px * np.tile(to_source, 2)).T))
    return edges | {"role": "player", "keypoints": points * [*to_source, 1]}


def class_columns(name: str, chances: np.ndarray, classes: Sequence[Any]) -> Columns:
    confidences = chances.max(1)
    chosen = [None if np.isnan(sure) else classes[index] for index, sure in zip(chances.argmax(1), confidences)]
    return {name: chosen, f"{name}_confidence": confidences}
